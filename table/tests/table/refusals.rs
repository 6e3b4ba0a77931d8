//! A table that could be read in two ways is refused, with the place and the way to settle it.

use super::*;
use treeforge_table::{Decimal, MAX_CELL_BYTES, MAX_ROW_BYTES, Task};

#[track_caller]
fn assert_refused(text: impl AsRef<[u8]>, parts: &[&str]) {
    let error = load_with(text, Format::default(), &Selection::target("y")).unwrap_err();
    assert_mentions(&error, &["t.csv: "]);
    assert_mentions(&error, parts);
}

macro_rules! refusals {
    ($($name:ident: $text:expr => $parts:expr;)*) => {
        $(#[test] fn $name() { assert_refused($text, &$parts); })*
    };
}

refusals! {
    a_word_among_numbers: "a,y\n1,1\n2,2\nabout 3,3\n4,4\n"
        => ["line 4, column 1 (\"a\")", "\"about 3\"", "`na = ", "`categorical = 1`"];
    a_word_far_down: with_column("a", 40_000, |row| if row == 39_000 { "x".into() } else { row.to_string() })
        => ["line 39002, column 1", "\"x\" is not a number"];
    one_word_in_most_rows: with_column("a", 30, |row| if row % 4 > 0 { "none".into() } else { row.to_string() })
        => ["line 3", "`na = \"none\"`"];
    a_word_in_the_target: "a,y\n1,1\n2,2\n3,three\n" => ["line 4, column 2", "`task = classification`"];
    a_row_of_units: "a,y\ncm,kg\n1,1\n2,2\n3,3\n" => ["line 2", "is not a number"];
    a_repeated_header: "a,y\n1,1\n2,2\na,y\n3,3\n" => ["line 4", "is not a number"];
    a_comma_with_two_readings: "a,y\n\"1,234\",1\n7,2\n" => ["line 2, column 1", "\"1,234\"", "`decimal = "];
    a_point_with_two_readings: "a;y\n1.234;1\n7;2\n" => ["line 2, column 1", "\"1.234\"", "`decimal = "];
    both_decimal_marks: "a;y\n1.5;1.5\n2,5;2.5\n" => ["line 3, column 1", "another decimal mark"];
    currency: "a,y\n$1,1\n$2,2\n$3,3\n" => ["line 2", "\"$1\"", "unit"];
    percentages: "a,y\n1%,1\n2%,2\n3%,3\n" => ["line 2", "\"1%\"", "unit"];
    units_in_cells: with_column("a", 40, |row| format!("{} kg", row % 5)) => ["\"0 kg\"", "unit"];
    negatives_in_brackets: with_column("a", 40, |row| format!("({row}.5)")) => ["\"(0.5)\"", "sign"];
    trailing_minus_signs: with_column("a", 40, |row| format!("{row}.5-")) => ["\"0.5-\"", "sign"];
    grouped_amounts: with_column("a", 40, |row| format!("1 {} €", 100 + row)) => ["\"1 100 €\"", "unit"];
    numbers_forced_to_text: with_column("a", 40, |row| format!("'{}", row % 5)) => ["\"'0\"", "sign"];
    many_censored_values: with_column("a", 40, |row| format!("{}{row}.5", ["<", "", ""][row % 3])) => ["\"<0.5\" is not a number"];
    two_columns_named_as_the_target: "y,a,y\n1,2,3\n" => ["column 1", "column 3", "give its position"];
    colons_between_cells: "a:y\n1:2\n" => ["no column \"y\"", "`delimiter`"];
    an_empty_cell_among_aligned_ones: "a   b   y\n1   2   3\n4       6\n7   8   9\n" => ["line 3", "write NA"];
    two_words_among_aligned_cells: "a   y\nb   3\nc d 6\ne   9\n" => ["line 3", "cells that hold spaces"];
    a_single_quote_left_open: with_column("'a'", 20_000, |row| ["'b'", "'tis"][row / 19_999].into()) => ["line 20001", "`quote = double`"];
    json: "[{\"a\":1,\"y\":2}]" => ["this is JSON"];
    a_web_page: "<!DOCTYPE html>\n<table>" => ["this is HTML"];
    feather: b"ARROW1\0\0 and so on" => ["Feather"];
    duplicate_names: "a,b,a,y\n1,2,3,4\n" => ["duplicate", "column 1", "column 3", "`ignore = 3`"];
    a_short_row: "a,b,y\n1,2,3\n4,5\n6,7,8\n" => ["line 3", "2 cells", "3 columns"];
    a_footer: "a,y\n1,2\n3,4\nSource: survey\n" => ["line 4", "\"Source: survey\" has 1 cell"];
    a_long_row: "a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n" => ["line 3", "4 cells", "3 columns"];
    unquoted_decimal_commas: "a,y\n3,5,1\n7,5,2\n" => ["line 2", "3 cells"];
    a_row_after_a_cell_of_two_lines: "a,y\r\"b\rc\",1\r\rd\re,2\r" => ["line 5", "1 cell"];
    numbers_for_a_header: "1.5,2,a\n3.5,4,b\n" => ["line 1", "looks like data", "`header = false`"];
    words_that_recur_for_a_header: "p,x,s\ne,x,s\np,b,n\n" => ["looks like data"];
    a_quote_left_open: "a,y\nb,1\n\"c,2\nd,3\n" => ["line 3", "never closed"];
    a_quote_closed_rows_later: "a,y\n\"b,1\nc,2\n\"d\",3\n" => ["line 2", "never closed"];
    a_totals_row: "a,y\nb,1\nc,2\nb,3\nTotal,6\n" => ["line 5", "totals"];
    an_infinite_target: "a,y\n1,1\n2,inf\n" => ["line 3, column 2", "cannot be inf"];
    names_for_a_target: with_column("y", 30, |row| format!("n{row}")).replacen(",y", ",z", 1)
        => ["nearly unique", "`task = classification`"];
    an_unknown_target: "a,b\n1,2\n" => ["no column \"y\"", "\"a\", \"b\""];
    another_encoding: b"a,y\ncaf\xe9,1\n" => ["line 2, column 1", "`encoding = "];
    utf16_without_its_mark: b"a\0,\0y\0\n\0" => ["`encoding = utf-16le`"];
    a_workbook: b"PK\x03\x04 and so on" => ["workbook"];
    an_empty_file: " \n\n" => ["empty"];
    only_a_header: "a,y\n" => ["no rows"];
    no_target_values: "a,y\n1,\n2,NA\n" => ["no row has a value"];
    no_useful_feature: "id,y\n1,5\n2,6\n" => ["no column is left", "`features`"];
    a_huge_cell: format!("a,y\n{},1\n", "x".repeat(MAX_CELL_BYTES + 1)) => ["line 2", "over 1 MiB"];
}

#[test]
fn errors_have_their_kinds() {
    use treeforge_table::ErrorKind::*;
    let kind = |text: &str| {
        load_with(text, Format::default(), &Selection::target("y")).unwrap_err().kind()
    };
    let long = format!("a,y\n{},1\n", "x".repeat(MAX_CELL_BYTES + 1));
    let texts = ["a,y\n1,2\n3\n", "a;y\n1.234;1\n", "1,2\n3,4\n", "a,b\n1,2\n", &long];
    assert_eq!(texts.map(kind), [Data, Ambiguous, Ambiguous, Options, Limit]);
    assert_eq!(Table::open("absent.csv", Format::default()).err().unwrap().kind(), Io);
}

#[test]
fn an_endless_row() {
    use std::io::Read;
    let start = "a,y\n".to_owned() + &"1,2\n".repeat(20_000) + "\"";
    let text = start.as_bytes().chain(std::io::repeat(b'x').take(4 * MAX_ROW_BYTES as u64));
    let error = Table::from_reader("t", text, Format::default()).dataset(&Selection::target("y"));
    assert_mentions(&error.unwrap_err(), &["line 20002", "over 64 MiB"]);
}

#[test]
fn bad_weights() {
    let selection = Selection { weight: Some("w".into()), ..Selection::target("y") };
    for (weight, cause) in [("", "missing"), ("-1", "cannot be -1"), ("heavy", "not a number")] {
        let text = format!("a,w,y\n1,1,1\n2,{weight},2\n");
        let error = load_with(text, Format::default(), &selection).unwrap_err();
        assert_mentions(&error, &["line 3, column 2", cause]);
    }
}

#[test]
fn text_in_a_regression_target() {
    let selection = Selection { task: Some(Task::Regression), ..Selection::target("y") };
    let error = load_with("a,y\n1,cat\n", Format::default(), &selection).unwrap_err();
    assert_mentions(&error, &["line 2, column 2 (\"y\")", "\"cat\" is not a number"]);
}

#[test]
fn the_named_options_settle_them() {
    let first =
        |text: &str, format, selection| load_with(text, format, &selection).unwrap().dataset.row(0);
    let y = || Selection::target("y");
    let decimal = |mark| Format { decimal: Some(mark), ..Format::default() };
    assert_eq!(first("a,y\n\"1,234\",1\n", decimal(Decimal::Point), y()), [1234.0]);
    assert_eq!(first("a,y\n\"1,234\",1\n", decimal(Decimal::Comma), y()), [1.234]);
    let ignore = Selection { ignore: list("3"), ..y() };
    assert_eq!(first("a,b,a,y\n1,2,3,4\n", Format::default(), ignore), [1.0, 2.0]);
    let header = |is_there| Format { header: Some(is_there), ..Format::default() };
    assert_eq!(first("7,2\n3,4\n", header(false), Selection::target("2")), [7.0]);
    assert_eq!(first("7,2\n3,4\n", header(true), Selection::target("2")), [3.0]);
}
