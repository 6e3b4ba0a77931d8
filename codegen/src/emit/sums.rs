//! Adding each tree's leaf to the scores.

use treeforge_model::Model;

use super::kernels::Leaf;
use super::soft_float::SoftFloat;
use crate::choose::terms::Terms;
use crate::ir::{Array, Block, Expr, Helper, Lookup, Program, Shape, Statement};
use crate::lower::arithmetic::Arithmetic;
use crate::lower::forest::{Forest, Payload};
use crate::types::Type;

/// From this many scores, gcc has to be shown how to add a leaf's terms in vectors.
const MANY_SCORES: usize = 8;

pub(crate) struct Sums {
    pub(super) shape: Shape,
    base: Base,
    terms: TermTables,
    /// What adds two numbers, unless the processor does.
    adder: Option<Helper<2>>,
    /// Whether there are [`MANY_SCORES`], in C for a server.
    are_many: bool,
}

enum Base {
    Same(Expr),
    Table(Array),
}

/// The tables that each way of storing [`Terms`] reads.
enum TermTables {
    /// The score of each tree.
    Single(Lookup),
    Votes,
    Dense(Array),
    Sparse {
        starts: Array,
        scores: Array,
        terms: Array,
        pool: Option<Array>,
    },
}

impl Sums {
    pub(super) fn new(
        program: &mut Program,
        model: &Model,
        forest: &Forest,
        arithmetic: Arithmetic,
        terms: &Terms,
    ) -> Self {
        let (ty, bases) = (arithmetic.ty(), &model.base_scores);
        let base = if bases.iter().all(|base| *base == bases[0]) {
            Base::Same(Expr::literal(ty, arithmetic.encode(bases[0])))
        } else {
            Base::Table(program.table(
                "base",
                ty,
                &[],
                bases.iter().map(|base| arithmetic.encode(*base)).collect(),
            ))
        };
        let terms = match (&forest.payload, terms) {
            (_, Terms::Votes) => TermTables::Votes,
            (Payload::Vector(vectors), Terms::Dense) => {
                dense(program, vectors, arithmetic, bases.len())
            }
            (Payload::Vector(vectors), Terms::Sparse { pool }) => {
                sparse(program, vectors, arithmetic, pool.as_deref())
            }
            _ => {
                let scores = forest.trees.iter().map(|tree| tree.score as u64).collect();
                TermTables::Single(program.lookup("score", scores))
            }
        };
        let adder = match arithmetic {
            Arithmetic::SoftFloats(precision) => Some(SoftFloat(precision).add(program)),
            Arithmetic::Floats(_) | Arithmetic::Integers(_) => None,
        };
        // With a check before each leaf's terms, LLVM would load them all first, and spill them.
        let is_plain = program.target.has_small_flash || program.target.checks_bounds;
        let are_many = bases.len() >= MANY_SCORES && !is_plain;
        Self { shape: Shape::array(ty, &[bases.len()]), base, terms, adder, are_many }
    }

    /// The score before any tree.
    pub(super) fn base(&self, score: &Expr) -> Expr {
        match &self.base {
            Base::Same(base) => base.clone(),
            Base::Table(bases) => bases.at(score),
        }
    }

    pub(super) fn start(&self, block: &mut Block, sums: &Array) {
        block.each("k", sums.length(), |block, k| block.set(&sums.at(k), self.base(k)));
    }

    pub(super) fn add(&self, block: &mut Block, sums: &Array, tree: &Expr, payload: Expr) {
        if let (TermTables::Dense(terms), true) = (&self.terms, self.are_many) {
            // Without both the mark and the pointer, it adds the scores one by one.
            block.push(Statement::KeepLoop);
            let leaf = block.bind("leaf", payload);
            let terms = block.window("terms", terms, &leaf, 1).row(0);
            return block
                .each("k", sums.length(), |block, k| block.add_to(&sums.at(k), terms.at(k)));
        }
        self.add_all(block, sums, &[Leaf { tree: tree.clone(), payload }]);
    }

    /// Adds leaves in order, reading and writing each sum as few times as possible.
    pub(super) fn add_all(&self, block: &mut Block, sums: &Array, leaves: &[Leaf]) {
        let add = |block: &mut Block, sum: Expr, terms: &mut dyn Iterator<Item = Expr>| {
            let plus = |sum: Expr, term| match &self.adder {
                Some(adder) => adder.call([sum, term]),
                None => sum + term,
            };
            block.set(&sum, terms.fold(sum.clone(), plus));
        };
        match &self.terms {
            TermTables::Single(score) => {
                for run in
                    leaves.chunk_by(|a, b| a.tree.is(&b.tree) || matches!(score, Lookup::Same(_)))
                {
                    add(
                        block,
                        sums.at(score.at(&run[0].tree)),
                        &mut run.iter().map(|leaf| leaf.payload.clone()),
                    );
                }
            }
            TermTables::Dense(terms) => {
                let rows: Vec<_> = leaves
                    .iter()
                    .map(|leaf| terms.row(block.bind("leaf", leaf.payload.clone())))
                    .collect();
                block.each("k", sums.length(), |block, k| {
                    add(block, sums.at(k), &mut rows.iter().map(|row| row.at(k)))
                });
            }
            TermTables::Votes => {
                leaves.iter().for_each(|leaf| block.add_to(&sums.at(&leaf.payload), 1.0));
            }
            TermTables::Sparse { starts, scores, terms, pool } => {
                for leaf in leaves {
                    let leaf = block.bind("leaf", leaf.payload.clone());
                    let [start, end] =
                        [leaf.clone(), leaf + 1].map(|at| starts.at(at).cast(Type::Index));
                    block.count("k", start, end, |block, k| {
                        let term = pool.as_ref().map_or(terms.at(k), |pool| pool.at(terms.at(k)));
                        add(block, sums.at(scores.at(k)), &mut [term].into_iter());
                    });
                }
            }
        }
    }
}

fn dense(
    program: &mut Program,
    vectors: &[Vec<(usize, f64)>],
    arithmetic: Arithmetic,
    width: usize,
) -> TermTables {
    let mut terms = vec![0; vectors.len() * width];
    for (row, vector) in terms.chunks_mut(width).zip(vectors) {
        vector.iter().for_each(|&(score, term)| row[score] = arithmetic.encode(term));
    }
    TermTables::Dense(program.table("terms", arithmetic.ty(), &[width], terms))
}

fn sparse(
    program: &mut Program,
    vectors: &[Vec<(usize, f64)>],
    arithmetic: Arithmetic,
    pool: Option<&[u64]>,
) -> TermTables {
    let (ty, entries) = (arithmetic.ty(), vectors.iter().flatten());
    let mut starts = vec![0];
    vectors.iter().for_each(|vector| starts.push(starts[starts.len() - 1] + vector.len() as u64));
    let starts = program.index_table("term_starts", &[], starts);
    let scores = entries.clone().map(|(score, _)| *score as u64).collect();
    let scores = program.index_table("term_scores", &[], scores);
    let terms = entries.map(|(_, term)| arithmetic.encode(*term));
    let terms = match pool {
        None => program.table("terms", ty, &[], terms.collect()),
        Some(pool) => {
            let positions = terms.map(|term| pool.partition_point(|other| *other < term) as u64);
            program.index_table("terms", &[], positions.collect())
        }
    };
    let pool = pool.map(|pool| program.table("term_pool", ty, &[], pool.to_vec()));
    TermTables::Sparse { starts, scores, terms, pool }
}
