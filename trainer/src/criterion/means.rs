//! Squared error or Poisson deviance, for any number of targets.

use super::deviations::Moments;
use super::{Criterion, Gain, Summary, Value, Weights, scale_for, weight_of, whole};

#[derive(Debug, Clone)]
pub(crate) struct Means<'a> {
    targets: &'a [&'a [f64]],
    row_weights: Weights<'a>,
    is_poisson: bool,
    moments: Vec<Moments>,
    scale: f64,
    /// Each row's weight, then its amount for each target.
    lanes: Vec<Vec<f64>>,
    totals: Vec<f64>,
}

impl<'a> Means<'a> {
    pub(crate) fn new(
        targets: &'a [&'a [f64]],
        row_weights: Weights<'a>,
        is_poisson: bool,
    ) -> Self {
        let (moments, totals) = Default::default();
        let lanes = vec![Vec::new(); 1 + targets.len()];
        Self { targets, row_weights, is_poisson, moments, scale: 1.0, lanes, totals }
    }

    /// Fills the lanes with deviations. Returns the summed impurity and the ceiling.
    fn open_squared(&mut self, rows: &[u32]) -> (f64, f64) {
        self.scale = scale_for(self.moments.iter().map(Moments::bound).fold(0.0, f64::max));
        let mut ceiling = 0.0;
        for (k, amounts) in self.lanes[1..].iter_mut().enumerate() {
            let data = (self.targets[k], self.row_weights);
            ceiling += self.moments[k].deviations(data, rows, self.scale, amounts);
        }
        self.scale *= self.moments[0].weight;
        (ceiling / self.scale.powi(2), ceiling)
    }

    /// Fills the lanes with weighted counts. Returns the summed impurity and the ceiling.
    fn open_poisson(&mut self, rows: &[u32]) -> (f64, f64) {
        self.scale = scale_for(self.moments.iter().map(Moments::total).fold(0.0, f64::max));
        let mut deviance = 0.0;
        for (k, amounts) in self.lanes[1..].iter_mut().enumerate() {
            let mean = self.moments[k].mean();
            amounts.clear();
            for &row in rows {
                let (count, weight) =
                    (self.targets[k][row as usize], weight_of(self.row_weights, row));
                amounts.push(whole(weight * count * self.scale));
                deviance += if count > 0.0 { weight * count * (count / mean).ln() } else { 0.0 };
            }
        }
        let deviance = deviance.max(0.0);
        (deviance / self.moments[0].weight, deviance * self.scale)
    }

    fn poisson_gain(&self, left: &[f64]) -> f64 {
        let weight = self.totals[0];
        let mut gain = 0.0;
        for (&sum, &total) in left.iter().zip(&self.totals).skip(1) {
            // A side that predicts zero would give any later count an infinite deviance.
            if sum == 0.0 || sum == total {
                return f64::NEG_INFINITY;
            }
            let side = |sum: f64, part: f64| sum * (sum * weight / (part * total)).ln();
            gain += side(sum, left[0]) + side(total - sum, weight - left[0]);
        }
        gain
    }
}

impl Criterion for Means<'_> {
    type Tally = Vec<f64>;

    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        self.moments.clear();
        self.moments.extend(self.targets.iter().map(|y| Moments::of(y, self.row_weights, rows)));
        value.extend(self.moments.iter().map(Moments::mean).enumerate());
        let weight = self.moments[0].weight;
        if self.moments.iter().all(|moments| moments.bound() == 0.0) {
            return Summary { weight, impurity: 0.0, ceiling: 0.0 };
        }

        self.lanes[0].clear();
        self.lanes[0].extend(rows.iter().map(|&row| weight_of(self.row_weights, row)));
        let (impurity, ceiling) =
            if self.is_poisson { self.open_poisson(rows) } else { self.open_squared(rows) };
        self.totals.clear();
        self.totals.extend(self.lanes.iter().map(|amounts| amounts.iter().sum::<f64>()));
        Summary { weight, impurity: impurity / self.targets.len() as f64, ceiling }
    }

    fn n_lanes(&self) -> usize {
        self.lanes.len()
    }

    #[inline]
    fn lanes(&self, at: usize, mut add: impl FnMut(usize, f64)) {
        self.lanes.iter().enumerate().for_each(|(lane, amounts)| add(lane, amounts[at]));
    }

    fn clear(&self, tally: &mut Vec<f64>) {
        tally.clear();
        tally.resize(self.lanes.len(), 0.0);
    }

    #[inline]
    fn add(&self, tally: &mut Vec<f64>, at: usize) {
        self.lanes(at, |lane, amount| tally[lane] += amount);
    }

    fn add_bin(&self, tally: &mut Vec<f64>, bin: &[f64]) {
        tally.iter_mut().zip(bin).for_each(|(sum, amount)| *sum += amount);
    }

    #[inline]
    fn gain(&self, tally: &Vec<f64>) -> Gain {
        if self.is_poisson {
            return Gain::of(self.poisson_gain(tally));
        }
        let numerator = tally[1..].iter().map(|sum| sum * sum).sum();
        Gain { numerator, denominator: tally[0] * (self.totals[0] - tally[0]) }
    }

    fn side_values(&self, tally: &Vec<f64>) -> [f64; 2] {
        let origin = if self.is_poisson { 0.0 } else { self.moments[0].mean() };
        let right = (self.totals[1] - tally[1]) / (self.totals[0] - tally[0]);
        [tally[1] / tally[0], right].map(|mean| origin + mean / self.scale)
    }
}
