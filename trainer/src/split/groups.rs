//! Gathering a node's rows by code, and the search along such groups.

use treeforge_model::Side;

use super::{Contest, Cut, Scratch, Search};
use crate::criterion::Criterion;
use crate::index::{CodeArray, Codes};
use crate::route::at_least;
use crate::sort::Sorter;

/// The rows of a node that share a code.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Group {
    pub(super) code: u32,
    pub(super) rows: u32,
    /// Where its bin or its run starts in the [`Members`].
    start: u32,
}

/// What the groups' rows add to a tally.
#[derive(Debug, Clone, Copy)]
pub(super) enum Members<'a> {
    /// A histogram: the summed lanes of each code.
    Bins(&'a [f64]),
    /// The rows themselves, sorted by code.
    Runs(&'a [u32]),
}

impl Members<'_> {
    #[inline]
    pub(super) fn add<C: Criterion>(self, criterion: &C, tally: &mut C::Tally, group: &Group) {
        let start = group.start as usize;
        match self {
            Self::Bins(bins) => criterion.add_bin(tally, &bins[start..][..criterion.n_lanes()]),
            Self::Runs(order) => {
                criterion.add_block(tally, &order[start..][..group.rows as usize]);
            }
        }
    }

    /// The group's weighted mean in one lane.
    #[inline]
    pub(super) fn mean(self, criterion: &impl Criterion, group: &Group, axis: usize) -> f64 {
        let start = group.start as usize;
        match self {
            Self::Bins(bins) => bins[start + axis] / bins[start],
            Self::Runs(order) => {
                let (mut weight, mut sum) = (0.0, 0.0);
                for &at in &order[start..][..group.rows as usize] {
                    criterion.lanes(at as usize, |lane, amount| match lane {
                        0 => weight += amount,
                        _ if lane == axis => sum += amount,
                        _ => {}
                    });
                }
                sum / weight
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Grouper {
    groups: Vec<Group>,
    bins: Vec<f64>,
    counts: Vec<u32>,
    order: Vec<u32>,
    sorter: Sorter,
}

impl Grouper {
    /// The groups in ascending order of code.
    #[inline]
    pub(super) fn group<C: Criterion>(
        &mut self,
        search: &Search<C>,
        codes: &Codes,
    ) -> (&mut [Group], Members<'_>) {
        let levels = codes.missing as usize + 1;
        let cells = levels * search.criterion.n_lanes();
        let histogram_pays = cells <= (16 * search.rows.len() + 256).min(1 << 24);
        match (&codes.by_row, C::ADDITIVE && histogram_pays) {
            (CodeArray::Narrow(codes), true) => self.count(search, codes, levels),
            (CodeArray::Wide(codes), true) => self.count(search, codes, levels),
            (CodeArray::Narrow(codes), false) => self.sort(search.rows, codes),
            (CodeArray::Wide(codes), false) => self.sort(search.rows, codes),
        }
    }

    fn count<C: Criterion>(
        &mut self,
        search: &Search<C>,
        codes: &[impl Copy + Into<u32>],
        levels: usize,
    ) -> (&mut [Group], Members<'_>) {
        let (criterion, lanes) = (search.criterion, search.criterion.n_lanes());
        let code_of = |row: u32| codes[row as usize].into() as usize;
        let bins = at_least(&mut self.bins, levels * lanes);
        bins.fill(0.0);
        let counts = at_least(&mut self.counts, levels);
        counts.fill(0);
        for (at, &row) in search.rows.iter().enumerate() {
            let code = code_of(row);
            counts[code] += 1;
            let bin = &mut bins[code * lanes..][..lanes];
            criterion.lanes(at, |lane, amount| bin[lane] += amount);
        }

        let (groups, mut length) = (at_least(&mut self.groups, levels), 0);
        for (code, &rows) in (0..).zip(&*counts) {
            groups[length] = Group { code, rows, start: code * lanes as u32 };
            length += usize::from(rows != 0);
        }
        (&mut groups[..length], Members::Bins(bins))
    }

    fn sort(
        &mut self,
        rows: &[u32],
        codes: &[impl Copy + Into<u32>],
    ) -> (&mut [Group], Members<'_>) {
        let order = at_least(&mut self.order, rows.len());
        let (groups, mut length) = (at_least(&mut self.groups, rows.len()), 0);
        let mut group = Group { code: u32::MAX, ..Group::default() };
        let sorted = self.sorter.by_key(rows.iter().map(|&row| codes[row as usize].into()));
        for (start, (code, at)) in (0..).zip(sorted) {
            order[start as usize] = at;
            let is_new = code != group.code;
            length += usize::from(is_new);
            let first = if is_new { start } else { group.start };
            group = Group { code, rows: start + 1 - first, start: first };
            groups[length - 1] = group;
        }
        (&mut groups[..length], Members::Runs(order))
    }
}

impl<C: Criterion> Contest<'_, C> {
    /// Searches a numeric feature by its ranks. Missing values are tried on each side.
    #[inline]
    pub(super) fn ranked(
        &mut self,
        codes: &Codes,
        levels: &[f64],
        scratch: &mut Scratch<C::Tally>,
    ) -> Option<Cut> {
        let (groups, members) = scratch.grouper.group(self.search, codes);
        let has_missing = groups[groups.len() - 1].code == codes.missing;
        let level = |group: Group| levels.get(group.code as usize).copied().unwrap_or(f64::NAN);
        let between = |groups: &[Group], cut: usize, missing| {
            let (low, high) = (level(groups[cut - 1]), level(groups[cut]));
            Cut::Between { low, high, drawn: None, missing }
        };

        let best = self.sweep_groups(groups, members, 1, &mut scratch.tally).map(|(cut, rows)| {
            between(
                groups,
                cut,
                if has_missing { Side::Right } else { self.search.larger_side(rows) },
            )
        });
        if !has_missing {
            return best;
        }
        groups.rotate_right(1);
        let with_missing_left = self.sweep_groups(groups, members, 2, &mut scratch.tally);
        with_missing_left.map(|(cut, _)| between(groups, cut, Side::Left)).or(best)
    }

    /// The best cut with at least `fewest` groups on its left: their number, and that of their rows.
    #[inline]
    pub(super) fn sweep_groups(
        &mut self,
        groups: &[Group],
        members: Members,
        fewest: usize,
        tally: &mut C::Tally,
    ) -> Option<(usize, usize)> {
        let criterion = self.search.criterion;
        criterion.clear(tally);
        let (mut rows, mut best) = (0, None);
        for (cut, group) in (1..groups.len()).zip(groups) {
            members.add(criterion, tally, group);
            rows += group.rows as usize;
            if cut >= fewest && self.search.leaves_enough_rows(rows) && self.offer(tally) {
                best = Some((cut, rows));
            }
        }
        best
    }
}
