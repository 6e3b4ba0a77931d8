//! Finding the ranks of one column, for the rows of a tile.

use treeforge_model::Side;

use super::indexes::Indexes;
use super::offsets;
use super::words::Words;
use crate::choose::ranks::Ranks;
use crate::emit::kernels::search::Search;
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Statement};
use crate::lower::forest::View;
use crate::lower::inputs::Inputs;
use crate::types::{Type, width_of};

const CACHE_LINE_BYTES: usize = 64;
/// The rows that one turn of a loop copies. Fewer would leave it bound by its branch.
pub(super) const UNROLLED: usize = 4;

/// The rows of a batch that are in a tile. If they are extended, `batch` is a copy of them alone.
pub(super) struct TileRows<'a> {
    pub(super) batch: &'a Array,
    pub(super) start: &'a Expr,
    pub(super) count: &'a Expr,
}

pub(super) struct Ranker {
    inputs: Inputs,
    columns: usize,
    features: Lookup,
    /// Each column's group, and its position there.
    group_numbers: Lookup,
    positions: Lookup,
    groups: Vec<Group>,
    heaps: Option<Heaps>,
    indexes: Option<Indexes>,
    /// A feature in each cache line of a row that is read.
    lines: (Lookup, usize),
}

/// Columns that the same code searches, a row at a time.
struct Group {
    first: Ranks,
    search: Search,
    /// The position of each column's first rank.
    bases: Lookup,
    /// Whether each also has a heap.
    has_heaps: bool,
}

/// For a search by vectors: each column's cuts as keys, in a tree whose node `n` has the children
/// `2n` and `2n + 1`. A level of it is then a table in a few vectors.
struct Heaps {
    keys: Array,
    starts: Lookup,
    /// 0 if a column has no heap.
    levels: Lookup,
    /// The rank of a missing value, which may pass every node.
    greatest: Lookup,
    /// The levels that the first two vectors hold, which every heap has, and the most that any has.
    top_levels: usize,
    most_levels: usize,
}

impl Ranker {
    pub(super) fn new(program: &mut Program, inputs: Inputs, columns: &[&Ranks]) -> Self {
        let lanes = inputs.key_type().in_vectors(program.target.intrinsics, usize::MAX).lanes();
        let kind =
            |ranks: &Ranks| (ranks.column.view, ranks.search_steps(), ranks.has_subnormal_cut());
        let (mut members, mut numbers, mut positions) =
            (Vec::<Vec<&Ranks>>::new(), Vec::new(), Vec::new());
        for ranks in columns {
            if ranks.column.categories().is_some() {
                numbers.push(0);
                positions.push(0);
                continue;
            }
            let at = members.iter().position(|group| kind(group[0]) == kind(ranks)).unwrap_or_else(
                || {
                    members.push(Vec::new());
                    members.len() - 1
                },
            );
            numbers.push(at as u64);
            positions.push(members[at].len() as u64);
            members[at].push(ranks);
        }
        let group = |columns: Vec<&Ranks>| {
            let bases = offsets(columns[..columns.len() - 1].iter().map(|ranks| ranks.count()));
            Group {
                first: columns[0].clone(),
                search: Search::new(program, inputs, &columns, columns.len()),
                bases: program.lookup("rank_bases", bases),
                has_heaps: columns.iter().all(|ranks| heap_levels(ranks, lanes).is_some()),
            }
        };
        let groups = members.into_iter().map(group).collect();
        let features: Vec<_> = columns.iter().map(|ranks| ranks.column.feature as u64).collect();
        let mut lines = features.clone();
        lines
            .dedup_by(|next, last| (*next - *last) as usize * inputs.ty.bytes() < CACHE_LINE_BYTES);
        Self {
            inputs,
            columns: columns.len(),
            features: program.lookup("features", features),
            group_numbers: program.lookup("search_groups", numbers),
            positions: program.lookup("search_positions", positions),
            groups,
            heaps: Heaps::new(program, inputs, columns, lanes),
            indexes: Indexes::new(program, columns),
            lines: (program.lookup("line_features", lines.clone()), lines.len()),
        }
    }

    /// Declares the ranks, and whatever else [`Ranker::rank`] needs. Rows past the last stay valid.
    pub(super) fn buffers(
        ranker: Option<&Self>,
        block: &mut Block,
        words: Words,
        rows: &TileRows,
    ) -> Vec<Array> {
        let mut types = vec![("ranks", Type::U16)];
        if let Some(Self { heaps: Some(_), inputs, .. }) = ranker
            && words.extension.is_some()
        {
            let key = inputs.key_type();
            types.extend([("numbers", inputs.number_type()), ("keys", key), ("nodes", key)]);
        } else if let Some(Self { indexes: Some(_), inputs, .. }) = ranker {
            types.push(("numbers", inputs.number_type()));
        }
        let buffer = |(name, ty)| block.buffer(name, Shape::array(ty, &[words.rows]));
        let buffers: Vec<_> = types.into_iter().map(buffer).collect();
        block.count("row", rows.count, words.rows, |block, row| {
            block.push(Statement::KeepLoop);
            buffers.iter().take(2).for_each(|buffer| block.set(&buffer.at(row), 0));
        });
        buffers
    }

    pub(super) fn rank(
        &self,
        program: &mut Program,
        block: &mut Block,
        words: Words,
        rows: &TileRows,
        column: &Expr,
        buffers: &[Array],
    ) {
        if !self.inputs.is_extended {
            self.prefetch(program, block, words, rows, column);
        }
        let feature = block.bind("feature", self.features.at(column).below(self.inputs.features));
        let tile = match self.inputs.is_extended {
            true => rows.batch.clone(),
            false => block.span("tile", rows.batch, rows.start, rows.count),
        };
        let each_number =
            |block: &mut Block, factor, body: &mut dyn FnMut(&mut Block, &Expr, Expr)| {
                block.unrolled("row", rows.count, factor, |block, row| {
                    // Gathers are slower than loads.
                    block.push(Statement::KeepLoop);
                    body(block, row, self.inputs.number(&tile.row(row), feature.clone()));
                });
            };
        let heaps = self.heaps.as_ref().filter(|_| words.extension.is_some());

        let gather = |block: &mut Block| {
            each_number(block, UNROLLED, &mut |block, row, number| {
                block.set(&buffers[1].at(row), number)
            });
        };
        let mut cases = Vec::new();
        if let Some(indexes) = &self.indexes {
            cases = indexes.cases(block, column, [&buffers[0], &buffers[1]], gather);
        }
        if let Some(heaps) = heaps {
            let search = block.nested(|block| {
                gather(block);
                heaps.search(program, block, self.inputs, words, column, buffers);
            });
            cases.push((heaps.levels.at(column).gt(0), search));
        }
        for (at, group) in self.groups.iter().enumerate() {
            if heaps.is_some() && group.has_heaps {
                continue;
            }
            let Group { first, search, bases, .. } = group;
            let search = block.nested(|block| {
                let position = self.positions.at(column);
                let (spacing, base) =
                    (search.spacing(block, &position), block.bind("base", bases.at(&position)));
                let factor = if first.search_steps() == 1 { UNROLLED / 2 } else { 1 };
                each_number(block, factor, &mut |block, row, number| {
                    let number =
                        search.operand(self.inputs.view(program, &number, first.column.view));
                    let number = block.bind("number", number);
                    let bucket = spacing.bucket(block, &number);
                    let rank =
                        search.position(block, &number, bucket, first.search_steps()) - &base;
                    block.set(&buffers[0].at(row), rank.cast(Type::U16));
                });
            });
            cases.push((self.group_numbers.at(column).eq(at), search));
        }
        let (_, mut chain) = cases.pop().expect("a column has a search");
        for (condition, search) in cases.into_iter().rev() {
            chain = block.nested(|block| block.push(Statement::If(condition, search, chain)));
        }
        block.statements.append(&mut chain.statements);
    }

    /// Brings rows into the cache in their own order, which is far quicker than by column. Each
    /// column asks for a share of the next tile, or where asking means waiting, the first column
    /// reads the whole of this one.
    fn prefetch(
        &self,
        program: &Program,
        block: &mut Block,
        words: Words,
        rows: &TileRows,
        column: &Expr,
    ) {
        let (first, end) = if program.target.can_prefetch || words.extension.is_some() {
            let share = |column: Expr| rows.start + words.rows + column * words.rows / self.columns;
            let first = block.bind("ahead", share(column.clone()));
            let (end, total) = (block.bind("beyond", share(column + 1)), Expr::row_count());
            (first, block.bind("beyond", end.lt(&total).select(&end, total)))
        } else if self.lines.1 > 1 {
            let end = column.eq(0).select(rows.start + rows.count, 0);
            (rows.start.clone(), block.bind("beyond", end))
        } else {
            return;
        };
        let (features, lines) = &self.lines;
        block.count("row", first, end, |block, row| {
            block.each("line", *lines, |block, line| {
                let element = rows.batch.row(row).at(features.at(line));
                block.push(Statement::Prefetch(element, words.extension));
            });
        });
    }
}

/// The levels of a column's heap, unless the last would take too many vectors to pay.
fn heap_levels(ranks: &Ranks, lanes: usize) -> Option<usize> {
    let levels = width_of(ranks.last_at_most(f64::INFINITY) as u64 + 1).max(width_of(lanes as u64));
    let pays = lanes > 1 && 1 << (levels - 1) <= lanes * lanes;
    (pays && ranks.column.view == View::Number).then_some(levels)
}

impl Heaps {
    fn new(
        program: &mut Program,
        inputs: Inputs,
        columns: &[&Ranks],
        lanes: usize,
    ) -> Option<Self> {
        let levels: Vec<_> =
            columns.iter().map(|ranks| heap_levels(ranks, lanes).unwrap_or(0)).collect();
        let most_levels = levels.iter().copied().max().filter(|most| *most > 0)?;
        let (mut keys, mut starts) = (Vec::new(), Vec::new());
        for (ranks, &levels) in columns.iter().zip(&levels) {
            starts.push(keys.len() as u64);
            keys.extend((levels > 0).then_some(0));
            for level in 0..levels {
                // In order, a level's nodes are the odd multiples of a power of two.
                for rank in
                    (1..2 << level).step_by(2).map(|odd: usize| (odd << (levels - 1 - level)) - 1)
                {
                    let cut = ranks.cuts.get(rank).copied().unwrap_or(f64::INFINITY);
                    keys.push(inputs.key_of(cut, Side::Right));
                }
            }
        }
        let greatest = columns.iter().map(|ranks| ranks.missing() as u64);
        Some(Self {
            keys: program.table("heaps", inputs.key_type(), &[], keys),
            starts: program.lookup("heap_starts", starts),
            levels: program.lookup("heap_levels", levels.iter().map(|n| *n as u64).collect()),
            greatest: program.typed_lookup("greatest_ranks", inputs.key_type(), greatest.collect()),
            top_levels: width_of(lanes as u64),
            most_levels,
        })
    }

    fn search(
        &self,
        program: &mut Program,
        block: &mut Block,
        inputs: Inputs,
        words: Words,
        column: &Expr,
        buffers: &[Array],
    ) {
        let [ranks, numbers, keys, nodes] = buffers else { unreachable!("there are four buffers") };
        let (key, vector) =
            (inputs.key(program), keys.ty().in_vectors(words.extension, words.rows));
        block.each("row", words.rows, |block, row| {
            block.set(&keys.at(row), key.call([numbers.at(row)]))
        });
        let start = block.bind("heap", self.starts.at(column));
        let levels = block.bind("levels", self.levels.at(column));

        // Goes down `count` levels, among the nodes in `range`.
        let descend = |block: &mut Block, range: std::ops::Range<usize>, count: usize| {
            let is_top = range.start == 0;
            let table = range.step_by(vector.lanes()).map(|at| self.keys.load(vector, &start + at));
            let table: Vec<_> = table.map(|cuts| block.bind("cuts", cuts)).collect();
            block.each("part", words.rows / vector.lanes(), |block, part| {
                let row = block.bind("row", part * vector.lanes());
                let key = block.bind("key", keys.load(vector, &row));
                let first =
                    if is_top { Expr::literal(vector, 1) } else { nodes.load(vector, &row) };
                let node = block.variable("node", first);
                for _ in 0..count {
                    let cut = node.look_up(&table, |value| block.bind("found", value));
                    let left = block.bind("left", &node + &node);
                    block.set(&node, key.gt(cut).select(&left + 1, left));
                }
                block.set(&nodes.load(vector, &row), node);
            });
        };
        descend(block, 0..1 << self.top_levels, self.top_levels);
        for level in self.top_levels..self.most_levels {
            let descend = |block: &mut Block| descend(block, 1 << level..2 << level, 1);
            match levels.known() {
                Some(_) => descend(block),
                None => block.when(levels.gt(level), descend),
            }
        }
        let first_leaf = block.bind("first_leaf", Expr::literal(keys.ty(), 1) << levels);
        let greatest = block.bind("greatest", self.greatest.at(column));
        block.each("row", words.rows, |block, row| {
            let rank = block.bind("rank", nodes.at(row) - first_leaf);
            block.set(&ranks.at(row), rank.lt(&greatest).select(&rank, greatest).cast(Type::U16));
        });
    }
}
