//! How the model's predictions compare with the data.

use maud::{Markup, html};
use treeforge_model::Model;
use treeforge_model::prose::count;
use treeforge_trainer::metrics::{Classification, TargetMetrics};

use super::axis::Axis;
use super::chart::{Chart, Layer};
use super::pieces;
use super::sample::Sample;
use crate::colour::{BLUE, VERMILION, WHITE};
use crate::words::Room;
use crate::words::numbers::{number, total, whole_percent};

const MOST_CLASSES: usize = 26;

pub(super) fn section(model: &Model, sample: &Sample, metrics: &TargetMetrics) -> Markup {
    let (heading, lead, body) = match metrics {
        TargetMetrics::Regression(_) => {
            let chart = predicted_against_actual(model, sample);
            let lead = match &sample.target.quantile {
                Some(quantile) => format!(
                    "Each dot is a row. For this quantile, {}% of them should lie on or above the \
                     diagonal.",
                    number(100.0 * quantile.level)
                ),
                None => "Each dot is a row. An exact prediction lies on the diagonal.".to_owned(),
            };
            ("Predicted against actual", lead, pieces::figure(&chart))
        }
        TargetMetrics::Classification(scores) => {
            let lead = "The rows of each class, by the class that they were given.".to_owned();
            ("Confusion matrix", lead, confusion(&sample.target.classes, scores))
        }
    };
    pieces::section(&sample.heading(heading), &lead, body)
}

fn predicted_against_actual(model: &Model, sample: &Sample) -> Chart {
    let rows = sample.rows.iter();
    let points: Vec<_> =
        rows.map(|row| (row.truth, model.predict(row.inputs)[sample.first_output])).collect();
    let axis = |title| Axis::over(title, points.iter().flat_map(|&(x, y)| [x, y]));
    let (x, y) = (axis("actual"), axis("predicted"));
    let layers = vec![Layer::Guide((x.low, y.low), (x.high, y.high)), Layer::Cloud(points, BLUE)];
    Chart { x, y, layers }
}

fn confusion(names: &[String], scores: &Classification) -> Markup {
    let mut classes: Vec<usize> = (0..names.len()).collect();
    classes.sort_by(|&a, &b| scores.support(b).total_cmp(&scores.support(a)));
    classes.truncate(MOST_CLASSES);
    classes.sort_unstable();
    let label = |class: usize| Room::TICK.name(&names[class]);
    let lengths = || classes.iter().map(|&class| label(class).chars().count());
    let is_upright = lengths().sum::<usize>() > 36 && lengths().max() > Some(3);
    let styles =
        [("dense", classes.len() > 5), ("broad", classes.len() > 10), ("upright", is_upright)];
    let style: Vec<&str> =
        styles.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect();

    html! {
        div.scroll {
            table class=(style.join(" ")) {
                tr { th {} th colspan=(classes.len()) { "predicted" } }
                tr {
                    th { "actual" }
                    @for &class in &classes { th scope="col" { span { (label(class)) } } }
                    th { "recall" }
                }
                @for &actual in &classes {
                    tr {
                        th scope="row" { (label(actual)) }
                        @for &predicted in &classes { (confusion_cell(scores, actual, predicted)) }
                        th { (share(scores.recall(actual))) }
                    }
                }
                tr {
                    th { "precision" }
                    @for &class in &classes { th { (share(scores.precision(class))) } }
                }
            }
        }
        @if classes.len() < names.len() {
            p { "The " (MOST_CLASSES) " commonest of " (count(names.len())) " classes." }
        }
    }
}

/// Right answers are blue and wrong ones orange, as deep as their share of the actual class.
fn confusion_cell(scores: &Classification, actual: usize, predicted: usize) -> Markup {
    let rows = scores.confusion(actual, predicted);
    if rows == 0.0 {
        return html! { td { "·" } };
    }
    let hue = if actual == predicted { BLUE } else { VERMILION };
    let fill = WHITE.towards(hue, 0.1 + 0.9 * rows / scores.support(actual));
    html! { td style={ "background:" (fill) ";color:" (fill.ink()) } { (total(rows)) } }
}

fn share(share: f64) -> String {
    if share.is_nan() { "–".to_owned() } else { whole_percent(share) }
}
