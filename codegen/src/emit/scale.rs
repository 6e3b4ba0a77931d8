//! The constants by which users convert to and from integers.

use crate::Options;
use crate::ir::{Constant, Expr, Program, Type};
use crate::layout::Inputs;
use crate::rewrite::Rewritten;

pub(super) fn emit(
    program: &mut Program,
    rewritten: &Rewritten,
    options: &Options,
    inputs: Inputs,
) {
    let mut constant =
        |name, doc, alias, value| program.constants.push(Constant { name, doc, alias, value });
    if options.missing {
        let missing = Expr::float(inputs.ty, inputs.missing());
        constant("MISSING", "The input for a missing value.", Some("Input"), missing);
    }
    if options.output.is_integer() {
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
