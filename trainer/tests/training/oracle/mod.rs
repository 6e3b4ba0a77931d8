//! Trees, pruning paths and metrics equal scikit-learn's. `generate.py` stores its answers.

use serde_json::Value;
use treeforge_model::Training;
use treeforge_trainer::metrics::TargetMetrics;
use treeforge_trainer::{Column, Dataset, Model, Trainer, prune};

use crate::support::{assert_close, column, fit, leaves, metrics};

fn numbers(list: &Value) -> Vec<f64> {
    serde_json::from_value(list.clone()).unwrap()
}

fn dataset(columns: &Value, case: &Value) -> Dataset {
    let gaps = numbers(&columns["gaps"]);
    let feature = |name: &str| {
        let (values, has_gaps) = (numbers(&columns[name]), name == "c" && case["gaps"] == true);
        column(name, values.len(), |row| {
            if has_gaps && gaps[row] == 1.0 { f64::NAN } else { values[row] }
        })
    };
    let target = |name: &Value| {
        let name = name.as_str().unwrap();
        let values = numbers(&columns[name]);
        match name {
            "two" | "five" => {
                Column::labels(name, &Vec::from_iter(values.iter().map(|&y| y as u8)))
            }
            _ => Column::numbers(name, &values),
        }
    };
    let targets = case["targets"].as_array().unwrap().iter().map(target).collect();
    let data = Dataset::new(["a", "b", "c", "d"].map(feature).into(), targets).unwrap();
    if case["weighted"] == true {
        data.with_weights(numbers(&columns["weight"])).unwrap()
    } else {
        data
    }
}

fn for_each_case(check: impl Fn(&Value, &Dataset, &Model, &str)) {
    let lines: Vec<Value> = serde_json::from_str(include_str!("expected.json")).unwrap();
    for case in &lines[1..] {
        let parameters = case["parameters"]
            .to_string()
            .parse::<treeforge_model::Json>()
            .unwrap()
            .fields()
            .iter()
            .cloned()
            .collect();
        let training = Training { source: "treeforge".into(), parameters, ..Training::default() };
        let data = dataset(&lines[0], case);
        let model = fit(&Trainer::recorded(&training).unwrap(), &data);
        check(case, &data, &model, &format!("{} with {}", case["targets"], case["parameters"]));
    }
}

#[test]
fn trees_equal_scikit_learns() {
    for_each_case(|case, data, model, name| {
        let values = case["leaf_values"].as_array().unwrap();
        assert_eq!(leaves(model), values.len(), "{name}");
        for (row, leaf) in numbers(&case["leaf_of_row"]).into_iter().enumerate() {
            assert_close(&model.predict(&data.row(row)), &numbers(&values[leaf as usize]), name);
        }
    });
}

#[test]
fn pruning_paths_equal_scikit_learns() {
    for_each_case(|case, _, model, name| {
        if let Some(alphas) = case.get("alphas") {
            let path = prune::path(model).unwrap();
            let ours: (Vec<_>, Vec<_>) =
                path.iter().map(|step| (step.alpha, step.impurity)).unzip();
            assert_close(&ours.0, &numbers(alphas), name);
            assert_close(&ours.1, &numbers(&case["impurities"]), name);
        }
    });
}

#[test]
fn metrics_equal_scikit_learns() {
    for_each_case(|case, data, model, name| {
        let ours = match metrics(model, data).targets() {
            [TargetMetrics::Regression(s)] => vec![s.rmse(), s.mae(), s.r_squared()],
            [TargetMetrics::Classification(s)] => {
                vec![s.accuracy(), s.log_loss(), s.precision(0), s.recall(0), s.confusion(1, 0)]
            }
            _ => return,
        };
        assert_close(&ours, &numbers(&case["scores"]), name);
    });
}
