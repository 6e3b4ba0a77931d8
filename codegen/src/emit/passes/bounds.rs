//! The pass that shows a compiler which checks bounds that indexes are within them.

use crate::ir::{Array, Dim, Expr, Helper, Kind, Program, Rewrite, Statement};
use crate::types::Type;

/// Proves the bounds that kernels have asked for. In small flash it proves all, since one check
/// would link the panic machinery, which is larger than many models.
pub(crate) fn avoid_bounds_checks(program: &mut Program, classes: usize) {
    program.functions.iter_mut().for_each(|function| ProveBounds.run(&mut function.body));
    if !program.target.has_small_flash {
        return;
    }
    let doc = "An index that is always below `length`, in a form that cannot panic.";
    let parameters = [("index", Type::Index), ("length", Type::Index)];
    let within = program.helper("within", doc, parameters, |_, _, [index, length]| {
        index.lt(length).select(&index, 0)
    });
    let mut pass = ClampIndexes { within, classes };
    super::for_small_processors(program).for_each(|function| pass.run(&mut function.body));
}

/// Turns each [`Kind::Below`] into a mask or a comparison, which is cheaper than a check.
struct ProveBounds;

impl Rewrite for ProveBounds {
    fn expr(&mut self, expr: &mut Expr) {
        *expr = match &*expr.kind {
            Kind::Below(index, bound @ 2..) if bound.is_power_of_two() => index & (bound - 1),
            Kind::Below(index, bound) => index.lt(*bound).select(index, 0),
            _ => return,
        };
    }
}

struct ClampIndexes {
    within: Helper<2>,
    classes: usize,
}

impl ClampIndexes {
    fn clamped(&self, index: &Expr, length: usize) -> Expr {
        match *index.kind {
            Kind::Literal(_) | Kind::Feature(_) => index.clone(),
            _ => self.within.call([index.clone(), Expr::index(length)]),
        }
    }
}

impl Rewrite for ClampIndexes {
    /// That code never reaches a microcontroller.
    fn enters(&self, statement: &Statement) -> bool {
        !matches!(statement, Statement::IfVectors(..))
    }

    /// A number becomes a class by indexing the list of classes.
    fn expr(&mut self, expr: &mut Expr) {
        if let (Kind::Cast(index), Type::Class) = (&*expr.kind, expr.ty) {
            *expr = self.clamped(index, self.classes).cast(Type::Class);
        }
    }

    fn array(&mut self, array: &mut Array) {
        for (index, dim) in array.indexes.iter_mut().zip(&array.whole.shape.dims) {
            if !matches!(dim, Dim::Rows | Dim::Unsized) {
                *index = self.clamped(index, dim.length());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Function, Linkage, Op, Shape};
    use crate::target::Target;

    /// What becomes of the index in `x[index(k)]`.
    fn after_the_pass(target: Target, index: fn(Expr) -> Expr) -> Kind {
        let mut function = Function::new("f", Linkage::Public, "");
        let x = function.reads("x", Shape::array(Type::U8, &[8]));
        let k = function.scalar("k", Type::Index);
        function.returns(x.at(index(k)));
        let mut program = Program::new(target);
        program.functions.push(function);
        avoid_bounds_checks(&mut program, 0);
        let Statement::Return(value) = &program.functions[0].body.statements[0] else { panic!() };
        let Kind::Element(array) = &*value.kind else { panic!() };
        Kind::clone(&array.indexes[0].kind)
    }

    #[test]
    fn a_known_bound_becomes_a_mask_or_a_comparison() {
        let on_a_server = |index| after_the_pass(Target::SERVER, index);
        assert!(
            matches!(on_a_server(|k| k.below(8)), Kind::Binary(Op::BitAnd, _, mask) if mask.known() == Some(7))
        );
        assert!(matches!(on_a_server(|k| k.below(7)), Kind::Select(..)));
        assert!(matches!(on_a_server(|k| k), Kind::Variable(_)));
    }

    #[test]
    fn small_flash_clamps_every_index_that_varies() {
        let in_small_flash = |index| after_the_pass(Target::MICROCONTROLLER, index);
        assert!(matches!(in_small_flash(|k| k), Kind::Call(call) if call.function == "within"));
        assert!(matches!(in_small_flash(|_| Expr::index(3)), Kind::Literal(3)));
    }
}
