//! The table reader, for training and for prediction. The first byte picks the options.

#![no_main]

use treeforge_trainer::table::{Binding, Decimal, Format, Selection, Table, Task};

libfuzzer_sys::fuzz_target!(
    init: {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
        pool.build_global().expect("the first pool");
    },
    |bytes: &[u8]| {
        if let [flags, text @ ..] = bytes {
            read_twice(*flags, text);
        }
    }
);

/// Whatever trains must be read again, by the model's columns, as the same rows.
fn read_twice(flags: u8, text: &[u8]) {
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let format = Format {
        header: flag(0).then_some(flag(1)),
        decimal: flag(2).then_some(Decimal::Comma),
        encoding: flag(3).then(|| "windows-1252".parse().expect("a known encoding")),
        na: Vec::from_iter(flag(4).then(|| "-1".to_owned())),
        ..Format::default()
    };
    let selection = Selection {
        task: flag(5).then_some(Task::Classification),
        categorical: Vec::from_iter(flag(6).then(|| "2".to_owned())),
        weight: flag(7).then(|| "3".to_owned()),
        ..Selection::target("1")
    };
    let table = || Table::from_reader("input", text, format.clone());
    let Ok(loaded) = table().dataset(&selection) else { return };
    let (model, dataset) = (loaded.outline(), &loaded.dataset);

    let read = |with_targets| {
        table().rows(&model, &Binding { with_targets, ..Binding::default() })?.read_all()
    };
    let _ = read(false);
    // A column's name may also occur in a title, or be a duplicate of one that training ignored.
    let Ok((rows, findings)) = read(true) else { return };
    if loaded.notes.iter().chain(&findings.notes).any(|note| note.contains("title")) {
        return;
    }
    assert_eq!(rows.len(), dataset.n_rows());
    for row in 0..rows.len() {
        let mut pairs = rows.input(row).iter().zip(dataset.row(row));
        assert!(pairs.all(|(&a, b)| a == b || a.is_nan() && b.is_nan()), "row {row} differs");
    }
}
