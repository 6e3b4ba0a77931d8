//! Outcomes: a byte for each different test that a forest makes, which is 1 if a row goes right.
//!
//! The tests of one column lie side by side in *runs* of 16, so that a number meets a run of cuts
//! in a few vector instructions, and a category copies a run from a table. The columns with few
//! cuts would waste most of a run, so theirs come last, one by one.
//!
//! ```text
//! | runs of cuts | runs of sets | single cuts |
//! ```

use std::collections::BTreeMap;
use std::rc::Rc;

use treeforge_model::Side;

use crate::choose::cost::symmetric::{RUN_OF_CUTS, RUN_OF_SETS, SINGLE_CUT};
use crate::choose::cost::walk::KEY_BYTE;
use crate::lower::forest::{Categories, Column, Forest, Split, Test, TestIdentity, View};
use crate::lower::inputs::Inputs;
use crate::target::Target;

pub(crate) const RUN: usize = 16;
/// Fewer cuts than this are quicker one by one.
const MIN_CUTS_IN_RUN: usize = 5;
const MAX_SET_TABLE_BYTES: usize = 4 << 20;

/// Tests of one feature's key, which send missing values to one side.
pub(crate) struct Cuts {
    pub(crate) feature: usize,
    pub(crate) missing: Side,
    /// The greatest key that goes left at each.
    pub(crate) keys: Vec<u64>,
}

/// Tests of one feature's category index, each with the indexes that go left.
pub(crate) struct Sets {
    pub(crate) feature: usize,
    pub(crate) categories: Categories,
    pub(crate) members: Vec<Rc<[u32]>>,
}

#[derive(Default)]
pub(crate) struct Outcomes {
    /// Each has up to [`RUN`] tests.
    pub(crate) runs_of_cuts: Vec<Cuts>,
    /// The same. Those whose features have one kind of view are neighbours.
    pub(crate) runs_of_sets: Vec<Sets>,
    /// Each has one test.
    pub(crate) single_cuts: Vec<Cuts>,
    positions: BTreeMap<(Column, TestIdentity), usize>,
}

impl Outcomes {
    /// `None` if a test counts zeros as missing, or the tables or buffers would be too large.
    pub(super) fn new(forest: &Forest, inputs: Inputs) -> Option<Self> {
        let (mut cuts, mut sets) = (BTreeMap::<_, BTreeMap<_, _>>::new(), BTreeMap::new());
        for split in forest.splits() {
            let Column { feature, view } = split.column;
            match (view, &split.test) {
                (View::Number, &Test::AtMost { threshold, missing }) => {
                    let own = cuts.entry((feature, missing == Side::Left)).or_default();
                    own.insert(inputs.key_of(threshold, missing), split);
                }
                (View::Category(categories), Test::OneOf(members)) => {
                    let own: &mut BTreeMap<_, _> =
                        sets.entry((view.kind(), feature, categories)).or_default();
                    own.insert(members.clone(), split);
                }
                _ => return None,
            }
        }

        let (mut all, mut singles) = (Self::default(), Vec::new());
        for ((feature, is_left), own) in cuts {
            let missing = Side::left_if(is_left);
            for run in Vec::from_iter(own).chunks(RUN) {
                if run.len() < MIN_CUTS_IN_RUN {
                    let alone = |&(key, split)| (Cuts { feature, missing, keys: vec![key] }, split);
                    singles.extend(run.iter().map(alone));
                } else {
                    let keys = all.place(run);
                    all.runs_of_cuts.push(Cuts { feature, missing, keys });
                }
            }
        }
        for ((_, feature, categories), own) in sets {
            for run in Vec::from_iter(own).chunks(RUN) {
                let members = all.place(run);
                all.runs_of_sets.push(Sets { feature, categories, members });
            }
        }
        for (cut, split) in singles {
            all.place(&[((), split)]);
            all.single_cuts.push(cut);
        }

        let set_bytes = all.runs_of_sets.iter().map(|sets| sets.categories.n_indexes() * RUN);
        let stack = all.count() + inputs.features * inputs.key_type().bytes();
        (set_bytes.sum::<usize>() <= MAX_SET_TABLE_BYTES && stack <= Target::TILE_BYTES)
            .then_some(all)
    }

    /// Gives the next positions to these splits, and returns what goes with each.
    fn place<T: Clone>(&mut self, tests: &[(T, &Split)]) -> Vec<T> {
        for (position, (_, split)) in (self.count()..).zip(tests) {
            self.positions.insert((split.column, split.test.identity()), position);
        }
        tests.iter().map(|(test, _)| test.clone()).collect()
    }

    pub(crate) fn position(&self, split: &Split) -> usize {
        self.positions[&(split.column, split.test.identity())]
    }

    pub(crate) fn count(&self) -> usize {
        (self.runs_of_cuts.len() + self.runs_of_sets.len()) * RUN + self.single_cuts.len()
    }

    pub(super) fn cycles(&self, inputs: Inputs) -> f64 {
        KEY_BYTE * (inputs.features * inputs.key_type().bytes()) as f64
            + RUN_OF_CUTS * self.runs_of_cuts.len() as f64
            + RUN_OF_SETS * self.runs_of_sets.len() as f64
            + SINGLE_CUT * self.single_cuts.len() as f64
    }
}
