//! Rows that probe a model where it could go wrong.

use fastrand::Rng;
use treeforge_model::{Derived, Model, Precision, Split, Test, ZERO_BAND};

/// Inputs that are awkward for any feature.
const AWKWARD: [f64; 14] = [
    0.0,
    -0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
    -f64::NAN,
    -1.0,
    -0.5,
    0.5,
    6.0,
    64.0,
    1000.0,
    3e9,
    -3e9,
];

/// `x`, and its neighbours in both precisions.
fn around(x: f64) -> impl Iterator<Item = f64> {
    [Precision::F32, Precision::F64].into_iter().flat_map(move |precision| {
        let x = precision.round(x);
        [precision.next_down(x), x, precision.next_up(x)]
    })
}

fn boundaries(split: &Split) -> Vec<f64> {
    match &split.test {
        Test::AtMost(threshold) => around(*threshold).collect(),
        Test::AtMostNonzero(threshold) => {
            [*threshold, ZERO_BAND, -ZERO_BAND].into_iter().flat_map(around).collect()
        }
        Test::OneOf(codes) => codes
            .iter()
            .flat_map(|&code| [0.0, 0.5, 1.0].map(|above| f64::from(code) + above))
            .collect(),
    }
}

/// Seeded rows at and beside the thresholds on their own paths, with gaps, zeros and infinities.
pub(crate) fn probing(model: &Model, count: usize) -> Vec<Vec<f64>> {
    let mut rng = Rng::with_seed(7);
    let mut pools = vec![AWKWARD.to_vec(); model.features.len()];
    for split in model.feature_splits() {
        pools[split.feature].extend(boundaries(split));
    }
    for derived in &model.derived {
        if let Derived::Recode(recode) = derived {
            pools[recode.feature].extend(recode.edges.iter().copied().flat_map(around));
        }
    }
    for (pool, feature) in pools.iter_mut().zip(&model.features) {
        let is_crossed = !model.derived.is_empty();
        pool.extend((0..feature.n_categories()).filter(|_| is_crossed).map(|code| code as f64));
        pool.extend(feature.missing_values.iter().copied().flat_map(around));
    }
    let probe = |_| {
        let mut row: Vec<f64> = pools.iter().map(|pool| pool[rng.usize(..pool.len())]).collect();
        let tree = &model.trees[rng.usize(..model.trees.len())];
        let path: Vec<_> = model.path(tree, &row).collect();
        if let Some(split) = &tree.nodes()[path[rng.usize(..path.len())]].split
            && split.feature < row.len()
        {
            let near = if rng.usize(..4) == 0 { AWKWARD.to_vec() } else { boundaries(split) };
            row[split.feature] = rng.choice(near).unwrap_or(0.0);
        }
        row
    };
    (0..count).map(probe).collect()
}

/// [`probing`] rows as integers of this many bits: each number times its scale, give or take one.
pub(crate) fn probing_integers(
    model: &Model,
    count: usize,
    bits: i32,
    scales: &[f64],
) -> Vec<Vec<f64>> {
    let (mut rng, limit) = (Rng::with_seed(8), 2_f64.powi(bits - 1));
    let mut integer = |(x, scale): (f64, &f64)| {
        let near = (x * scale).floor().clamp(-limit, limit) + f64::from(rng.i8(-1..=1));
        if x.is_nan() { -limit } else { near.clamp(-limit, limit - 1.0) }
    };
    let integers = |row: Vec<f64>| row.into_iter().zip(scales).map(&mut integer).collect();
    probing(model, count).into_iter().map(integers).collect()
}
