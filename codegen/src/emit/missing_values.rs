//! The function through which every input passes, if some numbers stand for a missing value.

use treeforge_model::Side;

use super::inputs::OR_MISSING;
use crate::ir::{Block, Expr, Program};
use crate::lower::domain::Domain;
use crate::lower::inputs::MissingValues;
use crate::types::Type;

pub(super) fn emit(program: &mut Program, domain: &Domain) {
    let doc = "Turns an input that stands for a missing value into one.";
    let x = ("x", domain.inputs.number_type());
    match domain.inputs.missing_values {
        MissingValues::None => {}
        MissingValues::Shared => {
            program.helper_or_routine(OR_MISSING, doc, [x], |program, block, [x]| {
                or_missing(program, block, domain, &x, &Expr::index(0))
            });
        }
        MissingValues::ByFeature => {
            let parameters = [x, ("feature", Type::Index)];
            program.helper_or_routine(
                OR_MISSING,
                doc,
                parameters,
                |program, block, [x, feature]| or_missing(program, block, domain, &x, &feature),
            );
        }
    }
}

fn or_missing(
    program: &mut Program,
    block: &mut Block,
    domain: &Domain,
    x: &Expr,
    feature: &Expr,
) -> Expr {
    let (inputs, all) = (domain.inputs, &domain.missing_keys);
    let key = inputs.key(program).call([x.clone()]);
    let key =
        block.bind("key", key.wrapping_add(Expr::literal(key.ty, inputs.missing_left_shift())));
    // A feature with fewer ranges takes that of a missing input, which changes nothing.
    let nothing = [inputs.key_of(inputs.missing(), Side::Left); 2];
    let is_in_range = |nth: usize| {
        let mut lookup = |stem, of: fn([u64; 2]) -> u64| {
            let ranges = all.iter().map(|ranges| ranges.get(nth).copied().unwrap_or(nothing));
            let numbers = ranges.map(|range| of(range) & key.ty.ones());
            program.typed_lookup(stem, key.ty, numbers.collect()).at(feature)
        };
        // Taking away the first key wraps every smaller one around, so one comparison tests both ends.
        let offset = key.wrapping_add(lookup("missing_offsets", |[first, _]| first.wrapping_neg()));
        offset.lt(lookup("missing_widths", |[first, last]| last - first + 1))
    };
    let most = all.iter().map(Vec::len).max().unwrap_or(0);
    let is_missing = (0..most).map(is_in_range).reduce(|a, b| a.or(b));
    is_missing.map_or(x.clone(), |is_missing| is_missing.select(inputs.missing_number(), x))
}
