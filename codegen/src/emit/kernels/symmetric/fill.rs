//! The code that fills the planes from a tile of rows, one column at a time.

use std::collections::BTreeMap;

use crate::choose::symmetric::planes::{CUTS_PER_PLANE, ColumnPlanes, Planes, SIGN};
use crate::emit::kernels::search::Search;
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape};
use crate::lower::forest::{Column, View};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(crate) struct Filler {
    inputs: Inputs,
    /// The type of what is searched for a rank.
    searched: Type,
    groups: Vec<Group>,
}

/// Columns that share a loop: plain numbers whose searches are equally long, or any other alone.
struct Group {
    first: Column,
    columns: usize,
    features: Lookup,
    /// Each column's planes: the first among the group's, the first among all, and their number.
    first_in_group: Lookup,
    first_plane: Lookup,
    n_planes: Lookup,
    origin: Origin,
}

enum Origin {
    /// For each plane and category index, its byte.
    Sets(Array),
    Ranks(Box<NumericPlanes>),
}

struct NumericPlanes {
    search: Search,
    steps: usize,
    /// For each plane, the position that is its least byte.
    lowest: Array,
    /// The position of a missing value, if that must be the plane's least byte too.
    missing_left: Array,
}

/// A tile's numbers in one column, and their buckets and then positions, or category indexes.
pub(crate) struct Scratch<'a> {
    pub(crate) numbers: &'a Array,
    pub(crate) found: &'a Array,
}

impl Filler {
    pub(crate) fn new(program: &mut Program, inputs: Inputs, planes: &Planes) -> Self {
        let mut kinds = BTreeMap::<_, Vec<&ColumnPlanes>>::new();
        for planes in &planes.columns {
            let (ranks, column) = (&planes.ranks, planes.ranks.column);
            let kind = (ranks.search_steps(), (column.view != View::Number).then_some(column));
            kinds.entry(kind).or_default().push(planes);
        }
        Self {
            inputs,
            searched: planes.columns[0].ranks.buckets.spacing.ty,
            groups: kinds
                .into_values()
                .map(|columns| Group::new(program, inputs, &columns))
                .collect(),
        }
    }

    pub(crate) fn scratch(&self, block: &mut Block, rows: usize) -> [Array; 2] {
        [("numbers", self.searched), ("found", Type::U32)]
            .map(|(name, ty)| block.buffer(name, Shape::array(ty, &[rows])))
    }

    pub(crate) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        rows: &Array,
        planes: &Array,
        scratch: &Scratch,
    ) {
        let inputs = self.inputs;
        for group in &self.groups {
            block.each("column", group.columns, |block, column| {
                let feature = block.bind("feature", group.features.at(column));
                block.each("row", rows.length(), |block, row| {
                    let value = match group.first.view {
                        View::Number => inputs.number(&rows.row(row), feature),
                        _ => inputs.read(program, &rows.row(row), group.first),
                    };
                    match &group.origin {
                        Origin::Sets(_) => block.set(&scratch.found.at(row), value),
                        Origin::Ranks(numbers) => {
                            block.set(&scratch.numbers.at(row), numbers.search.operand(value))
                        }
                    }
                });
                if let Origin::Ranks(numbers) = &group.origin {
                    numbers.search.positions(
                        block,
                        column,
                        numbers.steps,
                        scratch.numbers,
                        scratch.found,
                    );
                }
                block.each("k", group.n_planes.at(column), |block, k| {
                    let bytes = planes.row(block.bind("plane", group.first_plane.at(column) + k));
                    match &group.origin {
                        Origin::Sets(table) => block.each("row", rows.length(), |block, row| {
                            block.set(&bytes.at(row), table.row(k).at(scratch.found.at(row)));
                        }),
                        Origin::Ranks(numbers) => {
                            numbers.narrow(
                                block,
                                &(group.first_in_group.at(column) + k),
                                scratch.found,
                                &bytes,
                            );
                        }
                    }
                });
            });
        }
    }
}

/// The running total before each item.
fn offsets(lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    lengths
        .scan(0, |total, length| Some(std::mem::replace(total, *total + length as u64)))
        .collect()
}

impl Group {
    fn new(program: &mut Program, inputs: Inputs, columns: &[&ColumnPlanes]) -> Self {
        let each = |get: fn(&ColumnPlanes) -> usize| {
            columns.iter().map(|column| get(column) as u64).collect()
        };
        let first = columns[0];
        Self {
            first: first.ranks.column,
            columns: columns.len(),
            features: program.lookup("features", each(|column| column.ranks.column.feature)),
            first_in_group: program
                .lookup("planes_before", offsets(columns.iter().map(|column| column.count()))),
            first_plane: program.lookup("first_plane", each(|column| column.first)),
            n_planes: program.lookup("plane_count", each(ColumnPlanes::count)),
            origin: match first.ranks.column.categories() {
                Some(_) => Origin::Sets(program.table(
                    "set_bits",
                    Type::I8,
                    &[first.ranks.count()],
                    first.set_bits(),
                )),
                None => Origin::Ranks(Box::new(NumericPlanes::new(program, inputs, columns))),
            },
        }
    }
}

impl NumericPlanes {
    fn new(program: &mut Program, inputs: Inputs, columns: &[&ColumnPlanes]) -> Self {
        let ranks: Vec<_> = columns.iter().map(|column| &column.ranks).collect();
        let (mut lowest, mut missing_left) = (Vec::new(), Vec::new());
        for (column, start) in columns.iter().zip(offsets(ranks.iter().map(|ranks| ranks.count())))
        {
            for &(run, is_left) in &column.runs {
                lowest.push(start + (run * CUTS_PER_PLANE) as u64);
                missing_left.push(if is_left { start + column.ranks.missing() as u64 } else { 0 });
            }
        }
        Self {
            search: Search::new(program, inputs, &ranks, ranks.len()),
            steps: ranks[0].search_steps(),
            lowest: program.table("plane_lowest", Type::U32, &[], lowest),
            missing_left: program.table("plane_missing_left", Type::U32, &[], missing_left),
        }
    }

    /// Turns positions into one plane's bytes: `clamp(position - lowest, 0, 255) - 128`. A missing
    /// value has the last position, and gets position 0 instead if it must go left.
    fn narrow(&self, block: &mut Block, plane: &Expr, found: &Array, bytes: &Array) {
        let lowest = block.bind("lowest", self.lowest.at(plane));
        let missing = block.bind("missing", self.missing_left.at(plane));
        block.each("row", found.length(), |block, row| {
            let position = block.bind("position", found.at(row));
            let routed = block.bind("routed", position.ne(&missing).select(&position, 0));
            let above = block.bind("above", routed.gt(&lowest).select(&routed, &lowest) - &lowest);
            let byte = above.lt(CUTS_PER_PLANE).select(&above, CUTS_PER_PLANE);
            block.set(&bytes.at(row), (byte ^ SIGN).cast(Type::I8));
        });
    }
}
