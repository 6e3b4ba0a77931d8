//! Nested `if` and `else`, as a person would write them.

use treeforge_model::Side;

use super::sets::{self, SetTable};
use super::{Inputs, Kernel, Sink};
use crate::forest::{Forest, Payload, Split, Test, Tree};
use crate::ir::{Array, Block, Call, Expr, Function, Linkage, Program, Shape, Statement, Type};

/// Deeper subtrees move into functions. C99 promises only 127 levels, and rustc recurses on them.
const MAX_NESTING: usize = 24;
/// Larger subtrees move into functions, since optimisers are slow on huge ones.
const MAX_FUNCTION_NODES: usize = 2047;

pub(super) struct IfElse<'a> {
    forest: &'a Forest,
    inputs: Inputs,
    wide_sets: Option<SetTable>,
}

/// The subtrees of one tree that have been given a function, but no code yet.
struct Outline<'a> {
    tree: &'a Tree,
    is_outlined: Vec<bool>,
    pending: Vec<(String, usize)>,
}

impl<'a> IfElse<'a> {
    pub(super) fn new(program: &mut Program, forest: &'a Forest, inputs: Inputs) -> Self {
        let wide = forest.splits().filter(|split| sets::is_wide(split, Type::U64));
        Self { forest, inputs, wide_sets: SetTable::new(program, wide) }
    }

    /// Code that returns the payload of the leaf below `at`. It recurses [`MAX_NESTING`] deep at most.
    fn descend(
        &self,
        program: &mut Program,
        outline: &mut Outline,
        block: &mut Block,
        x: &Array,
        at: usize,
    ) {
        let node = &outline.tree.nodes[at];
        let Some(split) = &node.split else {
            let payload = Expr::literal(self.forest.payload_type(), node.payload);
            return block.push(Statement::Return(payload));
        };
        if std::mem::take(&mut outline.is_outlined[at]) {
            return block.push(Statement::Return(self.call(program, outline, "subtree", x, at)));
        }
        let (condition, when_true) = self.condition(program, x, split);
        let [left, right] = split.children;
        let [yes, no] = if when_true == Side::Left { [left, right] } else { [right, left] }
            .map(|child| block.nested(|block| self.descend(program, outline, block, x, child)));
        if let Test::OneOf(members) = &split.test {
            block.push(Statement::SetComment(split.column.feature, members.clone()));
        }
        block.push(Statement::If(condition, yes, no));
    }

    /// A comparison, and where a row goes when it holds. It fails for NaN, which so takes its route.
    fn condition(&self, program: &mut Program, x: &Array, split: &Split) -> (Expr, Side) {
        let input = self.inputs.read(program, x, split.column);
        match &split.test {
            &Test::AtMost { threshold, missing } => {
                self.inputs.at_most(program, input, threshold, missing)
            }
            Test::OneOf(members) => {
                let member =
                    match self.wide_sets.as_ref().filter(|_| sets::is_wide(split, Type::U64)) {
                        Some(sets) => {
                            sets.contains(Expr::literal(Type::U32, sets.handle(split)), input)
                        }
                        None => {
                            let word =
                                if sets::is_wide(split, Type::U32) { Type::U64 } else { Type::U32 };
                            (Expr::literal(word, sets::as_word(members)) >> input) & 1
                        }
                    };
                (member.ne(0), Side::Left)
            }
        }
    }

    fn call(
        &self,
        program: &mut Program,
        outline: &mut Outline,
        stem: &str,
        x: &Array,
        at: usize,
    ) -> Expr {
        let name = program.fresh_name(stem);
        let call = Call::new(&name, [x.lend()]).returning(self.forest.payload_type());
        outline.pending.push((name, at));
        call
    }

    fn define_pending(&self, program: &mut Program, mut outline: Outline) {
        while let Some((name, at)) = outline.pending.pop() {
            let mut function = Function::new(name, Linkage::Outlined, "");
            let x = function.reads("x", self.inputs.shape());
            function.result = Some(Shape::scalar(self.forest.payload_type()));
            self.descend(program, &mut outline, &mut function.body, &x, at);
            program.functions.push(function);
        }
    }
}

impl Kernel for IfElse<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: Sink) {
        for (index, tree) in self.forest.trees.iter().enumerate() {
            let mut outline = Outline::new(tree);
            if let Payload::Answer(_) = self.forest.payload {
                self.descend(program, &mut outline, block, x, 0);
            } else {
                let payload = self.call(program, &mut outline, "tree", x, 0);
                sink(block, &Expr::index(index), payload);
            }
            self.define_pending(program, outline);
        }
    }
}

impl<'a> Outline<'a> {
    /// Cuts the tree into pieces within the limits: by size from the leaves up, then by depth.
    fn new(tree: &'a Tree) -> Self {
        let mut is_outlined = vec![false; tree.nodes.len()];
        let mut size = vec![1; tree.nodes.len()];
        let splits = || {
            tree.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.split.as_ref()?)))
        };
        for (at, split) in splits().rev() {
            size[at] = 1 + size[split.children[0]] + size[split.children[1]];
            if size[at] > MAX_FUNCTION_NODES {
                size[at] = 3;
                split.children.iter().for_each(|child| is_outlined[*child] = true);
            }
        }
        let mut nesting = vec![0; tree.nodes.len()];
        for (at, split) in splits() {
            is_outlined[at] |= nesting[at] == MAX_NESTING;
            let below = if is_outlined[at] { 1 } else { nesting[at] + 1 };
            split.children.iter().for_each(|child| nesting[*child] = below);
        }
        Self { tree, is_outlined, pending: Vec::new() }
    }
}
