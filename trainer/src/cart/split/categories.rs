//! The search for the best set of categories.

use super::grouper::{Group, Members};
use super::{Cut, FeatureSearch, Scratch};
use crate::cart::index::Codes;
use crate::cart::score::Scorer;
use crate::support::random::Random;

#[derive(Debug, Default)]
pub(super) struct SetScratch {
    axes: Vec<usize>,
    keyed: Vec<(f64, Group)>,
    /// The groups of the last search that won, its left ones' number, and its missing code.
    winner: Vec<Group>,
    cut: usize,
    missing: u32,
}

impl SetScratch {
    /// The winner's codes on the side without the missing values, or else on the side with fewer
    /// rows. Whatever the node did not see then goes the other way, as missing values do.
    pub(super) fn set(&self) -> Vec<u32> {
        let (front, back) = self.winner.split_at(self.cut);
        let pull = |side: &[Group]| {
            let rows: u32 = side.iter().map(|group| group.rows).sum();
            (side.iter().any(|group| group.code == self.missing), rows)
        };
        let listed = if pull(front) <= pull(back) { front } else { back };
        let mut codes: Vec<u32> = listed.iter().map(|group| group.code).collect();
        codes.sort_unstable();
        codes
    }
}

impl<S: Scorer> FeatureSearch<'_, S> {
    /// Where no one order is sure to hold the best set, all sets of up to this many are tried.
    const MOST_EXHAUSTED: usize = if S::IS_ADDITIVE { 8 } else { 5 };

    /// Searches a categorical feature, in which missing values are one more group.
    pub(super) fn categorical(
        &mut self,
        codes: &Codes,
        guarded: bool,
        scratch: &mut Scratch<S::Tally>,
    ) -> Option<Cut> {
        let Scratch { tally, grouper, categories, .. } = scratch;
        let (groups, members) = grouper.group(self.search.scorer, self.search.rows, codes);
        if groups.len() < 2 {
            self.is_constant = true;
            return None;
        }
        // Each further group can be expected to explain one row's share of the impurity by chance.
        let share = || self.search.ceiling / self.search.rows.len() as f64;
        let handicap = if guarded { (groups.len() - 2) as f64 * share() } else { 0.0 };
        let floor = self.best.gain;
        if handicap > 0.0 {
            // The bar is the same whatever the other features scored, and so is the result.
            self.best.gain = handicap;
        }

        categories.axes.clear();
        self.search.scorer.axes(&mut categories.axes);
        let order_is_enough = S::IS_ADDITIVE && categories.axes.len() == 1;
        let cut = if let Some(random) = self.search.random {
            self.random_set(groups, members, random.branch(self.feature as u64), tally)
        } else if groups.len() == 2 {
            self.offer_set(groups[..1].iter(), members, tally).then_some(1)
        } else if !order_is_enough && groups.len() <= Self::MOST_EXHAUSTED {
            self.every_set(groups, members, tally)
        } else {
            self.ordered_sets(groups, members, categories, tally)
        }?;
        self.best.gain -= handicap;
        (self.best.gain > floor).then(|| {
            groups.clone_into(&mut categories.winner);
            (categories.cut, categories.missing) = (cut, codes.missing);
            Cut::Set
        })
    }

    /// These searches move the winning set to the front of `groups`, and return its size.
    fn ordered_sets(
        &mut self,
        groups: &mut [Group],
        members: Members,
        SetScratch { axes, keyed, .. }: &mut SetScratch,
        tally: &mut S::Tally,
    ) -> Option<usize> {
        let scorer = self.search.scorer;
        let mut order_by = |groups: &mut [Group], axis| {
            keyed.clear();
            keyed.extend(groups.iter().map(|group| (members.mean(scorer, group, axis), *group)));
            keyed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.code.cmp(&b.1.code)));
            groups.iter_mut().zip(&*keyed).for_each(|(group, keyed)| *group = keyed.1);
        };
        let mut best = None;
        for &axis in &*axes {
            order_by(groups, axis);
            best =
                self.sweep_groups(groups, members, 1, tally).map(|(cut, _)| (axis, cut)).or(best);
        }
        let (axis, cut) = best?;
        if axes.last() != Some(&axis) {
            order_by(groups, axis);
        }
        Some(cut)
    }

    fn every_set(
        &mut self,
        groups: &mut [Group],
        members: Members,
        tally: &mut S::Tally,
    ) -> Option<usize> {
        let holds = |set: u32, at: usize| set >> at & 1 == 1;
        let mut best = None;
        for set in 1..1 << (groups.len() - 1) {
            let chosen = groups.iter().enumerate().filter(|&(at, _)| holds(set, at));
            if self.offer_set(chosen.map(|(_, group)| group), members, tally) {
                best = Some(set);
            }
        }
        let (set, mut cut) = (best?, 0);
        for at in (0..groups.len()).filter(|&at| holds(set, at)) {
            groups.swap(cut, at);
            cut += 1;
        }
        Some(cut)
    }

    fn random_set(
        &mut self,
        groups: &mut [Group],
        members: Members,
        mut random: Random,
        tally: &mut S::Tally,
    ) -> Option<usize> {
        random.shuffle(groups);
        let cut = 1 + random.below(groups.len() - 1);
        self.offer_set(groups[..cut].iter(), members, tally).then_some(cut)
    }

    fn offer_set<'g>(
        &mut self,
        set: impl Iterator<Item = &'g Group>,
        members: Members,
        tally: &mut S::Tally,
    ) -> bool {
        let mut rows = 0;
        self.search.scorer.clear(tally);
        for group in set {
            members.add(self.search.scorer, tally, group);
            rows += group.rows as usize;
        }
        self.leaves_enough_rows(rows) && self.offer(tally, self.search.scorer.gain(tally).value())
    }
}
