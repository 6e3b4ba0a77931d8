//! Putting the parts of one forest together.

use std::collections::BTreeMap;

use treeforge_model::{Combine, Model, ModelParts, Precision, ensure, error};

use crate::{Error, Trainer, dates};

/// One forest from parts that were grown with [`Trainer::tree_range`], given in any order.
///
/// All the parts together give exactly the model of a single run. Fewer give a larger part, which
/// predicts and can be merged again; its `training.tree_indices` says which trees it has.
///
/// # Errors
/// If a model is no part of a forest, or two parts overlap or come from other data or options.
/// Messages number the parts from 1.
pub fn merge(parts: Vec<Model>) -> Result<Model, Error> {
    let (mut whole, mut trees, mut total) = (None::<ModelParts>, BTreeMap::new(), 0);
    for (number, part) in (1..).zip(parts) {
        let place = |error: Error| error.at(format_args!("part {number}"));
        let mut part = part.into_parts();
        let indices;
        (indices, total) = indices_of(&part).map_err(place)?;
        let part_trees = std::mem::take(&mut part.trees);
        match &mut whole {
            Some(whole) => join(whole, &part).map_err(place)?,
            None => whole = Some(part),
        }
        for (index, tree) in indices.into_iter().zip(part_trees) {
            if let Some((other, _)) = trees.insert(index, (number, tree)) {
                return Err(error!(
                    Model,
                    "parts {other} and {number} overlap: both hold tree {index}"
                ));
            }
        }
    }
    let mut whole = whole.ok_or_else(|| error!(Model, "there are no parts to merge"))?;
    whole.training.tree_indices =
        if trees.len() < total { trees.keys().copied().collect() } else { Vec::new() };
    super::set_base_scores(&mut whole, trees.len());
    whole.trees = trees.into_values().map(|(_, tree)| tree).collect();
    dates::drop_unused_parts(&mut whole);
    Model::new(whole)
}

/// Each tree's index in the whole forest, and the number of trees in that.
fn indices_of(part: &ModelParts) -> Result<(Vec<usize>, usize), Error> {
    let total = Trainer::recorded(&part.training).map_or(0, |options| options.n_trees());
    let is_forest = part.combine == Combine::Mean && part.training.data_digest.is_some();
    ensure!(is_forest && total > 1, Model, "is not a forest that Treeforge trained");
    let listed = &part.training.tree_indices;
    let indices = if listed.is_empty() { (0..part.trees.len()).collect() } else { listed.clone() };
    let fits = indices.len() == part.trees.len() && indices.iter().all(|&index| index < total);
    ensure!(fits, Model, "its tree indices do not match its trees");
    Ok((indices, total))
}

/// Checks that a part belongs with the first, and widens the inputs if it needs that.
fn join(whole: &mut ModelParts, part: &ModelParts) -> Result<(), Error> {
    let has_same_data = whole.training.data_digest == part.training.data_digest
        && (&whole.features, &whole.targets) == (&part.features, &part.targets);
    ensure!(has_same_data, Model, "was trained on other data than part 1");
    let (first, this) = (&whole.training.parameters, &part.training.parameters);
    // What was chosen follows from the options, so those are blamed first.
    let mut names = Vec::from_iter(first.keys().chain(this.keys()));
    names.sort_by_key(|name| name.starts_with("chosen_"));
    for name in names {
        let [first, this] =
            [first, this].map(|set| set.get(name).map_or("unset".to_owned(), ToString::to_string));
        ensure!(
            first == this,
            Model,
            "was trained with other options: {name} is {this}, but {first} in part 1"
        );
    }
    if whole.training.held_out_errors.is_empty() {
        whole.training.held_out_errors.clone_from(&part.training.held_out_errors);
    }
    if whole.training.held_out_scores.is_empty() {
        whole.training.held_out_scores.clone_from(&part.training.held_out_scores);
    }
    if part.input_precision == Precision::F64 {
        whole.input_precision = Precision::F64;
    }
    Ok(())
}
