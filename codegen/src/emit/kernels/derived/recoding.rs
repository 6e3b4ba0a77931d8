//! The code that fills the column of a [`Recoding`].

use crate::ir::{Array, Block, Expr, Program};
use crate::lower::derived::Recoding;
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(super) fn fill(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    recoding: &Recoding,
    x: &Array,
    columns: &Array,
) {
    let Recoding { column, source, edges, values } = recoding;
    let mut place = inputs.read(program, x, *source);
    if !edges.is_empty() {
        block.comment("Counts the edges below the input, halving the step each time.");
        let table = program.table("edges", inputs.key_type(), &[], edges.clone());
        let key = block.bind("key", inputs.key(program).call([place]));
        place = Expr::index(0);
        for step in (0..values.len().ilog2()).rev().map(|power| 1 << power) {
            let is_past = table.at(&place + (step - 1)).lt(&key);
            place = block.bind("place", &place + is_past.cast(Type::Index) * step);
        }
    }
    // Floats are kept as their bits, since C has no constant for NaN.
    let is_float = inputs.ty.is_float();
    let stored = if is_float { Type::unsigned(inputs.ty.bits()) } else { inputs.ty };
    let value = program.table("recoded", stored, &[], values.clone()).at(place);
    block.set(&columns.at(*column), if is_float { value.reinterpret() } else { value });
}
