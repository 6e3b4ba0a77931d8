//! Gathering a node's rows by code, into a histogram or by sorting.

use crate::cart::index::{CodeArray, Codes};
use crate::cart::score::{Cell, Scorer, add_to};
use crate::support::buffer::{at_least, staged};
use crate::support::sort::Sorter;

/// Consecutive rows add to different copies of a histogram, so that a common code does not make
/// each addition wait for the last.
const COPIES: usize = 4;
/// No histogram has more cells than this.
const MOST_CELLS: usize = 1 << 22;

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
    /// The summed lanes of each group.
    Bins(&'a [f64]),
    /// The rows themselves, sorted by code.
    Runs(&'a [u32]),
}

impl Members<'_> {
    #[inline(always)]
    pub(super) fn add<S: Scorer>(self, scorer: &S, tally: &mut S::Tally, group: &Group) {
        let start = group.start as usize;
        match self {
            Self::Bins(bins) => scorer.add_bin(tally, &bins[start..][..scorer.n_lanes()]),
            Self::Runs(order) => {
                let run = &order[start..][..group.rows as usize];
                run.iter().for_each(|&at| scorer.add(tally, at as usize));
            }
        }
    }

    /// The group's weighted mean in one lane.
    #[inline]
    pub(super) fn mean(self, scorer: &impl Scorer, group: &Group, axis: usize) -> f64 {
        let start = group.start as usize;
        match self {
            Self::Bins(bins) => bins[start + axis] / bins[start],
            Self::Runs(order) => {
                let (mut weight, mut sum) = (0.0, 0.0);
                for &at in &order[start..][..group.rows as usize] {
                    scorer.lanes(scorer.entry(at as usize), |lane, amount| match lane {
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
    /// All zero between calls, so that a small node pays only for its own codes.
    histogram: Vec<Cell>,
    bins: Vec<f64>,
    order: Vec<u32>,
    sorter: Sorter,
}

impl Grouper {
    /// The groups of the `rows` that `scorer` is open on, in ascending order of code.
    #[inline(always)]
    pub(super) fn group<S: Scorer>(
        &mut self,
        scorer: &S,
        rows: &[u32],
        codes: &Codes,
    ) -> (&mut [Group], Members<'_>) {
        let (levels, lanes) = (codes.missing as usize + 1, scorer.n_lanes());
        let is_narrow = levels <= 256;
        let visited = if is_narrow { levels.min(rows.len()) } else { levels };
        let histogram_pays = visited * lanes <= 16 * rows.len() && levels * lanes <= MOST_CELLS;
        match (&codes.by_row, S::IS_ADDITIVE && histogram_pays) {
            (CodeArray::Narrow(codes), true) => self.count(scorer, rows, codes, levels),
            (CodeArray::Wide(codes), true) => self.count(scorer, rows, codes, levels),
            (CodeArray::Narrow(codes), false) => self.sort(rows, codes),
            (CodeArray::Wide(codes), false) => self.sort(rows, codes),
        }
    }

    #[inline(never)]
    fn count(
        &mut self,
        scorer: &impl Scorer,
        rows: &[u32],
        codes: &[impl Copy + Into<u32>],
        levels: usize,
    ) -> (&mut [Group], Members<'_>) {
        let lanes = scorer.n_lanes();
        let copies = if rows.len() >= 2 * COPIES * levels * lanes { COPIES } else { 1 };
        let histogram = at_least(&mut self.histogram, copies * levels * lanes);

        // A small node holds few of the codes, so a mask says which cells are worth reading. Its
        // 64 bits each stand for 2^shift codes. The greatest code has `ilog2 + 1` bits, of which
        // the top 6 pick a bit of the mask, so shift = ilog2 - 5. For 200 levels, shift is 2:
        //
        //   codes      0..4  4..8  8..12  ...  196..200
        //   bit          0     1     2    ...     49
        //   present      0     1     0    ...      1      after rows with the codes 5 and 199
        //
        // A large node reads every cell, so its mask is all ones up to the last code's bit.
        let shift = (levels - 1).max(63).ilog2() - 5;
        let mut present = u64::MAX >> (63 - ((levels - 1) >> shift));
        if copies == 1 {
            present = fill::<1>(scorer, rows, codes, shift, histogram);
        } else {
            fill::<COPIES>(scorer, rows, codes, shift, histogram);
            fold_copies(histogram);
        }

        let most = levels.min(rows.len()) + 1;
        let (groups, mut length) = (at_least(&mut self.groups, most), 0);
        let bins = at_least(&mut self.bins, most * lanes);
        while present != 0 {
            let first = (present.trailing_zeros() as usize) << shift;
            present &= present - 1; // Clears the lowest set bit.
            for code in first..levels.min(first + (1 << shift)) {
                let start = length * lanes;
                let rows = scorer
                    .withdraw(&mut histogram[code * lanes..][..lanes], &mut bins[start..][..lanes])
                    as u32;
                groups[length] = Group { code: code as u32, rows, start: start as u32 };
                length += usize::from(rows != 0);
            }
        }
        (&mut groups[..length], Members::Bins(bins))
    }

    #[inline(never)]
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

/// Adds the rows to `N` interleaved copies of a histogram. Returns the bits of the codes present.
#[inline(always)]
fn fill<const N: usize>(
    scorer: &impl Scorer,
    rows: &[u32],
    codes: &[impl Copy + Into<u32>],
    shift: u32,
    histogram: &mut [Cell],
) -> u64 {
    let (copy, lanes, mut present) = (histogram.len() / N, scorer.n_lanes(), 0);
    staged(
        rows.len(),
        #[inline(always)]
        |at| (codes[rows[at] as usize].into(), at % N * copy, scorer.entry(at)),
        #[inline(always)]
        |(code, copy, entry)| {
            present |= 1u64.wrapping_shl(code >> shift);
            scorer.deposit(entry, &mut histogram[copy + code as usize * lanes..]);
        },
    );
    present
}

/// Adds the later copies to the first, and leaves them zero.
fn fold_copies(copies: &mut [Cell]) {
    let (first, rest) = copies.split_at_mut(copies.len() / COPIES);
    for copy in rest.chunks_mut(first.len()) {
        first.iter_mut().zip(copy).for_each(|(sum, part)| add_to(sum, std::mem::take(part)));
    }
}
