//! One table, saved in many ways, is always read the same.

use super::*;
use treeforge_trainer::{MISSING_CODE, Values};

const CLEAN: &str = "\
size,town,sold,y
1250.5,São Paulo,true,-1.5
7,New York,false,2
,None,true,1003.25
0.125,,false,4
";

#[track_caller]
fn assert_clean(loaded: &Loaded) {
    let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let features = [
        Column::numbers("size", &[1250.5, 7.0, f64::NAN, 0.125]),
        Column::categories(
            "town",
            vec![2, 0, 1, MISSING_CODE],
            names(&["New York", "None", "São Paulo"]),
        ),
        Column::categories("sold", vec![1, 0, 1, 0], names(&["false", "true"])),
    ];
    assert_eq!(describe(loaded.dataset.features()), describe(&features));
    assert_eq!(loaded.dataset.targets(), [Column::numbers("y", &[-1.5, 2.0, 1003.25, 4.0])]);
}

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
}

fn each_cell(delimiter: &str, change: impl Fn(&str) -> String) -> String {
    each_line(|_, line| Vec::from_iter(line.split(',').map(&change)).join(delimiter))
}

fn aligned(pad: impl Fn(&str) -> String) -> String {
    each_cell(" ", |cell| match cell {
        "" => pad("NA"),
        _ if cell.contains(' ') => pad(&format!("\"{cell}\"")),
        _ => pad(cell),
    })
}

/// One test for each way of saving the table.
macro_rules! forms {
    ($($name:ident: $text:expr;)*) => {
        $(#[test] fn $name() { assert_clean(&load($text)); })*
    };
}

forms! {
    clean: CLEAN;
    semicolons: CLEAN.replace(',', ";");
    tabs: CLEAN.replace(',', "\t");
    bars: CLEAN.replace(',', "|");
    decimal_commas: CLEAN.replace(',', ";").replace('.', ",");
    quoted_decimal_commas: each_cell(",", |cell| format!("\"{}\"", cell.replace('.', ",")));
    thousands_commas: CLEAN.replace("1250", "\"1,250").replace("250.5", "250.5\"");
    thousands_points: CLEAN.replace(',', ";").replace('.', ",").replace("1250", "1.250");
    thousands_spaces: CLEAN.replace(',', ";").replace('.', ",").replace("1250", "1\u{a0}250");
    exponents: CLEAN.replace("1250.5", "1.2505E+03");
    typographic_minus: CLEAN.replace('-', "\u{2212}");
    byte_order_mark: format!("\u{feff}{CLEAN}");
    utf16: Vec::from_iter(format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes));
    windows_line_ends: CLEAN.replace('\n', "\r\n");
    old_mac_line_ends: CLEAN.replace('\n', "\r");
    doubled_returns: CLEAN.replace('\n', "\r\r\n");
    mixed_line_ends: CLEAN.replacen('\n', "\r\n", 2);
    no_final_line_end: CLEAN.trim_end();
    spaces_around_cells: each_cell(",", |cell| format!("  {cell} "));
    no_break_spaces: each_cell(",", |cell| format!("{cell}\u{a0}").replace(' ', "\u{a0}"));
    quoted_cells: each_cell(",", |cell| format!("\"{cell}\"")).replace('\n', "\r\n");
    spaces_before_quotes: each_cell(", ", |cell| format!("\"{cell}\""));
    spaces_after_quotes: each_cell(",", |cell| format!("\"{cell}\"  "));
    single_quotes: each_cell(",", |cell| format!("'{cell}'"));
    single_quotes_where_needed: CLEAN.replace("New York", "'New York'");
    single_quotes_around_commas: each_cell(",", |cell| format!("'{}'", cell.replace('.', ",")));
    single_spaces: each_cell(" ", |cell| if cell.contains(' ') { format!("\"{cell}\"") } else { cell.into() });
    aligned_left: aligned(|cell| format!("{cell:<12}"));
    aligned_right: aligned(|cell| format!("{cell:>12}")).replace('\n', "\r\n");
    aligned_with_decimal_commas: aligned(|cell| format!("{cell:>12}")).replace('.', ",");
    aligned_with_single_quotes: aligned(|cell| format!("{cell:>12}")).replace('"', "'");
    aligned_below_a_title: "Sales in March\n".to_owned() + &aligned(|cell| format!("{cell:>12}"));
    separate_accents: CLEAN.replace('ã', "a\u{303}");
    spreadsheet_booleans: CLEAN.replace("true", "TRUE").replace("false", "False");
    blank_lines: format!("\n{}", CLEAN.replace('\n', "\n\n  \n"));
    rows_of_delimiters: CLEAN.replace('\n', "\n,,,\n");
    empty_last_columns: CLEAN.replace('\n', ",,\n");
    delimiter_after_each_data_row: each_line(|at, line| format!("{line}{}", if at > 0 { "," } else { "" }));
    delimiter_after_the_header: CLEAN.replacen('\n', ",\n", 1);
    title: format!("Sales\n\n{CLEAN}");
    title_with_a_comma: format!("Sales, March, 2024\n{CLEAN}");
    title_from_a_spreadsheet: format!("Sales,,,\nExported:,2024,,\n,,,\n{CLEAN}");
    comments_above: format!("# one\n# two\n# three\n# four\n# five\n# six\n{CLEAN}");
    separator_line: format!("sep=;\n{}", CLEAN.replace(',', ";"));
    pandas_index: each_line(|at, line| format!("{},{line}", ["", "0", "1", "5", "9"][at]));
    pandas_index_read_back: each_line(|at, line| format!("{},{line}", ["Unnamed: 0", "0", "1", "2", "3"][at]));
    r_write_csv: each_line(|at, line| format!("\"{}\",{line}", ["", "a", "b", "c", "d"][at]));
    r_write_table: each_line(|at, line| format!("{}{line}", ["", "\"7\",", "\"2\",", "\"5\",", "\"1\","][at]));
    r_write_table_unquoted: each_line(|at, line| format!("{}{line}", ["", "1,", "2,", "3,", "4,"][at]));
}

#[test]
fn every_mark_for_a_missing_value() {
    for mark in [" ", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "?", "\"\""] {
        let text = CLEAN.replace("\n,", &format!("\n{mark},")).replace(",,", &format!(",{mark},"));
        assert_clean(&load(text));
    }
}

#[test]
fn extra_marks_for_a_missing_value_match_numbers_by_value() {
    let text = CLEAN.replace("\n,", "\n-999.0,").replace(",,", ",unknown,");
    let format = Format { na: vec!["-999".into(), "unknown".into()], ..Format::default() };
    assert_clean(&load_with(text, format, &Selection::target("y")).unwrap());
}

#[test]
fn a_named_encoding() {
    let text = encoding_rs::WINDOWS_1252.encode(CLEAN).0;
    let format = Format { encoding: "latin1".parse().ok(), ..Format::default() };
    assert_clean(&load_with(text, format, &Selection::target("y")).unwrap());
}

#[test]
fn the_target_in_another_case_or_by_position() {
    for target in ["Y", " y ", "4"] {
        assert_clean(&load_with(CLEAN, Format::default(), &Selection::target(target)).unwrap());
    }
}

#[test]
fn quotes_within_cells_are_text() {
    let loaded = load("a,y\n5\" pipe,1\n\"say \"\"hi\"\", twice\",2\n\"two\r\nlines\",3\n");
    let names = loaded.dataset.features()[0].names().unwrap();
    assert_eq!(names, ["5\" pipe", "say \"hi\", twice", "two\nlines"]);
}

#[test]
fn apostrophes_are_text() {
    let loaded = load("a,b,y\n'tis,o',1\nit's,'80s,2\n");
    assert_eq!(loaded.dataset.features()[0].names().unwrap(), ["'tis", "it's"]);
    let format = Format { quote: Some(b'"'), ..Format::default() };
    let loaded = load_with("a,y\n'b',1\n", format, &Selection::target("y")).unwrap();
    assert_eq!(loaded.dataset.features()[0].names().unwrap(), ["'b'"]);
}

#[test]
fn spaces_within_delimited_cells_are_text() {
    let loaded = load("Sales March\nmy town,y\nNew York,1\nSan Diego,2\n");
    assert_eq!(loaded.dataset.features()[0].names().unwrap(), ["New York", "San Diego"]);
}

#[test]
fn a_long_table_is_the_same_across_chunks_and_threads() {
    const ROWS: usize = 30_000;
    let mut random = fastrand::Rng::with_seed(1);
    // Each column starts with a long run of gaps, so that its kind is settled in a later chunk.
    let mut value = |row| if row < ROWS / 2 { f64::NAN } else { random.f64() };
    let xs = Vec::from_iter((0..ROWS).map(&mut value));
    let word = |row: usize| ["\"a,\nb\"", "\"c\"\"\"", "d"][row % 3];
    let lines = xs.iter().enumerate().map(|(row, x)| format!("{x},{},{row}\r\n", word(row)));
    let text = "x,word,y\r\n".to_owned() + &String::from_iter(lines);

    let codes = (0..ROWS as u32).map(|row| row % 3).collect();
    let names = vec!["a,\nb".into(), "c\"".into(), "d".into()];
    let words = Column { name: "word".into(), values: Values::Categories { codes, names } };
    let expected = describe(&[Column::numbers("x", &xs), words]);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(describe(pool.install(|| load(&text)).dataset.features()) == expected);
    }
}
