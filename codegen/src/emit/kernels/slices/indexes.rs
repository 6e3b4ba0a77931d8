//! Category indexes for the rows of a tile, which take no search: a code is an input's whole part.

use crate::choose::ranks::Ranks;
use crate::ir::{Array, Block, Expr, Lookup, Program};
use crate::lower::forest::{Categories, View};
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
A category's index is its code. Adding a large power of two leaves the nearest whole number in
the low bits, which vectors can do where they cannot convert.";

pub(super) struct Indexes {
    /// The different kinds of category.
    kinds: Vec<Categories>,
    /// For each column: 1 more than the position of its kind, or 0 for a number; and its codes.
    kind_numbers: Lookup,
    codes: Lookup,
}

impl Indexes {
    /// `None` if every column is ranked as a number.
    pub(super) fn new(program: &mut Program, columns: &[&Ranks]) -> Option<Self> {
        let views = || columns.iter().map(|ranks| ranks.column.view);
        let categories = |view| if let View::Category(own) = view { Some(own) } else { None };
        let mut kinds = Vec::from_iter(views().map(View::kind).filter_map(categories));
        kinds.sort_unstable();
        kinds.dedup();
        let number = |view: View| {
            categories(view.kind()).map_or(0, |own| kinds.partition_point(|kind| *kind <= own))
        };
        let numbers = views().map(|view| number(view) as u64).collect();
        let codes = views().map(|view| categories(view).map_or(0, |own| own.codes.into()));
        (!kinds.is_empty()).then(|| Self {
            kind_numbers: program.lookup("category_kinds", numbers),
            codes: program.typed_lookup("category_codes", Type::I32, codes.collect()),
            kinds,
        })
    }

    /// For each kind, whether a column is of it, and the code that then fills its `indexes`.
    /// `gather` fills the `numbers`, which are floats.
    pub(super) fn cases(
        &self,
        block: &Block,
        column: &Expr,
        [indexes, numbers]: [&Array; 2],
        gather: impl Fn(&mut Block),
    ) -> Vec<(Expr, Block)> {
        let case = |(at, kind): (usize, &Categories)| {
            let code = block.nested(|block| {
                gather(block);
                block.comment(HOW_IT_WORKS);
                let codes = block.bind("codes", self.codes.at(column).cast(numbers.ty()));
                block.each("row", indexes.length(), |block, row| {
                    let index = index(block, *kind, &codes, numbers.at(row));
                    block.set(&indexes.at(row), index.cast(indexes.ty()));
                });
            });
            (self.kind_numbers.at(column).eq(at + 1), code)
        };
        self.kinds.iter().enumerate().map(case).collect()
    }
}

/// An integer whose low bits are a number's index. Each choice stands alone, lest it be a branch.
fn index(block: &mut Block, kind: Categories, codes: &Expr, number: Expr) -> Expr {
    let (ty, x) = (number.ty, block.bind("number", number));
    let capped = block.bind("capped", x.lt(codes).select(&x, codes));
    let is_code = if kind.negative_fractions_are_zero { x.gt(-1.0) } else { x.ge(0.0) };
    let mut code = block.bind("code", is_code.select(capped, codes));
    let is_other = (!kind.others_are_missing).then(|| {
        let bits = Type::unsigned(ty.bits());
        block.bind("is_other", code.ge(codes).cast(bits) - x.is_nan().cast(bits))
    });
    if kind.negative_fractions_are_zero {
        code = block.bind("code", code.gt(0.0).select(&code, 0.0));
    }
    let power = 1.0 / if ty == Type::F32 { f32::EPSILON.into() } else { f64::EPSILON };
    let sum = block.bind("sum", &code + power);
    let bits = sum.reinterpret();
    let whole = &bits - (sum - power).gt(code).cast(bits.ty);
    is_other.into_iter().fold(whole, |whole, is_other| whole + is_other)
}
