//! A table with a date, from `train` to each view.

use super::*;

/// Twice a day for twelve weeks from Monday 2021-01-04, day first. `y` adds 100 at weekends,
/// 10 in the evening, and 1 from 2021-03-04.
fn rentals() -> Scratch {
    let mut table = "pickup,y\n".to_owned();
    let days = (4..=31)
        .map(|day| (day, 1))
        .chain([2, 3].into_iter().flat_map(|month| (1..=28).map(move |day| (day, month))));
    for (at, (day, month)) in days.enumerate() {
        let y = 100 * usize::from(at % 7 >= 5) + usize::from((month, day) >= (3, 4));
        table +=
            &format!("{day}/{month}/2021 8:00 AM,{y}\n{day}/{month}/2021 6:00 PM,{}\n", y + 10);
    }
    fitted(&table)
}

#[test]
fn the_summary_and_the_views_speak_of_dates() {
    let scratch = rentals();
    let run = |arguments| scratch.treeforge(arguments).succeeds();
    let summary = run("train table.csv --target y --time-ordered -o other.json").stderr;
    assert_mentions(&summary, &["dates", "pickup (weekday, hour)", "pickup 100"]);
    let tree = run("show model.json").stdout;
    let tests =
        ["weekday of pickup is Sat or Sun", "hour of pickup ≥ 14", "pickup is before 2021-03-04"];
    assert_mentions(&tree, &tests);
    assert_mentions(&run("inspect model.json").stdout, &["2021-01-04 08:00 to 2021-03-28 18:00"]);
    let reasons = run("explain model.json table.csv --row 1").stdout;
    assert_mentions(&reasons, &["pickup = 2021-01-04 08:00"]);
    assert!(!reasons.contains("missing"), "{reasons}");
    run("report model.json table.csv -o report.html");
    let report = scratch.read("report.html");
    assert_mentions(&report, &["\nweekday of pickup\n", "\nhour of pickup\n", "\n2021-02\n"]);
    for view in [tree, reasons, report] {
        assert!(!view.contains("1614") && !view.contains("1,614") && !view.contains("1.61"));
    }
}

#[test]
fn predict_reads_ambiguous_days_as_training_did_and_takes_later_dates_quietly() {
    let scratch = rentals();
    // 2 January 2027 is a Saturday, and 1 February a Monday.
    scratch.write("new.csv", "pickup\n02/01/2027 09:00\n");
    let printed = scratch.treeforge("predict model.json new.csv").succeeds();
    assert_eq!([printed.stdout, printed.stderr], ["y\n101.0\n", ""]);
    let told = scratch.treeforge("predict model.json new.csv --date-order mdy").succeeds();
    assert_eq!(told.stdout, "y\n1.0\n");

    scratch.write("few.csv", "pickup,y\n01/02/2021,1\n01/03/2021,2\n");
    let parts = ["few.csv", "line 2", "--date-order dmy or --date-order mdy"];
    assert_fails(&scratch, "train few.csv --target y -o -", 1, &parts);
}

#[test]
fn a_date_can_be_a_category_or_a_group_and_a_budget_fits_one() {
    let scratch = rentals();
    let model = train(&scratch, "table.csv --target y --categorical pickup --prune none");
    assert_eq!(model.features[0].categories.len(), 168);
    let scores = json(&scratch, "eval model.json table.csv --json");
    assert_eq!(scores["rows_outside_training_range"], 0);
    let grouped = train(&scratch, "table.csv --target y --group pickup --features pickup");
    assert_eq!(grouped.derived.len(), 1);

    assert_eq!(
        train(&scratch, "table.csv --target y --max-bytes 200 --input i32").derived.len(),
        1
    );
    let narrow = "train table.csv --target y --max-bytes 200 --input i16 -o -";
    assert_fails(&scratch, narrow, 1, &["--input i32", "--ignore"]);
}

#[test]
fn a_date_counts_as_one_input_and_can_prune_and_calibrate() {
    let scratch = rentals();
    let table = scratch.read("table.csv");
    let noisy =
        table.lines().skip(1).enumerate().map(|(at, line)| format!("{line},{}\n", at * at % 11));
    scratch.write("wide.csv", "pickup,y,noise\n".to_owned() + &String::from_iter(noisy));
    let narrow = train(&scratch, "wide.csv --target y --max-inputs 1 --folds 2");
    assert!(narrow.features.len() == 1 && narrow.derived.len() == 1);

    train(&scratch, "table.csv --target y --prune none");
    scratch.treeforge("prune model.json --validation table.csv -o pruned.json").succeeds();
    scratch.treeforge("conformalize pruned.json table.csv -o new.json").succeeds();
    scratch.write("new.csv", "pickup\n02/01/2027 09:00\n");
    let mut printed = scratch.treeforge("predict new.json new.csv --interval 0.9 --keep pickup");
    assert_eq!(
        printed.succeeds().stdout,
        "y,lower,upper,pickup\n101.0,101.0,101.0,02/01/2027 09:00\n"
    );
}
