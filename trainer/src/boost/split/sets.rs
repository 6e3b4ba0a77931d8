//! The best set of a feature's categories: a cut in the order of their Newton steps.

use super::{Search, Split, Test};
use crate::boost::bins::Block;
use crate::boost::histogram::Histogram;
use crate::boost::sums::Sums;
use crate::support::sort::key;

/// More categories than this are not sorted, but dealt into as many groups by their steps.
const GROUPS: usize = 64;
/// The groups span this many standard deviations of the steps.
const SPAN: f32 = 6.0;

/// A category that is in a node, or several that go the same way.
#[derive(Debug, Clone, Copy, Default)]
struct Part {
    sums: Sums,
    /// Zero unless the histogram has counts.
    rows: i32,
    bin: u16,
}

/// The best set, unless it gains less than `least`.
pub(super) fn best(
    search: &Search,
    block: &Block,
    lane: usize,
    histogram: &Histogram,
    least: f64,
) -> Option<Split> {
    let rules = search.rules;
    let mut parts = parts(search, block, lane, histogram);
    let penalty = rules.noise * penalty(parts.len());
    let (mean, smoothing) = (-search.sums.step(0.0) as f32, rules.category_smoothing as f32);
    let excess = |part: &Part| part.sums.gradient() as f32 - mean * part.sums.hessian() as f32;
    let step = |part: &Part| excess(part) / (part.sums.hessian() as f32 + smoothing);

    // No two sets gain more than all the categories would apart, which often ends the search.
    let apart = |part: &Part| f64::from(excess(part) * excess(part) / part.sums.hessian() as f32);
    let apart: f64 = parts.iter().map(apart).sum();
    let most = 1.001 * apart + search.sums.score(0.0) - search.sums.score(rules.l2) - penalty;
    if most <= least || parts.len() < 2 {
        return None;
    }

    let (gain, before, head) = if parts.len() <= GROUPS {
        let mut order = [0u64; GROUPS];
        let order = &mut order[..parts.len()];
        for ((entry, part), at) in order.iter_mut().zip(&parts).zip(0..) {
            *entry = u64::from(key(step(part))) << 32 | at;
        }
        order.sort_unstable();
        let sorted = order.iter().map(|&entry| parts[entry as u32 as usize]);
        let (gain, before, cut) = best_cut(search, sorted.clone(), least + penalty)?;
        parts = sorted.collect();
        (gain, before, cut)
    } else {
        let deviation = (apart / f64::from(search.sums.hessian())).sqrt() as f32;
        let scale = GROUPS as f32 / (SPAN * deviation);
        let group =
            |part: &Part| ((step(part) * scale + GROUPS as f32 / 2.0) as u8).min(GROUPS as u8 - 1);
        let (places, mut groups) =
            (Vec::from_iter(parts.iter().map(group)), [Part::default(); GROUPS]);
        for (part, &place) in parts.iter().zip(&places) {
            let group = &mut groups[usize::from(place) % GROUPS];
            (group.sums, group.rows) = (group.sums + part.sums, group.rows + part.rows);
        }
        let (gain, before, cut) = best_cut(search, groups.into_iter(), least + penalty)?;
        // Each part is written at both ends, and kept at one.
        let (mut sorted, mut head, mut tail) = (parts.clone(), 0, parts.len());
        for (&part, &place) in parts.iter().zip(&places) {
            (sorted[head], sorted[tail - 1]) = (part, part);
            let is_before = usize::from(usize::from(place) < cut);
            (head, tail) = (head + is_before, tail + is_before - 1);
        }
        parts = sorted;
        (gain, before, head)
    };

    // Whatever is not listed goes right: with bin 0 or, if that is empty, with most of the rows.
    let after = search.sums - before;
    let pool = parts.iter().position(|part| part.bin == 0);
    let (listed, left) = match pool.map_or(before.hessian() <= after.hessian(), |at| at >= head) {
        true => (&parts[..head], before),
        false => (&parts[head..], after),
    };
    let test = Test::OneOf(listed.iter().map(|part| part.bin).collect());
    Some(Split { feature: block.features[lane], test, left, gain: gain - penalty })
}

/// What a set among this many categories loses from its gain, in units of a random split's.
///
/// By chance alone, the best set gains 2/π for each category. Charged less, a column of hundreds
/// would win most splits on noise. A few categories do little harm, and are charged less.
fn penalty(categories: usize) -> f64 {
    const FEW: usize = 16;
    0.3 * categories.min(FEW).saturating_sub(2) as f64 + 0.7 * categories.saturating_sub(FEW) as f64
}

/// The node's categories. Those with too few rows in it join the missing values, in bin 0.
fn parts(search: &Search, block: &Block, lane: usize, histogram: &Histogram) -> Vec<Part> {
    let bins = search.bins.features[block.features[lane]].bins();
    let (mut parts, mut count) = (vec![Part::default(); bins], 0);
    let least = search.rules.min_category_hessian;
    histogram.sums.for_each_bin(block, lane, bins, |bin, sums| {
        parts[count] = Part { sums, rows: 0, bin: bin as u16 };
        count += usize::from((bin > 0) & (sums.hessian() >= least));
    });
    parts.truncate(count);
    let mut pool =
        Part { sums: search.sums - parts.iter().map(|part| part.sums).sum(), rows: 0, bin: 0 };
    if let Some(counts) = &histogram.counts {
        let mut rows = Vec::with_capacity(bins);
        counts.for_each_bin(block, lane, bins, |_, count| rows.push(count.0 as i32));
        parts.iter_mut().for_each(|part| part.rows = rows[usize::from(part.bin)]);
        pool.rows = search.rows as i32 - parts.iter().map(|part| part.rows).sum::<i32>();
    }
    parts.extend((pool.sums.hessian() > 0).then_some(pool));
    parts
}

/// The gain of the best cut if it is above `least`, and the sums and number of the parts before it.
fn best_cut(
    search: &Search,
    parts: impl Iterator<Item = Part>,
    least: f64,
) -> Option<(f64, Sums, usize)> {
    let (rules, mut sums, mut rows) = (search.rules, Sums::default(), 0);
    let mut best = (least, sums, 0);
    for (count, part) in (1..).zip(parts) {
        (sums, rows) = (sums + part.sums, rows + part.rows);
        let is_allowed = sums.hessian().min((search.sums - sums).hessian()) >= rules.min_hessian
            && rules.min_rows.is_none_or(|least| rows.min(search.rows as i32 - rows) >= least);
        let gain = search.gain(sums);
        best = std::hint::select_unpredictable(
            is_allowed & (gain > best.0),
            (gain, sums, count),
            best,
        );
    }
    (best.2 > 0).then_some(best)
}
