//! From linked nodes to trees that compare columns with thresholds.

use std::ops::Range;

use super::nodes::{Branch, Mode, Node, Nodes};
use crate::import::draft::{Draft, SourceNode, feature_index};
use crate::import::fold::{Budget, Column, Step, Value};
use crate::{Error, Precision, Side, Split, Tree, ensure};

/// Converters spell a set as tests that share a child. Past this many visits to each node, more
/// is shared than that.
const VISITS_FOR_EACH_NODE: usize = 4;

/// Reads trees, adding a column for each test that is not a threshold.
pub(super) struct TreeReader<'a> {
    nodes: &'a Nodes,
    pub(super) columns: Vec<Column>,
    inputs: usize,
    n_scores: usize,
    precision: Precision,
    visits_left: usize,
    /// The scores to which some tree adds at every leaf.
    pub(super) always_scored: Vec<bool>,
}

enum Unfolded<'a> {
    Split(Split, [i64; 2]),
    Leaf(&'a [(i64, f64)]),
}

impl<'a> TreeReader<'a> {
    pub(super) fn new(
        nodes: &'a Nodes,
        columns: Vec<Column>,
        n_scores: usize,
        precision: Precision,
    ) -> Self {
        let (inputs, always_scored) = (columns.len(), vec![false; n_scores]);
        let visits_left = VISITS_FOR_EACH_NODE * nodes.all.len() + 1024;
        Self { nodes, columns, inputs, n_scores, precision, visits_left, always_scored }
    }

    /// The tree from this root. It spans all the scores if `is_wide`, and else those it adds to.
    pub(super) fn read(
        &mut self,
        root: usize,
        is_wide: bool,
        budget: &mut Budget,
    ) -> Result<Tree, Error> {
        let unfolded = self.unfold(root, budget)?;
        let leaves = unfolded.iter().filter_map(|node| match node {
            Unfolded::Leaf(entries) => Some(*entries),
            Unfolded::Split(..) => None,
        });
        let scores = self.scores(leaves.clone(), is_wide)?;
        budget.spend(unfolded.len() * scores.len())?;

        let mut counts = vec![0; scores.len()];
        for (seen, entries) in leaves.clone().enumerate() {
            for &(score, _) in entries {
                counts[score as usize - scores.start] += 1;
                let is_single = counts[score as usize - scores.start] <= seen + 1;
                ensure!(is_single, Unsupported, "a leaf has two weights for the output {score}");
            }
        }
        let count = leaves.count();
        let scored = self.always_scored[scores.clone()].iter_mut().zip(counts);
        scored.for_each(|(is_scored, seen)| *is_scored |= seen == count);

        let draft = Draft::walk(scores.clone(), unfolded.len(), |id, value| {
            value.fill(0.0);
            let (node, children) = match &unfolded[id] {
                Unfolded::Split(split, children) => (crate::Node::split(split.clone()), *children),
                Unfolded::Leaf(entries) => {
                    for &(score, weight) in *entries {
                        value[score as usize - scores.start] = self.precision.round(weight);
                    }
                    (crate::Node::leaf(), [0; 2])
                }
            };
            Ok(SourceNode { node, children, gain: 0.0 })
        })?;
        draft.with_mean_values(self.precision).finish()
    }

    fn scores<'e>(
        &self,
        leaves: impl Iterator<Item = &'e [(i64, f64)]> + Clone,
        is_wide: bool,
    ) -> Result<Range<usize>, Error> {
        let ids = leaves.flatten().map(|(score, _)| *score);
        let (first, last) = (ids.clone().min().unwrap_or(0), ids.max().unwrap_or(0));
        let count = self.n_scores;
        ensure!(
            first >= 0 && last < count as i64,
            Model,
            "a leaf's output is not among the {count}"
        );
        Ok(if is_wide { 0..count } else { first as usize..last as usize + 1 })
    }

    /// The nodes that the root leads to, in which a node with two parents stands twice.
    fn unfold(&mut self, root: usize, budget: &mut Budget) -> Result<Vec<Unfolded<'a>>, Error> {
        let (mut unfolded, mut reached) = (Vec::new(), vec![root]);
        while let Some(&at) = reached.get(unfolded.len()) {
            self.visit()?;
            unfolded.push(match &self.nodes.all[at] {
                Node::Leaf(entries) => {
                    budget.spend(entries.len())?;
                    Unfolded::Leaf(entries)
                }
                Node::Branch(branch) => {
                    let (split, children) = self.split(branch, budget)?;
                    reached.extend(children);
                    Unfolded::Split(split, [2, 1].map(|back| (reached.len() - back) as i64))
                }
            });
        }
        Ok(unfolded)
    }

    fn visit(&mut self) -> Result<(), Error> {
        ensure!(self.visits_left > 0, Model, "the links hold a cycle, or too many joins");
        self.visits_left -= 1;
        Ok(())
    }

    /// The split, with its left and right child.
    fn split(
        &mut self,
        branch: &Branch,
        budget: &mut Budget,
    ) -> Result<(Split, [usize; 2]), Error> {
        let &Branch { mode, value, mut missing_is_true, children: [yes, mut no], .. } = branch;
        let feature = feature_index(branch.feature, self.inputs)?;
        let threshold = match mode {
            Mode::AtMost | Mode::Above => value,
            Mode::Below | Mode::AtLeast if value > f64::NEG_INFINITY => value.next_down(),
            _ => f64::NAN,
        };
        if !threshold.is_nan() {
            let is_true_left = matches!(mode, Mode::AtMost | Mode::Below);
            let split =
                Split::at_most(feature, threshold, Side::left_if(missing_is_true == is_true_left));
            return Ok((split, if is_true_left { [yes, no] } else { [no, yes] }));
        }

        let mut members = branch.members.clone();
        members.extend(matches!(mode, Mode::Equal | Mode::Unequal).then_some(value));
        while let (Mode::Equal, Node::Branch(next)) = (mode, &self.nodes.all[no])
            && (next.mode, next.feature, next.children[0]) == (mode, branch.feature, yes)
        {
            self.visit()?;
            members.push(next.value);
            (missing_is_true, no) = (missing_is_true | next.missing_is_true, next.children[1]);
        }
        budget.spend(members.len() + self.columns[feature].steps.len())?;
        // What is left of the comparisons with -inf or NaN holds for every number or for none.
        let others = mode == Mode::Unequal || (mode == Mode::AtLeast && !value.is_nan());
        let answer = |is_true: bool| Value::from(f64::from(is_true));
        let members = members.into_iter().map(|member| (member.into(), answer(!others)));
        let gap = (Value::NAN, answer(missing_is_true || mode == Mode::Unequal));
        let test = Step::look_up(members.chain([gap]), answer(others));
        self.columns.push(self.columns[feature].clone().then(test));
        Ok((Split::at_most(self.columns.len() - 1, 0.5, Side::Left), [no, yes]))
    }
}
