//! Where a row's keys are kept, so that every kind of test is one comparison: `keys[slot] > cut`.
//!
//! A number has two [keys](crate::lower::inputs), one for each route of missing values. The second
//! ones of plain numbers are left out if no split needs them.
//!
//! ```text
//! stored      | numbers, missing right | numbers, missing left | two slots for each special column |
//! on demand   slot = 2 * feature, plus 1 if missing values go left
//! ```

use treeforge_model::Side;

use crate::choose::cost::walk::{COMPARISON, KEY, KEY_BYTE, KEY_ON_DEMAND, NARROW_SET, WIDE_SET};
use crate::choose::sets;
use crate::lower::forest::{Column, Forest, Split, Test, View};
use crate::lower::inputs::Inputs;
use crate::options::Form;
use crate::types::Type;

pub(crate) struct Slots {
    pub(crate) inputs: Inputs,
    pub(crate) numbers: Numbers,
    /// Whether numbers need a second key, in which missing values are least.
    pub(crate) missing_left: bool,
    /// The columns that are not plain numbers, after those. Each has two slots.
    pub(crate) special: Vec<Column>,
    pub(crate) sets: Sets,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Numbers {
    /// Each key is made when a split needs it, since a row is wide and few of its inputs are read.
    OnDemand,
    /// The whole row is converted.
    All,
    /// Only these features are.
    Listed(Vec<usize>),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sets {
    None,
    /// A category's key has one bit set, and a split keeps the bits of its members.
    Narrow,
    /// A category's key is its index, and a split's cut is the handle of its set.
    Wide,
}

impl Slots {
    /// `None` if keys are to be made on demand, but some column is not a plain number.
    pub(super) fn new(forest: &Forest, inputs: Inputs, form: Form) -> Option<Self> {
        let (plain, special): (Vec<Column>, Vec<Column>) =
            forest.columns.iter().partition(|column| column.view == View::Number);
        let missing_left = forest.splits().any(|split| route(split) == Side::Left);
        let sets = if forest.splits().any(|split| sets::is_wide(split, inputs.key_type())) {
            Sets::Wide
        } else if special.iter().any(|column| column.categories().is_some()) {
            Sets::Narrow
        } else {
            Sets::None
        };

        let numbers = match form {
            Form::WalkListed => Numbers::Listed(plain.iter().map(|c| c.feature).collect()),
            Form::WalkOnDemand => special.is_empty().then_some(Numbers::OnDemand)?,
            _ => Numbers::All,
        };
        Some(Self { inputs, numbers, missing_left, special, sets })
    }

    pub(crate) fn cycles_to_fill(&self) -> f64 {
        let numbers = match &self.numbers {
            Numbers::OnDemand => 0.0,
            Numbers::All => {
                (self.inputs.features * self.inputs.key_type().bytes()) as f64 * KEY_BYTE
            }
            Numbers::Listed(features) => features.len() as f64 * KEY,
        };
        numbers + 2.0 * KEY * self.special.len() as f64
    }

    /// What a step costs beyond a plain comparison.
    pub(crate) fn cycles_per_step(&self) -> f64 {
        let compare = if self.carries() { 0.0 } else { COMPARISON };
        compare
            + match self.sets {
                Sets::None if self.numbers == Numbers::OnDemand => KEY_ON_DEMAND,
                Sets::None => 0.0,
                Sets::Narrow => NARROW_SET,
                Sets::Wide => WIDE_SET,
            }
    }

    /// The number of keys that are stored for a row.
    pub(crate) fn stored(&self) -> usize {
        if self.numbers == Numbers::OnDemand { 0 } else { self.count().next_power_of_two().max(2) }
    }

    /// Whether a node's cut and link can share a word, so that a comparison is a carry.
    pub(crate) fn carries(&self) -> bool {
        self.key_type() == Type::U32 && self.sets != Sets::Wide
    }

    pub(crate) fn has_masks(&self) -> bool {
        self.sets != Sets::None
    }

    pub(crate) fn key_type(&self) -> Type {
        self.inputs.key_type()
    }

    pub(crate) fn count(&self) -> usize {
        match self.numbers {
            Numbers::OnDemand => 2 * self.inputs.features,
            _ => self.first_special() + 2 * self.special.len(),
        }
    }

    pub(crate) fn n_numbers(&self) -> usize {
        match &self.numbers {
            Numbers::Listed(features) => features.len(),
            Numbers::All | Numbers::OnDemand => self.inputs.features,
        }
    }

    fn first_special(&self) -> usize {
        self.n_numbers() * if self.missing_left { 2 } else { 1 }
    }

    pub(crate) fn slot(&self, column: Column, missing: Side) -> usize {
        let second = usize::from(missing == Side::Left);
        if let Ok(position) = self.special.binary_search(&column) {
            return self.first_special() + 2 * position + second;
        }
        match &self.numbers {
            Numbers::OnDemand => 2 * column.feature + second,
            Numbers::All => column.feature + second * self.inputs.features,
            Numbers::Listed(features) => {
                features.partition_point(|feature| *feature < column.feature)
                    + second * features.len()
            }
        }
    }
}

/// Which of its two keys a split reads.
pub(crate) fn route(split: &Split) -> Side {
    match split.test {
        Test::AtMost { missing, .. } => missing,
        Test::OneOf(_) => Side::Right,
    }
}
