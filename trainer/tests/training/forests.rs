//! Forests, their out-of-bag score, and merging their parts.

use fastrand::Rng;
use treeforge_trainer::{Dataset, Model, Trainer, merge};

use crate::support::{classified, column, fit, metrics, noisy, plain, score};

#[test]
fn a_forest_beats_one_tree_and_its_out_of_bag_score_is_honest() {
    let (train, test) = (noisy(600, 1), noisy(1500, 2));
    for (train, test) in [(classified(&train, 3), classified(&test, 3)), (train, test)] {
        let one_tree = score(&metrics(&fit(&plain(), &train), &test));
        for extra_trees in [false, true] {
            let fitted = Trainer::new()
                .trees(25)
                .extra_trees(extra_trees)
                .bootstrap(true)
                .fit(&train)
                .unwrap();
            let held_out = score(&metrics(&fitted.model, &test));
            assert!(held_out > one_tree + 0.03);
            // Only a third of the trees vote on each row, so the estimate errs on the low side.
            let excess = score(&fitted.report.estimate.unwrap().metrics) - held_out;
            assert!((-0.1..0.05).contains(&excess), "{excess}");
        }
    }
}

#[test]
fn each_tree_draws_as_many_rows_as_there_are() {
    for tree in &fit(&Trainer::new().trees(4).max_depth(1), &noisy(1000, 3)).trees {
        let root = &tree.nodes()[0];
        assert_eq!(root.weight, 1000.0);
        assert!((580..680).contains(&root.rows), "about 1 - 1/e of the rows are distinct");
    }
}

#[test]
fn a_wide_table_gives_the_splits_that_each_column_alone_would() {
    let mut rng = Rng::with_seed(4);
    let mut value = |_| if rng.f64() < 0.1 { f64::NAN } else { rng.f64() };
    let features = Vec::from_iter((0..30).map(|at| column(&format!("x{at}"), 500, &mut value)));
    let targets = vec![column("y", 500, |_| rng.f64())];
    let data = Dataset::new(features.clone(), targets.clone()).unwrap();
    let forest =
        fit(&Trainer::new().trees(12).bootstrap(false).max_features(1).max_depth(1), &data);
    for tree in &forest.trees {
        let split = tree.nodes()[0].split.clone().unwrap();
        let alone = Dataset::new(vec![features[split.feature].clone()], targets.clone()).unwrap();
        let stump = fit(&plain().max_depth(1), &alone).trees[0].nodes()[0].split.clone().unwrap();
        assert_eq!((stump.test, stump.missing), (split.test, split.missing));
    }
    assert!(forest.used_features().iter().filter(|&&is_used| is_used).count() > 5);
}

fn part(trainer: &Trainer, data: &Dataset, range: std::ops::Range<usize>) -> Model {
    let model = fit(&trainer.clone().tree_range(range), data);
    Model::from_bytes(model.to_json().as_bytes()).unwrap()
}

#[test]
fn merged_parts_are_the_forest_of_one_run() {
    let (data, trainer) = (classified(&noisy(150, 5), 3), Trainer::new().trees(6).seed(u64::MAX));
    let some = merge(vec![part(&trainer, &data, 5..6), part(&trainer, &data, 0..2)]).unwrap();
    assert_eq!(some.training.tree_indices, [0, 1, 5]);
    let all = merge(vec![part(&trainer, &data, 2..5), some]).unwrap();
    assert_eq!(all.to_json(), fit(&trainer, &data).to_json());
    assert_ne!(all.trees, fit(&trainer.seed(1), &data).trees);
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let (data, trainer) = (noisy(50, 6), Trainer::new().trees(4));
    let reordered = data.select(&Vec::from_iter((0..50).rev())).unwrap();
    let reweighted = data.clone().with_weights(vec![2.0; 50]).unwrap();
    for (second, message) in [
        (part(&trainer, &data, 1..4), "parts 1 and 2 overlap: both hold tree 1"),
        (part(&trainer, &reordered, 2..4), "part 2: was trained on other data than part 1"),
        (part(&trainer, &reweighted, 2..4), "part 2: was trained on other data than part 1"),
        (
            part(&trainer.clone().max_depth(3), &data, 2..4),
            "part 2: was trained with other options: max_depth is 3, but unset in part 1",
        ),
        (fit(&plain(), &data), "part 2: is not a forest that Treeforge trained"),
    ] {
        let error = merge(vec![part(&trainer, &data, 0..2), second]).unwrap_err();
        assert_eq!(error.to_string(), message);
    }
}
