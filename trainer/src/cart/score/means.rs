//! Squared error or Poisson deviance, for any number of targets.

use super::deviations::Moments;
use super::{Gain, Scorer, Summary, Value, Weights, scale_for, whole};

#[derive(Debug, Clone)]
pub(crate) struct Means<'a> {
    targets: &'a [&'a [f64]],
    weights: Weights<'a>,
    is_poisson: bool,
    scale: f64,
    /// By target, its moments, and each row's weight and amount.
    opened: Vec<(Moments, Vec<[f64; 2]>)>,
    /// The sum of each lane: the weight, then one for each target.
    totals: Vec<f64>,
}

impl<'a> Means<'a> {
    pub(crate) fn new(targets: &'a [&'a [f64]], weights: Weights<'a>, is_poisson: bool) -> Self {
        let opened = vec![Default::default(); targets.len()];
        Self { targets, weights, is_poisson, scale: 1.0, opened, totals: Vec::new() }
    }

    fn greatest(&self, measure: impl Fn(&Moments) -> f64) -> f64 {
        self.opened.iter().map(|(moments, _)| measure(moments)).fold(0.0, f64::max)
    }

    /// Makes the amounts deviations. Returns the summed impurity and the ceiling.
    fn open_squared(&mut self, weight: f64) -> (f64, f64) {
        let scale = scale_for(self.greatest(Moments::bound));
        let ceiling =
            self.opened.iter_mut().map(|(moments, shares)| moments.centre(shares, scale)).sum();
        self.scale = scale * weight;
        (ceiling / self.scale.powi(2), ceiling)
    }

    /// Makes the amounts weighted counts. Returns the summed impurity and the ceiling.
    fn open_poisson(&mut self, rows: &[u32], weight: f64) -> (f64, f64) {
        self.scale = scale_for(self.greatest(Moments::total));
        let mut deviance = 0.0;
        for (target, (moments, shares)) in self.targets.iter().zip(&mut self.opened) {
            let mean = moments.mean();
            for (&row, [weight, amount]) in rows.iter().zip(shares) {
                let count = target[row as usize];
                *amount = whole(*weight * count * self.scale);
                deviance += if count > 0.0 { *weight * count * (count / mean).ln() } else { 0.0 };
            }
        }
        let deviance = deviance.max(0.0);
        (deviance / weight, deviance * self.scale)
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

impl Scorer for Means<'_> {
    type Tally = Vec<f64>;
    type Entry = usize;

    fn open(&mut self, rows: &[u32], value: &mut Value) -> Summary {
        for (target, (moments, shares)) in self.targets.iter().zip(&mut self.opened) {
            shares.resize(rows.len(), [0.0; 2]);
            *moments = Moments::of(target, self.weights, rows, shares);
            value.push((value.len(), moments.mean()));
        }
        let weight = self.opened[0].0.weight;
        if self.greatest(Moments::bound) == 0.0 {
            return Summary { weight, impurity: 0.0, ceiling: 0.0 };
        }

        let (impurity, ceiling) = if self.is_poisson {
            self.open_poisson(rows, weight)
        } else {
            self.open_squared(weight)
        };
        let sums = self.opened.iter().map(|(_, shares)| shares.iter().map(|share| share[1]).sum());
        self.totals.clear();
        self.totals.extend([weight].into_iter().chain(sums));
        Summary { weight, impurity: impurity / self.targets.len() as f64, ceiling }
    }

    fn entry(&self, at: usize) -> usize {
        at
    }

    fn n_lanes(&self) -> usize {
        self.totals.len()
    }

    #[inline]
    fn lanes(&self, at: usize, mut add: impl FnMut(usize, f64)) {
        add(0, self.opened[0].1[at][0]);
        (1..).zip(&self.opened).for_each(|(lane, (_, shares))| add(lane, shares[at][1]));
    }

    fn clear(&self, tally: &mut Vec<f64>) {
        tally.clear();
        tally.resize(self.totals.len(), 0.0);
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
        let origin = if self.is_poisson { 0.0 } else { self.opened[0].0.mean() };
        let right = (self.totals[1] - tally[1]) / (self.totals[0] - tally[0]);
        [tally[1] / tally[0], right].map(|mean| origin + mean / self.scale)
    }
}
