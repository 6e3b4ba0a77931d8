//! TreeSHAP against the definition of Shapley values.

use fastrand::Rng;
use treeforge_model::{Combine, Explainer, Model, Precision, Side, Tree};

use crate::random;

/// Each different set of features that some column credits, the single ones first.
fn players(model: &Model) -> Vec<Vec<usize>> {
    let mut players = Vec::new();
    for sources in (0..model.n_columns()).map(|column| model.credited(column)) {
        players.extend((!players.contains(&sources)).then_some(sources));
    }
    players
}

/// A subtree's expected value when only the columns in the bit set `known` are known.
fn expectation(model: &Model, tree: &Tree, node: usize, row: &[f64], known: usize) -> Vec<f64> {
    let Some(split) = &tree.nodes()[node].split else {
        return tree.value(node);
    };
    let below = |side| expectation(model, tree, tree.child(node, side), row, known);
    if known >> split.feature & 1 == 1 {
        let x = model.column(split.feature).input(row[split.feature], model.input_precision);
        return below(split.side(model.column(split.feature), x));
    }
    let [left, right] = tree.children(node).unwrap().map(|child| tree.nodes()[child].weight);
    let share = if left + right > 0.0 { left / (left + right) } else { 0.5 };
    let pairs = below(Side::Left).into_iter().zip(below(Side::Right));
    pairs.map(|(left, right)| share * left + (1.0 - share) * right).collect()
}

/// The expected raw scores for each set of known players.
fn game(model: &Model, row: &[f64]) -> Vec<Vec<f64>> {
    let divisor = if model.combine == Combine::Mean { model.n_rounds() as f64 } else { 1.0 };
    let (players, row) = (players(model), &model.with_derived(row));
    let player = |column| players.iter().position(|player| *player == model.credited(column));
    let scores = |known: usize| {
        let known = (0..row.len()).map(|at| (known >> player(at).unwrap() & 1) << at).sum();
        let mut scores = model.base_scores.clone();
        for tree in &model.trees {
            let value = expectation(model, tree, 0, row, known);
            tree.scores().zip(value).for_each(|(score, entry)| scores[score] += entry);
        }
        scores.into_iter().map(|sum| sum / divisor).collect()
    };
    (0..1 << players.len()).map(scores).collect()
}

fn shapley(game: &[Vec<f64>], score: usize, feature: usize) -> f64 {
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let features = game.len().ilog2();
    let without = (0..game.len()).filter(|known| known >> feature & 1 == 0);
    let gains = without.map(|known| {
        let orders = factorial(known.count_ones()) * factorial(features - 1 - known.count_ones());
        orders * (game[known | 1 << feature][score] - game[known][score])
    });
    gains.sum::<f64>() / factorial(features)
}

fn contributions(model: &Model, rows: &[f64]) -> Vec<f64> {
    let mut out = vec![f64::NAN; rows.len() * model.n_scores()];
    Explainer::new(model).contributions(rows, &mut out);
    out
}

fn assert_shapley_values(model: &Model, row: &[f64]) {
    let game = game(model, row);
    for (found, expected) in Explainer::new(model).expected().iter().zip(&game[0]) {
        assert!((found - expected).abs() < 1e-12, "expected value {found}, not {expected}");
    }
    for (at, found) in contributions(model, row).into_iter().enumerate() {
        let (score, feature) = (at / row.len(), at % row.len());
        let own = players(model).into_iter().enumerate().filter(|(_, all)| all.contains(&feature));
        let shares = own.map(|(player, all)| shapley(&game, score, player) / all.len() as f64);
        let expected: f64 = shares.sum();
        assert!((found - expected).abs() < 1e-12, "{found}, not {expected}: {}", model.to_json());
    }
}

fn assert_add_up(model: &Model, rows: &[f64], tolerance: f64) {
    let width = model.features.len();
    let raw = rows.chunks(width).flat_map(|row| model.predict_raw(row));
    let (explainer, all) = (Explainer::new(model), contributions(model, rows));
    for ((raw, expected), parts) in
        raw.zip(explainer.expected().iter().cycle()).zip(all.chunks(width))
    {
        let total = expected + parts.iter().sum::<f64>();
        assert!((total - raw).abs() < tolerance, "{total}, not {raw}");
    }
}

#[test]
fn contributions_are_shapley_values() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..120 {
        let model = random::model(rng);
        assert_shapley_values(&model, &random::rows(rng, &model, 1));
    }
    let row: Vec<_> = (0..11).map(|k| if k % 4 == 3 { 0.0 } else { 15.0 }).collect();
    assert_shapley_values(&random::chain(20, 11), &row);
}

#[test]
fn contributions_add_up_and_do_not_depend_on_the_other_rows() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..20 {
        let model = random::model(rng);
        let rows = random::rows(rng, &model, 70);
        assert_add_up(
            &model,
            &rows,
            if model.score_precision == Precision::F32 { 1e-6 } else { 1e-12 },
        );
        let alone = rows.chunks(model.features.len()).flat_map(|row| contributions(&model, row));
        assert_eq!(contributions(&model, &rows), alone.collect::<Vec<_>>());
    }
}

#[test]
fn very_deep_trees_stay_accurate() {
    for (depth, features) in [(20_000, 3), (40, 40), (130, 130), (700, 700)] {
        let rows = [1e9, depth as f64 / 2.0, 0.0].map(|x| vec![x; features]).concat();
        assert_add_up(&random::chain(depth, features), &rows, 1e-10);
    }
}
