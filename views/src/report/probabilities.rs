//! How far a classifier's probabilities can be trusted, and what another threshold would give.

use maud::{Markup, html};
use treeforge_model::prose::percent;
use treeforge_trainer::metrics::{CalibrationBin, Rates};

use super::axis::Axis;
use super::chart::{Chart, Layer, Point};
use super::pieces;
use super::sample::Sample;
use crate::colour::{BLUE, GREY, VERMILION};
use crate::evaluation::{ProbabilityScores, TargetScores};
use crate::words::Room;
use crate::words::numbers::number;

/// A curve has a point for about every this share of an axis.
const FINEST: f64 = 0.004;
const LEAST_RECALL: f64 = 0.01;
/// The standard errors that hold 95% of a normal distribution.
const Z: f64 = 1.96;

pub(super) fn sections(sample: &Sample, scores: &TargetScores) -> Markup {
    let Some(probabilities) = &scores.probabilities else { return html! {} };
    let mut class = Room::CARD.name(scores.judged_class());
    if probabilities.class.is_some() {
        class = format!("{} = {class}", Room::CARD.name(&scores.target.name));
    }
    let has_both_classes = probabilities.class.is_some() && !probabilities.roc_auc.is_nan();
    html! {
        @if has_both_classes {
            (thresholds(sample, probabilities, &class))
            (roc(sample, probabilities, &class))
        }
        (calibration(sample, &probabilities.calibration, &class))
    }
}

fn thresholds(sample: &Sample, scores: &ProbabilityScores, class: &str) -> Markup {
    let steps = (1.0 / FINEST) as usize;
    let line = |rate: fn(Rates) -> f64| {
        let points = (0..=steps).map(|step| step as f64 / steps as f64);
        let points = points.map(|least| (least, scores.ranking.at(least)));
        // Precision is noise once hardly any rows are left.
        let points = points.take_while(|(_, rates)| rates.recall >= LEAST_RECALL);
        Vec::from_iter(points.map(|(least, rates)| (least, rate(rates))))
    };
    let mut lead = format!("Of predicting {class} whenever its probability reaches a threshold.");
    let mut layers = vec![
        Layer::Line(line(|rates| rates.precision), BLUE),
        Layer::Line(line(|rates| rates.recall), VERMILION),
    ];
    if let Some((least, Rates { precision, recall, .. })) = scores.own_rates() {
        let (at, rates) = (number(least), [precision, recall].map(percent));
        lead +=
            &format!(" At this model's {at}, precision is {} and recall {}.", rates[0], rates[1]);
        layers.insert(0, Layer::Guide((least, 0.0), (least, 1.0)));
        layers.push(Layer::Marks(vec![(least, precision)], BLUE));
        layers.push(Layer::Marks(vec![(least, recall)], VERMILION));
    }
    let (x, y) = (Axis::over("threshold", [0.0, 1.0]), Axis::shares("precision and recall", 0.0));
    let body = html! {
        (pieces::figure(&Chart { x, y, layers }))
        (pieces::key(&[(BLUE, "precision".into()), (VERMILION, "recall".into())]))
    };
    pieces::section(&sample.heading("Precision and recall"), &lead, body)
}

fn roc(sample: &Sample, scores: &ProbabilityScores, class: &str) -> Markup {
    let point = |rates: Rates| (rates.false_positive_rate, rates.recall);
    let mut curve: Vec<Point> = vec![(0.0, 0.0)];
    curve.extend(scores.ranking.curve().map(|(_, rates)| point(rates)));
    curve.dedup_by_key(|(x, y)| ((*x + *y) / FINEST) as usize);
    let area = [&curve[..], &[(1.0, 1.0), (1.0, 0.0)]].concat();
    let layers = vec![
        Layer::Area(area, BLUE),
        Layer::Guide((0.0, 0.0), (1.0, 1.0)),
        Layer::Line(curve, BLUE),
        Layer::Marks(Vec::from_iter(scores.own_rates().map(|(_, rates)| point(rates))), VERMILION),
    ];
    let (x, y) = (Axis::shares("false positive rate", 0.0), Axis::shares("recall", 0.0));
    let lead = format!(
        "The rows with {class} that each threshold finds, against its false alarms. \
         The shaded area is the ROC AUC, and chance gives the diagonal."
    );
    pieces::section(&sample.heading("ROC curve"), &lead, pieces::figure(&Chart { x, y, layers }))
}

fn calibration(sample: &Sample, bins: &[CalibrationBin], class: &str) -> Markup {
    let mut layers = vec![Layer::Guide((0.0, 0.0), (1.0, 1.0))];
    let whisker = |bin: &CalibrationBin| {
        Layer::Line(wilson(bin.actual, bin.rows as f64).map(|y| (bin.predicted, y)).into(), GREY)
    };
    layers.extend(bins.iter().map(whisker));
    layers.push(Layer::Marks(bins.iter().map(|bin| (bin.predicted, bin.actual)).collect(), BLUE));
    let (x, y) = (Axis::shares("predicted probability", 0.0), Axis::shares("actual share", 0.0));
    let lead = format!(
        "How often rows had {class}, by the probability that they were given. Sound probabilities \
         lie on the diagonal, within the grey 95% ranges."
    );
    pieces::section(&sample.heading("Calibration"), &lead, pieces::figure(&Chart { x, y, layers }))
}

/// Wilson's interval for a share of some rows.
fn wilson(share: f64, rows: f64) -> [f64; 2] {
    let extra = Z * Z / rows;
    let reach = (extra * (share * (1.0 - share) + extra / 4.0)).sqrt();
    [-reach, reach].map(|step| (share + extra / 2.0 + step) / (1.0 + extra))
}
