//! Partial dependence: the staircase that a model draws along one feature, over the data.

use maud::{Markup, html};
use rayon::prelude::*;
use treeforge_model::{Derived, Evaluator, Kind, Model};

use super::axis::Axis;
use super::chart::{Chart, Layer, Point};
use super::sample::{Row, Sample, commonest, jitter};
use super::{pieces, structure};
use crate::colour::{BLUE, CLASSES, Colour, GREY, VERMILION};
use crate::words::Room;
use crate::words::dates::Measure;

const MOST_CHARTS: usize = 6;
const MOST_STEPS: usize = 160;
const MOST_CATEGORIES: usize = 10;
/// The height of a class's row of dots, below a probability of zero.
const LANE: f64 = 0.05;

/// A chart for each of the first of these features.
pub(super) fn section(evaluator: &Evaluator, sample: &Sample, features: &[usize]) -> Markup {
    let model = evaluator.model();
    let Some(plain) = with_date_parts_as_features(model) else {
        return charts(&PartialDependence::new(evaluator, model, sample), features);
    };
    let columns = Vec::from_iter(sample.rows.iter().map(|row| model.with_derived(row.inputs)));
    let rows = sample.rows.iter().zip(&columns).map(|(row, inputs)| Row { inputs, ..*row });
    let sample = sample.with_rows(rows.collect());
    charts(
        &PartialDependence::new(&Evaluator::new(&plain), model, &sample),
        &structure::ranking(&plain),
    )
}

/// Moving a date would move all of its parts at once, so each is moved on its own, as a feature.
fn with_date_parts_as_features(model: &Model) -> Option<Model> {
    let is_of_a_date = |derived: &Derived| matches!(derived, Derived::DateParts(_));
    if model.derived.is_empty() || !model.derived.iter().all(is_of_a_date) {
        return None;
    }
    let mut parts = model.clone().into_parts();
    parts.derived.clear();
    for column in model.features.len()..model.n_columns() {
        let mut part = model.column(column).clone();
        while parts.features.iter().any(|feature| feature.name == part.name) {
            part.name.push('\'');
        }
        parts.features.push(part);
    }
    Model::new(parts).ok()
}

fn charts(dependence: &PartialDependence, features: &[usize]) -> Markup {
    let charts: Vec<Chart> =
        features.iter().filter_map(|&at| dependence.chart(at)).take(MOST_CHARTS).collect();
    if charts.is_empty() {
        return html! {};
    }
    let lead = "The mean prediction when one feature is moved and the others stay as they are. \
        Faint dots are rows of the data, and grey areas lie outside the training range.";
    let body = html! {
        (pieces::key(&dependence.key()))
        div.charts { @for chart in &charts { (pieces::figure(chart)) } }
    };
    pieces::section(&dependence.sample.heading("Along the top features"), lead, body)
}

/// Draws the mean prediction when one feature of every row is set to a value.
struct PartialDependence<'a> {
    model: &'a Model,
    evaluator: &'a Evaluator,
    /// The model whose columns are those features.
    original: &'a Model,
    sample: &'a Sample<'a>,
    /// The target's outputs that get a line.
    lines: Vec<(usize, Colour)>,
}

impl<'a> PartialDependence<'a> {
    fn new(evaluator: &'a Evaluator, original: &'a Model, sample: &'a Sample) -> Self {
        let model = evaluator.model();
        let mut lines = vec![(0, VERMILION)];
        if model.is_classifier() {
            let mut classes: Vec<usize> = (0..sample.target.classes.len()).collect();
            if classes.len() > CLASSES.len() {
                classes = commonest(sample.rows.iter().map(|row| row.truth as usize), 4);
            }
            lines = classes.into_iter().zip(CLASSES).collect();
        }
        Self { model, evaluator, original, sample, lines }
    }

    /// What the colours stand for.
    fn key(&self) -> Vec<(Colour, String)> {
        if !self.model.is_classifier() {
            return vec![(VERMILION, "mean prediction".into()), (BLUE, "rows of the data".into())];
        }
        let name = |class: usize| Room::CARD.name(&self.sample.target.classes[class]);
        self.lines.iter().map(|&(class, colour)| (colour, name(class))).collect()
    }

    /// The chart of one feature, unless the data has no value of it.
    fn chart(&self, feature: usize) -> Option<Chart> {
        match self.model.features[feature].kind {
            Kind::Numeric | Kind::Date | Kind::Time => self.along_numbers(feature),
            Kind::Categorical => self.along_categories(feature),
        }
    }

    fn along_numbers(&self, feature: usize) -> Option<Chart> {
        let described = &self.model.features[feature];
        let mut values: Vec<f64> = self.sample.rows.iter().map(|row| row.inputs[feature]).collect();
        values.retain(|x| x.is_finite());
        values.sort_by(f64::total_cmp);
        // A few far values would squeeze the rest into a corner.
        let strays = values.len() / 200;
        let ends = [*values.get(strays)?, values[values.len() - 1 - strays]];
        let x = Axis::over(&Room::CARD.label(&described.name), ends);
        let x = x.in_time(Measure::of(self.original, feature));

        let edges = self.edges(feature, &x);
        let middles: Vec<f64> = edges.windows(2).map(|ends| ends[0].midpoint(ends[1])).collect();
        let heights = self.mean_predictions(feature, &middles);
        let y = self.value_axis(&heights, LANE * self.lines.len() as f64);

        let mut layers = Vec::new();
        if let Some([low, high]) = described.training_range() {
            let beyond = [(ends[0] < low, x.low, low), (ends[1] > high, high, x.high)];
            for (_, from, to) in beyond.into_iter().filter(|(has_rows, ..)| *has_rows) {
                let corners = vec![(from, y.low), (to, y.low), (to, y.high), (from, y.high)];
                layers.push(Layer::Area(corners, GREY));
            }
        }
        layers.extend(self.clouds(feature));
        for (heights, &(_, colour)) in heights.iter().zip(&self.lines) {
            let treads = edges.windows(2).zip(heights).flat_map(|(x, &y)| [(x[0], y), (x[1], y)]);
            layers.push(Layer::Line(treads.collect(), colour));
        }
        Some(Chart { x, y, layers })
    }

    /// The ends of the axis and the thresholds between them, evenly thinned if there are many.
    fn edges(&self, feature: usize, axis: &Axis) -> Vec<f64> {
        let thresholds =
            self.model.thresholds().filter(|&(own, at)| own == feature && axis.holds(at));
        let mut edges: Vec<f64> = thresholds.map(|(_, at)| at).collect();
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        if edges.len() > MOST_STEPS {
            let width = (axis.high - axis.low) / MOST_STEPS as f64;
            edges.dedup_by_key(|edge| ((*edge - axis.low) / width) as usize);
        }
        [vec![axis.low], edges, vec![axis.high]].concat()
    }

    /// The rows: at their target's value, or in a lane for their class.
    fn clouds(&self, feature: usize) -> Vec<Layer> {
        let rows = self.sample.rows.iter();
        if !self.model.is_classifier() {
            return vec![Layer::Cloud(rows.map(|r| (r.inputs[feature], r.truth)).collect(), BLUE)];
        }
        let lane = |(lane, &(class, colour)): (usize, &(usize, Colour))| {
            let members = rows.clone().filter(|row| row.truth == class as f64).enumerate();
            let y = |at| -0.01 - LANE * (lane as f64 + 1.0 + 0.4 * jitter(at));
            Layer::Cloud(members.map(|(at, row)| (row.inputs[feature], y(at))).collect(), colour)
        };
        self.lines.iter().enumerate().map(lane).collect()
    }

    fn along_categories(&self, feature: usize) -> Option<Chart> {
        let described = &self.model.features[feature];
        let code = |inputs: &[f64]| described.code(inputs[feature]).filter(|&code| code < u32::MAX);
        let codes = self.sample.rows.iter().filter_map(|row| code(row.inputs));
        let codes = commonest(
            codes,
            if self.original.origin(feature).is_some() { usize::MAX } else { MOST_CATEGORIES },
        );
        codes.first()?;
        let values: Vec<f64> = codes.iter().map(|&code| f64::from(code)).collect();
        let heights = self.mean_predictions(feature, &values);

        let mut layers = Vec::new();
        if !self.model.is_classifier() {
            let dots = self.sample.rows.iter().enumerate().filter_map(|(at, row)| {
                let line = codes.iter().position(|&shown| code(row.inputs) == Some(shown))?;
                Some((row.truth, 0.5 * jitter(at) - line as f64))
            });
            layers.push(Layer::Cloud(dots.collect(), BLUE));
        }
        for (heights, &(_, colour)) in heights.iter().zip(&self.lines) {
            let marks: Vec<Point> =
                heights.iter().zip(0..).map(|(&x, y)| (x, f64::from(-y))).collect();
            layers.push(Layer::Marks(marks, colour));
        }
        let names = codes.iter().map(|&code| Room::TICK.name(&described.label(code)));
        let y = Axis::names(&Room::CARD.label(&described.name), names.collect());
        Some(Chart { x: self.value_axis(&heights, 0.0), y, layers })
    }

    fn value_axis(&self, heights: &[Vec<f64>], lanes: f64) -> Axis {
        if self.model.is_classifier() {
            return Axis::shares("probability", lanes);
        }
        // The tail of a skewed target would flatten the line.
        let mut truths = Vec::from_iter(self.sample.rows.iter().map(|row| row.truth));
        truths.sort_by(f64::total_cmp);
        let strays = truths.len() / 50;
        let truths = truths[strays..truths.len() - strays].iter().copied();
        Axis::over(&Room::CARD.name(&self.sample.target.name), truths.chain(heights.concat()))
    }

    /// For each line, the mean prediction with the feature set to each of these values.
    fn mean_predictions(&self, feature: usize, values: &[f64]) -> Vec<Vec<f64>> {
        let rows = &self.sample.rows;
        let affordable = (20_000 / self.model.trees.len()).clamp(20, 500);
        let rows = rows.par_iter().step_by(rows.len().div_ceil(affordable));
        let curves: Vec<Vec<f64>> = rows
            .map(|row| {
                let mut inputs = row.inputs.repeat(values.len());
                let cells = inputs[feature..].iter_mut().step_by(row.inputs.len());
                cells.zip(values).for_each(|(cell, &value)| *cell = value);
                let outputs = self.evaluator.predict(&inputs);
                let rows = outputs
                    .chunks(self.model.n_outputs())
                    .map(|all| &all[self.sample.first_output..]);
                rows.flat_map(|own| self.lines.iter().map(|&(at, _)| own[at])).collect()
            })
            .collect();
        let mean = |at: usize| curves.iter().map(|curve| curve[at] / curves.len() as f64).sum();
        let width = self.lines.len();
        (0..width)
            .map(|line| (0..values.len()).map(|at| mean(at * width + line)).collect())
            .collect()
    }
}
