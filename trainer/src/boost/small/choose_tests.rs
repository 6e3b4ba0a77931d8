//! Choosing the tests of a [palette](super::palette).
//!
//! A pilot run on all the bins shows which tests are wanted, and what each gains. A test can stand in
//! for another as far as the two agree. So tests are bought one at a time, each for the most gain
//! that those before it leave uncovered. A new feature or threshold has to outbid all the others.

use std::collections::BTreeMap;

use treeforge_model::Side;

use crate::boost::bins::{Binned, Column, MAX_BINS};
use crate::boost::rows::RowSet;
use crate::boost::split::Test;

/// Of a feature's sets of categories, only this many with the most gain are considered.
const MOST_SETS: usize = 48;
/// Each set takes a column of its own in the histograms.
const MOST_LONE_TESTS: usize = 48;

/// Tests of one feature, of which each sends left all that those before it do.
pub(super) struct Chain {
    pub(super) feature: usize,
    pub(super) tests: Vec<Test>,
}

impl Chain {
    /// For each row, one more than the number of tests that send it right.
    pub(super) fn column(&self, binned: &Binned) -> Vec<u8> {
        let rank = |bin| 1 + self.tests.partition_point(|test| !goes_left(test, bin)) as u8;
        if self.tests.is_empty() {
            return Vec::new();
        }
        let ranks = Vec::from_iter((0..binned.bins()).map(rank));
        match &binned.column {
            Column::Bytes(bins) => bins.iter().map(|&bin| ranks[usize::from(bin)]).collect(),
            Column::Words(bins) => bins.iter().map(|&bin| ranks[usize::from(bin)]).collect(),
        }
    }
}

/// A set's bins ascend.
fn goes_left(test: &Test, bin: usize) -> bool {
    match test {
        Test::AtMost { missing, .. } if bin == 0 => *missing == Side::Left,
        Test::AtMost { bin: last, .. } => bin <= usize::from(*last),
        Test::OneOf(bins) => bins.binary_search(&(bin as u16)).is_ok(),
    }
}

/// At most `size` of the tests that were `wanted`, each with its feature and gain. There is a chain
/// for each feature, in order, and then one for each test that fits in none of those.
pub(super) fn choose(
    features: &[Binned],
    rows: &RowSet,
    wanted: Vec<(usize, Test, f64)>,
    size: usize,
) -> Vec<Chain> {
    let mut by_feature = vec![Vec::new(); features.len()];
    wanted.into_iter().for_each(|(feature, test, gain)| by_feature[feature].push((test, gain)));
    let offer = |(wanted, binned)| Offers::new(binned, rows, wanted);
    let mut offers = Vec::from_iter(by_feature.into_iter().zip(features).map(offer));
    let mut bids = Vec::from_iter(offers.iter().map(Offers::best));
    let mut chains =
        Vec::from_iter((0..features.len()).map(|feature| Chain { feature, tests: vec![] }));

    let mut bought = 0;
    while bought < size {
        let bidders = bids.iter().enumerate().filter_map(|(feature, bid)| Some((feature, (*bid)?)));
        let Some((feature, (at, _))) = bidders.max_by(|a, b| a.1.1.total_cmp(&b.1.1)) else {
            break;
        };
        let (own, lone) = (&mut offers[feature], chains.len() - features.len());
        let test = own.tests[at].clone();
        let is_nested = matches!(test, Test::AtMost { missing, .. } if missing == own.missing);
        own.is_open[at] = false;
        if is_nested && chains[feature].tests.len() + 1 < MAX_BINS {
            chains[feature].tests.push(test);
        } else if lone < MOST_LONE_TESTS {
            chains.push(Chain { feature, tests: vec![test] });
        } else {
            bids[feature] = own.best();
            continue;
        }
        own.cover(at);
        (bids[feature], bought) = (own.best(), bought + 1);
    }
    chains.iter_mut().for_each(|chain| chain.tests.sort_by_key(key));
    chains
}

fn key(test: &Test) -> (Vec<u16>, bool) {
    match test {
        Test::AtMost { bin, missing } => (vec![(*bin).into()], *missing == Side::Left),
        Test::OneOf(bins) => (bins.clone(), false),
    }
}

/// The distinct tests that were wanted of one feature.
struct Offers {
    /// Where all its thresholds send missing values.
    missing: Side,
    tests: Vec<Test>,
    worths: Vec<f64>,
    /// For each pair, the share of one's gain that the other is expected to get.
    likeness: Vec<Vec<f32>>,
    /// For each, its greatest likeness to a test that has been bought.
    covered: Vec<f32>,
    is_open: Vec<bool>,
}

impl Offers {
    fn new(binned: &Binned, rows: &RowSet, wanted: Vec<(Test, f64)>) -> Self {
        let mut shares = vec![0.0; binned.bins()];
        for row in rows.iter().take(if wanted.is_empty() { 0 } else { usize::MAX }) {
            let bin = match &binned.column {
                Column::Bytes(bins) => usize::from(bins[row]),
                Column::Words(bins) => usize::from(bins[row]),
            };
            shares[bin] += 1.0 / rows.count as f64;
        }
        let gain_of = |side| -> f64 {
            let goes =
                |test: &Test| matches!(test, Test::AtMost { missing, .. } if *missing == side);
            wanted.iter().filter(|(test, _)| goes(test)).map(|(_, gain)| gain).sum()
        };
        // Where no value is missing, one route for every feature saves a bit.
        let side = Side::left_if(shares[0] == 0.0 || gain_of(Side::Left) >= gain_of(Side::Right));

        let mut distinct = BTreeMap::new();
        for (mut test, gain) in wanted {
            match &mut test {
                // The last bin only sets the missing values apart.
                Test::AtMost { bin, .. } if usize::from(*bin) + 1 == binned.bins() => {}
                Test::AtMost { missing, .. } => *missing = side,
                Test::OneOf(bins) => bins.sort_unstable(),
            }
            // The root keeps the first trees from buying every threshold near theirs.
            distinct.entry(key(&test)).or_insert((test, 0.0)).1 += gain.sqrt();
        }
        let mut distinct = Vec::from_iter(distinct.into_values());
        if !binned.is_ordered {
            distinct.sort_by(|a, b| b.1.total_cmp(&a.1));
            distinct.truncate(MOST_SETS);
        }
        let (tests, worths): (Vec<_>, Vec<_>) = distinct.into_iter().unzip();
        let (likeness, count) = (likeness(&tests, &shares, side), tests.len());
        Self {
            missing: side,
            tests,
            worths,
            likeness,
            covered: vec![0.0; count],
            is_open: vec![true; count],
        }
    }

    /// The test that would cover the most, and how much.
    fn best(&self) -> Option<(usize, f64)> {
        let bid = |at: usize| {
            let more =
                self.likeness[at].iter().zip(&self.covered).map(|(new, old)| (new - old).max(0.0));
            (at, more.zip(&self.worths).map(|(more, worth)| f64::from(more) * worth).sum::<f64>())
        };
        let bids = (0..self.tests.len()).filter(|&at| self.is_open[at]).map(bid);
        bids.filter(|bid| bid.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1))
    }

    fn cover(&mut self, at: usize) {
        self.covered.iter_mut().zip(&self.likeness[at]).for_each(|(old, new)| *old = old.max(*new));
    }
}

/// The squared correlation of two tests is what one keeps of the other's gain at a root. Deeper in
/// a tree the rows on which they differ count for more, so it is squared again.
fn likeness(tests: &[Test], shares: &[f64], side: Side) -> Vec<Vec<f32>> {
    let lefts = Vec::from_iter(tests.iter().map(|test| {
        Vec::from_iter(
            (0..shares.len()).map(|bin| if goes_left(test, bin) { shares[bin] } else { 0.0 }),
        )
    }));
    let totals = Vec::from_iter(lefts.iter().map(|left| left.iter().sum::<f64>()));
    let is_nested =
        |at: usize| matches!(tests[at], Test::AtMost { missing, .. } if missing == side);
    let pair = |a: usize, b: usize| {
        let (p, q) = (totals[a], totals[b]);
        let both = match is_nested(a) && is_nested(b) {
            true => p.min(q),
            false => lefts[a].iter().zip(&lefts[b]).map(|(a, b)| a.min(*b)).sum(),
        };
        let covariance = both - p * q;
        let squared = covariance * covariance / (p * (1.0 - p) * q * (1.0 - q)).max(1e-30);
        (squared * squared).min(1.0) as f32
    };
    (0..tests.len()).map(|a| (0..tests.len()).map(|b| pair(a, b)).collect()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::boost::bins::Meaning;

    fn at_most(bin: u8, missing: Side) -> Test {
        Test::AtMost { bin, missing }
    }

    /// One row in each of the bins from `first` to 100.
    fn chains(first: u8, wanted: &[(Test, f64)], size: usize) -> (Binned, Vec<Chain>) {
        let bins = Vec::from_iter(first..=100);
        let rows = RowSet::new(&Vec::from_iter(0..bins.len() as u32), bins.len());
        let meaning = Meaning::Categories((0..100).collect());
        let features = [Binned { column: Column::Bytes(bins), meaning, is_ordered: true }];
        let wanted = wanted.iter().map(|(test, gain)| (0, test.clone(), *gain));
        let chains = choose(&features, &rows, wanted.collect(), size);
        let [binned] = features;
        (binned, chains)
    }

    #[test]
    fn a_threshold_stands_in_for_its_neighbours() {
        let wanted = [(49, 9.0), (50, 9.0), (51, 9.0), (90, 1.0)];
        let (_, chains) =
            chains(1, &wanted.map(|(bin, gain)| (at_most(bin, Side::Right), gain)), 2);
        assert_eq!(chains[0].tests, [50, 90].map(|bin| at_most(bin, Side::Left)));
    }

    #[test]
    fn a_column_ranks_rows_as_the_tests_divide_them() {
        let wanted = [(at_most(30, Side::Left), 9.0), (at_most(100, Side::Right), 1.0)];
        let (binned, chains) = chains(0, &wanted, 2);
        let ranks = |chain: &Chain| [0, 30, 31, 100].map(|row| chain.column(&binned)[row]);
        assert_eq!(Vec::from_iter(chains.iter().map(ranks)), [[1, 1, 2, 2], [2, 1, 1, 1]]);
    }
}
