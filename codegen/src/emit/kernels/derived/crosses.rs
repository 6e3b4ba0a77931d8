//! The code that fills the columns of [crosses](crate::choose::derived::crosses).

use treeforge_model::Side;

use crate::choose::derived::crosses::{CrossTables, Group, Member};
use crate::choose::derived::perfect_hash::{BUCKET_FACTOR, SLOT_FACTOR};
use crate::emit::kernels::sets::SetCode;
use crate::ir::{Array, Block, Expr, Helper, Program, Shape};
use crate::lower::derived::Digit;
use crate::lower::forest::Test;
use crate::lower::inputs::Inputs;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
A cross is a table over several features. Each of its factors, a category or a test, gives a
digit of a key, and the key leads to where the cross's values start in a pool.";

/// The tables that rows and tiles share.
pub(crate) struct CrossCode<'a> {
    pub(super) tables: &'a CrossTables<'a>,
    pub(super) pool: Array,
    /// The type of a start in the pool.
    ty: Type,
    /// For the crosses that are not hashed, and for those that are, if there are any.
    pub(super) starts: Option<Array>,
    pub(super) search: Option<Helper<2>>,
}

impl<'a> CrossCode<'a> {
    pub(super) fn new(program: &mut Program, tables: &'a CrossTables<'a>) -> Self {
        let ty = Type::narrowest(tables.pool.len() as u64);
        let has = |is_hashed| tables.groups.iter().any(|group| group.is_hashed == is_hashed);
        Self {
            tables,
            pool: program.table("cross_values", Type::U8, &[], tables.pool.clone()),
            ty,
            starts: has(false)
                .then(|| program.table("cross_starts", ty, &[], tables.starts.clone())),
            search: has(true).then(|| define_search(program, tables, ty)),
        }
    }

    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        inputs: Inputs,
        x: &Array,
        columns: &Array,
    ) {
        let Self { tables, ty, .. } = *self;
        block.comment(HOW_IT_WORKS);
        let digits = digits(program, block, inputs, tables, x);
        let found = block.buffer("starts", Shape::array(ty, &[tables.lowered.crosses.len()]));
        let mut first = 0;
        for Group { is_hashed, members } in &tables.groups {
            let keys = Keys::new(program, members);
            let search = self.search.as_ref().filter(|_| *is_hashed).map(|search| {
                let unlisted = members.iter().map(|member| member.unlisted);
                (search, program.typed_lookup("cross_unlisted", ty, unlisted.collect()))
            });
            block.each("cross", members.len(), |block, cross| {
                let key = keys.key(block, cross, &digits);
                let start = match search {
                    Some((search, unlisted)) => search.call([key, unlisted.at(cross)]),
                    None => self.starts.as_ref().expect("this group is not hashed").at(key),
                };
                block.set(&found.at(cross + first), start);
            });
            first += members.len();
        }

        let greatest = tables.pool.iter().copied().max().unwrap_or(0);
        let (crosses, positions) = tables.columns.iter().copied().unzip();
        let crosses = program.lookup("column_crosses", crosses);
        let positions = program.lookup("column_positions", positions);
        block.each("k", tables.columns.len(), |block, k| {
            let value = self.pool.at(found.at(crosses.at(k)).cast(Type::Index) + positions.at(k));
            let column = columns.at(k + tables.lowered.first_column);
            block.set(&column, inputs.of_byte(program, value, greatest));
        });
    }
}

fn digits(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    tables: &CrossTables,
    x: &Array,
) -> Array {
    let digits = block.buffer("digits", Shape::array(Type::U32, &[tables.lowered.digits.len()]));
    let sets = tables.sets.as_ref().map(|sets| (sets, SetCode::new(program, sets)));
    for (at, digit) in tables.lowered.digits.iter().enumerate() {
        let value = match digit {
            Digit::Category(column) => inputs.read(program, x, *column),
            Digit::Side(split) => {
                let input = inputs.read(program, x, split.column);
                let (bit, side) = match (&split.test, &sets) {
                    // The passes drop such a test from a tree, so `at_most` does not expect it.
                    (&Test::AtMost { threshold: f64::INFINITY, missing: Side::Left }, _) => {
                        (Expr::literal(Type::U32, 1), Side::Left)
                    }
                    (&Test::AtMost { threshold, missing }, _) => {
                        let (holds, side) = inputs.at_most(program, input, threshold, missing);
                        (holds.cast(Type::U32), side)
                    }
                    (Test::OneOf(_), sets) => {
                        let (sets, code) = sets.as_ref().expect("every set has been placed");
                        let handle = Expr::literal(Type::U32, sets.handle(split));
                        (code.contains(handle, input), Side::Left)
                    }
                };
                if split.children[usize::from(side == Side::Right)] == 1 { bit } else { bit ^ 1 }
            }
        };
        block.set(&digits.at(at), value);
    }
    digits
}

/// For each cross of a group: its first key, and the position and stride of each of its digits.
pub(super) struct Keys {
    firsts: Array,
    positions: Array,
    strides: Array,
    ty: Type,
}

impl Keys {
    fn new(program: &mut Program, members: &[Member]) -> Self {
        let factors = || members.iter().flat_map(|member| &member.cross.factors);
        let row = &[members[0].cross.factors.len()];
        Self {
            firsts: program.index_table(
                "cross_keys",
                &[],
                members.iter().map(|m| m.first_key).collect(),
            ),
            positions: program.index_table(
                "cross_digits",
                row,
                factors().map(|f| f.0 as u64).collect(),
            ),
            strides: program.index_table("cross_strides", row, factors().map(|f| f.1).collect()),
            ty: Self::ty(members.iter()),
        }
    }

    /// The type that holds every key of these crosses.
    pub(super) fn ty<'a>(members: impl Iterator<Item = &'a Member<'a>>) -> Type {
        let end = members.map(|member| member.first_key + member.cross.n_keys).max();
        if end > Some(u32::MAX.into()) { Type::U64 } else { Type::U32 }
    }

    fn key(&self, block: &mut Block, cross: &Expr, digits: &Array) -> Expr {
        let (positions, strides) = (self.positions.row(cross), self.strides.row(cross));
        let key = block.variable("key", self.firsts.at(cross).cast(self.ty));
        for k in 0..positions.length() {
            let digit = digits.at(positions.at(k)).cast(self.ty);
            // The first stride is 1.
            block.add_to(&key, if k == 0 { digit } else { digit * strides.at(k).cast(self.ty) });
        }
        key
    }
}

/// The look-up that [`perfect_hash`](crate::choose::derived::perfect_hash) describes.
fn define_search(program: &mut Program, tables: &CrossTables, ty: Type) -> Helper<2> {
    // An empty slot has the key 0, which no row has.
    let entries = tables.hash.slots.iter().map(|at| at.map_or((0, 0), |at| tables.hashed[at]));
    let (keys, starts) = entries.unzip();
    let keys = program.index_table("hashed_keys", &[], keys);
    let starts = program.table("hashed_starts", ty, &[], starts);
    let pilots = program.index_table("pilots", &[], tables.hash.pilots.clone());
    let name = format!("search_{}", keys.whole.name);
    let doc = "Where a key's values start, by a perfect hash, or `unlisted` if it has none.";
    let parameters = [("key", Type::U64), ("unlisted", ty)];
    program.helper_or_routine(&name, doc, parameters, |_, block, [key, unlisted]| {
        let times = |factor| key.wrapping_mul(Expr::literal(Type::U64, factor));
        let spread =
            |x: Expr, table: &Array| (((x >> 32) * table.length()) >> 32).cast(Type::Index);
        let pilot =
            block.bind("pilot", pilots.at(spread(times(BUCKET_FACTOR), &pilots)).cast(Type::U64));
        let slot =
            block.bind("slot", spread(times(SLOT_FACTOR).wrapping_mul(pilot * 2 + 1), &keys));
        // Whether a key is listed is hard to predict, so this must not become a branch.
        let is_listed = keys.at(&slot).cast(Type::U64).eq(&key).cast(ty);
        ((starts.at(&slot) ^ &unlisted) * is_listed) ^ unlisted
    })
}
