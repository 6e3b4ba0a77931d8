//! Squared error for one target. Gini impurity for two classes is twice that of a 0/1 target.

use super::deviations::{Moments, Share};
use super::{Cell, Gain, Scorer, Summary, Value, Weights, add_to, scale_for};
use crate::support::buffer::at_least;

#[derive(Debug, Clone)]
pub(crate) struct SquaredError<'a, S> {
    target: &'a [f64],
    weights: Weights<'a>,
    is_gini: bool,
    moments: Moments,
    scale: f64,
    shares: Vec<S>,
}

/// The weight and the summed amounts on the left.
type Tally = [f64; 2];

impl<'a, S> SquaredError<'a, S> {
    pub(crate) fn new(target: &'a [f64], weights: Weights<'a>, is_gini: bool) -> Self {
        Self {
            target,
            weights,
            is_gini,
            moments: Moments::default(),
            scale: 1.0,
            shares: Vec::new(),
        }
    }

    /// The product of the two sides' weights.
    #[inline]
    fn balance(&self, &[left, _]: &Tally) -> f64 {
        left * (self.moments.weight - left)
    }
}

impl<S: Share + Default> Scorer for SquaredError<'_, S> {
    type Tally = Tally;
    type Entry = [f64; 2];
    const IS_CHEAP: bool = true;

    // Inlined into its large caller, the sums here end up on the stack.
    #[inline(never)]
    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        let shares = at_least(&mut self.shares, rows.len());
        let moments = Moments::of(self.target, self.weights, rows, shares);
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
        let ceiling = moments.centre(shares, self.scale);
        let variance = ceiling / (weight * self.scale).powi(2);
        Summary { weight, impurity: if self.is_gini { 2.0 * variance } else { variance }, ceiling }
    }

    #[inline]
    fn n_lanes(&self) -> usize {
        2
    }

    #[inline]
    fn entry(&self, at: usize) -> [f64; 2] {
        self.shares[at].parts()
    }

    #[inline]
    fn lanes(&self, [weight, amount]: [f64; 2], mut add: impl FnMut(usize, f64)) {
        add(0, weight);
        add(1, amount);
    }

    /// Without weights, the weight is the count, and one cell holds both lanes.
    #[inline(always)]
    fn deposit(&self, entry: [f64; 2], cells: &mut [Cell]) {
        add_to(&mut cells[0], entry);
        if S::IS_WEIGHTED {
            cells[1][0] += 1.0;
        }
    }

    #[inline(always)]
    fn withdraw(&self, cells: &mut [Cell], bin: &mut [f64]) -> f64 {
        [bin[0], bin[1]] = std::mem::take(&mut cells[0]);
        if S::IS_WEIGHTED { std::mem::take(&mut cells[1][0]) } else { bin[0] }
    }

    #[inline]
    fn axes(&self, axes: &mut Vec<usize>) {
        axes.push(1);
    }

    #[inline]
    fn clear(&self, tally: &mut Tally) {
        *tally = [0.0; 2];
    }

    #[inline]
    fn add(&self, tally: &mut Tally, at: usize) {
        self.add_bin(tally, &self.entry(at));
    }

    #[inline]
    fn add_bin(&self, tally: &mut Tally, bin: &[f64]) {
        add_to(tally, [bin[0], bin[1]]);
    }

    /// The running sum strays from the middle of its two ends by at most half the distance
    /// travelled, and the balance is least at one of the ends.
    #[inline(always)]
    fn add_block(&self, tally: &mut Tally, block: &[u32]) -> f64 {
        let before = *tally;
        let (fours, rest) = block.as_chunks::<4>();
        // Pairs of rows, so that the compiler adds both with one instruction.
        let [mut sums, mut travels, mut weights] = [[0.0; 2]; 3];
        for four in fours {
            let four = four.map(|at| self.entry(at as usize));
            for lane in 0..2 {
                let [first, second] = [four[lane], four[lane + 2]];
                sums[lane] += first[1] + second[1];
                travels[lane] += first[1].abs() + second[1].abs();
                weights[lane] += first[0] + second[0];
            }
        }
        let [mut sum, mut travel, mut weight] = [sums, travels, weights].map(|[a, b]| a + b);
        for [more, amount] in rest.iter().map(|&at| self.entry(at as usize)) {
            (sum, travel, weight) = (sum + amount, travel + amount.abs(), weight + more);
        }

        let weight = if S::IS_WEIGHTED { weight } else { f64::from(block.len() as u32) };
        self.add_bin(tally, &[weight, sum]);
        let furthest = 0.5 * ((before[1] + tally[1]).abs() + travel);
        furthest * furthest / self.balance(&before).min(self.balance(tally))
    }

    #[inline]
    fn gain(&self, tally: &Tally) -> Gain {
        Gain { numerator: tally[1] * tally[1], denominator: self.balance(tally) }
    }

    fn side_values(&self, &[left, sum]: &Tally) -> [f64; 2] {
        let (mean, weight) = (self.moments.mean(), self.moments.weight);
        let excess = sum / (weight * self.scale);
        [mean + excess / left, mean - excess / (weight - left)]
    }
}
