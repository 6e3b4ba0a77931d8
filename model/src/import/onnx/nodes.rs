//! The nodes of the tree operators, which come in two spellings.

use std::collections::HashMap;

use super::operator::Operator;
use crate::document::numbers::sized;
use crate::prose::excerpt;
use crate::{Error, ensure, error};

/// When a branch takes its true side, in the order of the numbers that `TreeEnsemble` gives them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    AtMost,
    Below,
    AtLeast,
    Above,
    Equal,
    Unequal,
    Member,
}

const MODES: [(Mode, &str); 7] = [
    (Mode::AtMost, "BRANCH_LEQ"),
    (Mode::Below, "BRANCH_LT"),
    (Mode::AtLeast, "BRANCH_GTE"),
    (Mode::Above, "BRANCH_GT"),
    (Mode::Equal, "BRANCH_EQ"),
    (Mode::Unequal, "BRANCH_NEQ"),
    (Mode::Member, "BRANCH_MEMBER"),
];

pub(super) enum Node {
    Branch(Branch),
    /// What it adds to each target or class.
    Leaf(Vec<(i64, f64)>),
}

pub(super) struct Branch {
    pub(super) feature: i64,
    pub(super) mode: Mode,
    pub(super) value: f64,
    pub(super) members: Vec<f64>,
    pub(super) missing_is_true: bool,
    /// The positions of the true and the false child.
    pub(super) children: [usize; 2],
}

pub(super) struct Nodes {
    pub(super) all: Vec<Node>,
    pub(super) roots: Vec<usize>,
}

impl Nodes {
    /// Of a `TreeEnsembleRegressor` or `TreeEnsembleClassifier`, whose weights' attributes start with
    /// `prefix`.
    pub(super) fn with_ids(operator: &Operator, prefix: &str) -> Result<Self, Error> {
        let trees = operator.integers("nodes_treeids");
        let column = |name| integers(operator, name, trees.len());
        let (ids, features) = (column("nodes_nodeids")?, column("nodes_featureids")?);
        let children = [column("nodes_truenodeids")?, column("nodes_falsenodeids")?];
        let modes = sized("nodes_modes", operator.texts("nodes_modes")?, trees.len())?;
        let values = sized("nodes_values", operator.numbers("nodes_values")?, trees.len())?;
        let missing = operator.integers("nodes_missing_value_tracks_true");

        let mut positions = HashMap::with_capacity(trees.len());
        for (at, (&tree, &id)) in trees.iter().zip(ids).enumerate() {
            let is_new = positions.insert((tree, id), at).is_none();
            ensure!(is_new, Model, "tree {tree} has two nodes with the id {id}");
        }
        let find = |tree: i64, id: i64| {
            let position = positions.get(&(tree, id)).copied();
            position.ok_or_else(|| error!(Model, "tree {tree} has no node {id}"))
        };
        let node = |at: usize| {
            if modes[at] == "LEAF" {
                return Ok(Node::Leaf(Vec::new()));
            }
            let mode = MODES[..6].iter().find(|(_, name)| *name == modes[at]);
            Ok(Node::Branch(Branch {
                feature: features[at],
                mode: mode
                    .ok_or_else(|| error!(Model, "there is no mode {}", excerpt(modes[at])))?
                    .0,
                value: values[at],
                members: Vec::new(),
                missing_is_true: missing.get(at) == Some(&1),
                children: [find(trees[at], children[0][at])?, find(trees[at], children[1][at])?],
            }))
        };
        let mut all: Vec<Node> = (0..trees.len()).map(node).collect::<Result<_, Error>>()?;

        let weights = operator.numbers(&format!("{prefix}_weights"))?;
        let column = |name| integers(operator, &format!("{prefix}_{name}"), weights.len());
        let (owners, leaves, scores) = (column("treeids")?, column("nodeids")?, column("ids")?);
        for (at, &weight) in weights.iter().enumerate() {
            // Old converters weigh branches too, which onnxruntime ignores.
            if let Node::Leaf(entries) = &mut all[find(owners[at], leaves[at])?] {
                entries.push((scores[at], weight));
            }
        }
        let roots =
            Vec::from_iter((0..trees.len()).filter(|&at| at == 0 || trees[at] != trees[at - 1]));
        let mut distinct = Vec::from_iter(roots.iter().map(|&root| trees[root]));
        distinct.sort_unstable();
        let are_together = distinct.is_sorted_by(|a, b| a < b);
        ensure!(are_together, Model, "the nodes of one tree must follow one another");
        Ok(Self { all, roots })
    }

    /// Of a `TreeEnsemble`, whose leaves are placed after the branches.
    pub(super) fn with_positions(operator: &Operator) -> Result<Self, Error> {
        let features = operator.integers("nodes_featureids");
        let count = features.len();
        let column = |name| integers(operator, name, count);
        let children = [column("nodes_truenodeids")?, column("nodes_falsenodeids")?];
        let are_leaves = [column("nodes_trueleafs")?, column("nodes_falseleafs")?];
        let modes = sized("nodes_modes", operator.numbers("nodes_modes")?, count)?;
        let values = sized("nodes_splits", operator.numbers("nodes_splits")?, count)?;
        let missing = operator.integers("nodes_missing_value_tracks_true");
        let weights = operator.numbers("leaf_weights")?;
        let scores = integers(operator, "leaf_targetids", weights.len())?;
        let members = operator.numbers("membership_values")?;
        let mut sets = members.split(|x| x.is_nan());

        let find = |position: i64, is_leaf: bool| {
            let (first, count) = if is_leaf { (count, weights.len()) } else { (0, count) };
            let position = usize::try_from(position).ok().filter(|position| *position < count);
            position
                .map(|at| first + at)
                .ok_or_else(|| error!(Model, "a link leaves the {count} nodes"))
        };
        let mut all = Vec::new();
        for at in 0..count {
            let mode = MODES.get(modes[at] as usize);
            let (mode, _) = *mode.ok_or_else(|| error!(Model, "there is no mode {}", modes[at]))?;
            let members = if mode == Mode::Member { sets.next() } else { Some(&[][..]) };
            let child = |side: usize| find(children[side][at], are_leaves[side][at] != 0);
            all.push(Node::Branch(Branch {
                feature: features[at],
                mode,
                value: values[at],
                members: members
                    .ok_or_else(|| error!(Model, "membership_values has too few sets"))?
                    .to_vec(),
                missing_is_true: missing.get(at) == Some(&1),
                children: [child(0)?, child(1)?],
            }));
        }
        all.extend(scores.iter().zip(&weights).map(|(&score, &x)| Node::Leaf(vec![(score, x)])));
        let roots = operator.integers("tree_roots").iter().map(|&root| find(root, false));
        Ok(Self { all, roots: roots.collect::<Result<_, _>>()? })
    }

    /// What each leaf adds.
    pub(super) fn leaves(&self) -> impl Iterator<Item = &[(i64, f64)]> + Clone {
        self.all.iter().filter_map(|node| match node {
            Node::Leaf(entries) => Some(&entries[..]),
            Node::Branch(_) => None,
        })
    }
}

fn integers<'a>(operator: &'a Operator, name: &str, length: usize) -> Result<&'a [i64], Error> {
    let found = operator.integers(name);
    ensure!(found.len() == length, Model, "{name} has {} entries, not {length}", found.len());
    Ok(found)
}
