//! Gini impurity and entropy. Moving a row costs the same however many classes there are.

use super::{Criterion, Gain, Summary, Value, Weights, scale_for, weight_of, whole};

/// With more classes than this, categories are ordered by the heaviest ones only.
const MOST_AXES: usize = 8;

/// An impurity that follows from the sum of one term for each class's weight.
pub(crate) trait Impurity: Copy + Send + Sync {
    fn term(&self, weight: f64) -> f64;
    /// The gain of dividing `node` into `left` and `right`.
    fn gain(&self, targets: f64, node: Terms, left: Terms, right: Terms) -> Gain;
    /// The gain of dividing `node` into pure sides.
    fn ceiling(&self, targets: f64, node: Terms) -> f64;
    /// What a class that has this share of the weight adds to the impurity.
    fn of_share(&self, share: f64) -> f64;
}

/// The weight of some rows, and the sum of their classes' terms.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Terms {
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
    fn gain(&self, targets: f64, node: Terms, left: Terms, right: Terms) -> Gain {
        // Squares of fractional weights are rounded, which must not inflate a very light side.
        let most = targets * right.weight * right.weight;
        let right_sum = if right.sum < most { right.sum } else { most };
        let denominator = left.weight * right.weight;
        let sides = left.sum * right.weight + right_sum * left.weight;
        Gain { numerator: sides * node.weight - node.sum * denominator, denominator }
    }

    fn ceiling(&self, targets: f64, node: Terms) -> f64 {
        targets * node.weight * node.weight - node.sum
    }

    fn of_share(&self, share: f64) -> f64 {
        share * (1.0 - share)
    }
}

/// Entropy, with a table of the terms of small whole weights. The table may be empty.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Entropy<'a>(pub(crate) &'a [f64]);

impl Entropy<'_> {
    /// The terms up to a total weight, on a grid that keeps their sums exact.
    pub(crate) fn table(total: f64, targets: usize) -> Vec<f64> {
        const LONGEST: f64 = (1 << 24) as f64;
        let term = |weight| Entropy(&[]).term(weight);
        let scale = scale_for(term(total + 1.0) * targets as f64);
        let length = if total < LONGEST { total as u32 + 1 } else { 0 };
        (0..length).map(|weight| whole(term(weight.into()) * scale) / scale).collect()
    }
}

impl Impurity for Entropy<'_> {
    #[inline]
    fn term(&self, weight: f64) -> f64 {
        let tabled = self.0.get(weight as u32 as usize).copied();
        tabled.unwrap_or_else(|| weight * weight.max(1.0).log2())
    }

    #[inline]
    fn gain(&self, targets: f64, node: Terms, left: Terms, right: Terms) -> Gain {
        let bits = |terms| self.ceiling(targets, terms);
        Gain::of(bits(node) - (bits(left) + bits(right)))
    }

    #[inline]
    fn ceiling(&self, targets: f64, node: Terms) -> f64 {
        targets * self.term(node.weight) - node.sum
    }

    fn of_share(&self, share: f64) -> f64 {
        share * share.recip().log2()
    }
}

/// Classes are numbered across all the targets. Within a node, only those present get a lane.
#[derive(Debug, Clone)]
pub(crate) struct Classes<'a, I, const ONE_TARGET: bool> {
    impurity: I,
    /// Each row's class for each target, row by row.
    labels: &'a [u32],
    n_targets: usize,
    row_weights: Weights<'a>,
    /// By class: its weight while a node is being counted, and zero otherwise.
    counts: Vec<f64>,
    /// By class: its position in `present`.
    slots: Vec<u32>,
    present: Vec<u32>,
    /// The weight of each class in `present`.
    totals: Vec<f64>,
    node: Terms,
    /// Like `labels` for the node's rows, as positions in `present`.
    row_slots: Vec<u32>,
    weights: Vec<f64>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    /// The weight on the left of each class present.
    counts: Vec<f64>,
    left: Terms,
    right_sum: f64,
}

impl<'a, I: Impurity, const ONE_TARGET: bool> Classes<'a, I, ONE_TARGET> {
    pub(crate) fn new(
        impurity: I,
        labels: &'a [u32],
        [n_targets, n_classes]: [usize; 2],
        row_weights: Weights<'a>,
    ) -> Self {
        Self {
            impurity,
            labels,
            n_targets,
            row_weights,
            counts: vec![0.0; n_classes],
            slots: vec![0; n_classes],
            present: Vec::new(),
            totals: Vec::new(),
            node: Terms::default(),
            row_slots: Vec::new(),
            weights: Vec::new(),
        }
    }

    #[inline]
    fn n_targets(&self) -> usize {
        if ONE_TARGET { 1 } else { self.n_targets }
    }

    /// One row's part of an array that has an item for each row and target.
    #[inline]
    fn of_row<'s>(&self, items: &'s [u32], row: usize) -> &'s [u32] {
        if ONE_TARGET {
            std::slice::from_ref(&items[row])
        } else {
            &items[row * self.n_targets..][..self.n_targets]
        }
    }

    /// Weighs the classes of `rows`, lists those present, and returns the total weight.
    fn count(&mut self, rows: &[u32]) -> f64 {
        let (labels, row_weights) = (self.labels, self.row_weights);
        self.weights.clear();
        self.weights.extend(rows.iter().map(|&row| weight_of(row_weights, row)));
        self.present.clear();
        let mut total = 0.0;
        for (&row, &weight) in rows.iter().zip(&self.weights) {
            total += weight;
            for &class in self.of_row(labels, row as usize) {
                let count = &mut self.counts[class as usize];
                if *count == 0.0 {
                    self.present.push(class);
                }
                *count += weight;
            }
        }
        self.present.sort_unstable();
        self.totals.clear();
        for (slot, &class) in (0..).zip(&self.present) {
            self.slots[class as usize] = slot;
            self.totals.push(std::mem::take(&mut self.counts[class as usize]));
        }
        total
    }
}

impl<I: Impurity, const ONE_TARGET: bool> Criterion for Classes<'_, I, ONE_TARGET> {
    type Tally = Tally;

    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        let weight = self.count(rows);
        let classes = self.present.iter().zip(&self.totals);
        value.extend(classes.map(|(&class, total)| (class as usize, total / weight)));
        if self.present.len() == self.n_targets() {
            return Summary { weight, impurity: 0.0, ceiling: 0.0 };
        }

        let mut row_slots = std::mem::take(&mut self.row_slots);
        let slot = |&class: &u32| self.slots[class as usize];
        row_slots.clear();
        if ONE_TARGET {
            row_slots.extend(rows.iter().map(|&row| slot(&self.labels[row as usize])));
        } else {
            let labels = rows.iter().flat_map(|&row| self.of_row(self.labels, row as usize));
            row_slots.extend(labels.map(slot));
        }
        self.row_slots = row_slots;

        let targets = self.n_targets() as f64;
        self.node = Terms { weight, sum: self.totals.iter().map(|&w| self.impurity.term(w)).sum() };
        let impurity: f64 = value.iter().map(|&(_, share)| self.impurity.of_share(share)).sum();
        let ceiling = self.impurity.ceiling(targets, self.node);
        Summary { weight, impurity: impurity / targets, ceiling }
    }

    #[inline]
    fn n_lanes(&self) -> usize {
        1 + self.present.len()
    }

    #[inline]
    fn lanes(&self, at: usize, mut add: impl FnMut(usize, f64)) {
        let weight = self.weights[at];
        add(0, weight);
        self.of_row(&self.row_slots, at).iter().for_each(|&slot| add(1 + slot as usize, weight));
    }

    fn axes(&self, axes: &mut Vec<usize>) {
        axes.extend(1..self.n_lanes());
        axes.sort_by(|a, b| self.totals[b - 1].total_cmp(&self.totals[a - 1]));
        let has_two_classes = self.n_targets() == 1 && axes.len() == 2;
        axes.truncate(if has_two_classes { 1 } else { MOST_AXES });
    }

    #[inline]
    fn clear(&self, tally: &mut Tally) {
        tally.counts.clear();
        tally.counts.resize(self.present.len(), 0.0);
        (tally.left, tally.right_sum) = (Terms::default(), self.node.sum);
    }

    #[inline]
    fn add(&self, tally: &mut Tally, at: usize) {
        let weight = self.weights[at];
        let term = |weight| self.impurity.term(weight);
        tally.left.weight += weight;
        for &slot in self.of_row(&self.row_slots, at) {
            let left = tally.counts[slot as usize];
            let right = self.totals[slot as usize] - left;
            tally.counts[slot as usize] = left + weight;
            tally.left.sum += term(left + weight) - term(left);
            tally.right_sum += term(right - weight) - term(right);
        }
    }

    #[inline]
    fn add_bin(&self, tally: &mut Tally, bin: &[f64]) {
        let (mut left_sum, mut right_sum) = (0.0, 0.0);
        for ((left, added), total) in tally.counts.iter_mut().zip(&bin[1..]).zip(&self.totals) {
            *left += added;
            left_sum += self.impurity.term(*left);
            right_sum += self.impurity.term(total - *left);
        }
        tally.left = Terms { weight: tally.left.weight + bin[0], sum: left_sum };
        tally.right_sum = right_sum;
    }

    #[inline]
    fn gain(&self, tally: &Tally) -> Gain {
        let right = Terms { weight: self.node.weight - tally.left.weight, sum: tally.right_sum };
        self.impurity.gain(self.n_targets() as f64, self.node, tally.left, right)
    }

    fn side_values(&self, tally: &Tally) -> [f64; 2] {
        let (second, weight) = (tally.counts[1], tally.left.weight);
        [second / weight, (self.totals[1] - second) / (self.node.weight - weight)]
    }
}
