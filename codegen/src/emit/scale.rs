//! The constants by which users convert to and from integers.

use crate::ir::{Constant, Expr, Program};
use crate::lower::Lowered;
use crate::types::Type;

pub(super) fn emit(program: &mut Program, lowered: &Lowered, has_missing_input: bool) {
    let (rewritten, inputs) = (&lowered.rewritten, lowered.domain.inputs);
    let mut constant =
        |name, doc, alias, value| program.constants.push(Constant { name, doc, alias, value });
    if has_missing_input {
        let missing = Expr::float(inputs.ty, inputs.missing());
        constant("MISSING", "The input for a missing value.", Some("Input"), missing);
    }
    if !lowered.output.is_float() {
        let [scale, bound] =
            [rewritten.scale, rewritten.error_bound].map(|x| Expr::float(Type::F64, x));
        constant("OUTPUT_SCALE", "What an output is divided by to give the value.", None, scale);
        constant(
            "OUTPUT_ERROR",
            "That value is never further than this from the model's.",
            None,
            bound,
        );
    }
}
