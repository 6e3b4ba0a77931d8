//! Dates and times: how they are written, in which order, and on which clock.

use treeforge_model::date::{self, Clock};
use treeforge_model::{Kind, ModelParts};
use treeforge_trainer::table::{Binding, Cells, DateOrder};

use super::*;

/// A table whose column `when` has these cells.
fn table(cells: &[&str]) -> String {
    with_column("when", cells.len(), |row| format!("\"{}\"", cells[row]))
}

fn in_order(order: DateOrder) -> Format {
    Format { date_order: Some(order), ..Format::default() }
}

fn texts(kind: Kind, seconds: impl Iterator<Item = f64>) -> Vec<String> {
    seconds.map(|x| date::text(kind, x).unwrap_or_default()).collect()
}

/// The first feature, in ISO 8601.
fn read(loaded: &Loaded) -> Vec<String> {
    let column = &loaded.dataset.features()[0];
    texts(column.kind(), (0..column.n_rows()).map(|row| column.get(row)))
}

#[track_caller]
fn refusal(cells: &[&str]) -> Error {
    load_with(table(cells), Format::default(), &Selection::target("y")).unwrap_err()
}

/// What a model takes these cells as.
fn serve(model: &ModelParts, cells: &[&str], format: Format) -> Result<Vec<String>, Error> {
    let text = table(cells);
    let reader = Table::from_reader("t.csv", text.as_bytes(), format);
    let (rows, _) = reader.rows(model, &Binding::default())?.read_all()?;
    Ok(texts(model.features[0].kind, (0..rows.len()).map(|row| rows.input(row)[0])))
}

fn model_of(cells: &[&str]) -> ModelParts {
    load(table(cells)).outline()
}

#[test]
fn every_spelling_gives_the_time_on_its_clock() {
    let spellings = [
        ("2021-03-14", "2021-03-14|2021/3/14|2021.03.14|14/03/2021|3/14/2021|14.3.2021|3-14-21"),
        ("2021-03-14", "14 Mar 2021|March 14, 2021|14-MAR-21|14MAR2021|2021-Mar-14|Mar. 14 2021"),
        (
            "2021-03-14",
            "Sunday, 14th of March 2021| 2021-03-14 |2021-03-13T24:00|3/14/2021 12:00 AM",
        ),
        ("2021-03-01", "2021-03|03/2021|March 2021"),
        ("1969-09-14", "14 Sept 69"),
        ("2021-03-14 17:00", "2021-03-14T17|Mar 14, 2021 at 5pm|3/14/2021 5:00\u{202f}p.m."),
        ("2021-03-14 12:05", "2021-03-14 12:05|14.03.2021, 12:05|12:05 PM 14/03/2021"),
        ("2021-03-14 17:05:09", "2021-03-14T17:05:09.999999999Z|2021-03-14 17:05:09,5-08:00"),
        ("2021-03-14 17:05:09", "20210314T170509+0530|2021-03-14T17:05:09+01:00[Europe/Berlin]"),
        ("2021-03-14 17:05:09", "Sun, 14 Mar 2021 17:05:09 GMT|Sun Mar 14 17:05:09 CET 2021"),
        ("2021-03-14 17:05:09", "14/Mar/2021:17:05:09 +0000|2021-03-14 17:05:09 +0100 CET"),
        ("2016-12-31 23:59:59", "2016-12-31T23:59:60Z"),
        ("17:05", "17:05|5:05 PM|17:05:00.25|17:05:00+02:00"),
        ("00:30", "0:30|12:30am"),
    ];
    for (expected, cells) in spellings {
        for cell in cells.split('|') {
            assert_eq!(read(&load(table(&[cell, "", "NA"]))), [expected, "", ""], "{cell}");
        }
    }
}

#[test]
fn what_only_resembles_a_date_is_not_read_as_one() {
    for cell in
        ["March", "Mon", "2021-02-30", "1 2 2021", "3/4", "10:00-11:00", "13:00 PM", "25:10"]
    {
        let loaded = load(table(&[cell; 3]));
        assert!(!loaded.dataset.features()[0].kind().is_date_or_time(), "{cell}");
    }
    let laps = load(table(&["22:10", "23:40", "24:15", "24:32"]));
    assert!(laps.left_out[0].reason.contains("in a form that is not read"));
}

#[test]
fn one_cell_far_down_settles_the_order_and_the_model_keeps_it() {
    let mut cells = vec!["04/03/2021"; 40_000];
    assert_mentions(&refusal(&cells), &["line 2", "\"when\"", "ambiguous", "`date_order = dmy`"]);
    let told = load_with(table(&cells), in_order(DateOrder::MonthFirst), &Selection::target("y"));
    assert_eq!(read(&told.unwrap())[0], "2021-04-03");

    cells.push("25/03/2021");
    let loaded = load(table(&cells));
    assert_eq!(read(&loaded)[39_999..], ["2021-03-04", "2021-03-25"]);
    let model = loaded.outline();
    assert_eq!(serve(&model, &["01/02/2022"], Format::default()).unwrap(), ["2022-02-01"]);
    let other = serve(&model, &["01/02/2022", "01/13/2022"], Format::default()).unwrap_err();
    assert_mentions(&other, &["line 3", "not a date in the order dmy", "`date_order`"]);
    let told = serve(&model, &["01/02/2022"], in_order(DateOrder::MonthFirst));
    assert_eq!(told.unwrap(), ["2022-01-02"]);
}

#[test]
fn a_model_that_knows_no_order_takes_it_from_the_first_rows() {
    let model = model_of(&["2021-03-04"]);
    let mut cells = vec!["01/02/2022"; 40_000];
    assert_mentions(&serve(&model, &cells, Format::default()).unwrap_err(), &["ambiguous"]);
    cells[1] = "01/13/2022";
    assert_eq!(serve(&model, &cells, Format::default()).unwrap()[39_999], "2022-01-02");
}

#[test]
fn a_short_year_comes_last_unless_it_could_well_come_first() {
    assert_eq!(read(&load(table(&["14/03/21", "28/03/21"]))), ["2021-03-14", "2021-03-28"]);
    let cells = ["21/03/14", "21/03/28"];
    assert_mentions(&refusal(&cells), &["could start with its year", "`date_order = ymd`"]);
    let told = load_with(table(&cells), in_order(DateOrder::YearFirst), &Selection::target("y"));
    assert_eq!(read(&told.unwrap()), ["2021-03-14", "2021-03-28"]);
}

#[test]
fn a_bad_cell_is_named() {
    let days = Vec::from_iter((13..=28).map(|day| format!("{day}/02/2021")));
    let with = |cell| refusal(&Vec::from_iter(days.iter().map(String::as_str).chain([cell])));
    assert_mentions(&with("30/02/2021"), &["t.csv", "line 18", "column 1", "not a date", "`na ="]);
    assert_mentions(&with("soon"), &["line 18", "\"soon\"", "`ignore = 1`"]);
    assert_mentions(&with("02/13/2021"), &["line 18", "on line 2 cannot have its month first"]);
    assert_mentions(&with("Total"), &["line 18", "looks like totals"]);
    assert_mentions(&with("17:30"), &["line 18", "is a time of day"]);
    let seconds = serve(&model_of(&["2021-03-04"]), &["1614816000"], Format::default());
    assert_mentions(&seconds.unwrap_err(), &["line 2", "not a date"]);
}

#[test]
fn a_mark_for_a_missing_date_holds_in_any_spelling_and_in_the_model() {
    let format = Format { na: list("9999-12-31"), ..Format::default() };
    let text = table(&["2021-03-04", "9999-12-31 00:00:00", "NaT", "2021-03-05"]);
    let loaded = load_with(text, format, &Selection::target("y")).unwrap();
    assert_eq!(read(&loaded), ["2021-03-04", "", "", "2021-03-05"]);
    assert_eq!(loaded.outline().features[0].missing_values, [253_402_214_400.0]);
}

#[test]
fn serving_keeps_to_the_clock_of_training() {
    let served = |model, cell| serve(model, &[cell], Format::default()).map(|all| all.concat());
    let utc = model_of(&["2021-03-04T08:00Z"]);
    assert_eq!(utc.features[0].clock, Some(Clock::Utc));
    assert_eq!(served(&utc, "2021-03-04T00:30+01:00").unwrap(), "2021-03-03 23:30");
    assert_eq!(served(&utc, "2021-03-04 00:30").unwrap(), "2021-03-04 00:30");
    assert_mentions(&served(&utc, "2021-03-04 00:30 CST").unwrap_err(), &["its offset"]);

    let local = model_of(&["2021-03-04T08:00+01:00"]);
    assert_eq!(served(&local, "2021-07-04T08:00+02:00").unwrap(), "2021-07-04 08:00");
    assert_mentions(&served(&local, "2021-07-04T06:00Z").unwrap_err(), &["line 2", "local times"]);
}

#[test]
fn typed_dates_are_read_on_the_clock_of_their_zone() {
    let load = |zone: Option<&str>, selection: &Selection| {
        let seconds = vec![1_614_816_000.25, f64::NAN, 1_625_356_800.0];
        let dates = Cells::Dates { seconds, zone: zone.map(str::to_owned) };
        let block = vec![dates, Cells::Numbers(vec![1.0, 2.0, 3.0])];
        let names = vec!["when".to_owned(), "y".to_owned()];
        Table::from_blocks("t", names, [Ok(block)].into_iter(), Format::default())
            .dataset(selection)
    };
    let all = Selection::target("y");
    assert_eq!(read(&load(None, &all).unwrap()), ["2021-03-04", "", "2021-07-04"]);
    assert_eq!(read(&load(Some("-03:30"), &all).unwrap())[0], "2021-03-03 20:30");
    let berlin = load(Some("Europe/Berlin"), &all).unwrap();
    assert_eq!(read(&berlin), ["2021-03-04 01:00", "", "2021-07-04 02:00"]);
    assert_mentions(&load(Some("Mars/Base"), &all).unwrap_err(), &["no time zone \"Mars/Base\""]);

    let as_text = load(Some("UTC"), &Selection { categorical: list("when"), ..all }).unwrap();
    let names = as_text.dataset.features()[0].names().unwrap();
    assert_eq!(names, ["2021-03-04 00:00:00.25+00:00", "2021-07-04 00:00:00+00:00"]);
}

#[test]
fn digits_are_days_in_a_column_named_as_a_date() {
    let days = |name| load(with_column(name, 2, |row| (20_240_228 + row).to_string()));
    assert_eq!(read(&days("sale_date")), ["2024-02-28", "2024-02-29"]);
    assert_eq!(days("amount").dataset.features()[0].kind(), Kind::Numeric);
    let served = serve(&model_of(&["2021-03-04"]), &["20240229"], Format::default());
    assert_eq!(served.unwrap(), ["2024-02-29"]);
}
