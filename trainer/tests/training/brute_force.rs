//! At every node of random trees, no division that an exhaustive search finds does better.

use std::collections::BTreeMap;

use fastrand::Rng;
use treeforge_model::Side;
use treeforge_trainer::{Column, Criterion, Dataset, MISSING_CODE, Model};

use crate::support::{column, fit, plain};

/// The total impurity of some rows, straight from its definition.
fn cost(data: &Dataset, criterion: Criterion, rows: &[usize]) -> f64 {
    let of_target = |target: &Column| {
        let sum = |term: &dyn Fn(f64) -> f64| {
            rows.iter().map(|&row| data.weight(row) * term(target.get(row))).sum::<f64>()
        };
        let weight = sum(&|_| 1.0);
        let mean = sum(&|y| y) / weight;
        let mut shares = BTreeMap::new();
        if criterion.classifies() {
            rows.iter().for_each(|&row| {
                *shares.entry(target.get(row) as u32).or_insert(0.0) += data.weight(row) / weight
            });
        }
        match criterion {
            Criterion::SquaredError => sum(&|y| (y - mean).powi(2)),
            Criterion::Poisson => sum(&|y| y * (y / mean).ln()),
            Criterion::AbsoluteError => {
                let errors = rows.iter().map(|&row| sum(&|y| (y - target.get(row)).abs()));
                errors.fold(f64::INFINITY, f64::min)
            }
            Criterion::Gini => weight * shares.values().map(|p| p * (1.0 - p)).sum::<f64>(),
            Criterion::Entropy => -weight * shares.values().map(|p| p * p.log2()).sum::<f64>(),
            _ => unreachable!("no oracle for {criterion}"),
        }
    };
    data.targets().iter().map(of_target).sum::<f64>() / data.targets().len() as f64
}

/// Every way in which a column can divide the rows.
fn divisions(column: &Column, rows: &[usize]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let divide =
        |goes_left: &dyn Fn(f64) -> bool| rows.iter().partition(|&&row| goes_left(column.get(row)));
    if let Some(names) = column.names() {
        return (1..1 << names.len())
            .map(|set| divide(&|x| !x.is_nan() && set >> x as u32 & 1 == 1))
            .collect();
    }
    let mut values: Vec<f64> = rows.iter().map(|&row| column.get(row)).collect();
    let has_missing = values.iter().any(|x| x.is_nan());
    values.sort_by(f64::total_cmp);
    values.dedup();
    let missing_right = values.iter().map(|&t| divide(&|x| x <= t));
    let missing_left =
        values.iter().filter(|_| has_missing).map(|&t| divide(&|x| x <= t || x.is_nan()));
    missing_right.chain(missing_left).collect()
}

fn random_feature(rng: &mut Rng, name: &str, rows: usize, may_be_categorical: bool) -> Column {
    let missing = [0.0, 0.0, 0.2][rng.usize(..3)];
    if may_be_categorical && rng.u8(..4) == 0 {
        let codes =
            (0..rows).map(|_| if rng.f64() < missing { MISSING_CODE } else { rng.u32(..4) });
        return Column::categories(
            name,
            codes.collect(),
            ["p", "q", "r", "s"].map(String::from).into(),
        );
    }
    let levels = [2, 9, 100, 400, 1 << 30][rng.usize(..5)];
    let offset = [0.0, -50.0, 1.7e9][rng.usize(..3)];
    column(name, rows, |_| {
        if rng.f64() < missing { f64::NAN } else { offset + f64::from(rng.u32(..levels)) }
    })
}

fn random_table(rng: &mut Rng, criterion: Criterion, rows: usize, min_leaf: usize) -> Dataset {
    // Ordering categories finds the best set only where no leaf size is forbidden.
    let features = ["a", "b"].map(|name| random_feature(rng, name, rows, min_leaf == 1));
    let (targets, levels) = ([1, 1, 2][rng.usize(..3)], [2, 3, 30][rng.usize(..3)]);
    let mut target = |name: &str| {
        let signal = |row: usize| u32::from(features[0].get(row) > features[0].get(0));
        let values = Vec::from_iter(
            (0..rows).map(|row| 1 + (rng.u32(..levels) + signal(row)).min(levels - 1)),
        );
        if criterion.classifies() {
            Column::labels(name, &values)
        } else {
            Column::numbers(name, &values)
        }
    };
    let targets = ["y", "z"][..targets].iter().map(|name| target(name)).collect();
    let data = Dataset::new(features.into(), targets).unwrap();
    match rng.u8(..3) {
        0 => data,
        1 => data
            .with_weights((0..rows).map(|row| rng.u8(u8::from(row == 0)..4).into()).collect())
            .unwrap(),
        _ => data.with_weights((0..rows).map(|_| 0.01 + rng.f64()).collect()).unwrap(),
    }
}

fn check_every_node(
    model: &Model,
    data: &Dataset,
    criterion: Criterion,
    min_leaf: usize,
    seed: u64,
) {
    let tree = &model.trees[0];
    let mut reached = vec![Vec::new(); tree.nodes().len()];
    for row in (0..data.n_rows()).filter(|&row| data.weight(row) > 0.0) {
        model.path(tree, &data.row(row)).for_each(|node| reached[node].push(row));
    }
    for (at, (node, rows)) in tree.nodes().iter().zip(&reached).enumerate() {
        let cost = |rows: &[usize]| cost(data, criterion, rows);
        let (whole, place) = (cost(rows), format!("{criterion}, seed {seed}, node {at}"));
        let slack = 1e-9 * node.weight;
        assert_eq!(node.rows, rows.len() as u64, "{place}");
        assert!((node.weight * node.impurity - whole).abs() <= slack, "{place}");

        let all = data.features().iter().flat_map(|column| divisions(column, rows));
        let allowed = all.filter(|(left, right)| left.len().min(right.len()) >= min_leaf);
        let least = allowed.map(|(left, right)| cost(&left) + cost(&right)).reduce(f64::min);
        if node.split.is_some() {
            let sides = [Side::Left, Side::Right].map(|side| &reached[tree.child(at, side)]);
            assert!(sides.iter().all(|rows| rows.len() >= min_leaf), "{place}");
            assert!(cost(sides[0]) + cost(sides[1]) <= least.unwrap() + slack, "{place}");
        } else {
            assert!(whole <= slack || least.is_none(), "{place} could be split");
        }
    }
}

fn check(criterion: Criterion, tables: u64, most_rows: usize) {
    for seed in 0..tables {
        let mut rng = Rng::with_seed(seed);
        let min_leaf = [1, 1, 5][rng.usize(..3)];
        // Only a column with over a hundred levels is kept sorted.
        let rows = if seed % 2 == 0 { rng.usize(2..30) } else { most_rows };
        let data = random_table(&mut rng, criterion, rows, min_leaf);
        let model = fit(&plain().criterion(criterion).min_samples_leaf(min_leaf), &data);
        check_every_node(&model, &data, criterion, min_leaf, seed);
    }
}

#[test]
fn squared_error_splits_are_the_best() {
    check(Criterion::SquaredError, 100, 200);
}

#[test]
fn gini_splits_are_the_best() {
    check(Criterion::Gini, 60, 170);
}

#[test]
fn entropy_splits_are_the_best() {
    check(Criterion::Entropy, 40, 170);
}

#[test]
fn poisson_splits_are_the_best() {
    check(Criterion::Poisson, 30, 170);
}

#[test]
fn absolute_error_splits_are_the_best() {
    check(Criterion::AbsoluteError, 40, 40);
}

#[test]
fn absolute_error_finds_the_best_cut_of_a_sorted_column() {
    let mut rng = Rng::with_seed(1);
    let x = column("x", 140, |_| rng.f64());
    let y = column("y", 140, |row| (6.0 * x.get(row)).sin() + rng.f64());
    let data = Dataset::new(vec![x], vec![y]).unwrap();
    let model = fit(&plain().criterion(Criterion::AbsoluteError).min_samples_leaf(9), &data);
    check_every_node(&model, &data, Criterion::AbsoluteError, 9, 1);
}

#[test]
fn many_categories_are_divided_as_their_means_would_be() {
    let (mut rng, rows) = (Rng::with_seed(2), 3000);
    let labels = Column::labels("kind", &Vec::from_iter((0..rows).map(|row| row % 500)));
    let y = column("y", rows, |_| rng.f64());
    let means =
        column("mean", rows, |row| (row % 500..rows).step_by(500).map(|row| y.get(row)).sum());
    let [by_set, by_mean] = [labels, means].map(|feature| {
        let data = Dataset::new(vec![feature], vec![y.clone()]).unwrap();
        let model = fit(&plain().max_depth(6), &data);
        Vec::from_iter((0..rows).map(|row| model.predict(&data.row(row))))
    });
    assert_eq!(by_set, by_mean);
}
