//! A model as an importer leaves it, and what its owner should be told.

use super::declared::Declared;
use crate::prose::{excerpt, listed};
use crate::{Error, Feature, Model, Naming};

pub(super) struct Reading {
    pub(super) model: Model,
    pub(super) notes: Vec<Note>,
}

pub(super) struct Note {
    /// The features that it is about. Saying what each of them holds silences it.
    pub(super) features: Vec<usize>,
    pub(super) text: String,
}

impl Note {
    pub(super) fn general(text: String) -> Self {
        Self { features: Vec::new(), text }
    }
}

/// Applies what the user has declared, and gives the model with the notes that still hold.
pub(super) fn settle(
    model: Model,
    mut notes: Vec<Note>,
    declared: &Declared,
) -> Result<(Model, Vec<String>), Error> {
    let cells = declared.cells(&model.features)?;
    let model = declared.apply(model)?;
    let is_unknown = |feature: &Feature| feature.naming == Naming::Unknown;
    if !notes.is_empty() || model.features.iter().any(is_unknown) {
        let mut is_open = model.used_features();
        is_open.iter_mut().zip(cells).for_each(|(is_open, cells)| *is_open &= cells.is_none());
        notes.retain(|note| note.features.is_empty() || note.features.iter().any(|&f| is_open[f]));
        notes.iter().flat_map(|note| &note.features).for_each(|&at| is_open[at] = false);
        let open = model.features.iter().zip(is_open).filter_map(|(f, open)| open.then_some(f));
        let unnamed = Vec::from_iter(open.filter(|feature| is_unknown(feature)));
        notes.extend(unnamed_note(&unnamed).map(Note::general));
    }
    let mut notes = Vec::from_iter(notes.into_iter().map(|note| note.text));
    if model.targets.iter().any(|target| target.unlabelled) {
        notes.push(
            "the file holds no class labels, so each class is its index, from 0; import it with \
             `classes` to name them"
                .to_owned(),
        );
    }
    Ok((model, notes))
}

fn unnamed_note(features: &[&Feature]) -> Option<String> {
    let names = listed(features.iter().map(|feature| excerpt(&feature.name)), 8);
    let advice = naming_advice(features.first()?);
    Some(format!("the file does not name the categories of {names}; {advice}"))
}

/// How to say what a feature's cells hold.
pub(super) fn naming_advice(feature: &Feature) -> String {
    let name = &feature.name;
    format!(
        "import it with `categories = {name}=a,b,c`, in the order of their codes, or with \
         `codes = {name}` if you will give codes"
    )
}
