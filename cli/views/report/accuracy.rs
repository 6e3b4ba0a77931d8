//! How the model's predictions compare with the data.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use treeforge_model::Model;
use treeforge_trainer::metrics::{Classification, TargetMetrics};

use super::axis::Axis;
use super::chart::{Chart, Layer};
use super::html;
use super::sample::Sample;
use crate::prose::{count, percent, rounded};
use crate::views::colour::{BLUE, VERMILION, WHITE};
use crate::views::markup::Escaped;
use crate::views::words::{Room, number};

const MOST_CLASSES: usize = 26;
const CAVEAT: &str = "On rows that it was trained on, a model looks better than it is.";

pub(super) fn write(
    out: &mut dyn Write,
    model: &Model,
    sample: &Sample,
    metrics: &TargetMetrics,
) -> Result<()> {
    let heading = sample.heading("Fit to this data");
    html::section(out, &heading, CAVEAT, |out| match metrics {
        TargetMetrics::Regression(scores) => {
            let (rmse, mae) = (number(scores.rmse()), number(scores.mae()));
            html::figures(
                out,
                &[("RMSE", rmse), ("MAE", mae), ("R²", rounded(scores.r_squared()))],
            )?;
            html::figure(out, &predicted_against_actual(model, sample))
        }
        TargetMetrics::Classification(scores) => {
            let (accuracy, log_loss) = (percent(scores.accuracy()), rounded(scores.log_loss()));
            html::figures(out, &[("Accuracy", accuracy), ("Log loss", log_loss)])?;
            Ok(write_confusion(out, &sample.target.classes, scores)?)
        }
    })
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

/// Right answers are blue and wrong ones orange, as deep as their share of the actual class.
fn write_confusion(
    out: &mut dyn Write,
    names: &[String],
    scores: &Classification,
) -> io::Result<()> {
    let mut classes: Vec<usize> = (0..names.len()).collect();
    classes.sort_by_key(|&class| Reverse(scores.support(class) as usize));
    classes.truncate(MOST_CLASSES);
    classes.sort_unstable();
    let label = |class: usize| Room::TICK.name(&names[class]);
    let lengths = || classes.iter().map(|&class| label(class).chars().count());
    let is_upright = lengths().sum::<usize>() > 36 && lengths().max() > Some(3);
    let styles =
        [("dense", classes.len() > 5), ("broad", classes.len() > 10), ("upright", is_upright)];
    let style: Vec<&str> =
        styles.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect();

    write!(out, r#"<div class="scroll"><table class="{}">"#, style.join(" "))?;
    write!(
        out,
        r#"<tr><th></th><th colspan="{}">predicted</th></tr><tr><th>actual</th>"#,
        classes.len()
    )?;
    for &class in &classes {
        write!(out, r#"<th scope="col"><span>{}</span></th>"#, Escaped(&label(class)))?;
    }
    writeln!(out, "<th>recall</th></tr>")?;
    for &actual in &classes {
        write!(out, r#"<tr><th scope="row">{}</th>"#, Escaped(&label(actual)))?;
        for &predicted in &classes {
            let rows = scores.confusion(actual, predicted);
            if rows == 0.0 {
                write!(out, "<td>·</td>")?;
                continue;
            }
            let hue = if actual == predicted { BLUE } else { VERMILION };
            let fill = WHITE.towards(hue, 0.1 + 0.9 * rows / scores.support(actual));
            let (ink, rows) = (fill.ink(), count(rows as usize));
            write!(out, r#"<td style="background:{fill};color:{ink}">{rows}</td>"#)?;
        }
        writeln!(out, "<th>{}</th></tr>", Escaped(&share(scores.recall(actual))))?;
    }
    write!(out, "<tr><th>precision</th>")?;
    for &class in &classes {
        write!(out, "<th>{}</th>", Escaped(&share(scores.precision(class))))?;
    }
    writeln!(out, "</tr></table></div>")?;
    if classes.len() < names.len() {
        writeln!(out, "<p>The {MOST_CLASSES} commonest of {} classes.</p>", count(names.len()))?;
    }
    Ok(())
}

fn share(share: f64) -> String {
    if share.is_nan() { "–".to_owned() } else { crate::views::words::percent(share) }
}
