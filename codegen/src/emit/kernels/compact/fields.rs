//! The code that unpacks a split's test and a leaf's payload.

use treeforge_model::Side;

use super::reader::Reader;
use crate::choose::compact::leaves::LeafFormat;
use crate::choose::compact::splits::{ByColumn, TestFormat};
use crate::ir::{Block, Expr, Program};
use crate::types::Type;

/// A test in code.
pub(super) struct UnpackedTest {
    /// A position in [`TestFormat::columns`].
    pub(super) column: Expr,
    /// 1 or 0.
    pub(super) missing_left: Expr,
    pub(super) cut: Expr,
}

/// Reads the test at `cursor`, and moves past it. Also gives the bits that it took there.
pub(super) fn take_test(
    format: &TestFormat,
    program: &mut Program,
    block: &mut Block,
    reader: &Reader,
    cursor: &Expr,
    ty: Type,
) -> (UnpackedTest, Expr) {
    let record = format.pool.as_ref().map(|pool| block.bind("record", reader.locate(pool, cursor)));
    let at = record.as_ref().unwrap_or(cursor);
    let (before_route, before_cut) =
        (format.column_width(), format.column_width() + format.route_width());

    let bits = reader.record(block, at, format.widest_record());
    let column = block.bind("column", bits.field(0, before_route, Type::Index));
    let missing_left = match format.route {
        Some(side) => Expr::literal(ty, (side == Side::Left).into()),
        None => block.bind("missing_left", bits.field(before_route, 1, ty)),
    };
    let width = by_column(program, "widths", &format.widths, &column, reader.position);
    let width = block.bind("width", width);
    let field = match width.known() {
        Some(width) => bits.field(before_cut, width as usize, ty),
        None => bits.peek(before_cut, ty) & ((Expr::literal(ty, 1) << &width) - 1),
    };
    let base = by_column(program, "least_cuts", &format.bases, &column, ty);
    let cut = block.bind("cut", (field << format.shift) + base);

    let taken = match &format.pool {
        Some(pool) => Expr::literal(reader.position, pool.number_width() as u64),
        None => width + before_cut,
    };
    if taken.known() != Some(0) {
        block.add_to(cursor, &taken);
    }
    (UnpackedTest { column, missing_left, cut }, taken)
}

/// The payload of the leaf at `at`.
pub(super) fn read_leaf(
    format: &LeafFormat,
    block: &mut Block,
    reader: &Reader,
    at: &Expr,
) -> Expr {
    let at = format
        .pool
        .as_ref()
        .map_or(at.clone(), |pool| block.bind("record", reader.locate(pool, at)));
    let word = match format.ty {
        Type::Class | Type::Index => Type::Index,
        ty => Type::unsigned(ty.bits()),
    };
    let field = reader.field(&at, format.field_width, word) << format.shift;
    let bits = block.bind("payload", field.wrapping_add(Expr::literal(word, format.base)));
    if format.ty.is_float() { bits.reinterpret() } else { bits.cast(format.ty) }
}

/// The number that a column has among these.
pub(super) fn by_column(
    program: &mut Program,
    name: &str,
    numbers: &[u64],
    column: &Expr,
    ty: Type,
) -> Expr {
    let (form, least) = ByColumn::new(numbers);
    let above = match form {
        ByColumn::Same => Expr::literal(ty, 0),
        ByColumn::Counting => column.cast(ty),
        ByColumn::Table(stored) => {
            let rest = numbers.iter().map(|number| number - least).collect();
            program.table(name, stored, &[], rest).at(column).cast(ty)
        }
    };
    above + Expr::literal(ty, least)
}
