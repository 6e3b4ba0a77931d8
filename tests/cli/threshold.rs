//! `train --threshold`, which every command obeys and states.

use serde_json::json;
use treeforge_trainer::metrics::TargetMetrics;
use treeforge_trainer::{Dataset, Trainer};

use super::*;

const RULE: &str = "y = yes from a probability of 0.2";

/// A third of the rows with `x` = 1 are `yes`, and none with `x` = 0.
fn churn() -> Scratch {
    let scratch = Scratch::new();
    let row = |n| format!("{},{}\n", n % 2, if n % 6 == 1 { "yes" } else { "no" });
    scratch.write("t.csv", "x,y\n".to_owned() + &String::from_iter((0..300).map(row)));
    scratch
}

#[test]
fn every_kind_of_model_is_scored_and_saved_at_the_threshold() {
    let scratch = churn();
    let data = Dataset::from_csv(scratch.path("t.csv"), "y").unwrap();
    for (flags, trainer) in [
        ("", Trainer::new()),
        ("--trees 30", Trainer::new().trees(30)),
        ("--boost", Trainer::new().boost(true)),
    ] {
        let command = format!("train t.csv --target y --threshold 0.2 -o model.json {flags}");
        // The likelier class is always `no`, which would be right for 83.3%.
        assert_mentions(&scratch.treeforge(&command).succeeds().stderr, &[RULE, "accuracy 66.7%"]);
        let predicted = scratch.treeforge("predict model.json t.csv").succeeds().stdout;
        assert_eq!(predicted, "y\n".to_owned() + &"no\nyes\n".repeat(150));

        let fitted = trainer.threshold(0.2).fit(&data).unwrap();
        assert_eq!(fitted.model, Model::load(scratch.path("model.json")).unwrap());
        let metrics = fitted.report.estimate.unwrap().metrics;
        assert!(
            matches!(metrics.targets(), [TargetMetrics::Classification(s)] if s.recall(1) == 1.0)
        );
    }
}

#[test]
fn every_command_states_it() {
    let scratch = churn();
    train(&scratch, "t.csv --target y --threshold 0.2 --prune none");
    for (command, effect) in [
        ("eval model.json t.csv", "0.2 (this model)       33.3%  100.0%"),
        ("explain model.json t.csv --row 2", "y = yes (33%)"),
        ("show model.json", "→ yes 33%"),
        ("show model.json --format svg", ">yes 33%<"),
        ("inspect model.json", "threshold"),
        (
            "report model.json t.csv -o -",
            "At this model's 0.2, precision is 33.3% and recall 100.0%",
        ),
    ] {
        assert_mentions(&scratch.treeforge(command).succeeds().stdout, &[RULE, effect]);
    }
    assert_mentions(&scratch.treeforge("predict model.json t.csv").succeeds().stderr, &[RULE]);
    let thresholds = json!({"y": {"class": "yes", "probability": 0.2}});
    assert_eq!(json(&scratch, "inspect model.json --json")["thresholds"], thresholds);
    let scores = json(&scratch, "eval model.json t.csv --json");
    assert_eq!(
        (&scores["threshold"], &scores["confusion"]),
        (&json!(0.2), &json!([[150, 100], [0, 50]]))
    );
}

#[test]
fn a_report_gives_no_accuracy_from_another_threshold() {
    let scratch = churn();
    train(&scratch, "t.csv --target y --threshold 0.2");
    scratch.treeforge("import model.json --threshold 0.6 -o other.json").succeeds();
    let report = |model| scratch.treeforge(&format!("report {model} t.csv -o -")).succeeds().stdout;
    assert!(
        report("model.json").contains("<b>66.7%") && !report("other.json").contains("<b>66.7%")
    );
}

#[test]
fn it_needs_a_probability_and_two_classes() {
    let scratch = folder();
    let fails = |arguments, status, cause| {
        assert_fails(&scratch, &format!("train {arguments} -o -"), status, &[cause]);
    };
    fails("penguins.csv --target sex --threshold 30", 2, "--threshold is a probability");
    fails("penguins.csv --target species --threshold 0.3", 1, "needs two classes");
    fails("steps.csv --target y --threshold 0.3", 1, "is a number");
}
