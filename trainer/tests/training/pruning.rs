//! Pruning a finished model, and shrinking its values.

use treeforge_model::Tree;
use treeforge_trainer::{Column, Dataset, Monotonic, Trainer, prune};

use crate::support::{assert_close, classified, fit, leaves, noisy, plain, table};

/// The least impurity plus `alpha` for each leaf, over all the prunings of a tree.
fn least_cost(tree: &Tree, alpha: f64) -> f64 {
    let nodes = tree.nodes();
    let mut costs =
        Vec::from_iter(nodes.iter().map(|n| n.weight * n.impurity / nodes[0].weight + alpha));
    for node in (0..nodes.len()).rev() {
        if let Some([left, right]) = tree.children(node) {
            costs[node] = costs[node].min(costs[left] + costs[right]);
        }
    }
    costs[0]
}

#[test]
fn each_step_of_the_path_is_the_cheapest_tree_at_its_penalty() {
    for data in [noisy(300, 1), classified(&noisy(300, 2), 3)] {
        let model = fit(&plain(), &data);
        let path = prune::path(&model).unwrap();
        assert!(path.is_sorted_by(|a, b| a.alpha < b.alpha && a.leaves > b.leaves));
        assert_eq!(path.last().unwrap().leaves, 1);
        for step in path {
            let cost = step.impurity + step.alpha * step.leaves as f64;
            assert_close(&[cost], &[least_cost(&model.trees[0], step.alpha)], step.alpha);
            assert_eq!(leaves(&prune::at_alpha(&model, step.alpha).unwrap()), step.leaves);
        }
    }
}

#[test]
fn shrinkage_divides_each_step_by_one_plus_strength_over_rows() {
    let data = table(&[1.0, 2.0, 3.0, 4.0], &[0.0, 2.0, 10.0, 12.0]);
    let model = fit(&plain().shrinkage(4.0), &data);
    // From 6, a step of 5 over 1 + 4/4, then a step of 1 over 1 + 4/2.
    assert_close(&model.predict(&[4.0]), &[6.0 + 2.5 + 1.0 / 3.0], "the last leaf");
    assert_eq!(prune::path(&model), prune::path(&fit(&plain(), &data)));
    assert_eq!(prune::at_alpha(&model, 1.0).unwrap().predict(&[4.0]), [8.5]);
}

#[test]
fn shrunk_probabilities_are_positive_and_sum_to_one() {
    let data = classified(&noisy(300, 3), 7);
    let model = fit(&plain().shrinkage(0.5), &data);
    for row in 0..data.n_rows() {
        let shares = model.predict(&data.row(row));
        assert!(shares.iter().all(|&share| share > 0.0));
        assert_close(&[shares.iter().sum()], &[1.0], row);
    }
}

#[test]
fn constraints_hold_after_pruning_shrinkage_and_averaging() {
    let data = noisy(400, 4);
    let forest = Trainer::new().trees(4);
    for trainer in
        [plain(), Trainer::new().folds(3), plain().shrinkage(9.0), forest.extra_trees(true)]
    {
        let trainer =
            trainer.monotonic("a", Monotonic::Increasing).monotonic("gaps", Monotonic::Decreasing);
        for data in [&data, &classified(&data, 2)] {
            let model = fit(&trainer, data);
            for (row, (feature, sign)) in (0..60).zip([(0, 1.0), (1, -1.0)].into_iter().cycle()) {
                let mut x = data.row(row);
                let along = (0..=40).map(|step| {
                    x[feature] = f64::from(step) / 40.0;
                    sign * model.predict(&x).last().unwrap()
                });
                assert!(along.is_sorted(), "{trainer:?}");
            }
        }
    }
}

#[test]
fn reduced_error_keeps_only_the_splits_that_help() {
    let data = table(&[1.0, 2.0, 3.0, 4.0], &[0.0, 2.0, 10.0, 12.0]);
    let validation = table(&[1.0, 2.0, 3.0, 4.0], &[2.0, 0.0, 10.0, 12.0]);
    let pruned = prune::reduced_error(&fit(&plain(), &data), &validation).unwrap();
    assert_eq!([1.0, 2.0, 3.0, 4.0].map(|x| pruned.predict(&[x])[0]), [1.0, 1.0, 10.0, 12.0]);
    assert_eq!(fit(&Trainer::new().validation(validation), &data).trees, pruned.trees);
}

#[test]
fn a_validation_set_is_matched_by_names_and_not_by_codes() {
    let labelled = |kinds: &[&str], classes: &[&str]| {
        Dataset::new(vec![Column::labels("kind", kinds)], vec![Column::labels("y", classes)])
            .unwrap()
    };
    let model = fit(&plain(), &labelled(&["a", "a", "b"], &["no", "no", "yes"]));
    assert_eq!(leaves(&prune::reduced_error(&model, &labelled(&["b"], &["yes"])).unwrap()), 2);
    assert_eq!(leaves(&prune::reduced_error(&model, &labelled(&["c"], &["yes"])).unwrap()), 1);
    let error = prune::reduced_error(&model, &table(&[1.0], &[1.0])).unwrap_err();
    assert_eq!(error.to_string(), "validation set: there is no column \"kind\"");
}

#[test]
fn a_forest_is_refused() {
    let forest = fit(&Trainer::new().trees(2), &noisy(20, 5));
    let error = prune::path(&forest).unwrap_err();
    assert_eq!(error.to_string(), "only a single tree can be pruned, and this model has 2");
}
