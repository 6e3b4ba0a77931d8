//! The tables of nodes. A node links to its two adjacent children, and a leaf links to itself.

use super::keys::{Child, Fields, KeyTest, Keys};
use crate::emit::kernels::code::{WordTable, payload_table};
use crate::ir::{Array, Expr, Lookup, Program};
use crate::lower::forest::Forest;
use crate::types::Type;

/// Smaller tables are padded to a power of two, where that spares bounds checks.
const MAX_PADDED_NODES: usize = 1 << 18;

pub(super) struct Nodes {
    pub(super) roots: Lookup,
    /// Whether every child is in bounds by its number of bits alone.
    pub(super) are_padded: bool,
    /// Each node's slot, and beside it the child, unless the cut's word has that.
    links: Array,
    cuts: WordTable,
    /// Where the child starts in the cut's word.
    child_shift: Option<usize>,
    masks: Option<Array>,
    leaves: Array,
    ty: Type,
}

impl Nodes {
    pub(super) fn new(program: &mut Program, forest: &Forest, keys: &Keys) -> Self {
        let mut nodes: Vec<(KeyTest, u64)> = Vec::with_capacity(forest.n_nodes());
        let (mut payloads, mut roots) = (Vec::with_capacity(forest.n_nodes()), Vec::new());
        for tree in &forest.trees {
            // Breadth first, so that the nodes which most rows visit lie together.
            let (root, mut order) = (nodes.len(), vec![0]);
            roots.push(root as u64);
            for place in 0..tree.nodes.len() {
                let node = &tree.nodes[order[place]];
                nodes.push(match &node.split {
                    None => (keys.never(), (root + place) as u64),
                    Some(split) => {
                        let (test, children) = keys.test(split);
                        order.extend_from_slice(&children);
                        (test, (root + order.len() - 2) as u64)
                    }
                });
                payloads.push(node.payload);
            }
        }

        // A carry needs no mask at all. Any other step waits less for a check than for a mask.
        let (word, carries) = (keys.slots.key_type(), keys.slots.carries());
        let are_padded = program.target.checks_bounds && carries && nodes.len() <= MAX_PADDED_NODES;
        if are_padded {
            nodes.resize(nodes.len().next_power_of_two(), (keys.never(), 0));
            payloads.resize(nodes.len(), 0);
        }

        let shift = if are_padded { 64 - nodes.len().ilog2().max(1) as usize } else { 32 };
        let field = |get: &dyn Fn(&(KeyTest, u64)) -> u64| nodes.iter().map(get).collect();
        let (links, cuts) = if carries {
            let words = field(&|(test, child)| child << shift | ((1 << shift) - 1 - test.cut));
            (
                program.index_table("slots", &[], field(&|(test, _)| test.slot)),
                WordTable::new(program, "nodes", Type::U64, words),
            )
        } else {
            let links = nodes.iter().flat_map(|(test, child)| [test.slot, *child]);
            (
                program.index_table("links", &[2], links.collect()),
                WordTable::new(program, "cuts", word, field(&|(test, _)| test.cut)),
            )
        };
        Self {
            roots: program.lookup("roots", roots),
            are_padded,
            links,
            cuts,
            child_shift: carries.then_some(shift),
            masks: keys
                .slots
                .has_masks()
                .then(|| program.table("node_masks", word, &[], field(&|(test, _)| test.mask))),
            leaves: payload_table(program, forest, &[], payloads),
            ty: forest.payload_type(),
        }
    }

    pub(super) fn in_bounds(&self, node: Expr) -> Expr {
        if self.are_padded { node.below(self.links.length()) } else { node }
    }

    pub(super) fn fields(&self, node: &Expr) -> Fields {
        let links = self.links.row(node);
        let (slot, child) = match self.child_shift {
            Some(shift) => (links.element(), Child::AboveCut(shift)),
            None => (links.at(0), Child::Field(links.at(1))),
        };
        let mask = self.masks.as_ref().map(|masks| masks.at(node));
        Fields { slot, cut: self.cuts.at(node), child, mask }
    }

    /// Whether any of these nodes is a split. Only a leaf has the greatest cut, so all are leaves
    /// if their cuts AND to all ones or, when stored inverted, OR to zero.
    pub(super) fn any_split(&self, nodes: &[Expr]) -> Expr {
        let cuts = nodes.iter().map(|node| self.cuts.at(node));
        let ty = self.cuts.at(&nodes[0]).ty;
        let (combine, at_leaves): (fn(Expr, Expr) -> Expr, _) = match self.child_shift {
            None => (|a, b| a & b, Expr::literal(ty, ty.ones())),
            Some(_) => (|a, b| a | b, Expr::literal(Type::U32, 0)),
        };
        cuts.reduce(combine).expect("there is a walker").cast(at_leaves.ty).ne(at_leaves)
    }

    pub(super) fn payload(&self, node: &Expr) -> Expr {
        self.leaves.at(node).cast(self.ty)
    }
}
