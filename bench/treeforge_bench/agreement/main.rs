//! Reads rows of f64 from rows.bin, and writes each interface's answers to NAME.bin: for each row,
//! the value, or the class and the probabilities. The benchmark sets `answers!` to one of the two
//! macros below.
#![allow(dead_code, unused_macros)]

mod file;
#[treeforge_macros::model("model.json")]
mod attribute {}
mod script {
    include!(concat!(env!("OUT_DIR"), "/model.rs"));
}

macro_rules! values {
    ($code:ident, $rows:ident) => {{
        let mut batch = vec![0.0; $rows.len()];
        $code::predict_batch(&$rows, &mut batch);
        [$rows.iter().map($code::predict).collect(), batch]
    }};
}

macro_rules! classes {
    ($code:ident, $rows:ident) => {{
        let join = |class: $code::Class, shares: [f64; $code::N_CLASSES]| {
            [class as usize as f64].into_iter().chain(shares)
        };
        let mut classes = vec![$code::predict(&$rows[0]); $rows.len()];
        let mut shares = vec![[0.0; $code::N_CLASSES]; $rows.len()];
        $code::predict_batch(&$rows, &mut classes);
        $code::predict_proba_batch(&$rows, &mut shares);
        [
            $rows.iter().flat_map(|x| join($code::predict(x), $code::predict_proba(x))).collect(),
            classes.into_iter().zip(shares).flat_map(|(a, b)| join(a, b)).collect(),
        ]
    }};
}

fn save(name: &str, numbers: &[Vec<f64>; 2]) {
    let bytes: Vec<u8> = numbers.iter().flatten().flat_map(|x| x.to_ne_bytes()).collect();
    std::fs::write(format!("{name}.bin"), bytes).unwrap();
}

fn main() {
    let bytes = std::fs::read("rows.bin").unwrap();
    let cells: Vec<f64> = bytes.as_chunks().0.iter().map(|x| f64::from_ne_bytes(*x)).collect();
    let rows = cells.as_chunks::<{ file::N_FEATURES }>().0;

    let model = treeforge_model::Model::load("model.json").unwrap();
    let answer = |row: &[f64]| {
        let class = model.is_classifier().then(|| model.predict_classes(row)[0] as f64);
        class.into_iter().chain(model.predict(row))
    };
    let expected: Vec<f64> = rows.iter().flat_map(|row| answer(row)).collect();
    save("interpreter", &[expected.clone(), expected]);

    let rows: Vec<_> = rows.iter().map(|row| row.map(|x| x as file::Input)).collect();
    save("macro", &answers!(attribute, rows));
    save("build.rs", &answers!(script, rows));
    save("Rust file", &answers!(file, rows));
}
