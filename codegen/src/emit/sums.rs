//! Adding each tree's leaf to the scores.

use treeforge_model::Model;

use super::Arithmetic;
use crate::forest::{Forest, Payload};
use crate::ir::{Array, Block, Expr, Helper, Lookup, Program, Shape, Type};
use crate::layout::Leaf;

/// A leaf's terms are stored one by one, without the zeros, when that saves this factor.
const SPARSE_SAVING: usize = 8;

pub(super) struct Sums {
    pub(super) shape: Shape,
    base: Base,
    terms: Terms,
    /// What adds two numbers, unless the processor does.
    adder: Option<Helper<2>>,
}

enum Base {
    Same(Expr),
    Table(Array),
}

enum Terms {
    /// The payload is the term, for the score that each tree has.
    Single(Lookup),
    /// The payload selects a term for every score.
    Dense(Array),
    /// The payload selects a run of scores and terms, which may be positions in a pool.
    Sparse { starts: Array, scores: Array, terms: Array, pool: Option<Array> },
    /// The payload is the score that gains one.
    Votes,
}

impl Sums {
    pub(super) fn new(
        program: &mut Program,
        model: &Model,
        forest: &Forest,
        arithmetic: Arithmetic,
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
        let terms = match &forest.payload {
            Payload::Vector(vectors)
                if matches!(arithmetic, Arithmetic::Integers(_)) && are_votes(vectors) =>
            {
                Terms::Votes
            }
            Payload::Vector(vectors) => vector_terms(program, vectors, arithmetic, bases.len()),
            _ => Terms::Single(
                program
                    .lookup("score", forest.trees.iter().map(|tree| tree.score as u64).collect()),
            ),
        };
        Self {
            shape: Shape::array(ty, &[bases.len()]),
            base,
            terms,
            adder: arithmetic.adder(program),
        }
    }

    pub(super) fn start(&self, block: &mut Block, sums: &Array) {
        match &self.base {
            Base::Same(base) => {
                block.each("k", sums.length(), |block, k| block.set(&sums.at(k), base))
            }
            Base::Table(bases) => block.copy(bases, sums),
        }
    }

    pub(super) fn add(&self, block: &mut Block, sums: &Array, tree: &Expr, payload: Expr) {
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
            Terms::Single(score) => {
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
            Terms::Dense(terms) => {
                let rows: Vec<_> = leaves
                    .iter()
                    .map(|leaf| terms.row(block.bind("leaf", leaf.payload.clone())))
                    .collect();
                block.each("k", sums.length(), |block, k| {
                    add(block, sums.at(k), &mut rows.iter().map(|row| row.at(k)))
                });
            }
            Terms::Votes => {
                leaves.iter().for_each(|leaf| block.add_to(&sums.at(&leaf.payload), 1.0));
            }
            Terms::Sparse { starts, scores, terms, pool } => {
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

fn are_votes(vectors: &[Vec<(usize, f64)>]) -> bool {
    vectors.iter().enumerate().all(|(number, vector)| vector[..] == [(number, 1.0)])
}

fn vector_terms(
    program: &mut Program,
    vectors: &[Vec<(usize, f64)>],
    arithmetic: Arithmetic,
    width: usize,
) -> Terms {
    let (ty, entries) = (arithmetic.ty(), vectors.iter().flatten());
    let count = entries.clone().count();
    let saving = if program.is_for_firmware { 1 } else { SPARSE_SAVING };
    if vectors.len() * width <= saving * (count + vectors.len()) || count == 0 {
        let mut terms = vec![0; vectors.len() * width];
        for (row, vector) in terms.chunks_mut(width).zip(vectors) {
            vector.iter().for_each(|&(score, term)| row[score] = arithmetic.encode(term));
        }
        return Terms::Dense(program.table("terms", ty, &[width], terms));
    }
    let mut starts = vec![0];
    vectors.iter().for_each(|vector| starts.push(starts[starts.len() - 1] + vector.len() as u64));
    let starts = program.index_table("term_starts", &[], starts);
    let scores = entries.clone().map(|(score, _)| *score as u64).collect();
    let scores = program.index_table("term_scores", &[], scores);
    let (terms, pool) =
        pooled(program, ty, entries.map(|(_, term)| arithmetic.encode(*term)).collect());
    Terms::Sparse { starts, scores, terms, pool }
}

/// A table of terms or, where flash is scarce and many repeat, of their positions in a pool.
fn pooled(program: &mut Program, ty: Type, terms: Vec<u64>) -> (Array, Option<Array>) {
    let mut pool = if program.is_for_firmware { terms.clone() } else { Vec::new() };
    pool.sort_unstable();
    pool.dedup();
    let positions_bytes = terms.len() * Type::narrowest(pool.len() as u64).bytes();
    if pool.is_empty() || positions_bytes >= (terms.len() - pool.len()) * ty.bytes() {
        return (program.table("terms", ty, &[], terms), None);
    }
    let positions = terms.iter().map(|term| pool.partition_point(|other| other < term) as u64);
    let positions = program.index_table("terms", &[], positions.collect());
    (positions, Some(program.table("term_pool", ty, &[], pool)))
}
