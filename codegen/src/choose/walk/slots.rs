//! Where a row's keys are kept, so that every kind of test is one comparison: `keys[slot] > cut`.
//!
//! A number has two [keys](crate::lower::inputs), one for each route of missing values. The second
//! ones of plain numbers are left out if no split needs them.
//!
//! ```text
//! stored      | numbers, missing right | numbers, missing left | two for each special column | chains |
//! on demand   slot = 2 * feature, plus 1 if missing values go left
//! ```

use std::ops::Range;
use std::rc::Rc;

use treeforge_model::Side;

use crate::choose::chains::Chains;
use crate::choose::cost::walk::{COMPARISON, KEY, KEY_BYTE, KEY_ON_DEMAND, NARROW_SET, WIDE_SET};
use crate::choose::masks::{MAX_COLUMNS, cycles_to_rank};
use crate::choose::problem::Problem;
use crate::choose::ranks::Ranks;
use crate::choose::sets;
use crate::lower::forest::{Column, Split, Test, Tree, View};
use crate::lower::inputs::Inputs;
use crate::options::Form;
use crate::types::Type;

/// The keys of 32 bits in the narrowest vector.
pub(crate) const LANES: usize = 4;

/// The slots that a byte can name.
pub(crate) const BYTE_SLOTS: usize = 256;

pub(crate) struct Slots {
    pub(crate) inputs: Inputs,
    pub(crate) numbers: Numbers,
    /// Whether numbers need a second key, in which missing values are least.
    pub(crate) missing_left: bool,
    /// The columns that are not plain numbers, after those. Each has two slots.
    pub(crate) special: Vec<Column>,
    pub(crate) sets: Sets,
    /// If sets are tested as thresholds, their columns are not special, and there are no `sets`.
    pub(crate) chains: Option<Rc<Chains>>,
}

pub(crate) enum Numbers {
    /// Each key is made when a split needs it, since a row is wide and few of its inputs are read.
    OnDemand,
    /// This part of the row is converted, which has all the features that are tested.
    Span(Range<usize>),
    /// Only these features are.
    Listed(Vec<usize>),
    /// The keys are ranks in these columns, counted on from one column to the next.
    Ranked(Rc<[Ranks]>),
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
    /// `None` if keys are to be made on demand, but some column is not a plain number; or if they
    /// are to be ranks, but the columns are too many or have none.
    pub(super) fn new(problem: &Problem, form: Form) -> Option<Self> {
        let (forest, inputs) = (problem.forest, problem.inputs);
        let is_number = |column: &Column| match form {
            Form::WalkRanked => column.categories().is_none(),
            _ => column.view == View::Number,
        };
        let (plain, special): (Vec<_>, Vec<_>) =
            forest.columns.iter().copied().partition(is_number);
        let numbers = match form {
            Form::WalkListed => Numbers::Listed(plain.iter().map(|c| c.feature).collect()),
            Form::WalkOnDemand => special.is_empty().then_some(Numbers::OnDemand)?,
            Form::WalkRanked if plain.len() > MAX_COLUMNS => return None,
            Form::WalkRanked => {
                let ranks = problem.ranks()?;
                Numbers::Ranked(ranks.iter().filter(|r| is_number(&r.column)).cloned().collect())
            }
            _ => Numbers::Span(span(&plain, inputs.features)),
        };
        let missing_left = forest.splits().any(|split| route(split) == Side::Left);
        let mut slots =
            Self { inputs, numbers, missing_left, special, sets: Sets::None, chains: None };

        let plain_step = slots.cycles_per_step();
        if forest.splits().any(|split| sets::is_wide(split, slots.key_type())) {
            slots.sets = Sets::Wide;
        } else if slots.special.iter().any(|column| column.categories().is_some()) {
            slots.sets = Sets::Narrow;
        }
        let steps: f64 = forest.trees.iter().map(Tree::mean_depth).sum();
        let saving = steps * (slots.cycles_per_step() - plain_step);
        slots.chains = problem.chains().filter(|chains| chains.cycles() < saving);
        if slots.chains.is_some() {
            slots.special.retain(|column| column.categories().is_none());
            slots.sets = Sets::None;
        }
        Some(slots)
    }

    pub(crate) fn cycles_to_fill(&self) -> f64 {
        let numbers = match &self.numbers {
            Numbers::OnDemand => 0.0,
            Numbers::Span(span) => (span.len() * self.key_type().bytes()) as f64 * KEY_BYTE,
            Numbers::Listed(features) => features.len() as f64 * KEY,
            Numbers::Ranked(ranks) => cycles_to_rank(ranks) + KEY * ranks.len() as f64,
        };
        let chains = self.chains.as_ref().map_or(0.0, |chains| chains.cycles());
        numbers + chains + 2.0 * KEY * self.special.len() as f64
    }

    /// What a step costs beyond a plain comparison.
    pub(crate) fn cycles_per_step(&self) -> f64 {
        let compare = if self.carries() { 0.0 } else { COMPARISON };
        compare
            + match self.sets {
                Sets::None if self.is_on_demand() => KEY_ON_DEMAND,
                Sets::None => 0.0,
                Sets::Narrow => NARROW_SET,
                Sets::Wide => WIDE_SET,
            }
    }

    pub(crate) fn is_on_demand(&self) -> bool {
        matches!(self.numbers, Numbers::OnDemand)
    }

    /// The number of keys that are stored for a row.
    pub(crate) fn stored(&self) -> usize {
        match self.count() {
            _ if self.is_on_demand() => 0,
            // A mask keeps a slot in bounds, unless the padding would be slow to clear.
            count @ ..=BYTE_SLOTS => count.next_power_of_two().max(2),
            count => count.next_multiple_of(LANES),
        }
    }

    /// Whether a node's cut and link can share a word, so that a comparison is a carry.
    pub(crate) fn carries(&self) -> bool {
        self.key_type() == Type::U32 && self.sets != Sets::Wide
    }

    pub(crate) fn has_masks(&self) -> bool {
        self.sets != Sets::None
    }

    pub(crate) fn key_type(&self) -> Type {
        if let Numbers::Ranked(_) = self.numbers { Type::U32 } else { self.inputs.key_type() }
    }

    pub(crate) fn count(&self) -> usize {
        match self.numbers {
            Numbers::OnDemand => 2 * self.inputs.features,
            _ => self.first_chain() + self.chains.as_ref().map_or(0, |chains| chains.count()),
        }
    }

    pub(crate) fn n_numbers(&self) -> usize {
        match &self.numbers {
            Numbers::Listed(features) => features.len(),
            Numbers::Ranked(ranks) => ranks.len(),
            Numbers::Span(span) => span.len(),
            Numbers::OnDemand => self.inputs.features,
        }
    }

    /// The slot of the first number's second key. It starts a vector, or compilers would shuffle.
    pub(crate) fn first_left(&self) -> usize {
        self.n_numbers().next_multiple_of(LANES)
    }

    fn first_special(&self) -> usize {
        self.n_numbers() + if self.missing_left { self.first_left() } else { 0 }
    }

    pub(crate) fn first_chain(&self) -> usize {
        self.first_special() + 2 * self.special.len()
    }

    /// The greatest key that goes left at a threshold.
    pub(crate) fn cut(&self, column: Column, threshold: f64, missing: Side) -> u64 {
        let Numbers::Ranked(ranks) = &self.numbers else {
            return self.inputs.key_of(threshold, missing);
        };
        let at = self.slot(column, Side::Right);
        let first: usize = ranks[..at].iter().map(Ranks::count).sum();
        (first + ranks[at].last_at_most(threshold)) as u64
    }

    pub(crate) fn slot(&self, column: Column, missing: Side) -> usize {
        let second = usize::from(missing == Side::Left);
        if let Ok(position) = self.special.binary_search(&column) {
            return self.first_special() + 2 * position + second;
        }
        match &self.numbers {
            Numbers::OnDemand => 2 * column.feature + second,
            Numbers::Span(span) => column.feature - span.start + second * self.first_left(),
            Numbers::Listed(features) => {
                features.partition_point(|feature| *feature < column.feature)
                    + second * self.first_left()
            }
            Numbers::Ranked(ranks) => {
                ranks.partition_point(|ranks| ranks.column < column) + second * self.first_left()
            }
        }
    }
}

/// From the first of these columns to the last, in whole vectors if the row is long enough.
fn span(columns: &[Column], features: usize) -> Range<usize> {
    let Some((first, last)) = columns.first().zip(columns.last()) else { return 0..0 };
    let length = (last.feature + 1 - first.feature).next_multiple_of(LANES).min(features);
    let start = first.feature.min(features - length);
    start..start + length
}

/// Which of its two keys a split reads.
pub(crate) fn route(split: &Split) -> Side {
    match split.test {
        Test::AtMost { missing, .. } => missing,
        Test::OneOf(_) => Side::Right,
    }
}
