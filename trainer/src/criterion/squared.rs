//! Squared error for one target. Gini impurity for two classes is twice that of a 0/1 target.

use super::deviations::Moments;
use super::{Criterion, Gain, Summary, Value, Weights, scale_for, weight_of};

#[derive(Debug, Clone)]
pub(crate) struct SquaredError<'a, const WEIGHTED: bool> {
    target: &'a [f64],
    row_weights: Weights<'a>,
    is_gini: bool,
    moments: Moments,
    scale: f64,
    amounts: Vec<f64>,
    /// Empty unless `WEIGHTED`.
    weights: Vec<f64>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tally {
    weight: f64,
    sum: f64,
}

impl<'a, const WEIGHTED: bool> SquaredError<'a, WEIGHTED> {
    pub(crate) fn new(target: &'a [f64], row_weights: Weights<'a>, is_gini: bool) -> Self {
        let (amounts, weights, moments) = Default::default();
        Self { target, row_weights, is_gini, moments, scale: 1.0, amounts, weights }
    }

    #[inline]
    fn weight(&self, at: usize) -> f64 {
        if WEIGHTED { self.weights[at] } else { 1.0 }
    }

    /// The product of the two sides' weights.
    #[inline]
    fn balance(&self, tally: &Tally) -> f64 {
        tally.weight * (self.moments.weight - tally.weight)
    }
}

impl<const WEIGHTED: bool> Criterion for SquaredError<'_, WEIGHTED> {
    type Tally = Tally;
    const BOUNDED: bool = true;

    #[inline]
    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        let row_weights = self.row_weights.filter(|_| WEIGHTED);
        let moments = Moments::of(self.target, row_weights, rows);
        let weight = moments.weight;
        if self.is_gini {
            let second = moments.total();
            value.extend([(0, (weight - second) / weight), (1, second / weight)]);
        } else {
            value.push((0, moments.mean()));
        }
        if moments.bound() == 0.0 {
            return Summary { weight, impurity: 0.0, ceiling: 0.0 };
        }

        (self.moments, self.scale) = (moments, scale_for(moments.bound()));
        let ceiling =
            moments.deviations((self.target, row_weights), rows, self.scale, &mut self.amounts);
        if WEIGHTED {
            self.weights.clear();
            self.weights.extend(rows.iter().map(|&row| weight_of(row_weights, row)));
        }
        let variance = ceiling / (weight * self.scale).powi(2);
        Summary { weight, impurity: if self.is_gini { 2.0 * variance } else { variance }, ceiling }
    }

    #[inline]
    fn n_lanes(&self) -> usize {
        2
    }

    #[inline]
    fn lanes(&self, at: usize, mut add: impl FnMut(usize, f64)) {
        let (weight, amount) = (self.weight(at), self.amounts[at]);
        add(0, weight);
        add(1, amount);
    }

    #[inline]
    fn clear(&self, tally: &mut Tally) {
        *tally = Tally::default();
    }

    #[inline]
    fn add(&self, tally: &mut Tally, at: usize) {
        self.add_bin(tally, &[self.weight(at), self.amounts[at]]);
    }

    #[inline]
    fn add_bin(&self, tally: &mut Tally, bin: &[f64]) {
        tally.weight += bin[0];
        tally.sum += bin[1];
    }

    /// The running sum strays from the middle of its two ends by at most half the distance
    /// travelled, and the balance is least at one of the ends.
    #[inline]
    fn add_block(&self, tally: &mut Tally, block: &[u32]) -> f64 {
        let before = *tally;
        let (fours, rest) = block.as_chunks::<4>();
        let [mut sums, mut travels, mut weights] = [[0.0; 4]; 3];
        let mut add = |lane: usize, at: u32| {
            let amount = self.amounts[at as usize];
            sums[lane] += amount;
            travels[lane] += amount.abs();
            weights[lane] += self.weight(at as usize);
        };
        fours.iter().for_each(|four| (0..4).for_each(|lane| add(lane, four[lane])));
        rest.iter().for_each(|&at| add(0, at));

        let total = |[a, b, c, d]: [f64; 4]| (a + b) + (c + d);
        tally.sum += total(sums);
        tally.weight += if WEIGHTED { total(weights) } else { f64::from(block.len() as u32) };
        let furthest = 0.5 * ((before.sum + tally.sum).abs() + total(travels));
        furthest * furthest / self.balance(&before).min(self.balance(tally))
    }

    #[inline]
    fn gain(&self, tally: &Tally) -> Gain {
        Gain { numerator: tally.sum * tally.sum, denominator: self.balance(tally) }
    }

    fn side_values(&self, tally: &Tally) -> [f64; 2] {
        let (mean, weight) = (self.moments.mean(), self.moments.weight);
        let excess = tally.sum / (weight * self.scale);
        [mean + excess / tally.weight, mean - excess / (weight - tally.weight)]
    }
}
