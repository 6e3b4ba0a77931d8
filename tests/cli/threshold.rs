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
        assert_mentions(
            &scratch.treeforge(&command).succeeds().stderr,
            &[RULE, "accuracy 66.7%", "precision 33.3%, recall 100.0% for yes"],
        );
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
    let [trained, other] = ["model.json", "other.json"].map(report);
    for part in ["<b>66.7%", "Pruning curve"] {
        assert!(trained.contains(part) && !other.contains(part), "{part}");
    }
    assert_mentions(&trained, &["<dt>precision</dt><dd>33.3%", "<dt>recall</dt><dd>100.0%"]);
}

#[test]
fn the_rare_class_can_be_made_the_positive_one() {
    let scratch = churn();
    scratch.write("t.csv", scratch.read("t.csv").replace("yes", "fraud"));
    let run = |command: &str| scratch.treeforge(command).succeeds();
    let unaided = run("train t.csv --target y --threshold 0.2 -o model.json").stderr;
    assert_mentions(&unaided, &["y = no from", "pass --positive fraud"]);
    for flags in ["", "--trees 9", "--boost --trees 30", "--validation t.csv", "--max-bytes 40"] {
        let model =
            train(&scratch, &format!("t.csv --target y --threshold 0.2 --positive FRAUD {flags}"));
        assert_eq!(model.targets[0].classes, ["no", "fraud"]);
        let predicted = run("predict model.json t.csv").stdout;
        assert_eq!(predicted, "y\n".to_owned() + &"no\nfraud\n".repeat(150), "{flags}");
        assert_eq!(json(&scratch, "eval model.json t.csv --json")["positive_class"], "fraud");
    }
    let absent = ["\"fraud\" and \"no\", but no \"yes\""];
    assert_fails(&scratch, "train t.csv --target y --positive yes -o -", 1, &absent);
}

#[test]
fn a_forest_on_a_budget_finds_a_class_that_is_likeliest_in_no_leaf() {
    let scratch = churn();
    train(&scratch, "t.csv --target y --threshold 0.2 --trees 3 --max-bytes 100");
    let predicted = scratch.treeforge("predict model.json t.csv").succeeds().stdout;
    assert_eq!(predicted, "y\n".to_owned() + &"no\nyes\n".repeat(150));
}

#[test]
fn import_sets_it_on_any_model_and_pruning_keeps_it() {
    let scratch = churn();
    train(&scratch, "t.csv --target y --prune none");
    let tip = ["treeforge import MODEL --threshold P"];
    assert_fails(&scratch, "predict model.json t.csv --threshold 0.2", 2, &tip);
    scratch.treeforge("import model.json --threshold 0.2 -o set.json").succeeds();
    let pruned = |model: &str, rule: &str| {
        scratch.treeforge(&format!("prune {model} {rule} -o pruned.json")).succeeds();
        scratch.treeforge("predict pruned.json t.csv").succeeds().stdout
    };
    // The split trades 50 misses for 100 false alarms, which pays below a threshold of a third.
    for rule in ["--ccp-alpha 0.001", "--validation t.csv"] {
        assert_eq!(pruned("set.json", rule), "y\n".to_owned() + &"no\nyes\n".repeat(150));
    }
    // Here it saves only 10 misses, at 0.8 each, for 100 false alarms at 0.2.
    scratch.write("few.csv", "x,y\n".to_owned() + &"1,yes\n".repeat(10) + &"1,no\n".repeat(100));
    assert!(!pruned("set.json", "--validation few.csv").contains("yes"));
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
