//! Every kernel, with each kind of vector that this processor has, against the interpreter.

#[path = "../../tests/model/random.rs"]
#[allow(dead_code)]
mod random;

use std::collections::BTreeSet;

use fastrand::Rng;

use super::sets::Members;
use super::*;
use crate::{
    Cross, Derived, Factor, Feature, Node, Recode, Side, Split, Target, Test, Tree, TreeBuilder,
};
use random::bits;

/// The variants of private types that some model must bring about, as `Debug` names them.
const VARIANTS: [&str; 16] = [
    "Below(",
    "LowLevels",
    "HighLevels",
    "Counted(",
    "halvings: 1,",
    "halvings: 2,",
    "halvings: 3,",
    "halvings: 4,",
    "halvings: 5,",
    "DirectCross",
    "HashedCross",
    "Interpreted",
    "payload: Term",
    "payload: Vector",
    "payload: Leaf",
    "zero_is_missing: true",
];
const TRAITS: [&str; 8] = [
    "mirrors",
    "no mirrors",
    "no sets",
    "tables",
    "lists",
    "one round",
    "later rounds",
    "a full line",
];

/// A split with no very high code, which would rule out tables. Some have evenly spread cuts.
fn split(rng: &mut Rng, columns: &[Feature], is_even: bool) -> Split {
    loop {
        let mut split = random::split(rng, columns);
        match &mut split.test {
            Test::OneOf(codes) if codes.last() > Some(&1000) => continue,
            Test::AtMost(cut) if is_even => *cut = f64::from(rng.i16(-200..600)) / 100.0,
            _ => {}
        }
        return split;
    }
}

/// A tree with this many leaves. A symmetric one needs a power of two.
fn tree(rng: &mut Rng, model: &Model, leaves: usize, is_symmetric: bool, is_even: bool) -> Tree {
    let columns = Vec::from_iter((0..model.n_columns()).map(|at| model.column(at).clone()));
    let levels = Vec::from_iter((0..12).map(|_| split(rng, &columns, is_even)));
    let score = rng.usize(..model.n_scores());
    let scores =
        if model.trees[0].scores().len() == 1 { score..score + 1 } else { 0..model.n_scores() };
    let (mut builder, mut pending) = (TreeBuilder::new(scores.clone()), vec![(leaves, 0)]);
    let is_sparse = rng.bool();
    while let Some((leaves, depth)) = pending.pop() {
        if leaves == 1 {
            let only = rng.usize(..scores.len());
            let positions = (0..scores.len()).filter(|&at| !is_sparse || at == only);
            let term = |at| (at, model.score_precision.round(rng.f64() - 0.5));
            builder.push_entries(Node::leaf(), positions.map(term));
            continue;
        }
        let (split, left) = match is_symmetric {
            true => (levels[depth].clone(), leaves / 2),
            false => (split(rng, &columns, is_even), rng.usize(1..leaves)),
        };
        builder.push_entries(Node::split(split), []);
        pending.extend([(leaves - left, depth + 1), (left, depth + 1)]);
    }
    builder.finish().unwrap()
}

/// A random model, which is often given larger trees, or more of them, or more inputs or scores.
fn model(rng: &mut Rng, case: usize) -> Model {
    let mut parts = random::model(rng).into_parts();
    if case.is_multiple_of(7) {
        let (edges, values) = (vec![0.0, 2.5], vec![Some(3), None, Some(1)]);
        parts.derived.push(Derived::Recode(Recode { feature: 0, edges, values, missing: Some(2) }));
        // Few keys among many combinations: those that some rows have.
        let factors =
            Vec::from_iter((0..12).map(|_| Factor::Side(random::split(rng, &parts.features))));
        let digit = |factor: &Factor, x| match factor {
            Factor::Side(split) => {
                u64::from(split.side(&parts.features[split.feature], x) == Side::Right)
            }
            Factor::Category(_) => 0,
        };
        let key = |x| factors.iter().fold(0, |key, factor| 2 * key + digit(factor, x));
        let keys = Vec::from_iter(BTreeSet::from([f64::NAN, -1.0, 1.0, 3.0, 8.0].map(key)));
        let values = keys.iter().map(|_| rng.u8(1..7)).collect();
        parts.derived.push(Derived::Cross(Cross { factors, keys, values, unlisted: vec![0] }));
    }
    if case.is_multiple_of(11) && parts.derived.is_empty() {
        parts.features.extend((0..90).map(|at| Feature::numeric(format!("spare {at}"))));
    }
    if case.is_multiple_of(5) {
        parts.targets = Vec::from_iter((0..15).map(|at| Target::regression(format!("y{at}"))));
        (parts.base_scores, parts.calibration) = (vec![0.25; 15], Vec::new());
        parts.link = crate::Link::Identity;
    }
    let model = Model::new(parts.clone()).unwrap();
    let (trees, leaves, is_symmetric) = match case % 12 {
        0 => (rng.usize(9..30), rng.usize(1..20), false),
        1 => (rng.usize(1..3), rng.usize(250..1500), false),
        2 => (rng.usize(1..12), 1 << rng.usize(..7), true),
        3 => (1, 1 << rng.usize(8..11), true),
        4 => (1, [256, 257, 512, 513][rng.usize(..4)], false),
        _ => return model,
    };
    let is_even = rng.bool();
    parts.trees = (0..trees).map(|_| tree(rng, &model, leaves, is_symmetric, is_even)).collect();
    Model::new(parts).unwrap()
}

fn traits(evaluator: &Evaluator) -> [&'static str; 3] {
    let members = match evaluator.forest.sets.members {
        Members::None => "no sets",
        Members::Tables { .. } => "tables",
        Members::Lists(_) => "lists",
    };
    let mirrors = if evaluator.forest.keys.are_mirrored { "mirrors" } else { "no mirrors" };
    [members, mirrors, if evaluator.walk.rounds[1] == 0 { "one round" } else { "later rounds" }]
}

/// Checks the walk and, if the model allows them, the lanes. Returns the last evaluator.
fn assert_kernels_agree(model: &Model, rows: &[f64]) -> Evaluator {
    let each_row = rows.chunks(model.features.len());
    let expected = bits(&Vec::from_iter(each_row.flat_map(|row| model.predict_raw(row))));
    let evaluators = Vectors::available().map(|vectors| {
        let mut evaluator = Evaluator::with_vectors(model, vectors);
        let in_lanes = lanes::count_steps(&evaluator.forest).map(|_| 1);
        for least_rows in [usize::MAX].into_iter().chain(in_lanes) {
            evaluator.least_lanes_rows = least_rows;
            let found = bits(evaluator.evaluate(rows).raw());
            assert!(found == expected, "{vectors:?}, lanes from {least_rows}: {}", model.to_json());
        }
        evaluator
    });
    evaluators.last().unwrap()
}

#[test]
fn every_path_gives_the_interpreters_bits() {
    let (rng, mut reached) = (&mut Rng::with_seed(18), BTreeSet::new());
    for case in 0..260 {
        let model = model(rng, case);
        let count = [1, 2, 9, 17, 70, 129, 1, 40, 260, 5, 30, 1, 600][case % 13];
        let evaluator = assert_kernels_agree(&model, &random::rows(rng, &model, count));

        let Evaluator { lanes, derivations, forest, .. } = &evaluator;
        let parts = format!("{lanes:?} {derivations:?} {:?}", forest.terms.addends);
        reached.extend(VARIANTS.into_iter().filter(|variant| parts.contains(variant)));
        reached.extend(traits(&evaluator));
        // Only a line's last cut is compared with this byte.
        reached.extend(parts.contains("cut: 126").then_some("a full line"));
    }
    assert_eq!(reached, BTreeSet::from_iter(VARIANTS.into_iter().chain(TRAITS)));
}

#[test]
fn more_trees_than_walk_together_and_more_leaves_than_a_pass_numbers() {
    let rng = &mut Rng::with_seed(19);
    let small = random::chain(3, 2);
    for (trees, leaves) in [(1100, 3), (3, 30_000), (1, 66_000)] {
        let mut parts = small.clone().into_parts();
        parts.trees = (0..trees).map(|_| tree(rng, &small, leaves, false, true)).collect();
        let model = Model::new(parts).unwrap();
        let rows = random::rows(rng, &small, if trees > 3 { 1 } else { 20 });
        let evaluator = assert_kernels_agree(&model, &rows);
        assert_eq!(evaluator.lanes.get().is_some(), leaves < 1 << 16);
    }
}
