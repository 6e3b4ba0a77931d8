//! The values of a grown tree's nodes.

use treeforge_model::Side;

use super::bins::Bins;
use super::grow::Node;
use super::split::{Split, Test};
use crate::Monotonic;

/// The value below which `level` of the weight lies, of `(value, weight)` pairs. Where that falls
/// between two values, it is their midpoint. Of no pairs it is 0.
pub(super) fn quantile(pairs: &mut [(f32, f32)], level: f64, is_weighted: bool) -> f64 {
    // Weights have a mean of 1, and as whole numbers they sum alike in any order.
    let whole = |weight: f32| (f64::from(weight) * f64::from(1 << 24)) as i64 + 1;
    let weight = |pairs: &[(f32, f32)]| match is_weighted {
        true => pairs.iter().map(|pair| whole(pair.1)).sum::<i64>() as f64,
        false => pairs.len() as f64,
    };
    let (mut wanted, mut rest) = (level * weight(pairs), pairs);
    let mut next = None;
    while !rest.is_empty() {
        // Without weights the first guess is right.
        let guess = if is_weighted { rest.len() / 2 } else { (wanted.ceil() as usize).max(1) - 1 };
        let (below, &mut pivot, above) =
            rest.select_nth_unstable_by(guess.min(rest.len() - 1), |a, b| a.0.total_cmp(&b.0));
        let (value, weight_below) = (pivot.0, weight(below));
        let beyond = wanted - weight_below - weight(&[pivot]);
        if wanted <= weight_below && !below.is_empty() {
            (rest, next) = (below, Some(value));
        } else if beyond > 0.0 && !above.is_empty() {
            (rest, wanted) = (above, beyond);
        } else {
            let next = || above.iter().map(|pair| pair.0).reduce(f32::min).or(next);
            let other = if beyond == 0.0 { next().unwrap_or(value) } else { value };
            return f64::from(value).midpoint(other.into());
        }
    }
    0.0
}

/// Gives each split the mean of its leaves' values, weighted by their hessians.
pub(super) fn average(nodes: &[Node], values: &mut [f64]) {
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some((split, left)) = &node.split {
            let share = f64::from(split.left.hessian()) / f64::from(node.sums.hessian());
            values[at] = share * values[*left] + (1.0 - share) * values[left + 1];
        }
    }
}

/// Moves leaves until, at each split on a constrained feature, one bound parts all the leaves on
/// the left from all those on the right. The tree is then monotonic in that feature.
pub(super) fn constrain(
    nodes: &[Node],
    values: &mut [f64],
    monotonic: &[Option<Monotonic>],
    bins: &Bins,
) {
    average(nodes, values);
    let mut extremes = Vec::from_iter(values.iter().map(|&value| [value; 2]));
    for (at, node) in nodes.iter().enumerate().rev() {
        if let Some((_, left)) = node.split {
            let [a, b] = [extremes[left], extremes[left + 1]];
            extremes[at] = [a[0].min(b[0]), a[1].max(b[1])];
        }
    }
    let mut bounds = vec![[f64::NEG_INFINITY, f64::INFINITY]; nodes.len()];
    for (at, node) in nodes.iter().enumerate() {
        let [least, most] = bounds[at];
        let Some((split, left)) = &node.split else {
            values[at] = values[at].clamp(least, most);
            continue;
        };
        bounds[*left..][..2].fill([least, most]);
        let [low, high] = match monotonic[split.feature].filter(|_| parts_numbers(split, bins)) {
            Some(Monotonic::Increasing) => [*left, left + 1],
            Some(Monotonic::Decreasing) => [left + 1, *left],
            None => continue,
        };
        // Between these two, a bound moves no leaf that is already in order.
        let (a, b) = (extremes[low][1], extremes[high][0]);
        let bound = values[low].midpoint(values[high]).clamp(a.min(b), a.max(b));
        bounds[low][1] = bound.clamp(least, most);
        bounds[high][0] = bound.clamp(least, most);
    }
}

/// A split that only sets the missing values apart has no direction.
fn parts_numbers(split: &Split, bins: &Bins) -> bool {
    let bin = (bins.features[split.feature].bins() - 1) as u8;
    split.test != Test::AtMost { bin, missing: Side::Right }
}
