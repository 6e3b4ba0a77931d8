//! The tables from which derived columns are computed.

pub(crate) mod crosses;
pub(crate) mod perfect_hash;

use treeforge_model::DateParts;

use crate::lower::derived::{Derivation, Recoding};
use crate::target::Target;
use crosses::CrossTables;

/// A [`Derivation`], with all that has been decided about its tables.
pub(crate) enum Step<'a> {
    Crosses(Box<CrossTables<'a>>),
    Recoding(&'a Recoding),
    DateParts(usize, &'a DateParts),
}

pub(crate) fn steps<'a>(derivations: &'a [Derivation], target: Target) -> Vec<Step<'a>> {
    let step = |derivation: &'a Derivation| match derivation {
        Derivation::Crosses(crosses) => Step::Crosses(Box::new(CrossTables::new(crosses, target))),
        Derivation::Recoding(recoding) => Step::Recoding(recoding),
        &Derivation::DateParts(column, date) => Step::DateParts(column, date),
    };
    derivations.iter().map(step).collect()
}
