//! The slices of [listed sets](crate::choose::slices::listed), made for one group of trees at a time.

use super::offsets;
use super::ranks::UNROLLED;
use super::words::Words;
use crate::choose::slices::Slices;
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Statement};
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
These trees' sets of categories become slices, eight at a time. Each member's byte says which
of the eight hold it. The table says which send a category right: all, unless it is a member.";

pub(super) struct ListedSets {
    /// For each of the circuit's columns, its position among the listed ones, or their number.
    positions: Lookup,
    n_columns: usize,
    /// The place of each rank of each listed column, and where each column's start.
    rank_places: Array,
    rank_starts: Lookup,
    /// The first look-up of each group, and the end.
    first_look_ups: Array,
    /// Each look-up's column, and its first row of members.
    columns: Lookup,
    first_members: Array,
    /// How far each member's place is from the last one's, which takes fewer digits in source.
    member_gaps: Array,
    member_bytes: Array,
    table_bytes: usize,
    first_slice: usize,
}

/// What a tile keeps for its look-ups.
pub(super) struct Buffers {
    /// For each listed column, each row's place.
    places: Array,
    table: Array,
    bytes: Array,
}

impl ListedSets {
    /// `None` if no set is listed.
    pub(super) fn new(program: &mut Program, plan: &Slices) -> Option<Self> {
        let (circuit, listed) = (&plan.circuit, &plan.circuit.listed);
        let table_bytes = circuit.listed_table_bytes()?;
        let look_ups = || plan.group_sets.iter().flat_map(|group| &group.look_ups);
        let (mut first_members, mut gaps, mut bytes) = (vec![0], Vec::new(), Vec::new());
        for look_up in look_ups() {
            let mut last = 0;
            for (place, byte) in listed[look_up.column].members(&look_up.sets) {
                gaps.push(place - std::mem::replace(&mut last, place));
                bytes.push(byte.into());
            }
            // The last member is repeated to fill its turn of the loop.
            gaps.resize(gaps.len().next_multiple_of(UNROLLED), 0);
            bytes.resize(gaps.len(), bytes.last().copied().unwrap_or(0));
            first_members.push((gaps.len() / UNROLLED) as u64);
        }
        // C has no empty arrays.
        gaps.extend([0; UNROLLED]);
        bytes.extend([0; UNROLLED]);
        let positions = circuit.columns.iter().map(|own| own.listed.unwrap_or(listed.len()) as u64);
        let rank_places = listed.iter().flat_map(|column| &column.places).copied().collect();
        let mut rank_starts = offsets(listed.iter().map(|column| column.places.len()));
        rank_starts.pop();
        let first_look_ups = offsets(plan.group_sets.iter().map(|group| group.look_ups.len()));
        let columns = look_ups().map(|look_up| look_up.column as u64);
        Some(Self {
            positions: program.lookup("listed_columns", positions.collect()),
            n_columns: listed.len(),
            rank_places: program.index_table("rank_places", &[], rank_places),
            rank_starts: program.lookup("rank_place_starts", rank_starts),
            first_look_ups: program.index_table("first_look_ups", &[], first_look_ups),
            columns: program.lookup("look_up_columns", columns.collect()),
            first_members: program.index_table("first_members", &[], first_members),
            member_gaps: program.index_table("member_gaps", &[UNROLLED], gaps),
            member_bytes: program.table("member_bytes", Type::U8, &[UNROLLED], bytes),
            table_bytes,
            first_slice: circuit.first_listed_slice,
        })
    }

    pub(super) fn buffers(&self, block: &mut Block, words: Words) -> Buffers {
        let places = Shape::array(self.rank_places.ty(), &[self.n_columns, words.rows]);
        let table = block.buffer("set_table", Shape::array(Type::U8, &[self.table_bytes]));
        block.each("place", self.table_bytes, |block, place| block.set(&table.at(place), 0xff));
        Buffers {
            places: block.buffer("places", places),
            table,
            bytes: block.buffer("set_bytes", Shape::array(Type::U8, &[words.rows])),
        }
    }

    /// Keeps each row's place in a column of the circuit, if its sets are listed.
    pub(super) fn keep(&self, block: &mut Block, column: &Expr, ranks: &Array, buffers: &Buffers) {
        let position = block.bind("listed", self.positions.at(column));
        let keep = |block: &mut Block| {
            let start = block.bind("first_rank", self.rank_starts.at(&position));
            block.each("row", ranks.length(), |block, row| {
                let place = self.rank_places.at(&start + ranks.at(row).cast(Type::Index));
                block.set(&buffers.places.row(&position).at(row), place);
            });
        };
        match position.known() {
            Some(_) => keep(block),
            None => block.when(position.lt(self.n_columns), keep),
        }
    }

    /// Makes the slices of a group's sets.
    pub(super) fn fill(
        &self,
        block: &mut Block,
        words: Words,
        group: &Expr,
        Buffers { places, table, bytes }: &Buffers,
        slices: &Array,
    ) {
        let span = |block: &mut Block, starts: &Array, at: &Expr| {
            [("first", at.clone()), ("end", at + 1)]
                .map(|(name, at)| block.bind(name, starts.at(at).cast(Type::Index)))
        };
        let byte_at = |place: Expr| table.at(place.cast(Type::Index).below(self.table_bytes));
        block.comment(HOW_IT_WORKS);
        let [first, end] = span(block, &self.first_look_ups, group);
        block.count("look_up", first.clone(), end, |block, look_up| {
            let turns = span(block, &self.first_members, look_up);
            let write = |block: &mut Block, byte: &dyn Fn(Expr) -> Expr| {
                let [first, end] = turns.clone();
                let place = block.variable("place", Expr::index(0));
                block.count("members", first, end, |block, members| {
                    for k in 0..UNROLLED {
                        block.add_to(&place, self.member_gaps.row(members).at(k).cast(Type::Index));
                        let held = self.member_bytes.row(members).at(k);
                        block.set(&byte_at(place.clone()), byte(held));
                    }
                });
            };
            write(block, &|held| held ^ 0xff);
            let column = block.bind("column", self.columns.at(look_up).below(self.n_columns));
            block.each("turn", words.rows / UNROLLED, |block, turn| {
                // Gathers are slower than loads.
                block.push(Statement::KeepLoop);
                for row in (0..UNROLLED).map(|k| turn * UNROLLED + k) {
                    block.set(&bytes.at(&row), byte_at(places.row(&column).at(&row)));
                }
            });
            write(block, &|_| Expr::literal(Type::U8, 0xff));
            let slice = block.bind("slice", (look_up - &first) * 8 + self.first_slice);
            let slice = block.bind("slice", slice.below(slices.length() - 7));
            words.bytes_to_planes(block, bytes, slices, &slice);
        });
    }
}
