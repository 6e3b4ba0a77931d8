//! `train --boost`, and the other commands on what it makes.

use super::{assert_fails, assert_mentions, folder, json, train};
use crate::support::Run;

const SMALL: &str =
    "--boost --trees 6 --learning-rate 0.5 --max-leaf-nodes 4 --max-bins 12 --folds 2";

#[test]
fn a_boosted_model_is_summarised_and_can_be_viewed() {
    let scratch = folder();
    let summary = |options: &str| {
        let command = format!("train houses.csv --target price -o model.json {options}");
        scratch.treeforge(&command).succeeds().stderr
    };
    assert_mentions(&summary("--max-depth 1"), &["--boost"]);
    let expected = ["learning rate of 0.5", "2-fold random cross-validation", "for a linear model"];
    assert_mentions(&summary(SMALL), &expected);

    let inspected = json(&scratch, "inspect model.json --json");
    assert_eq!(inspected["kind"], "boosted ensemble");
    assert_eq!(inspected["parameters"]["chosen_rounds"], inspected["trees"]);
    assert!(inspected["importances"]["area_m2"].as_f64().unwrap() > 0.3);
    assert!(json(&scratch, "eval model.json houses.csv --json")["r2"].as_f64().unwrap() > 0.6);
    let printed = |command: &str| scratch.treeforge(command).succeeds().stdout;
    assert_mentions(&printed("show model.json"), &["area_m2"]);
    assert_mentions(&printed("explain model.json houses.csv --row 1"), &["area_m2"]);
    assert_mentions(&printed("report model.json houses.csv -o -"), &["Learning curve", "rounds"]);
}

#[test]
fn quantiles_are_scored_against_their_column() {
    let scratch = folder();
    let command =
        format!("train houses.csv --target price {SMALL} --quantiles 0.9,0.1 -o model.json");
    let summary =
        scratch.treeforge(&format!("{command} --validation houses.csv")).succeeds().stderr;
    assert_mentions(&summary, &["price_q0.1: pinball loss", "validation set", "for a constant"]);
    let predicted = scratch.treeforge("predict model.json houses.csv").succeeds().stdout;
    assert!(predicted.starts_with("price_q0.1,price_q0.9\n"), "{predicted}");
    for options in ["", "--target price"] {
        let scores = json(&scratch, &format!("eval model.json houses.csv --json {options}"));
        for (at, level) in [0.1, 0.9].into_iter().enumerate() {
            let coverage = scores["targets"][at]["coverage"].as_f64().unwrap();
            assert!((coverage - level).abs() < 0.05, "{scores}");
        }
    }
    let report = scratch.treeforge("report model.json houses.csv -o -").succeeds().stdout;
    assert_mentions(&report, &["<dt>pinball loss", "<dt>coverage", "Against simpler models"]);
}

#[test]
fn without_pruning_there_are_exactly_the_rounds() {
    let model = train(
        &folder(),
        "penguins.csv --target species --boost --prune none --trees 2 --max-depth 2",
    );
    assert_eq!((model.trees.len(), model.training.learning_curve.len()), (6, 0));
}

#[test]
fn bad_options_are_named_as_flags() {
    let scratch = folder();
    for (options, message) in [
        ("--quantiles 0.5", "--quantiles needs --boost"),
        ("--boost --learning-rate 2", "--learning-rate must be above 0 and at most 1"),
        ("--boost --ccp-alpha 1", "--ccp-alpha cannot be used with --boost"),
    ] {
        let command = format!("train steps.csv --target y -o model.json {options}");
        assert_fails(&scratch, &command, 2, &[message]);
    }
}
