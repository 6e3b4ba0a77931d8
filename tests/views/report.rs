use std::fmt::Write;

use super::models::*;
use crate::support::{Run, Scratch, repository};

const LINEAR_WINS: &str = "A linear model beats";

fn report(scratch: &Scratch) -> String {
    scratch.treeforge("report model.json rows.csv -o report.html").succeeds();
    let html = scratch.read("report.html");
    assert!(!html.contains("NaN") && !html.contains("<script"), "{html}");
    assert_eq!(html.matches("<details").count(), html.matches("</details>").count());
    html
}

fn trained(rows: &str, options: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("rows.csv", rows);
    scratch.treeforge(&format!("train rows.csv -o model.json {options}")).succeeds();
    scratch
}

/// A table of `x` and a `y` that follows it, with a little noise.
fn curve(scale: f64, shape: impl Fn(f64) -> f64) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..200).fold("x,y\n".to_owned(), |mut text, _| {
        let x = random.f64();
        writeln!(text, "{:e},{:e}", x * scale, (shape(x) + 0.02 * random.f64()) * scale).unwrap();
        text
    })
}

#[test]
fn scores_and_range_warnings_are_those_of_the_rows() {
    let scratch = saved(prices(PLAIN));
    // The errors are 0, 0, 0 and 8.
    scratch.write("rows.csv", table(PLAIN, "1,wood,10\n3,brick,50\n9,wood,30\n7,brick,58\n"));
    let html = report(&scratch);
    assert_has(
        &html,
        &["<dt>RMSE</dt><dd>4.000</dd>", "<dt>MAE</dt><dd>2.000</dd>", "touches 2 of 4 rows"],
    );
    assert_has(&html, &["kind is straw or wood", "Along the top features"]);
    assert!(!html.contains("Pruning curve"));
}

#[test]
fn a_trained_classifier_gets_every_section() {
    let rows = std::fs::read_to_string(repository("data/penguins.csv")).unwrap();
    let html = report(&trained(&rows, "--target species"));
    let parts = [
        "Accuracy",
        "ROC AUC",
        "Calibration",
        "precision",
        "Commonest class",
        "Importances",
        "Pruning curve",
    ];
    assert_has(&html, &parts);
    assert_has(&html, &["344 rows of rows.csv", r#"<th scope="row">Chinstrap</th>"#]);
}

#[test]
fn it_says_when_a_line_does_better_and_only_then() {
    assert_has(&report(&trained(&curve(1.0, |x| x), "--target y")), &[LINEAR_WINS]);
    let steps = curve(1.0, |x| f64::from(x > 0.3 && x < 0.6));
    assert!(!report(&trained(&steps, "--target y")).contains(LINEAR_WINS));
}

#[test]
fn it_opens_with_the_score_and_has_one_box_of_warnings() {
    let scratch = trained(&curve(1.0, |x| x), "--target y");
    scratch.write("rows.csv", "x,y\n0.5,0.5\n7,7\n0.2,\n");
    let html = report(&scratch);
    let parts =
        ["<dt>RMSE", "inside the 90% interval", LINEAR_WINS, "no target", "</aside>", "<figure"];
    assert!(parts.map(|part| html.find(part).expect(part)).is_sorted());
    assert_eq!(html.matches("class=\"warning").count(), 1);
}

#[test]
fn every_kind_of_model_is_scored_compared_and_charted_by_one_measure() {
    let row = |x: usize| format!("{x},{},{},k{}\n", x / 10 + x % 3, x % 7, (x + x % 5) / 40);
    let rows = "x,n,m,class\n".to_owned() + &String::from_iter((0..70).map(row));
    for (options, measure, curves) in [
        ("n", "RMSE", 1),
        ("n --criterion absolute_error", "RMSE", 1),
        ("n --criterion poisson", "RMSE", 1),
        ("n,m", "RMSE", 2),
        ("n --trees 3", "RMSE", 0),
        ("n --boost --trees 9", "RMSE", 1),
        ("n --boost --trees 9 --criterion poisson", "RMSE", 1),
        ("n --boost --trees 9 --quantiles 0.2,0.8", "Pinball loss", 2),
        ("class", "Accuracy", 1),
        ("class --threshold 0.3", "Accuracy", 1),
        ("class --boost --trees 9", "Accuracy", 1),
        ("class --prune none", "Accuracy", 0),
    ] {
        let html = report(&trained(&rows, &format!("--features x --folds 3 --target {options}")));
        let after = |mark| html.split(mark).skip(1);
        assert!(after("<dt>").next().unwrap()[..measure.len()].eq_ignore_ascii_case(measure));
        assert!(after("Against simpler models</h2><p>").next().unwrap().starts_with(measure));
        let charted =
            after("Chart of ").filter_map(|chart| chart.split_once('"')?.0.split_once(" along "));
        let by_size = charted.filter(|(_, x)| ["leaves", "rounds"].contains(x)).map(|(y, _)| y);
        assert_eq!(Vec::from_iter(by_size), vec![measure; curves], "{options}");
    }
}

#[test]
fn a_small_test_file_gets_the_comparison_that_training_printed() {
    let rows = std::fs::read_to_string(repository("data/penguins.csv")).unwrap();
    let scratch = Scratch::new();
    scratch.write("all.csv", &rows);
    scratch.write("rows.csv", String::from_iter(rows.split_inclusive('\n').step_by(12)));
    for options in ["", "--boost --trees 9", "--trees 9"] {
        let command = format!("train all.csv --target species -o model.json {options}");
        let summary = scratch.treeforge(&command).succeeds().stderr;
        let html = report(&scratch);
        let bars = html.split_once("Against simpler models").unwrap().1.split("<b>").skip(1);
        let figures = Vec::from_iter(bars.take(3).map(|bar| bar.split_once('<').unwrap().0));
        let baselines = format!("accuracy {} for a linear model, {} for", figures[1], figures[2]);
        assert_has(&summary, &[&baselines]);
        // A forest's own bar is its score on the report's rows.
        let own = format!("accuracy {}, log loss", figures[0]);
        assert!(summary.contains(&own) || html.contains("of this model on this data"), "{summary}");
    }
}

#[test]
fn without_a_record_a_line_is_fitted_only_to_enough_rows() {
    let scratch = saved(prices(PLAIN));
    for (rows, is_fitted) in [(100, false), (1000, true)] {
        let lines = (0..rows).map(|row| format!("{},wood,{}\n", f64::from(row) / 250.0, row));
        scratch.write("rows.csv", table(PLAIN, &String::from_iter(lines)));
        let html = report(&scratch);
        assert_has(&html, &["Against simpler models"]);
        assert_eq!([html.contains("Linear model"), html.contains(LINEAR_WINS)], [is_fitted; 2]);
    }
}

#[test]
fn an_ensembles_tree_is_drawn_only_on_request() {
    let scratch = trained(&curve(1.0, |x| x), "--target y --trees 3");
    assert!(!report(&scratch).contains("One of the trees"));
    let html = scratch.treeforge("report model.json rows.csv --tree 2 -o -").succeeds().stdout;
    assert_has(&html, &["One of the trees", "tree 2 of 3"]);
}

#[test]
fn extreme_and_tiny_tables_are_drawn() {
    let tables = [curve(1e-100, |x| x), curve(1e60, |x| x), "x,y\n1,7\n2,7\n".to_owned()];
    for rows in tables.iter().map(String::as_str).chain(["x,y\n1,7\n"]) {
        assert_has(&report(&trained(rows, "--target y")), &["Chart of predicted along actual"]);
    }
}

#[test]
fn each_target_gets_its_charts() {
    let rows = (0..40).map(|x| format!("{},{},{}\n", x % 20, x % 20 / 10 * 7, x % 20 / 5));
    let scratch = trained(&format!("x,a,b\n{}", rows.collect::<String>()), "--target a --target b");
    assert_has(&report(&scratch), &["Predicted against actual: a", "Along the top features: b"]);
}

#[test]
fn a_long_chain_of_many_classes_stays_small() {
    let scratch = saved(chain(1000));
    scratch.write("rows.csv", "x,y\n1,c1\n2,c2\n999,c999\n999,c5\n4,new\n");
    let html = report(&scratch);
    assert_has(
        &html,
        &["<dd>60.0%</dd>", "The 26 commonest of 1,000 classes", "shown to depth 60"],
    );
    assert!(html.len() < 200_000, "{}", html.len());
}

#[test]
fn names_stay_text() {
    let scratch = saved(prices(HOSTILE));
    scratch.write("rows.csv", table(HOSTILE, "1,wood,10\n9,brick,50\n3,<u>,30\n"));
    let html = report(&scratch);
    assert_harmless(&html);
    assert_has(&html, &["<h1>&lt;/title&gt;&lt;i&gt;</h1>"]);
    assert!(["<b>&", "<i>", "<u>"].iter().all(|markup| !html.contains(markup)));
}

#[test]
fn a_table_without_rows_leaves_the_old_report() {
    let scratch = saved(prices(PLAIN));
    scratch.write("rows.csv", table(PLAIN, ""));
    scratch.write("report.html", "old");
    let refusal = scratch.treeforge("report model.json rows.csv -o report.html").exits_with(1);
    assert_has(&refusal.stderr, &["rows.csv"]);
    assert_eq!(scratch.read("report.html"), "old");
}
