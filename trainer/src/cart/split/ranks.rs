//! The search along groups of rows, and with it that of a numeric feature by its ranks.

use std::hint::select_unpredictable;

use treeforge_model::Side;

use super::grouper::{Group, Members};
use super::{Cut, FeatureSearch, Scratch};
use crate::cart::index::Codes;
use crate::cart::score::Scorer;

impl<S: Scorer> FeatureSearch<'_, S> {
    /// Searches a numeric feature by its ranks. Missing values are tried on each side.
    #[inline]
    pub(super) fn ranked(
        &mut self,
        codes: &Codes,
        levels: &[f64],
        scratch: &mut Scratch<S::Tally>,
    ) -> Option<Cut> {
        let (groups, members) = scratch.grouper.group(self.search.scorer, self.search.rows, codes);
        if groups.len() < 2 {
            self.is_constant = true;
            return None;
        }
        let level = |group: Group| levels.get(group.code as usize).copied().unwrap_or(f64::NAN);
        let between = |groups: &[Group], cut: usize, missing| {
            Cut::between([level(groups[cut - 1]), level(groups[cut])], missing, None)
        };

        let best = self.sweep_groups(groups, members, 1, &mut scratch.tally);
        if groups[groups.len() - 1].code != codes.missing {
            return best.map(|(cut, rows)| between(groups, cut, self.search.larger_side(rows)));
        }
        let best = best.map(|(cut, _)| between(groups, cut, Side::Right));
        groups.rotate_right(1);
        let with_missing_left = self.sweep_groups(groups, members, 2, &mut scratch.tally);
        with_missing_left.map(|(cut, _)| between(groups, cut, Side::Left)).or(best)
    }

    /// The best cut with at least `fewest` groups on its left: their number, and that of their rows.
    #[inline(always)]
    pub(super) fn sweep_groups(
        &mut self,
        groups: &[Group],
        members: Members,
        fewest: usize,
        shared: &mut S::Tally,
    ) -> Option<(usize, usize)> {
        let (scorer, mut in_registers) = (self.search.scorer, S::Tally::default());
        let tally = if S::IS_CHEAP { &mut in_registers } else { shared };
        scorer.clear(tally);
        let (mut rows, mut best) = (0, (0, 0));
        for (cut, group) in (1..groups.len()).zip(groups) {
            members.add(scorer, tally, group);
            rows += group.rows as usize;
            if cut >= fewest && self.leaves_enough_rows(rows) {
                let wins = self.offer(tally, scorer.gain(tally).value());
                best = select_unpredictable(wins, (cut, rows), best);
            }
        }
        (best.0 > 0).then_some(best)
    }
}
