//! One description of a tree, which each view only has to spell.

use treeforge_model::prose::{count, counted};
use treeforge_model::{Model, Side, Tree};

use super::scale::{NodeValue, Scale};
use crate::plain::thresholds;
use crate::words::Room;
use crate::words::condition::Condition;
use crate::words::numbers::number;

/// The visible part of a tree.
pub(crate) struct Outline<'a> {
    pub(crate) model: &'a Model,
    index: usize,
    /// The row whose path this is.
    row: Option<&'a [f64]>,
    /// The visible nodes, in preorder.
    pub(crate) placements: Vec<Placement>,
    pub(crate) scale: Scale<'a>,
}

/// A visible node, and where it stands.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    node: usize,
    pub(crate) depth: usize,
    /// The parent's position in [`Outline::placements`], and the side of it that leads here.
    pub(crate) parent: Option<(usize, Side)>,
    /// Whether the node's children are visible.
    pub(crate) is_open: bool,
}

/// Everything that is said about a node.
pub(crate) struct Card {
    /// The condition that leads here; the root has none.
    pub(crate) reached_by: Option<Condition>,
    /// The test that leads left, if the children are visible.
    pub(crate) question: Option<String>,
    pub(crate) value: NodeValue,
    /// The training rows or else the cover, where known: `344 rows`.
    pub(crate) size: Option<String>,
    /// The node's part of the root's size; zero when that is unknown.
    pub(crate) share: f64,
    /// What a limit on depth hides below the node: `12 leaves below`.
    pub(crate) hidden: Option<String>,
}

impl<'a> Outline<'a> {
    /// The nodes of one of the model's trees, down to a depth.
    pub(crate) fn new(model: &'a Model, index: usize, max_depth: usize) -> Self {
        Self::following(model, index, |depth, _| depth <= max_depth)
    }

    /// The nodes that a row passes through.
    pub(crate) fn of_path(model: &'a Model, index: usize, row: &'a [f64]) -> Self {
        let path: Vec<usize> = model.path(&model.trees[index], row).collect();
        let is_on_path = |depth, node| path.get(depth) == Some(&node);
        Self { row: Some(row), ..Self::following(model, index, is_on_path) }
    }

    fn following(model: &'a Model, index: usize, is_shown: impl Fn(usize, usize) -> bool) -> Self {
        let tree = &model.trees[index];
        let mut placements = Vec::new();
        let mut pending = vec![Placement { node: 0, depth: 0, parent: None, is_open: false }];
        while let Some(mut place) = pending.pop() {
            let depth = place.depth + 1;
            let children = tree.children(place.node).into_iter().flatten();
            for (node, side) in children.rev().zip([Side::Right, Side::Left]) {
                if is_shown(depth, node) {
                    let parent = Some((placements.len(), side));
                    pending.push(Placement { node, depth, parent, is_open: false });
                    place.is_open = true;
                }
            }
            placements.push(place);
        }
        let ends: Vec<usize> = placements.iter().filter(|p| !p.is_open).map(|p| p.node).collect();
        Self { model, index, row: None, placements, scale: Scale::new(model, tree, &ends) }
    }

    pub(crate) fn tree(&self) -> &'a Tree {
        &self.model.trees[self.index]
    }

    /// The depth of the deepest visible node.
    pub(crate) fn depth(&self) -> usize {
        self.placements.iter().map(|place| place.depth).max().unwrap_or(0)
    }

    pub(crate) fn card(&self, place: Placement, room: Room) -> Card {
        let nodes = self.tree().nodes();
        let condition = |at: usize, side| {
            nodes[at]
                .split
                .as_ref()
                .map(|split| Condition::new(self.model, split, side, self.row, room))
        };
        let (root, node) = (&nodes[0], &nodes[place.node]);
        let (size, share) = if root.rows > 0 {
            (Some(counted(node.rows as usize, "row", "rows")), node.rows as f64 / root.rows as f64)
        } else if root.weight > 0.0 {
            (Some(format!("cover {}", number(node.weight))), node.weight / root.weight)
        } else {
            (None, 0.0)
        };
        let is_cut = node.split.is_some() && !place.is_open;
        Card {
            reached_by: place
                .parent
                .and_then(|(at, side)| condition(self.placements[at].node, side)),
            question: condition(place.node, Side::Left).filter(|_| place.is_open).map(|c| c.test),
            value: self.scale.read(place.node, room),
            size,
            share: share.clamp(0.0, 1.0),
            hidden: is_cut
                .then(|| format!("{} leaves below", count(self.leaves_below(place.node)))),
        }
    }

    fn leaves_below(&self, node: usize) -> usize {
        let rightmost = std::iter::successors(Some(node), |&at| Some(self.tree().children(at)?[1]));
        (rightmost.last().unwrap_or(node) - node) / 2 + 1
    }

    /// What the tree predicts or adds to.
    pub(crate) fn title(&self, room: Room) -> String {
        let names: Vec<&String> = if self.scale.predicts {
            self.model.targets.iter().map(|target| &target.name).collect()
        } else {
            self.scale.scores.iter().collect()
        };
        room.all_of(names.iter().map(|name| room.name(name)), names.len())
    }

    /// Which tree this is, how large, and the first target's decision threshold.
    pub(crate) fn subtitle(&self) -> String {
        let (tree, n_trees) = (self.tree(), self.model.trees.len());
        let leaves = counted(tree.n_leaves(), "leaf", "leaves");
        let parts = [
            (n_trees > 1).then(|| format!("tree {} of {}", self.index, count(n_trees))),
            Some(format!("{leaves}, depth {}", count(tree.depth()))),
            (self.depth() < tree.depth()).then(|| format!("shown to depth {}", self.depth())),
            (!self.scale.predicts).then(|| "values add to the raw score".to_owned()),
            thresholds(self.model).next().map(|rule| Room::LINE.name(&rule)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Card {
    /// What holds for the rows that arrive here: a test, and the words that follow it.
    pub(crate) fn condition(&self) -> (&str, &'static str) {
        self.reached_by.as_ref().map_or(("all rows", ""), |by| (&by.test, by.extra.suffix()))
    }

    /// The size and what is hidden, as far as there is either.
    pub(crate) fn details(&self) -> impl Iterator<Item = &str> {
        self.size.iter().chain(&self.hidden).map(String::as_str)
    }
}

/// The greatest depth at which a tree shows no more than this many nodes.
pub(crate) fn depth_within(tree: &Tree, most_nodes: usize) -> usize {
    let (mut level, mut shown, mut depth) = (vec![0], 1, 0);
    loop {
        level = level.into_iter().filter_map(|node| tree.children(node)).flatten().collect();
        shown += level.len();
        if level.is_empty() || shown > most_nodes {
            return depth;
        }
        depth += 1;
    }
}

/// The answer to a node's question that leads to this side.
pub(super) fn answer(side: Side) -> &'static str {
    if side == Side::Left { "yes" } else { "no" }
}
