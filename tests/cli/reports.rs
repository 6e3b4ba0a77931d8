//! `eval`, `inspect` and `import`.

use serde_json::json;

use super::*;

#[test]
fn eval_scores_numbers() {
    // The errors are 1, 0 and -3, about a mean of 6.
    let scratch = fitted(STEPS);
    scratch.write("test.csv", "y,x,w\n1,1,1\n2,2,1\n15,9,2\n,3,1\n");
    let report = json(&scratch, "eval model.json test.csv --json");
    let close = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-12;
    assert!(close(&report["rmse"], (10.0_f64 / 3.0).sqrt()) && close(&report["mae"], 4.0 / 3.0));
    assert!(close(&report["r2"], 1.0 - 10.0 / 122.0), "{report}");
    assert_eq!((&report["rows"], &report["rows_without_target"]), (&json!(3), &json!(1)));
    assert_eq!(report["outside_training_range"], json!({"x": 1}));
    assert!(close(&json(&scratch, "eval model.json test.csv --json --weight w")["mae"], 7.0 / 4.0));

    let printed = scratch.treeforge("eval model.json test.csv").succeeds();
    assert_eq!(printed.stdout, "y, on 3 rows\n\nRMSE  1.826\nMAE   1.333\nR²    0.9180\n");
    assert_mentions(&printed.stderr, &["1 row with no target", "1 of 3 rows outside"]);
}

#[test]
fn eval_scores_classes() {
    let scratch = fitted("x,y\n1,cat\n1,cat\n1,cat\n1,dog\n2,dog\n");
    scratch.write("test.csv", "x,label\n1,cat\n1,dog\n2,dog\n2,dog\n");
    assert_fails(&scratch, "eval model.json test.csv", 1, &["no column \"y\"", "--target"]);
    // The log loss is -(ln 0.75 + ln 0.25) / 4.
    let expected = "\
y, on 4 rows

accuracy  75.0%
log loss  0.4185
ROC AUC   0.8333

class  precision  recall  rows
cat        50.0%  100.0%     1
dog       100.0%   66.7%     3

actual \\ predicted  cat  dog
cat                   1    0
dog                   1    2

threshold for dog  precision  recall
0.1                    75.0%  100.0%
0.2                    75.0%  100.0%
0.3                   100.0%   66.7%
0.4                   100.0%   66.7%
0.5                   100.0%   66.7%
0.6                   100.0%   66.7%
0.7                   100.0%   66.7%
0.8                   100.0%   66.7%
0.9                   100.0%   66.7%

probability of dog  rows  predicted  actual  | predicted, ● actual
0.2 to 0.3             2      25.0%   50.0%  ······|······●············
0.9 to 1.0             2     100.0%  100.0%  ·························●
";
    assert_eq!(
        scratch.treeforge("eval model.json test.csv --target label").succeeds().stdout,
        expected
    );
    let report = json(&scratch, "eval model.json test.csv --target label --json");
    assert_eq!(
        (&report["accuracy"], &report["confusion"]),
        (&json!(0.75), &json!([[1, 0], [1, 2]]))
    );
}

#[test]
fn roc_auc_is_the_weighted_share_of_pairs_in_the_right_order() {
    let scratch = folder();
    let model =
        train(&scratch, "penguins.csv --target species --features body_mass_g --max-depth 3");
    let mut random = fastrand::Rng::with_seed(1);
    // The last class never comes, and one that the model does not know does.
    let classes = ["Adelie", "Chinstrap", "Emperor"];
    let mut draw =
        |_| (f64::from(random.u16(3000..6000)), random.usize(..3), f64::from(random.u8(..4)));
    let rows = Vec::from_iter((0..200).map(&mut draw));
    let lines = rows.iter().map(|(x, class, w)| format!("{x},{},{w}\n", classes[*class]));
    scratch.write("test.csv", "body_mass_g,species,w\n".to_owned() + &String::from_iter(lines));

    let by_pairs = |class: usize| {
        let side = |is_positive| {
            let own = rows.iter().filter(|row| (row.1 == class) == is_positive);
            Vec::from_iter(own.map(|&(x, _, weight)| (model.predict(&[x])[class], weight)))
        };
        let (mut right, mut all, negatives) = (0.0, 0.0, side(false));
        for (p, v) in side(true) {
            for &(q, w) in &negatives {
                right += v * w * f64::from(p > q).midpoint(f64::from(p >= q));
                all += v * w;
            }
        }
        right / all
    };
    let report = json(&scratch, "eval model.json test.csv --weight w --json");
    let close = |value: &Value, expected: f64| (value.as_f64().unwrap() - expected).abs() < 1e-12;
    assert!(close(&report["classes"][0]["roc_auc"], by_pairs(0)), "{report}");
    assert!(close(&report["roc_auc"], by_pairs(0).midpoint(by_pairs(1))));
    assert!(report["classes"][2]["roc_auc"].is_null());
}

#[test]
fn a_class_that_training_never_saw_counts_as_wrong() {
    let scratch = fitted("x,y\n1,cat\n2,dog\n");
    scratch.write("test.csv", "x,y\n1,cat\n1,owl\n");
    assert_eq!(json(&scratch, "eval model.json test.csv --json")["accuracy"], 0.5);
}

#[test]
fn labels_beside_a_model_of_class_indices_name_the_flag() {
    let scratch = fitted("x,y\n1,0\n2,1\n");
    scratch.write("test.csv", "x,y\n1,No\n2,Yes\n");
    assert_fails(&scratch, "eval model.json test.csv", 1, &["import the model with --classes"]);
}

#[test]
fn inspect_gives_the_size_and_the_importances() {
    let scratch = fitted("x,flat,y\n1,a,0\n2,a,2\n3,,10\n4,a,12\n");
    let report = json(&scratch, "inspect model.json --json");
    let sizes = ["trees", "nodes", "leaves", "depth"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(sizes, [1, 7, 4, 2]);
    assert_eq!(report["features"], json!(["x", "flat"]));
    assert_eq!(report["importances"], json!({"x": 1.0, "flat": 0.0}));
    let text = scratch.treeforge("inspect model.json").succeeds().stdout;
    assert_mentions(
        &text,
        &["1 tree, 4 leaves, depth 2", "numbers, 1 to 4", "1 category, with gaps"],
    );
}

#[test]
fn inspect_gives_the_marks_for_a_gap_and_ranges_as_the_model_holds_them() {
    let scratch = folder();
    scratch.write("t.csv", "x,y\n0.1,1\n2502.6849312485065,2\nlost,3\n");
    train(&scratch, "t.csv --target y --na lost --prune none");
    assert_eq!(json(&scratch, "inspect model.json --json")["missing_marks"], json!(["lost"]));
    let text = scratch.treeforge("inspect model.json").succeeds().stdout;
    assert_mentions(&text, &["\"lost\"", "0.1 to 2502.6848, with gaps"]);
}

#[test]
fn names_cannot_command_the_terminal() {
    let scratch = folder();
    scratch.write("t.csv", "\"a\x1b[2J\nb\",\u{202e}y\n1,p\x1b]0;p\x07p\n2,q\n");
    for arguments in ["train t.csv --target 2 -o m.json", "inspect m.json", "eval m.json t.csv"] {
        let printed = scratch.treeforge(arguments).succeeds();
        let text = printed.stdout + &printed.stderr;
        assert!(!text.contains(['\x1b', '\x07', '\u{202e}']) && text.contains("\\u{1b}"), "{text}");
    }
}

#[test]
fn import_stops_at_the_best_iteration_unless_told_otherwise() {
    let scratch = folder();
    fs::copy(repository("tests/imports/fixtures/xgboost-3.2-early.json"), scratch.path("x.json"))
        .unwrap();
    let printed = scratch.treeforge("import x.json -o best.json").succeeds();
    assert_mentions(&printed.stderr, &["note: ", "--all-trees"]);
    assert!(
        !scratch
            .treeforge("import x.json --all-trees -o all.json")
            .succeeds()
            .stderr
            .contains("note")
    );
    let [source, best, all] =
        ["x.json", "best.json", "all.json"].map(|name| Model::load(scratch.path(name)).unwrap());
    assert!(best.to_json() == source.to_json() && all.trees.len() > best.trees.len());
}
