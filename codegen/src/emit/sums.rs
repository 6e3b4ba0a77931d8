//! Adding each tree's leaf to the scores.

use treeforge_model::Model;

use crate::forest::{Forest, Payload};
use crate::ir::{Array, Block, Expr, Lookup, Program, Shape, Type};
use crate::layout::Leaf;

/// A leaf's terms are stored one by one, without the zeros, when that saves this factor.
const SPARSE_SAVING: usize = 8;

pub(super) struct Sums {
    pub(super) shape: Shape,
    base: Base,
    terms: Terms,
}

enum Base {
    Same(f64),
    Table(Array),
}

enum Terms {
    /// The payload is the term, for the score that each tree has.
    Single(Lookup),
    /// The payload selects a term for every score.
    Dense(Array),
    /// The payload selects a run of scores and terms.
    Sparse { starts: Array, scores: Array, terms: Array },
}

impl Sums {
    pub(super) fn new(program: &mut Program, model: &Model, forest: &Forest) -> Self {
        let (ty, bases) = (Type::from(model.score_precision), &model.base_scores);
        let base = if bases.iter().all(|base| *base == bases[0]) {
            Base::Same(bases[0])
        } else {
            Base::Table(program.table(
                "base",
                ty,
                &[],
                bases.iter().map(|base| ty.encode(*base)).collect(),
            ))
        };
        let terms = match &forest.payload {
            Payload::Vector(vectors) => vector_terms(program, vectors, ty, bases.len()),
            _ => Terms::Single(
                program
                    .lookup("score", forest.trees.iter().map(|tree| tree.score as u64).collect()),
            ),
        };
        Self { shape: Shape::array(ty, &[bases.len()]), base, terms }
    }

    pub(super) fn start(&self, block: &mut Block, sums: &Array) {
        match &self.base {
            Base::Same(base) => {
                block.each("k", sums.length(), |block, k| block.set(&sums.at(k), *base))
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
            block.set(&sum, terms.fold(sum.clone(), |sum, term| sum + term));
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
            Terms::Sparse { starts, scores, terms } => {
                for leaf in leaves {
                    let leaf = block.bind("leaf", leaf.payload.clone());
                    let [start, end] =
                        [leaf.clone(), leaf + 1].map(|at| starts.at(at).cast(Type::Index));
                    block.count("k", start, end, |block, k| {
                        block.add_to(&sums.at(scores.at(k)), terms.at(k))
                    });
                }
            }
        }
    }
}

fn vector_terms(
    program: &mut Program,
    vectors: &[Vec<(usize, f64)>],
    ty: Type,
    width: usize,
) -> Terms {
    let entries = vectors.iter().flatten();
    let count = entries.clone().count();
    if vectors.len() * width <= SPARSE_SAVING * (count + vectors.len()) || count == 0 {
        let mut terms = vec![0; vectors.len() * width];
        for (row, vector) in terms.chunks_mut(width).zip(vectors) {
            vector.iter().for_each(|&(score, term)| row[score] = ty.encode(term));
        }
        return Terms::Dense(program.table("terms", ty, &[width], terms));
    }
    let mut starts = vec![0];
    vectors.iter().for_each(|vector| starts.push(starts[starts.len() - 1] + vector.len() as u64));
    Terms::Sparse {
        starts: program.index_table("term_starts", &[], starts),
        scores: program.index_table(
            "term_scores",
            &[],
            entries.clone().map(|(score, _)| *score as u64).collect(),
        ),
        terms: program.table("terms", ty, &[], entries.map(|(_, term)| ty.encode(*term)).collect()),
    }
}
