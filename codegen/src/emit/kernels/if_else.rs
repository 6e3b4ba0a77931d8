//! The code of [nested `if` and `else`](crate::choose::if_else).

use treeforge_model::Side;

use super::code::{RowCode, RowSink};
use super::sets::SetCode;
use crate::choose::if_else::IfElse;
use crate::choose::sets::{self, WideSets};
use crate::ir::{Array, Block, Call, Expr, Function, Helper, Linkage, Program, Shape, Statement};
use crate::lower::forest::{Forest, Payload, Split, Test, Tree};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(super) struct IfElseCode<'a> {
    forest: &'a Forest,
    inputs: Inputs,
    plan: &'a IfElse,
    wide_sets: Option<(&'a WideSets, SetCode)>,
}

/// The subtrees of one tree that have been given a function, but no code yet.
struct Outline<'a> {
    tree: &'a Tree,
    is_twig: &'a [bool],
    is_outlined: Vec<bool>,
    pending: Vec<(String, usize)>,
}

impl<'a> IfElseCode<'a> {
    pub(super) fn new(
        program: &mut Program,
        forest: &'a Forest,
        inputs: Inputs,
        plan: &'a IfElse,
    ) -> Self {
        let wide_sets = plan.wide_sets.as_ref().map(|sets| (sets, SetCode::new(program, sets)));
        Self { forest, inputs, plan, wide_sets }
    }

    /// Code that returns the payload of the leaf below `at`. Outlining bounds its recursion.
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
        if outline.is_twig[at] {
            let payload = self.twig(program, outline.tree, block, x, at);
            return block.push(Statement::Return(payload));
        }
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

    /// The payload of the leaf below `at`, found without a branch.
    fn twig(
        &self,
        program: &mut Program,
        tree: &Tree,
        block: &mut Block,
        x: &Array,
        at: usize,
    ) -> Expr {
        let (node, ty) = (&tree.nodes[at], self.forest.payload_type());
        let Some(split) = &node.split else { return Expr::literal(ty, node.payload) };
        let [left, right] = [("left", 0), ("right", 1)].map(|(name, side)| {
            let payload = self.twig(program, tree, block, x, split.children[side]);
            block.bind(name, payload)
        });
        let (condition, when_true) = self.condition(program, x, split);
        let [yes, no] = if when_true == Side::Left { [left, right] } else { [right, left] };
        either(program, ty).call([condition, yes, no])
    }

    /// A comparison, and where a row goes when it holds. It fails for NaN, which so takes its route.
    fn condition(&self, program: &mut Program, x: &Array, split: &Split) -> (Expr, Side) {
        let input = self.inputs.read(program, x, split.column);
        match &split.test {
            &Test::AtMost { threshold, missing } if self.plan.compares_keys => {
                self.inputs.at_most_by_keys(program, input, threshold, missing)
            }
            &Test::AtMost { threshold, missing } => {
                self.inputs.at_most(program, input, threshold, missing)
            }
            Test::OneOf(members) => {
                let member =
                    match self.wide_sets.as_ref().filter(|_| sets::is_wide(split, Type::U64)) {
                        Some((sets, code)) => {
                            code.contains(Expr::literal(Type::U32, sets.handle(split)), input)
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

impl RowCode for IfElseCode<'_> {
    fn row(&self, program: &mut Program, block: &mut Block, x: &Array, sink: RowSink) {
        for (index, tree) in self.forest.trees.iter().enumerate() {
            let (is_twig, is_outlined) =
                (&self.plan.is_twig[index], self.plan.is_outlined[index].clone());
            let mut outline = Outline { tree, is_twig, is_outlined, pending: Vec::new() };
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

/// Chooses between floats by their bits, since compilers would branch on a plain conditional.
fn either(program: &mut Program, ty: Type) -> Helper<3> {
    let name = format!("either_f{}", ty.bits());
    let doc = "`yes` if the condition holds, else `no`, without a branch.";
    let parameters = [("condition", Type::Bool), ("yes", ty), ("no", ty)];
    program.helper(&name, doc, parameters, |_, block, [condition, yes, no]| {
        let difference = block.bind("difference", yes.reinterpret() ^ no.reinterpret());
        (no.reinterpret() ^ (condition.cast(difference.ty) * difference)).reinterpret()
    })
}
