use treeforge_model::{Feature, ModelParts, Side, Split, Target};

use super::models::*;
use crate::support::{Run, Scratch};

fn with_rows(names: [&str; 4], lines: &str) -> Scratch {
    let scratch = saved(prices(names));
    scratch.write("rows.csv", table(names, lines));
    scratch
}

fn explain(scratch: &Scratch, options: &str) -> String {
    scratch.treeforge(&format!("explain model.json rows.csv {options}")).succeeds().stdout
}

/// The numbers on each line after the header.
fn numbers(csv: &str) -> Vec<Vec<f64>> {
    let numbers = |line: &str| line.split(',').filter_map(|cell| cell.parse().ok()).collect();
    csv.lines().skip(1).map(numbers).collect()
}

// For a large brick house, knowing nothing gives 25, the size alone 40, the kind alone 30, and
// both 50. So the size adds (15 + 20) / 2, and the kind (5 + 10) / 2.
#[test]
fn one_row_gets_its_path_and_its_shapley_values() {
    let scratch = with_rows(PLAIN, "1,wood,0\n9,brick,0\n,mud,0\n");
    let expected = "\
Row 2: price = 50
size = 9 is outside the training range, 1 to 4

Path
  all rows       25  8 rows
  size > 2.5     40  4 rows
  kind is brick  50  2 rows

Contributions to price
  expected       25.00
  size = 9      +17.50  ████████████████
  kind = brick   +7.50  ███████
  total          50.00
";
    assert_eq!(explain(&scratch, "--row 2"), expected);
    let gaps = ["size ≤ 2.5, or is missing", "size is missing", "kind is missing or unseen"];
    assert_has(&explain(&scratch, "--row 3"), &gaps);
    assert!(!explain(&scratch, "--row 1").contains("missing"));
}

#[test]
fn all_rows_come_in_order_and_add_up() {
    let scratch = with_rows(PLAIN, &"3,brick,0\n1,wood,0\n3,straw,0\n".repeat(3000));
    let csv = explain(&scratch, "");
    assert!(csv.starts_with("row,score,size,kind,expected,raw\n1,price,"), "{csv:.200}");
    let lines = numbers(&csv);
    assert_eq!(lines.len(), 9000);
    for (at, line) in lines.iter().enumerate() {
        let parts = [[17.5, 7.5, 50.0], [-12.5, -2.5, 10.0], [12.5, -7.5, 30.0]][at % 3];
        let expected = [at as f64 + 1.0, parts[0], parts[1], 25.0, parts[2]];
        assert!(line.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{line:?}");
    }
    assert!(explain(&scratch, "--row 9000").starts_with("Row 9,000: price = 30\n"));
}

#[test]
fn a_classifier_explains_its_answer_in_words_and_every_class_in_csv() {
    let scratch = saved(chain(50));
    scratch.write("rows.csv", "x\n7\n");
    let words = ["y = c7 (100%)", "Contributions to the probability of y = c7", "+0.9800"];
    assert_has(&explain(&scratch, "--row 1"), &words);
    let raw: Vec<f64> = numbers(&explain(&scratch, "")).iter().map(|line| line[3]).collect();
    assert_eq!(raw, (0..50).map(|class| f64::from(class == 7)).collect::<Vec<_>>());
}

#[test]
fn an_ensemble_gives_the_path_through_the_chosen_tree() {
    let stump = |at| {
        let split = Split::at_most(at, 0.5, Side::Left);
        tree([(Some(split), 2, vec![0.0]), (None, 1, vec![-1.0]), (None, 1, vec![1.0])])
    };
    let names: Vec<String> = (0..30).map(|at| format!("x{at}")).collect();
    let features = names.iter().map(Feature::numeric).collect();
    let trees = (0..30).map(stump).collect();
    let scratch = saved(ModelParts::new(features, vec![Target::regression("y")], trees));
    scratch.write("rows.csv", format!("{}\n{}\n", names.join(","), ["1"; 30].join(",")));
    let words = ["y = 30", "tree 4 of 30", "x4 > 0.5  +1", "the other 10  +10.000"];
    assert_has(&explain(&scratch, "--row 1 --tree 4"), &words);
}

#[test]
fn a_row_that_is_not_there_is_refused() {
    let scratch = with_rows(PLAIN, "1,wood,0\n");
    let refusal = |row, code| {
        scratch
            .treeforge(&format!("explain model.json rows.csv --row {row}"))
            .exits_with(code)
            .stderr
    };
    assert_has(&refusal(2, 1), &["rows.csv: there is no row 2; the table has 1 row"]);
    assert_has(&refusal(0, 2), &["rows are counted from 1"]);
}

#[test]
fn names_stay_text() {
    assert_harmless(&explain(&with_rows(HOSTILE, "9,brick,0\n"), "--row 1"));
    let csv = explain(&with_rows(["row", "=a,b", "brick", "price"], "9,brick,0\n"), "");
    assert!(csv.starts_with("_row,score,row,\"'=a,b\",expected,raw\n"), "{csv}");
}

#[test]
fn a_raw_score_is_named_by_its_link() {
    let scratch = Scratch::new();
    scratch.write("rows.csv", "x,y\n1,0\n2,1\n");
    for (flags, name) in
        [("", "log-odds of y = 1"), ("--task regression --criterion poisson", "logarithm of y")]
    {
        let command =
            format!("train rows.csv --target y --boost --prune none -o model.json {flags}");
        scratch.treeforge(&command).succeeds();
        assert_has(&explain(&scratch, "--row 1"), &[name]);
    }
}
