//! The first stage: from a tile's inputs to the slices that splits read, a column at a time.

use super::ranks::{Ranker, TileRows};
use super::words::{Words, bounded, fields, packed};
use crate::choose::slices::circuit::{Circuit, ColumnCircuit, Gate};
use crate::emit::kernels::derived::{CrossCode, CrossedColumns};
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape};
use crate::lower::inputs::Inputs;
use crate::types::Type;

const GATE_WIDTHS: [usize; 4] = [16; 4];

pub(super) struct Columns<'a> {
    circuit: &'a Circuit,
    /// For the columns that are ranked by a feature, which come first, and for those of crosses.
    n_features: usize,
    ranker: Option<Ranker>,
    crossed: Option<CrossedColumns<'a>>,
    byte_counts: Lookup,
    first_planes: Lookup,
    tables: Option<Tables>,
    /// Absent if all columns look up their sets.
    gates: Option<Gates>,
}

struct Tables {
    bits: Array,
    starts: Lookup,
    /// Each column's ranks, or 0 if it has no table.
    strides: Lookup,
}

struct Gates {
    slices: Array,
    starts: Array,
}

impl<'a> Columns<'a> {
    pub(super) fn new(
        program: &mut Program,
        inputs: Inputs,
        circuit: &'a Circuit,
        crosses: Option<&'a CrossCode<'a>>,
    ) -> Self {
        let columns = || circuit.columns.iter();
        let ranks: Vec<_> = columns().map(|column| &column.ranks).collect();
        let (features, derived) =
            ranks.split_at(ranks.partition_point(|ranks| ranks.column.feature < inputs.features));
        let each = |get: fn(&ColumnCircuit) -> usize| columns().map(|c| get(c) as u64).collect();
        Self {
            circuit,
            n_features: features.len(),
            ranker: (!features.is_empty()).then(|| Ranker::new(program, inputs, features)),
            crossed: crosses
                .filter(|_| !derived.is_empty())
                .map(|code| CrossedColumns::new(program, code, inputs, derived)),
            byte_counts: program.lookup("byte_counts", each(|column| column.bytes)),
            first_planes: program.lookup("first_planes", each(|column| column.first_plane)),
            tables: Tables::new(program, circuit),
            gates: Gates::new(program, circuit),
        }
    }

    /// `keep` is given each column, and its rows' ranks.
    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        words: Words,
        rows: &TileRows,
        slices: &Array,
        keep: impl Fn(&mut Block, &Expr, &Array),
    ) {
        let buffers = Ranker::buffers(self.ranker.as_ref(), block, words, rows);
        let bytes = block.buffer("bytes", Shape::array(Type::U8, &[words.rows]));
        let slice = |block: &mut Block, column: &Expr| {
            keep(block, column, &buffers[0]);
            block.each("k", self.byte_counts.at(column), |block, k| {
                self.narrow(block, column, k, &buffers[0], &bytes);
                let first = block.bind("first", self.first_planes.at(column) + k * 8);
                let first = block.bind("first", first.below(self.circuit.slices - 7));
                words.bytes_to_planes(block, &bytes, slices, &first);
            });
            self.gates.iter().for_each(|gates| gates.run(block, words, column, slices));
        };
        if let Some(ranker) = &self.ranker {
            block.each("column", self.n_features, |block, column| {
                ranker.rank(program, block, words, rows, column, &buffers);
                slice(block, column);
            });
        }
        if let Some(crossed) = &self.crossed {
            let own =
                crossed.buffers(program, block, rows.batch, [rows.start, rows.count], words.rows);
            block.each(
                "derived",
                self.circuit.columns.len() - self.n_features,
                |block, derived| {
                    crossed.rank(block, derived, &own, rows.count, &buffers[0]);
                    let column = block.bind("column", derived + self.n_features);
                    slice(block, &column);
                },
            );
        }
    }

    /// Makes byte `k` of a column for each row.
    fn narrow(&self, block: &mut Block, column: &Expr, k: &Expr, ranks: &Array, bytes: &Array) {
        let of_ranks = |block: &mut Block| {
            let shifted = |shift: usize| {
                move |block: &mut Block| {
                    block.each("row", ranks.length(), |block, row| {
                        block.set(&bytes.at(row), (ranks.at(row) >> shift).cast(Type::U8));
                    });
                }
            };
            let is_wide = |c: &ColumnCircuit| c.bytes > 1 && c.table.is_empty();
            match self.circuit.columns.iter().any(is_wide) {
                true => block.either(k.eq(0), shifted(0), shifted(8)),
                false => shifted(0)(block),
            }
        };
        let Some(tables) = &self.tables else { return of_ranks(block) };
        let stride = || tables.strides.at(column);
        let of_table = |block: &mut Block| {
            let offset = if k.known() == Some(0) { k.clone() } else { k * stride() };
            let start = block.bind("table", tables.starts.at(column) + offset);
            block.each("row", ranks.length(), |block, row| {
                block.set(&bytes.at(row), tables.bits.at(&start + ranks.at(row).cast(Type::Index)));
            });
        };
        match self.circuit.columns.iter().any(|column| column.table.is_empty()) {
            true => block.either(stride().eq(0), of_ranks, of_table),
            false => of_table(block),
        }
    }
}

impl Tables {
    fn new(program: &mut Program, circuit: &Circuit) -> Option<Self> {
        let (mut bits, mut starts, mut strides) = (Vec::new(), Vec::new(), Vec::new());
        for column in &circuit.columns {
            starts.push(bits.len() as u64);
            bits.extend(&column.table);
            strides.push((column.table.len() / column.bytes.max(1)) as u64);
        }
        (!bits.is_empty()).then(|| Self {
            bits: program.table("rank_bytes", Type::U8, &[], bits),
            starts: program.lookup("rank_byte_starts", starts),
            strides: program.lookup("rank_byte_strides", strides),
        })
    }
}

impl Gates {
    fn new(program: &mut Program, circuit: &Circuit) -> Option<Self> {
        let pack = |&Gate { inputs: [select, yes, no], output }| {
            packed([select, yes, no, output], GATE_WIDTHS)
        };
        let slices: Vec<_> = circuit.gates.iter().map(pack).collect();
        let starts = [0].into_iter().chain(circuit.columns.iter().map(|c| c.gates_end as u64));
        (!slices.is_empty()).then(|| Self {
            slices: program.table("gates", Type::U64, &[], slices),
            starts: program.index_table("gate_starts", &[], starts.collect()),
        })
    }

    fn run(&self, block: &mut Block, words: Words, column: &Expr, slices: &Array) {
        let [start, end] =
            [column.clone(), column + 1].map(|at| self.starts.at(at).cast(Type::Index));
        let end = block.bind("end", end);
        block.count("k", start, end, |block, k| {
            let gate = block.bind("gate", self.slices.at(k));
            let [select, yes, no, output] = fields(&gate, GATE_WIDTHS);
            let [select, yes, no, output] =
                [("select", select), ("yes", yes), ("no", no), ("output", output)]
                    .map(|(name, at)| slices.row(bounded(block, name, at, slices.length() - 1)));
            words.choose(block, [select, yes, no], &output);
        });
    }
}
