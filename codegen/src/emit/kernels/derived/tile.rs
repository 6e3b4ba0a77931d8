//! Crosses for a tile of rows, a column at a time.
//!
//! Extended copies of a tile's rows would overflow the stack, and each value would then be searched
//! for its rank. Here the features that the crosses read are first laid out as *sources*, one
//! after another. A cross's keys then come from those in vectors, and lead straight to ranks.

use super::crosses::{CrossCode, Keys};
use crate::choose::ranks::Ranks;
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Statement};
use crate::lower::derived::Digit;
use crate::lower::forest::{Column, View};
use crate::lower::inputs::Inputs;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
The other columns come from crosses. A cross's key adds a stride for each of its factors, times
a category's index, or if a source plus a shift is above a cut. The key leads to where the
cross's values start in a pool, and a value to its rank.";

pub(in crate::emit::kernels) struct CrossedColumns<'a> {
    code: &'a CrossCode<'a>,
    inputs: Inputs,
    sources: Vec<Column>,
    /// For each column: where its cross's factors start and end. It has none if the column before
    /// it has the same cross.
    first_factors: Array,
    first_keys: Lookup,
    /// For each column: 0 if its cross is not hashed, and else 1 more than its unlisted start.
    unlisted: Lookup,
    positions: Lookup,
    first_ranks: Lookup,
    /// For each column and value.
    ranks: Array,
    /// For each factor: its source, its stride, and for a test, 1, its shift and its cut.
    factors: [Lookup; 5],
    key: Type,
}

impl<'a> CrossedColumns<'a> {
    /// `columns` are derived ones, in order.
    pub(in crate::emit::kernels) fn new(
        program: &mut Program,
        code: &'a CrossCode<'a>,
        inputs: Inputs,
        columns: &[&Ranks],
    ) -> Self {
        let (tables, lowered) = (code.tables, code.tables.lowered);
        let sources = lowered.sources(inputs).expect("slices were chosen for these crosses");
        let members = Vec::from_iter(
            tables
                .groups
                .iter()
                .flat_map(|group| group.members.iter().map(|member| (member, group.is_hashed))),
        );
        let (mut factors, mut ranks, mut each_column) = (Vec::new(), Vec::new(), Vec::new());
        let mut last = None;
        for own in columns {
            let (at, position) = tables.columns[own.column.feature - lowered.first_column];
            let (member, is_hashed) = members[at as usize];
            let unlisted = if is_hashed { member.unlisted + 1 } else { 0 };
            let firsts = [factors.len() as u64, member.first_key, ranks.len() as u64];
            each_column.push([firsts[0], firsts[1], unlisted, position, firsts[2]]);
            if last.replace(at) != Some(at) {
                factors.extend(member.cross.factors.iter().map(|&(digit, stride)| {
                    let digit: &Digit = &lowered.digits[digit];
                    let source = sources.partition_point(|other| *other < digit.column());
                    let [shift, cut] = digit.comparison(inputs).unwrap_or_default();
                    [source as u64, stride, matches!(digit, Digit::Side(_)).into(), shift, cut]
                }));
            }
            let lists = member.cross.entries.iter().map(|(_, values)| *values);
            let values = lists.chain([member.cross.unlisted]).map(|list| list[position as usize]);
            ranks.extend((0..=values.max().unwrap_or(0)).map(|value| {
                match (own.column.view, value) {
                    (View::Nonzero, 0) => own.missing() as u64,
                    _ => own.last_at_most(value.into()) as u64,
                }
            }));
        }

        let key = Keys::ty(members.iter().map(|(member, _)| *member));
        let of_columns = |at: usize| Vec::from_iter(each_column.iter().map(|fields| fields[at]));
        let kinds = [
            ("factor_sources", Type::Index),
            ("factor_strides", key),
            ("factor_is_test", Type::Index),
            ("factor_shifts", Type::U32),
            ("factor_cuts", Type::U32),
        ];
        let first_factors = [of_columns(0), vec![factors.len() as u64]].concat();
        Self {
            code,
            inputs,
            sources,
            first_factors: program.index_table("first_factors", &[], first_factors),
            first_keys: program.typed_lookup("first_keys", key, of_columns(1)),
            unlisted: program.lookup("unlisted_starts", of_columns(2)),
            positions: program.lookup("value_positions", of_columns(3)),
            first_ranks: program.lookup("first_value_ranks", of_columns(4)),
            ranks: program.index_table("value_ranks", &[], ranks),
            factors: std::array::from_fn(|at| {
                let (stem, ty) = kinds[at];
                program.typed_lookup(stem, ty, factors.iter().map(|fields| fields[at]).collect())
            }),
            key,
        }
    }

    /// Declares and fills the sources of the `count` rows from `start` on, and declares the keys.
    pub(in crate::emit::kernels) fn buffers(
        &self,
        program: &mut Program,
        block: &mut Block,
        batch: &Array,
        [start, count]: [&Expr; 2],
        rows: usize,
    ) -> [Array; 2] {
        block.comment(HOW_IT_WORKS);
        let sources = block.buffer("sources", Shape::array(Type::U32, &[self.sources.len(), rows]));
        block.each("row", count, |block, row| {
            block.push(Statement::KeepLoop);
            for (at, &column) in self.sources.iter().enumerate() {
                let value = self.inputs.read(program, &batch.row(start + row), column);
                let source = match column.categories() {
                    Some(_) => value,
                    None => self.inputs.key(program).call([value]),
                };
                block.set(&sources.row(at).at(row), source);
            }
        });
        block.each("source", self.sources.len(), |block, source| {
            block
                .count("row", count, rows, |block, row| block.set(&sources.row(source).at(row), 0));
        });
        let keys = block.buffer("cross_keys", Shape::array(self.key, &[rows]));
        block.each("row", rows, |block, row| block.set(&keys.at(row), 0));
        [sources, keys]
    }

    /// Fills the first `count` ranks of a column. The columns must come in order.
    pub(in crate::emit::kernels) fn rank(
        &self,
        block: &mut Block,
        column: &Expr,
        [sources, keys]: &[Array; 2],
        count: &Expr,
        ranks: &Array,
    ) {
        let [first, end] = [("first_factor", column.clone()), ("end", column + 1)]
            .map(|(name, at)| block.bind(name, self.first_factors.at(at).cast(Type::Index)));
        block.when(first.lt(&end), |block| {
            let first_key = block.bind("first_key", self.first_keys.at(column));
            block.each("row", keys.length(), |block, row| block.set(&keys.at(row), first_key));
            block.count("factor", first, end, |block, factor| {
                self.add_factor(block, factor, sources, keys)
            });
            self.find_starts(block, column, keys, count);
        });
        let position = block.bind("position", self.positions.at(column));
        let first_rank = block.bind("first_rank", self.first_ranks.at(column));
        scalar_rows(block, count, |block, row| {
            let value = self.code.pool.at(keys.at(row).cast(Type::Index) + position);
            block.set(
                &ranks.at(row),
                self.ranks.at(first_rank + value.cast(Type::Index)).cast(ranks.ty()),
            );
        });
    }

    fn add_factor(&self, block: &mut Block, factor: &Expr, sources: &Array, keys: &Array) {
        let [source, stride, is_test, shift, cut] = self.factors.each_ref().map(|of| of.at(factor));
        let source = block.bind("source", source);
        let source = sources.row(block.bind("source", source.below(sources.length())));
        let stride = block.bind("stride", stride);
        let category = |block: &mut Block| {
            block.each("row", keys.length(), |block, row| {
                block.add_to(&keys.at(row), source.at(row).cast(self.key) * &stride);
            });
        };
        let test = |block: &mut Block| {
            let (shift, cut) = (block.bind("shift", shift), block.bind("cut", cut));
            block.each("row", keys.length(), |block, row| {
                let goes_right = source.at(row).wrapping_add(shift).gt(cut);
                block.add_to(&keys.at(row), goes_right.select(&stride, 0));
            });
        };
        either(block, &is_test, test, category);
    }

    /// Replaces each key by the start of its values.
    fn find_starts(&self, block: &mut Block, column: &Expr, keys: &Array, count: &Expr) {
        let unlisted = block.bind("unlisted", self.unlisted.at(column));
        let replace = |block: &mut Block, start: &dyn Fn(Expr) -> Expr| {
            scalar_rows(block, count, |block, row| {
                block.set(&keys.at(row), start(keys.at(row)).cast(self.key))
            });
        };
        let hashed = |block: &mut Block| {
            if let Some(search) = &self.code.search {
                replace(block, &|key| search.call([key, &unlisted - 1]));
            }
        };
        let listed = |block: &mut Block| {
            self.code.starts.iter().for_each(|starts| replace(block, &|key| starts.at(key)));
        };
        match (&self.code.search, &self.code.starts) {
            (None, _) => listed(block),
            (_, None) => hashed(block),
            _ => either(block, &unlisted, hashed, listed),
        }
    }
}

/// Chooses by whether a number is above zero, with no test if that is known.
fn either(
    block: &mut Block,
    number: &Expr,
    yes: impl FnOnce(&mut Block),
    no: impl FnOnce(&mut Block),
) {
    match number.known() {
        Some(0) => no(block),
        Some(_) => yes(block),
        None => block.either(number.gt(0), yes, no),
    }
}

/// A loop of look-ups, for which gathers would be slower than loads.
fn scalar_rows(block: &mut Block, count: &Expr, body: impl FnOnce(&mut Block, &Expr)) {
    block.each("row", count, |block, row| {
        block.push(Statement::KeepLoop);
        body(block, row);
    });
}
