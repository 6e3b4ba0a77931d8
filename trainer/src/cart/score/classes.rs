//! Gini impurity and entropy. Moving a row costs the same however many classes there are.

use std::borrow::Cow;

use super::{Cell, Gain, Scorer, Summary, Value, Weights, add_to, scale_for, weight_of, whole};
use crate::support::buffer::{at_least, staged};

/// With more classes than this, categories are ordered by the heaviest ones only.
const MOST_AXES: usize = 8;

/// An impurity that follows from the sum of one term for each class's weight.
pub(crate) trait Impurity: Copy + Send + Sync {
    fn term(&self, weight: f64) -> f64;
    /// The gain of dividing `node` into `left` and `right`.
    fn gain(&self, targets: f64, node: TermSum, left: TermSum, right: TermSum) -> Gain;
    /// The gain of dividing `node` into pure sides.
    fn ceiling(&self, targets: f64, node: TermSum) -> f64;
    /// What a class that has this share of the weight adds to the impurity.
    fn of_share(&self, share: f64) -> f64;
}

/// The weight of some rows, and the sum of their classes' terms.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct TermSum {
    weight: f64,
    sum: f64,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Gini;

impl Impurity for Gini {
    #[inline]
    fn term(&self, weight: f64) -> f64 {
        weight * weight
    }

    #[inline]
    fn gain(&self, targets: f64, node: TermSum, left: TermSum, right: TermSum) -> Gain {
        // Squares of fractional weights are rounded, which must not inflate a very light side.
        let most = targets * right.weight * right.weight;
        let right_sum = if right.sum < most { right.sum } else { most };
        let denominator = left.weight * right.weight;
        let sides = left.sum * right.weight + right_sum * left.weight;
        Gain { numerator: sides * node.weight - node.sum * denominator, denominator }
    }

    fn ceiling(&self, targets: f64, node: TermSum) -> f64 {
        targets * node.weight * node.weight - node.sum
    }

    fn of_share(&self, share: f64) -> f64 {
        share * (1.0 - share)
    }
}

/// Entropy, with a table of the term of each possible weight, unless there are too many.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entropy<'a>(pub(crate) &'a [f64]);

impl Entropy<'_> {
    /// The terms up to a total weight, on a grid that keeps their sums exact.
    pub(crate) fn table(total: f64, rows: usize, targets: usize) -> Vec<f64> {
        let longest = (4 * rows).min(1 << 24) as f64;
        let term = |weight| Entropy(&[]).term(weight);
        let scale = scale_for(term(total + 1.0) * targets as f64);
        let length = if total < longest { total as u32 + 1 } else { 0 };
        (0..length).map(|weight| whole(term(weight.into()) * scale) / scale).collect()
    }
}

impl Impurity for Entropy<'_> {
    #[inline]
    fn term(&self, weight: f64) -> f64 {
        if self.0.is_empty() {
            return weight * weight.max(1.0).log2();
        }
        // Adding 2^52 puts a whole number in the low bits, faster than a saturating cast does.
        self.0[(weight + (1u64 << 52) as f64).to_bits() as u32 as usize]
    }

    #[inline]
    fn gain(&self, targets: f64, node: TermSum, left: TermSum, right: TermSum) -> Gain {
        let bits = |terms| self.ceiling(targets, terms);
        Gain::of(bits(node) - (bits(left) + bits(right)))
    }

    #[inline]
    fn ceiling(&self, targets: f64, node: TermSum) -> f64 {
        targets * self.term(node.weight) - node.sum
    }

    fn of_share(&self, share: f64) -> f64 {
        share * share.recip().log2()
    }
}

/// Classes are numbered across all the targets. Within a node, only those present get a lane.
#[derive(Debug, Clone)]
pub(crate) struct Classes<'a, I> {
    impurity: I,
    /// By target, each row's class.
    labels: &'a [Cow<'a, [u32]>],
    row_weights: Weights<'a>,
    /// By class: its weight while a node is being counted, and zero otherwise.
    counts: Vec<f64>,
    /// By class: its position in `present`.
    slots: Vec<u32>,
    present: Vec<u32>,
    /// The weight of each class in `present`.
    totals: Vec<f64>,
    node: TermSum,
    /// Each of the node's rows' weight, and its class's position in `present`.
    entries: Vec<(f64, u32)>,
    /// The same positions for each target after the first.
    further: Vec<Vec<u32>>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct ClassTally {
    /// The weight on the left of each class present.
    counts: Vec<f64>,
    left: TermSum,
    right_sum: f64,
}

impl<'a, I: Impurity> Classes<'a, I> {
    pub(crate) fn new(
        impurity: I,
        labels: &'a [Cow<'a, [u32]>],
        n_classes: usize,
        row_weights: Weights<'a>,
    ) -> Self {
        Self {
            impurity,
            labels,
            row_weights,
            counts: vec![0.0; n_classes],
            slots: vec![0; n_classes],
            present: Vec::new(),
            totals: Vec::new(),
            node: TermSum::default(),
            entries: Vec::new(),
            further: vec![Vec::new(); labels.len() - 1],
        }
    }

    #[inline]
    fn n_targets(&self) -> f64 {
        f64::from(self.labels.len() as u32)
    }

    /// Fills `present`, `totals` and `slots`. The entries are left holding classes.
    /// Returns the total weight.
    fn count(&mut self, rows: &[u32]) -> f64 {
        let (entries, first) = (at_least(&mut self.entries, rows.len()), &*self.labels[0]);
        let mut total = 0.0;
        for (entry, &row) in entries.iter_mut().zip(rows) {
            *entry = (weight_of(self.row_weights, row), first[row as usize]);
            total += entry.0;
        }
        let counts = self.counts.as_mut_slice();
        // While the classes are few, a bit for each finds those present without a branch.
        let (mut bits, has_few) = (0u64, counts.len() <= 64);
        self.present.clear();
        let mut count = |(weight, class): (f64, u32)| {
            if !has_few && counts[class as usize] == 0.0 {
                self.present.push(class);
            }
            bits |= 1 << (class % 64);
            counts[class as usize] += weight;
        };
        staged(rows.len(), |at| entries[at], &mut count);
        for labels in &self.labels[1..] {
            entries
                .iter()
                .zip(rows)
                .for_each(|(entry, &row)| count((entry.0, labels[row as usize])));
        }
        self.present.sort_unstable();
        while has_few && bits != 0 {
            self.present.push(bits.trailing_zeros());
            bits &= bits - 1;
        }

        self.totals.clear();
        for (slot, &class) in (0..).zip(&self.present) {
            self.slots[class as usize] = slot;
            self.totals.push(std::mem::take(&mut counts[class as usize]));
        }
        total
    }

    #[cold]
    #[inline(never)]
    fn deposit_further(&self, weight: f64, at: usize, cells: &mut [Cell]) {
        cells[0][0] += weight;
        self.further.iter().for_each(|slots| cells[1 + slots[at] as usize][0] += weight);
    }

    /// Gives the row's position in `present` for each target.
    #[inline(always)]
    fn for_each_slot(&self, first: u32, at: usize, mut visit: impl FnMut(usize)) {
        visit(first as usize);
        if !self.further.is_empty() {
            std::hint::cold_path();
            self.further.iter().for_each(|slots| visit(slots[at] as usize));
        }
    }
}

impl<I: Impurity> Scorer for Classes<'_, I> {
    type Tally = ClassTally;
    type Entry = ((f64, u32), usize);

    #[inline(never)]
    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        let weight = self.count(rows);
        let classes = self.present.iter().zip(&self.totals);
        value.extend(classes.map(|(&class, total)| (class as usize, total / weight)));
        if self.present.len() == self.labels.len() {
            return Summary { weight, impurity: 0.0, ceiling: 0.0 };
        }

        let slots = self.slots.as_slice();
        self.entries[..rows.len()]
            .iter_mut()
            .for_each(|(_, class)| *class = slots[*class as usize]);
        for (further, labels) in self.further.iter_mut().zip(&self.labels[1..]) {
            further.clear();
            further.extend(rows.iter().map(|&row| slots[labels[row as usize] as usize]));
        }

        let targets = self.n_targets();
        self.node =
            TermSum { weight, sum: self.totals.iter().map(|&w| self.impurity.term(w)).sum() };
        let impurity: f64 = value.iter().map(|&(_, share)| self.impurity.of_share(share)).sum();
        let ceiling = self.impurity.ceiling(targets, self.node);
        Summary { weight, impurity: impurity / targets, ceiling }
    }

    #[inline]
    fn n_lanes(&self) -> usize {
        1 + self.present.len()
    }

    #[inline]
    fn entry(&self, at: usize) -> Self::Entry {
        (self.entries[at], at)
    }

    #[inline(always)]
    fn lanes(&self, ((weight, slot), at): Self::Entry, mut add: impl FnMut(usize, f64)) {
        add(0, weight);
        self.for_each_slot(slot, at, |slot| add(1 + slot, weight));
    }

    /// With one target, the classes' cells add up to the weight and the count.
    #[inline(always)]
    fn deposit(&self, ((weight, slot), at): Self::Entry, cells: &mut [Cell]) {
        add_to(&mut cells[1 + slot as usize], [weight, 1.0]);
        if !self.further.is_empty() {
            self.deposit_further(weight, at, cells);
        }
    }

    #[inline(always)]
    fn withdraw(&self, cells: &mut [Cell], bin: &mut [f64]) -> f64 {
        let mut total = [0.0; 2];
        for (sum, cell) in bin[1..].iter_mut().zip(&mut cells[1..]) {
            let cell = std::mem::take(cell);
            *sum = cell[0];
            add_to(&mut total, cell);
        }
        bin[0] = if self.further.is_empty() { total[0] } else { std::mem::take(&mut cells[0][0]) };
        total[1]
    }

    fn axes(&self, axes: &mut Vec<usize>) {
        axes.extend(1..self.n_lanes());
        axes.sort_by(|a, b| self.totals[b - 1].total_cmp(&self.totals[a - 1]));
        let has_two_classes = self.further.is_empty() && axes.len() == 2;
        axes.truncate(if has_two_classes { 1 } else { MOST_AXES });
    }

    #[inline]
    fn clear(&self, tally: &mut ClassTally) {
        tally.counts.clear();
        tally.counts.resize(self.present.len(), 0.0);
        (tally.left, tally.right_sum) = (TermSum::default(), self.node.sum);
    }

    #[inline(always)]
    fn add(&self, tally: &mut ClassTally, at: usize) {
        let (weight, slot) = self.entries[at];
        let term = |weight| self.impurity.term(weight);
        tally.left.weight += weight;
        self.for_each_slot(
            slot,
            at,
            #[inline(always)]
            |slot| {
                let left = tally.counts[slot];
                let right = self.totals[slot] - left;
                tally.counts[slot] = left + weight;
                tally.left.sum += term(left + weight) - term(left);
                tally.right_sum += term(right - weight) - term(right);
            },
        );
    }

    #[inline(always)]
    fn add_bin(&self, tally: &mut ClassTally, bin: &[f64]) {
        let (mut left_sum, mut right_sum) = (0.0, 0.0);
        for ((left, added), total) in tally.counts.iter_mut().zip(&bin[1..]).zip(&self.totals) {
            *left += added;
            left_sum += self.impurity.term(*left);
            right_sum += self.impurity.term(total - *left);
        }
        tally.left = TermSum { weight: tally.left.weight + bin[0], sum: left_sum };
        tally.right_sum = right_sum;
    }

    #[inline]
    fn gain(&self, tally: &ClassTally) -> Gain {
        let right = TermSum { weight: self.node.weight - tally.left.weight, sum: tally.right_sum };
        self.impurity.gain(self.n_targets(), self.node, tally.left, right)
    }

    fn side_values(&self, tally: &ClassTally) -> [f64; 2] {
        let (second, weight) = (tally.counts[1], tally.left.weight);
        [second / weight, (self.totals[1] - second) / (self.node.weight - weight)]
    }
}
