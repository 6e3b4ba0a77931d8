//! What a model does not show: sets without their guards, `exp` and quantiles.

use fastrand::Rng;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::bins::Bins;
use super::histogram::{Pool, Source};
use super::partition::NodeRows;
use super::split::{Cuts, Rules, Search, Test};
use super::sums::Sums;
use super::threads::Threads;
use super::{lanes, leaves};
use crate::problem::Problem;
use crate::{Column, Dataset, Pruning, Trainer};

/// The gain of the set that is found, for categories of three rows with these sums each.
fn found_gain(categories: &[Sums]) -> f64 {
    let codes = Vec::from_iter((0..3 * categories.len()).map(|row| row / 3));
    let y = Column::numbers("y", &vec![0.0; codes.len()]);
    let data = Dataset::new(vec![Column::labels("c", &codes)], vec![y]).unwrap();
    let trainer = Trainer::new().boost(true).pruning(Pruning::None);
    let bins = &Bins::new(&Problem::new(&trainer, &data).unwrap());

    let gradients = Vec::from_iter(codes.iter().map(|&code| categories[code].0));
    let mut order = vec![0; codes.len()];
    let (rows, block) = (NodeRows::root(&mut order, None, Threads(1)), &bins.blocks[0]);
    let histogram = &mut Pool::default().take(&bins.blocks)[0];
    histogram.fill(
        Source { bins, block, segments: &rows.segments, gradients: Some(&gradients) },
        false,
        1,
    );
    let rules = &Rules {
        l2: 0.0,
        min_hessian: 1,
        min_rows: None,
        monotonic: &[],
        min_category_hessian: 1,
        category_smoothing: 0.0,
        noise: 0.0,
    };
    let sums = gradients.iter().copied().map(Sums).sum();
    let search = Search { bins, rules, sums, rows: codes.len(), cuts: &[Cuts::ALL] };
    let split = search.best_in(block, histogram).unwrap();
    let Test::OneOf(listed) = &split.test else { panic!("{split:?}") };
    let left: Sums = listed.iter().map(|&bin| categories[usize::from(bin) - 1]).sum();
    assert_eq!(split.left, left + left + left);
    split.gain / 3.0
}

fn gain(categories: &[Sums], goes_left: impl Fn(usize) -> bool) -> f64 {
    let all: Sums = categories.iter().copied().sum();
    let left: Sums =
        (0..categories.len()).filter(|&at| goes_left(at)).map(|at| categories[at]).sum();
    left.score(0.0) + (all - left).score(0.0) - all.score(0.0)
}

fn categories(count: usize, seed: u64) -> Vec<Sums> {
    let mut rng = Rng::with_seed(seed);
    (0..count).map(|_| Sums::new(rng.i32(-9000..12000), rng.i32(500..5000))).collect()
}

#[test]
fn the_set_is_the_best_of_all_subsets() {
    for (count, seed) in (3..10).cycle().zip(0..30) {
        let categories = categories(count, seed);
        let gains = (1..(1 << count) - 1).map(|set| gain(&categories, |at| set >> at & 1 == 1));
        assert!((found_gain(&categories) / gains.fold(0.0, f64::max) - 1.0).abs() < 1e-6);
    }
}

#[test]
fn grouping_many_categories_loses_little() {
    for (count, seed) in [(70, 0), (250, 1), (700, 2)] {
        let mut categories = categories(count, seed);
        let found = found_gain(&categories);
        categories.sort_by(|a, b| a.step(0.0).total_cmp(&b.step(0.0)));
        let best = (1..count).map(|cut| gain(&categories, |at| at < cut)).fold(0.0, f64::max);
        assert!((0.99..1.000_001).contains(&(found / best)), "{found} of {best}");
    }
}

#[test]
fn exp_is_close_and_the_same_on_every_instruction_set() {
    for step in -700..=700 {
        let x = step as f32 * 0.0613;
        let [best, baseline] = [Level::new(), Level::baseline()].map(
            |level| dispatch!(level, simd => lanes::exp(f32x16::splat(simd, x)).to_array()[0]),
        );
        assert_eq!(best, baseline);
        assert!(
            (f64::from(best) / f64::from(x.clamp(-40.0, 40.0)).exp() - 1.0).abs() < 4e-6,
            "{x}"
        );
    }
}

#[test]
fn a_quantile_has_the_least_pinball_loss() {
    let mut rng = Rng::with_seed(0);
    for case in 0..300 {
        let (is_weighted, level) = (case % 2 == 0, f64::from(rng.u8(1..10)) / 10.0);
        let pair =
            |_| (f32::from(rng.u8(..12)), if is_weighted { f32::from(rng.u8(1..5)) } else { 1.0 });
        let mut pairs = Vec::from_iter((0..1 + case % 17).map(pair));
        let found = leaves::quantile(&mut pairs, level, is_weighted);
        let target = treeforge_model::Quantile { column: String::new(), level };
        let loss = |guess: f64| {
            pairs.iter().map(|&(y, w)| f64::from(w) * target.loss(guess, y.into())).sum::<f64>()
        };
        assert!((0..12).all(|other| loss(found) <= loss(other.into()) + 1e-9), "{pairs:?} {level}");
    }
}
