//! The code that unpacks a split's test and a leaf's payload.

use treeforge_model::Side;

use super::reader::{Reader, advance};
use crate::choose::compact::bits::Numbers;
use crate::choose::compact::leaves::{LeafFormat, Storage};
use crate::choose::compact::splits::TestFormat;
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

/// The test at `at`, with a cut of this type, and the bits that it takes there.
pub(super) fn read_test(
    format: &TestFormat,
    program: &mut Program,
    block: &mut Block,
    reader: &Reader,
    at: &Expr,
    ty: Type,
) -> (UnpackedTest, Expr) {
    let (before_route, before_cut) =
        (format.column_width(), format.column_width() + format.route_width());
    let (column, route, field, width);
    if let Some(pool) = &format.pool {
        let number = block.bind("test", reader.field(at, pool.number_width(), Type::Index));
        let [heads, fields] = format.pool_tables();
        let head =
            block.bind("head", look_up(program, "test_columns", &heads, &number, Type::Index));
        let own =
            if format.route.is_some() { head.clone() } else { &head & ((1 << before_route) - 1) };
        column = block.bind("column", if before_route == 0 { Expr::index(0) } else { own });
        route = (head >> before_route).cast(ty);
        field = look_up(program, "test_cuts", &fields, &number, ty);
        width = Expr::index(pool.number_width());
    } else {
        let bits = reader.record(block, at, format.widest_in_tree());
        column = block.bind("column", bits.field(0, before_route, Type::Index));
        route = bits.field(before_route, format.route_width(), ty);
        let own =
            block.bind("width", look_up(program, "widths", &format.widths, &column, Type::Index));
        field = match own.known() {
            Some(width) => bits.field(before_cut, width as usize, ty),
            None => (bits.peek(before_cut) & ones(&own)).cast(ty),
        };
        width = own + before_cut;
    }
    let missing_left = match format.route {
        Some(side) => Expr::literal(ty, (side == Side::Left).into()),
        None => block.bind("missing_left", route),
    };
    let base = look_up(program, "least_cuts", &format.bases, &column, ty);
    let cut = block.bind("cut", (field << format.shift) + base);
    (UnpackedTest { column, missing_left, cut }, width)
}

fn ones(width: &Expr) -> Expr {
    (Expr::index(1) << width) - 1
}

/// Reads the leaves of one tree.
pub(super) struct LeafCode<'a> {
    format: &'a LeafFormat,
    /// The bits of each.
    pub(super) width: Expr,
    /// What the tree's head adds to the format's shift.
    shift: Expr,
}

impl<'a> LeafCode<'a> {
    /// Reads the head of the tree at `at`, if trees have one, and moves past it.
    pub(super) fn take_head(
        format: &'a LeafFormat,
        block: &mut Block,
        reader: &Reader,
        at: &Expr,
    ) -> Self {
        let &Storage::ByTree { head: [for_width, for_shift], .. } = &format.storage else {
            return Self { format, width: Expr::index(format.width(0)), shift: Expr::index(0) };
        };
        let bits = reader.record(block, at, for_width + for_shift);
        let width = block.bind("leaf_width", bits.field(0, for_width, Type::Index));
        let shift = block.bind("leaf_shift", bits.field(for_width, for_shift, Type::Index));
        advance(block, at, &Expr::index(for_width + for_shift));
        Self { format, width, shift }
    }

    /// The payload of the leaf at `at`.
    pub(super) fn payload(
        &self,
        program: &mut Program,
        block: &mut Block,
        reader: &Reader,
        at: &Expr,
    ) -> Expr {
        let format = self.format;
        let word = match format.ty {
            Type::Class | Type::Index => Type::Index,
            ty => Type::unsigned(ty.bits()),
        };
        let field = match &format.storage {
            Storage::InPlace => reader.field(at, format.span.width, word),
            Storage::Pooled(pool) => {
                let number = reader.field(at, pool.number_width(), Type::Index);
                look_up(program, "leaves", &pool.records, &number, word)
            }
            Storage::ByTree { .. } => {
                let bits = reader.peek(at, format.widest_in_tree(), Type::Index);
                (bits & ones(&self.width)).cast(word) << &self.shift
            }
        };
        let bits = (field << format.span.shift).wrapping_add(Expr::literal(word, format.base));
        let bits = block.bind("payload", bits);
        if format.ty.is_float() { bits.reinterpret() } else { bits.cast(format.ty) }
    }
}

/// The number at a position among these.
pub(super) fn look_up(
    program: &mut Program,
    name: &str,
    numbers: &[u64],
    position: &Expr,
    ty: Type,
) -> Expr {
    let (form, least) = Numbers::new(numbers);
    let above = match form {
        Numbers::Same => Expr::literal(ty, 0),
        Numbers::Counting => position.cast(ty),
        Numbers::Table(stored) => {
            let rest = numbers.iter().map(|number| number - least).collect();
            program.table(name, stored, &[], rest).at(position).cast(ty)
        }
    };
    above + Expr::literal(ty, least)
}
