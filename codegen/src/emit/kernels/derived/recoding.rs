//! The code that fills the column of a [`Recoding`].

use treeforge_model::Side;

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
    let bits =
        |value: &Option<u32>| value.map_or(inputs.missing_bits(), |x| inputs.ty.encode(x.into()));
    let values = Vec::from_iter(values.iter().map(bits));
    let mut place = inputs.read(program, x, *source);
    if !edges.is_empty() {
        block.comment("Counts the edges below the input, halving the step each time.");
        // Padding gives the search fixed steps, and no key is above it.
        let mut keys = Vec::from_iter(edges.iter().map(|edge| inputs.key_of(*edge, Side::Right)));
        let places = values.len().next_power_of_two();
        keys.resize(places - 1, inputs.key_type().ones());
        let table = program.table("edges", inputs.key_type(), &[], keys);
        let key = block.bind("key", inputs.key(program).call([place]));
        place = Expr::index(0);
        for step in (0..places.ilog2()).rev().map(|power| 1 << power) {
            let is_past = table.at(&place + (step - 1)).lt(&key);
            place = block.bind("place", &place + is_past.cast(Type::Index) * step);
        }
    }
    // Floats are kept as their bits, since C has no constant for NaN.
    let is_float = inputs.ty.is_float();
    let stored = if is_float { Type::unsigned(inputs.ty.bits()) } else { inputs.ty };
    let value = program.table("recoded", stored, &[], values).at(place);
    block.set(&columns.at(*column), if is_float { value.reinterpret() } else { value });
}
