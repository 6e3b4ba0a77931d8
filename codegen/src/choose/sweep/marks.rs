//! Category sets, turned inside out: each category lists the sets that hold it.
//!
//! Each set has a slot among a row's keys. Before a run of trees, the row's categories *mark* the
//! slots on their lists, and a test of a set is then a comparison like any other. The lists take
//! one number for each member, and a row reads just one list for each column, from start to end.

use std::ops::Range;

use crate::lower::forest::{Column, Forest, Split, Test, Tree};

/// There is a list for every index, so nearly all of a huge range must not be empty.
const MAX_INDEXES_PER_MEMBER: usize = 8;
const FEW_INDEXES: usize = 1 << 16;

/// Sets are numbered in the order of [`Forest::splits`].
pub(crate) struct Marks {
    /// The columns of categories. Those that one loop can read are adjacent.
    pub(crate) columns: Vec<Column>,
    /// The first set of each run, and then the number of sets.
    pub(crate) first_sets: Vec<usize>,
    /// For each column and each of its indexes, the number of sets that hold it.
    lengths: Vec<Vec<usize>>,
}

fn sets(tree: &Tree) -> impl Iterator<Item = (&Split, &[u32])> {
    tree.splits().filter_map(|split| match &split.test {
        Test::OneOf(members) => Some((split, &**members)),
        Test::AtMost { .. } => None,
    })
}

fn position(columns: &[Column], split: &Split) -> usize {
    let order = |column: &Column| (column.view.kind(), column.feature);
    columns.partition_point(|column| order(column) < order(&split.column))
}

/// Divides the trees into runs within these limits, or else of one tree.
pub(super) fn runs(forest: &Forest, most_trees: usize, most_marks: usize) -> Vec<Range<usize>> {
    let (mut runs, mut first, mut marks) = (Vec::new(), 0, 0);
    for (at, tree) in forest.trees.iter().enumerate() {
        let count = sets(tree).count();
        if at - first == most_trees || (at > first && marks + count > most_marks) {
            runs.push(first..at);
            (first, marks) = (at, 0);
        }
        marks += count;
    }
    runs.push(first..forest.trees.len());
    runs
}

impl Marks {
    /// `None` if the lists would be out of proportion to the members.
    pub(super) fn new(forest: &Forest, runs: &[Range<usize>]) -> Option<Self> {
        let indexes = |column: &Column| column.categories().map_or(0, |all| all.n_indexes());
        let mut columns = forest.columns.clone();
        columns.retain(|column| column.categories().is_some());
        columns.sort_by_key(|column| column.view.kind());
        let all_sets = || forest.trees.iter().flat_map(sets);
        let members: usize = all_sets().map(|(_, members)| members.len()).sum();
        let lists: usize = columns.iter().map(indexes).sum();
        if lists > FEW_INDEXES + MAX_INDEXES_PER_MEMBER * members {
            return None;
        }

        let mut lengths: Vec<_> = columns.iter().map(|column| vec![0; indexes(column)]).collect();
        for (split, members) in all_sets() {
            let lengths = &mut lengths[position(&columns, split)];
            members.iter().for_each(|index| lengths[*index as usize] += 1);
        }
        let mut first_sets = vec![0];
        for run in runs {
            let count = forest.trees[run.clone()].iter().flat_map(sets).count();
            first_sets.push(first_sets[first_sets.len() - 1] + count);
        }
        Some(Self { columns, first_sets, lengths })
    }

    pub(crate) fn most_in_a_run(&self) -> usize {
        self.first_sets.windows(2).map(|run| run[1] - run[0]).max().unwrap_or(0)
    }

    /// About how many marks a row makes, if a category is as common in rows as it is in sets.
    pub(super) fn per_row(&self) -> f64 {
        let of_column = |lengths: &Vec<usize>| {
            let squares: f64 = lengths.iter().map(|length| (length * length) as f64).sum();
            squares / lengths.iter().sum::<usize>().max(1) as f64
        };
        self.lengths.iter().map(of_column).sum()
    }

    /// Where the list of each index of each column starts, and all the lists. Each ascends to
    /// the number of sets, and is stored as its gaps, which take fewer digits in source.
    pub(crate) fn lists(&self, forest: &Forest) -> (Vec<Vec<usize>>, Vec<u64>) {
        let mut end = 0;
        let mut start = |length: &usize| {
            end += length + 1;
            end - length - 1
        };
        let starts: Vec<Vec<_>> =
            self.lengths.iter().map(|lengths| lengths.iter().map(&mut start).collect()).collect();
        let n_sets = self.first_sets[self.first_sets.len() - 1];
        let (mut lists, mut ends) = (vec![n_sets as u64; end], starts.clone());
        for (set, (split, members)) in forest.trees.iter().flat_map(sets).enumerate() {
            let ends = &mut ends[position(&self.columns, split)];
            for &index in members {
                lists[ends[index as usize]] = set as u64;
                ends[index as usize] += 1;
            }
        }
        for list in lists.split_inclusive_mut(|set| *set == n_sets as u64) {
            (1..list.len()).rev().for_each(|at| list[at] -= list[at - 1]);
        }
        (starts, lists)
    }
}
