//! The table of a sweep's [nodes](crate::choose::sweep::fields), and the step from one to the next.

use crate::choose::leaf_table::LeafTable;
use crate::choose::sweep::fields::{Fields, Leaves};
use crate::choose::sweep::{Sweep, order};
use crate::emit::kernels::code::{WordTable, payload_table};
use crate::ir::{Array, Block, Expr, Lookup, Program};
use crate::lower::forest::{Forest, Test, Tree};
use crate::target::Target;
use crate::types::Type;

/// A tree starts on a cache line if it fills this many, so that padding adds little.
const MIN_ALIGNED_LINES: usize = 4;

pub(super) struct Nodes<'a> {
    pub(super) roots: Lookup,
    pub(super) words: WordTable,
    fields: &'a Fields,
    /// The payloads that nodes have no room for, and where each tree's start.
    leaves: Option<(Array, Lookup)>,
    ty: Type,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(program: &mut Program, forest: &Forest, plan: &'a Sweep) -> Self {
        let fields = &plan.fields;
        let (mut words, mut roots) = (Vec::new(), Vec::new());
        for run in &plan.runs {
            let mut next_mark = 1 + plan.keys.slots.len();
            for (index, tree) in run.clone().zip(&forest.trees[run.clone()]) {
                let tests = tests(plan, tree, &*leaf_field(&fields.leaves, index), &mut next_mark);
                roots.push(place(&mut words, tree, &tests, fields) as u64);
            }
        }

        let leaves = match &fields.leaves {
            Leaves::Payloads => None,
            Leaves::Pooled(pool) => Some((pool.clone(), vec![0])),
            Leaves::ByTree(LeafTable { payloads, spans }) => {
                Some((payloads.clone(), spans.iter().map(|span| span.start as u64).collect()))
            }
        };
        let leaves = leaves.map(|(payloads, starts)| {
            (payload_table(program, forest, &[], payloads), program.lookup("leaf_starts", starts))
        });
        Self {
            roots: program.lookup("roots", roots),
            words: WordTable::new(program, "nodes", fields.word, words),
            fields,
            leaves,
            ty: forest.payload_type(),
        }
    }

    /// Zero at a leaf.
    pub(super) fn slot(&self, node: &Expr) -> Expr {
        (node & ((1_usize << self.fields.slot_bits) - 1)).cast(Type::Index)
    }

    /// The child that a row with this key takes.
    pub(super) fn next(&self, block: &mut Block, root: &Expr, node: &Expr, key: Expr) -> Expr {
        let child = node.wrapping_add(key) >> self.fields.child_shift();
        self.words.at(&block.bind("child", root + child.cast(Type::Index)))
    }

    pub(super) fn payload(&self, tree: &Expr, leaf: &Expr) -> Expr {
        let mask = Expr::literal(leaf.ty, (1 << self.fields.cut_bits) - 1);
        let field = (leaf >> self.fields.slot_bits) & mask;
        match &self.leaves {
            Some((table, starts)) => {
                table.at(starts.at(tree) + field.cast(Type::Index)).cast(self.ty)
            }
            None if self.ty.is_float() => field.cast(Type::unsigned(self.ty.bits())).reinterpret(),
            None => field.cast(self.ty),
        }
    }
}

/// What a leaf of this tree stores for its payload.
fn leaf_field(leaves: &Leaves, tree: usize) -> Box<dyn Fn(u64) -> u64 + '_> {
    match leaves {
        Leaves::Payloads => Box::new(|payload| payload),
        Leaves::Pooled(pool) => Box::new(|payload| pool.partition_point(|p| *p < payload) as u64),
        Leaves::ByTree(table) => Box::new(table.finder(tree)),
    }
}

/// The slot and cut of each of a tree's nodes. Without chains, each set takes the next slot for a
/// mark.
fn tests(
    plan: &Sweep,
    tree: &Tree,
    field: &dyn Fn(u64) -> u64,
    next_mark: &mut usize,
) -> Vec<(usize, u64)> {
    let mut tests = Vec::with_capacity(tree.nodes.len());
    for node in &tree.nodes {
        tests.push(match node.split.as_ref().map(|split| (split, &split.test)) {
            None => (0, field(node.payload)),
            Some((split, &Test::AtMost { threshold, missing })) => {
                let (at, cut) = plan.keys.test(split.column, threshold, missing);
                (1 + at, cut)
            }
            Some((split, Test::OneOf(_))) => {
                match plan.keys.chains.as_ref().map(|all| all.test(split)) {
                    Some(place) => (1 + plan.keys.slots.len() + place.chain, place.depth),
                    None => (std::mem::replace(next_mark, *next_mark + 1), 0),
                }
            }
        });
    }
    tests
}

/// Adds a tree to the table, and gives the position of its root.
fn place(table: &mut Vec<u64>, tree: &Tree, tests: &[(usize, u64)], fields: &Fields) -> usize {
    let per_line = Target::LINE_BYTES / fields.word.bytes();
    let alignment = if tests.len() >= MIN_ALIGNED_LINES * per_line { per_line } else { 2 };
    // The root is the second of a pair, so that no two children straddle a line.
    let root = table.len().next_multiple_of(alignment) + 1;
    let (mut placed, mut first_children) = (vec![0], vec![0; tests.len()]);
    for (at, split) in order::splits(tree, root.div_ceil(2), per_line / 2) {
        let [left, right] = split.children;
        first_children[at] = placed.len();
        // A member's key is above the cut, and it goes left.
        placed.extend(if let Test::OneOf(_) = split.test { [right, left] } else { [left, right] });
    }
    table.resize(root, 0);
    table.extend(placed.iter().enumerate().map(|(position, &at)| match tests[at] {
        (0, field) => fields.leaf(position, field),
        (slot, cut) => fields.split(first_children[at], cut, slot),
    }));
    root
}
