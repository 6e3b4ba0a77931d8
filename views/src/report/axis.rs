//! A chart's axis: its extent, its ticks and their labels.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;
use treeforge_model::prose::count;

use crate::words::dates::Measure;
use crate::words::numbers::{number_within, whole_percent};

#[derive(Clone)]
pub(super) struct Axis {
    pub(super) title: String,
    pub(super) low: f64,
    pub(super) high: f64,
    ticks: Ticks,
}

#[derive(Clone)]
enum Ticks {
    Even,
    Logarithmic,
    /// At each quarter.
    Percent,
    EvenPercent,
    InTime(Measure),
    /// The names of 0, -1, -2 and so on, which read downwards.
    Named(Vec<String>),
}

impl Axis {
    /// An axis that covers the finite ones of these values, with a margin.
    pub(super) fn over(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        // Clamped, so that the length of the axis is finite too.
        let values = values.into_iter().filter(|x| x.is_finite()).map(|x| x.clamp(-1e307, 1e307));
        let ends = values.map(|x| (x, x)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();
        let margin = if high - low > 1e-300 { 0.04 * (high - low) } else { 1.0 };
        let margin = margin.max(1e-12 * high.abs());
        Self { title: title.to_owned(), low: low - margin, high: high + margin, ticks: Ticks::Even }
    }

    /// The same axis, with ticks at round dates or times if it has such a measure.
    pub(super) fn in_time(self, measure: Option<Measure>) -> Self {
        Self { ticks: measure.map_or(self.ticks, Ticks::InTime), ..self }
    }

    /// The same axis, for shares.
    pub(super) fn in_percent(self) -> Self {
        Self { ticks: Ticks::EvenPercent, ..self }
    }

    /// A logarithmic axis for counts from 1 up.
    pub(super) fn counts(title: &str, most: f64) -> Self {
        Self {
            title: title.to_owned(),
            low: 0.85,
            high: most.max(2.0) * 1.2,
            ticks: Ticks::Logarithmic,
        }
    }

    /// An axis from 0% to 100%, with some room below.
    pub(super) fn shares(title: &str, room: f64) -> Self {
        Self { title: title.to_owned(), low: -0.04 - room, high: 1.04, ticks: Ticks::Percent }
    }

    /// An axis with a name at each of 0, -1, -2 and so on.
    pub(super) fn names(title: &str, names: Vec<String>) -> Self {
        let low = 0.4 - names.len() as f64;
        Self { title: title.to_owned(), low, high: 0.6, ticks: Ticks::Named(names) }
    }

    pub(super) fn holds(&self, x: f64) -> bool {
        (self.low..=self.high).contains(&x)
    }

    /// The labels of at most this many ticks.
    pub(super) fn labels(&self, most: usize) -> impl Iterator<Item = String> {
        self.key_points(most).into_iter().map(|x| self.format_ext(&x))
    }

    fn even_ticks(&self, most: usize) -> Vec<f64> {
        // plotters takes a very short range for an empty one, so work near 1.
        let unit = 10_f64.powf((self.high - self.low).log10().floor());
        let ticks = RangedCoordf64::from(self.low / unit..self.high / unit).key_points(most);
        ticks.into_iter().map(|x| if x.abs() < 1e-9 { 0.0 } else { x * unit }).collect()
    }
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let warp = |x: f64| if matches!(self.ticks, Ticks::Logarithmic) { x.ln() } else { x };
        let share = (warp(*value) - warp(self.low)) / (warp(self.high) - warp(self.low));
        from + (f64::from(to - from) * share.clamp(0.0, 1.0)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let most = hint.max_num_points();
        let ticks = match &self.ticks {
            _ if most == 0 => Vec::new(),
            Ticks::Even | Ticks::EvenPercent => self.even_ticks(most),
            Ticks::Logarithmic if self.high < 150.0 => vec![1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0],
            Ticks::Logarithmic => (0..10).map(|power| 10_f64.powi(power)).collect(),
            Ticks::Percent if most < 5 => vec![0.0, 0.5, 1.0],
            Ticks::Percent => vec![0.0, 0.25, 0.5, 0.75, 1.0],
            Ticks::InTime(measure) => measure.ticks([self.low, self.high], most),
            Ticks::Named(names) => (0..names.len()).map(|at| -(at as f64)).collect(),
        };
        ticks.into_iter().filter(|&x| self.holds(x)).collect()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, &x: &f64) -> String {
        let span = self.high - self.low;
        let (unit, suffix) = match &self.ticks {
            Ticks::Percent => return whole_percent(x),
            Ticks::Named(names) => return names[-x as usize].clone(),
            Ticks::InTime(measure) => return measure.label(x, span),
            Ticks::Logarithmic => return count(x as usize),
            Ticks::EvenPercent => (0.01, "%"),
            Ticks::Even if x == 0.0 || span >= 1e12 => (1.0, ""),
            Ticks::Even if span >= 1e9 => (1e9, "B"),
            Ticks::Even if span >= 1e6 => (1e6, "M"),
            Ticks::Even if span >= 1e4 => (1e3, "k"),
            Ticks::Even => (1.0, ""),
        };
        number_within(x / unit, span / unit) + suffix
    }
}
