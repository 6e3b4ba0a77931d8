//! Refusing an output scale that is too coarse for a model.

use treeforge_model::{Error, Model, Tree, ensure, error};

use crate::lower::domain::Domain;
use crate::lower::probes::Probes;
use crate::lower::rewrite::Rewritten;
use crate::options::Options;

/// The rounding is measured on this many rows.
const ROWS: usize = 500;
/// The share of a large held-out error by which rounding may move predictions. If errors are normal,
/// that adds about 1% to the RMSE.
const SHARE_OF_ERROR: f64 = 0.1;
/// The share of their range by which it may move them anyway, since a model may have no error.
const SHARE_OF_RANGE: f64 = 0.001;

/// Refuses integer outputs that have lost all that the model knows.
pub(crate) fn check_varies(model: &Model, rewritten: &Rewritten) -> Result<(), Error> {
    let varies = |tree: &Tree| {
        let mut leaves = (0..tree.nodes().len()).filter(|at| tree.children(*at).is_none());
        let first = leaves.next().map(|leaf| tree.value(leaf));
        leaves.any(|leaf| Some(tree.value(leaf)) != first)
    };
    ensure!(
        rewritten.model.trees.iter().any(varies) || !model.trees.iter().any(varies),
        Options,
        "an output scale of {:?} rounds every prediction to the same number; a greater \
         `output_scale`, or i32 outputs, can be finer",
        rewritten.scale
    );
    Ok(())
}

/// Refuses integer outputs for which the model's held-out score would not hold.
pub(crate) fn check_score_holds(model: &Model, options: &Options) -> Result<(), Error> {
    let domain = Domain::new(model, options)?;
    let mut probes = Probes::new(model, &domain);
    let rows = Vec::from_iter((0..ROWS).map(|_| probes.typical()));
    let exact = Vec::from_iter(rows.iter().map(|row| model.predict(row)));
    let tolerances =
        Vec::from_iter((0..model.targets.len()).map(|at| tolerance(model, &exact, at)));
    let is_fine = |rewritten: &Rewritten, margin: f64| {
        let mut squares = vec![0.0; tolerances.len()];
        for (row, exact) in rows.iter().zip(&exact) {
            for (at, rounded) in rewritten.model.predict(row).into_iter().enumerate() {
                squares[at] += (rounded / rewritten.scale - exact[at]).powi(2) / ROWS as f64;
            }
        }
        squares.iter().zip(&tolerances).all(|(square, most)| margin * square.sqrt() <= *most)
    };

    let given = Rewritten::new(model, options)?;
    if is_fine(&given, 1.0) {
        return Ok(());
    }
    // Doubling ends where the sums would overflow.
    let mut finer = (1..128).map_while(|doublings| {
        let output_scale = Some(given.scale * 2_f64.powi(doublings));
        Rewritten::new(model, &Options { output_scale, ..options.clone() }).ok()
    });
    // Training at another scale gives another model, so the advice leaves room.
    let remedy = match finer.find(|finer| is_fine(finer, 2.0)) {
        Some(finer) => format!("try `output_scale = {}` or more", finer.scale),
        None if options.output_type().bits() < 32 => "i32 outputs can be finer".to_owned(),
        None => "float outputs can be finer".to_owned(),
    };
    Err(error!(
        Options,
        "an output scale of {:?} is too coarse: the best model's code would round its leaves, and \
         do worse than its score; {remedy}",
        given.scale
    ))
}

/// How far rounding may move a target's predictions, as a root mean square.
fn tolerance(model: &Model, predictions: &[Vec<f64>], target: usize) -> f64 {
    let spreads = model.training.held_out_errors.get(target).map_or(&[][..], |own| &own.spreads);
    let total: f64 = spreads.iter().map(|spread| spread.below + spread.above).sum();
    let large_error = total / (2 * spreads.len()).max(1) as f64;
    let own = || predictions.iter().map(|all| all[target]);
    let range = own().fold(f64::MIN, f64::max) - own().fold(f64::MAX, f64::min);
    (SHARE_OF_ERROR * large_error).max(SHARE_OF_RANGE * range)
}
