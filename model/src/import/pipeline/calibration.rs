//! `CalibratedClassifierCV`: classifiers side by side, each with curves for its scores.

use crate::document::{Value as Document, each};
use crate::import::fold::Unfolded;
use crate::{Combine, Curve, Error, Link, ModelParts, Tree, TreeBuilder, ensure, error};

/// What scikit-learn adds to a probability before it takes the logarithm.
const PROBABILITY_FLOOR: f64 = 1e-12;

/// Joins the members' classifiers, each of which comes with its calibrators' state.
pub(super) fn calibrated(members: Vec<(Unfolded, &Document<'_>)>) -> Result<Unfolded, Error> {
    let mut curves = Vec::new();
    let models = each("member", members, |(mut model, state)| {
        curves.extend(prepare(&mut model.parts, state)?);
        Ok(model)
    })?;
    let mut whole = Unfolded::join(models)?;
    whole.parts.targets.truncate(1);
    whole.parts.calibration = curves;
    Ok(whole)
}

/// Makes the linked scores those that the calibrators take, and gives their curves.
fn prepare(parts: &mut ModelParts, state: &Document<'_>) -> Result<Vec<Curve>, Error> {
    let is_plain = parts.calibration.is_empty()
        && matches!(&parts.targets[..], [one] if one.classes.len() > 1);
    ensure!(is_plain, Unsupported, "only an uncalibrated classifier of one target is supported");
    let takes_raw = state.read("response", Document::text)? == "decision_function";
    if takes_raw {
        parts.link = Link::Identity;
        if parts.combine == Combine::MeanInLink {
            parts.combine = Combine::Sum;
        }
    }
    parts.targets[0].threshold = None;
    if parts.targets[0].classes.len() == 2 && parts.targets[0].cutoff.is_none() {
        keep_second_score(parts)?;
    }

    let (count, calibrators) =
        (parts.base_scores.len(), state.read("calibrators", Document::list)?);
    let number = |calibrator: &Document<'_>, key| calibrator.read(key, Document::number::<f64>);
    let curves = match (state.read("method", Document::text)?, calibrators) {
        ("sigmoid", _) => each("calibrator", calibrators, |own| {
            Ok(Curve::Sigmoid { slope: -number(own, "a")?, intercept: -number(own, "b")? })
        })?,
        ("isotonic", _) => each("calibrator", calibrators, |own| {
            let x: Vec<f64> = own.read("x", Document::numbers)?;
            let y: Vec<f64> = own.column("y", x.len())?;
            Ok(Curve::Points(x.into_iter().zip(y).map(Into::into).collect()))
        })?,
        ("temperature", [own]) => {
            let exponent = number(own, "beta")?;
            let curve = match (takes_raw, count) {
                // A softmax of the score and its opposite.
                (true, 1) => Curve::Sigmoid { slope: 2.0 * exponent, intercept: 0.0 },
                (true, _) => {
                    parts.link = Link::Softmax;
                    Curve::Power { offset: f64::MIN_POSITIVE, exponent }
                }
                (false, _) => Curve::Power { offset: PROBABILITY_FLOOR, exponent },
            };
            vec![curve; count]
        }
        (method, _) => return Err(error!(Unsupported, "the method {method:?} is not supported")),
    };
    ensure!(curves.len() == count, Model, "{} calibrators for {count} scores", curves.len());
    Ok(curves)
}

/// Of a forest's two shares, only the second is calibrated.
fn keep_second_score(parts: &mut ModelParts) -> Result<(), Error> {
    let has_shares =
        parts.link == Link::Identity && parts.trees.iter().all(|tree| tree.scores() == (0..2));
    ensure!(has_shares, Unsupported, "two classes need a binary objective to be calibrated");
    let second = |tree: &Tree| {
        let mut builder = TreeBuilder::new(0..1);
        for (at, node) in tree.nodes().iter().enumerate() {
            builder.push(node.clone(), &tree.value(at)[1..]);
        }
        builder.finish()
    };
    parts.trees = parts.trees.iter().map(second).collect::<Result<_, _>>()?;
    parts.base_scores.remove(0);
    parts.targets[0].cutoff = Some(0.5);
    Ok(())
}
