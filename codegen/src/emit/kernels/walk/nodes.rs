//! The tables of nodes. A node links to its two adjacent children, and a leaf links to itself.

use super::keys::{Fields, KeyTest, Keys};
use crate::emit::kernels::code::payload_table;
use crate::ir::{Array, Expr, Lookup, Program};
use crate::lower::forest::Forest;
use crate::types::Type;

/// Smaller tables are padded to a power of two, which spares Rust its bounds checks.
const MAX_PADDED_NODES: usize = 1 << 18;
const MAX_WHOLE_WORDS: usize = 1 << 15;

pub(super) struct Nodes {
    pub(super) roots: Lookup,
    slots: Array,
    cuts: Array,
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
                true => carrying_table(
                    program,
                    field(|(test, child)| child << 32 | u64::from(!(test.cut as u32))),
                ),
                false => program.table("cuts", word, &[], field(|(test, _)| test.cut)),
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

    fn cut(&self, node: &Expr) -> Expr {
        let word = self.cuts.row(node);
        if word.dims().is_empty() {
            return word.element();
        }
        word.at(0).cast(Type::U64) | word.at(1).cast(Type::U64) << 32
    }

    pub(super) fn fields(&self, node: &Expr) -> Fields {
        let optional = |table: &Option<Array>| table.as_ref().map(|table| table.at(node));
        Fields {
            slot: self.slots.at(node),
            cut: self.cut(node),
            child: optional(&self.children),
            mask: optional(&self.masks),
        }
    }

    /// Whether any of these nodes is a split. Only a leaf has the greatest cut, so all are leaves
    /// if their cuts AND to all ones or, when stored inverted, OR to zero.
    pub(super) fn any_split(&self, nodes: &[Expr]) -> Expr {
        let cuts = nodes.iter().map(|node| self.cut(node));
        let (combine, at_leaves): (fn(Expr, Expr) -> Expr, _) = match self.children {
            Some(_) => (|a, b| a & b, Expr::literal(self.cuts.ty(), self.cuts.ty().ones())),
            None => (|a, b| a | b, Expr::literal(Type::U32, 0)),
        };
        cuts.reduce(combine).expect("there is a walker").cast(at_leaves.ty).ne(at_leaves)
    }

    pub(super) fn payload(&self, node: &Expr) -> Expr {
        self.leaves.at(node).cast(self.ty)
    }
}

/// A large table is stored in halves, though a step can then be a little slower. gcc is very slow
/// on many 64-bit constants that share their low half, as the leaves' words do.
fn carrying_table(program: &mut Program, words: Vec<u64>) -> Array {
    if words.len() <= MAX_WHOLE_WORDS {
        return program.table("nodes", Type::U64, &[], words);
    }
    let halves = words.iter().flat_map(|word| [word & Type::U32.ones(), word >> 32]);
    program.table("nodes", Type::U32, &[2], halves.collect())
}
