//! The tables of nodes. A node links to its two adjacent children, and a leaf links to itself.

use super::keys::{Fields, KeyTest, Keys};
use crate::emit::kernels::code::{WordTable, payload_table};
use crate::ir::{Array, Expr, Lookup, Program};
use crate::lower::forest::Forest;
use crate::types::Type;

/// Smaller tables are padded to a power of two, which spares Rust its bounds checks.
const MAX_PADDED_NODES: usize = 1 << 18;

pub(super) struct Nodes {
    pub(super) roots: Lookup,
    slots: Array,
    cuts: WordTable,
    children: Option<Array>,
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

        if nodes.len() <= MAX_PADDED_NODES {
            nodes.resize(nodes.len().next_power_of_two(), (keys.never(), 0));
            payloads.resize(nodes.len(), 0);
        }

        let (word, carries) = (keys.slots.key_type(), keys.slots.carries());
        let field = |get: fn(&(KeyTest, u64)) -> u64| nodes.iter().map(get).collect();
        Self {
            roots: program.lookup("roots", roots),
            slots: program.index_table("slots", &[], field(|(test, _)| test.slot)),
            cuts: match carries {
                true => {
                    let words = field(|(test, child)| child << 32 | u64::from(!(test.cut as u32)));
                    WordTable::new(program, "nodes", Type::U64, words)
                }
                false => WordTable::new(program, "cuts", word, field(|(test, _)| test.cut)),
            },
            children: (!carries)
                .then(|| program.index_table("children", &[], field(|(_, child)| *child))),
            masks: keys
                .slots
                .has_masks()
                .then(|| program.table("node_masks", word, &[], field(|(test, _)| test.mask))),
            leaves: payload_table(program, forest, &[], payloads),
            ty: forest.payload_type(),
        }
    }

    pub(super) fn in_bounds(&self, node: Expr) -> Expr {
        let length = self.slots.length();
        if length.is_power_of_two() { node.below(length) } else { node }
    }

    pub(super) fn fields(&self, node: &Expr) -> Fields {
        let optional = |table: &Option<Array>| table.as_ref().map(|table| table.at(node));
        Fields {
            slot: self.slots.at(node),
            cut: self.cuts.at(node),
            child: optional(&self.children),
            mask: optional(&self.masks),
        }
    }

    /// Whether any of these nodes is a split. Only a leaf has the greatest cut, so all are leaves
    /// if their cuts AND to all ones or, when stored inverted, OR to zero.
    pub(super) fn any_split(&self, nodes: &[Expr]) -> Expr {
        let cuts = nodes.iter().map(|node| self.cuts.at(node));
        let ty = self.cuts.at(&nodes[0]).ty;
        let (combine, at_leaves): (fn(Expr, Expr) -> Expr, _) = match self.children {
            Some(_) => (|a, b| a & b, Expr::literal(ty, ty.ones())),
            None => (|a, b| a | b, Expr::literal(Type::U32, 0)),
        };
        cuts.reduce(combine).expect("there is a walker").cast(at_leaves.ty).ne(at_leaves)
    }

    pub(super) fn payload(&self, node: &Expr) -> Expr {
        self.leaves.at(node).cast(self.ty)
    }
}
