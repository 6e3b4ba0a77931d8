//! The order in which `contributions` visits forks, and where it keeps each one's numbers.
//!
//! A fork is visited going down, in preorder, and going up, once its subtree is done. Taking those
//! in turn would need a branch that no processor can guess. So a *run* makes many steps down, then
//! all the steps up that have come due, in the same order. Between its two steps a fork has a
//! *slot*, which is a *cell* for each edge. Cell 0 stands for the root.

use std::collections::BTreeMap;

use treeforge_model::Side;

use super::sets::WideSets;
use crate::lower::contributions::{Contributions, Edge, Fork, Term};
use crate::lower::forest::{Column, Split, Test, View};
use crate::target::{Stack, Target};

/// The steps down in a run. A whole tree of six levels is one.
const RUN: usize = 63;

pub(crate) struct Schedule<'a> {
    pub(crate) contributions: &'a Contributions,
    /// The position of each key that is made from a row. Numbers come before categories.
    pub(crate) keys: BTreeMap<Key, usize>,
    pub(crate) sets: Option<WideSets>,
    pub(crate) cells: usize,
    /// For each fork: its key, its first cell, its parent's cell and its earlier edge's.
    pub(crate) downs: Vec<[usize; 4]>,
    /// For each fork in postorder: its first cell, its parent's cell and its player.
    pub(crate) ups: Vec<[usize; 3]>,
    /// Where each run starts among the steps down and up, and where the last ends.
    pub(crate) runs: Vec<[usize; 2]>,
    /// Where each term starts among the runs, and where the last ends.
    pub(crate) terms: Vec<usize>,
}

/// A column, as an integer that splits can test. Those that one loop can make sort together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    pub(crate) kind: View,
    pub(crate) missing_goes_left: bool,
    pub(crate) column: Column,
}

impl Key {
    fn of(Split { column, test, .. }: &Split) -> Self {
        let missing_goes_left = matches!(test, Test::AtMost { missing: Side::Left, .. });
        Self { kind: column.view.kind(), missing_goes_left, column: *column }
    }
}

impl<'a> Schedule<'a> {
    pub(crate) fn new(contributions: &'a Contributions, target: Target) -> Self {
        let splits = || contributions.forks().map(|fork| &fork.split);
        let mut keys = BTreeMap::new();
        keys.extend(splits().map(|split| (Key::of(split), 0)));
        keys.values_mut().enumerate().for_each(|(at, position)| *position = at);
        let mut schedule = Self {
            contributions,
            keys,
            sets: WideSets::new(splits(), target),
            cells: 2,
            downs: Vec::new(),
            ups: Vec::new(),
            runs: vec![[0, 0]],
            terms: vec![0],
        };
        let run = if target.stack == Stack::Large { RUN } else { 1 };
        contributions.terms.iter().for_each(|term| schedule.add(term, run));
        schedule
    }

    fn add(&mut self, Term { forks, .. }: &Term, run: usize) {
        let (mut slots, mut path) = (Vec::with_capacity(forks.len()), Vec::new());
        let (mut free, mut unused) = (Vec::new(), 2);
        let cell = |slots: &[usize], edge: Option<Edge>| {
            edge.map_or(0, |Edge { fork, side }| slots[fork] + side)
        };
        for (at, Fork { split, parent, earlier, .. }) in forks.iter().enumerate() {
            let slot = free.pop().unwrap_or(unused);
            unused = unused.max(slot + 2);
            let key = self.keys[&Key::of(split)];
            self.downs.push([key, slot, cell(&slots, *parent), cell(&slots, *earlier)]);
            slots.push(slot);
            path.push(at);

            let next = forks.get(at + 1).and_then(|fork| fork.parent).map(|edge| edge.fork);
            while let Some(done) = path.pop_if(|last| Some(*last) != next) {
                self.ups.push([slots[done], cell(&slots, forks[done].parent), forks[done].player]);
            }
            if (at + 1) % run == 0 || next.is_none() {
                let [_, first_up] = self.runs[self.runs.len() - 1];
                free.extend(self.ups[first_up..].iter().map(|[slot, ..]| *slot));
                self.runs.push([self.downs.len(), self.ups.len()]);
            }
        }
        self.cells = self.cells.max(unused);
        self.terms.push(self.runs.len() - 1);
    }
}
