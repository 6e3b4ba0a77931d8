//! The code that finds ranks in every column, numbered on from one column to the next.

use crate::ir::{Array, Block, Expr, Program, Shape, Type};
use crate::layout::ranks::{Ranks, Search};

/// The columns' buckets are found in a loop of whole vectors. Otherwise gcc would branch.
const VECTOR: usize = 8;

pub(super) struct Ranker {
    ranks: Vec<Ranks>,
    search: Search,
}

impl Ranker {
    pub(super) fn new(program: &mut Program, ranks: Vec<Ranks>) -> Self {
        let columns: Vec<_> = ranks.iter().collect();
        Self { search: Search::new(program, &columns, ranks.len().next_multiple_of(VECTOR)), ranks }
    }

    /// Each column's position, its ranks and the first of them.
    fn columns(&self) -> impl Iterator<Item = (usize, &Ranks, usize)> {
        self.ranks.iter().enumerate().scan(0, |end, (at, ranks)| {
            Some((at, ranks, std::mem::replace(end, *end + ranks.count())))
        })
    }

    pub(super) fn ranks(&self, program: &mut Program, block: &mut Block, x: &Array) -> Vec<Expr> {
        let (inputs, count) = (self.ranks[0].inputs, self.ranks.len().next_multiple_of(VECTOR));
        let numbers = block.buffer("numbers", Shape::array(inputs.comparison.into(), &[count]));
        for at in 0..count {
            let ranks = self.ranks.get(at).filter(|ranks| ranks.column.categories().is_none());
            match ranks {
                Some(ranks) => block.set(&numbers.at(at), inputs.read(program, x, ranks.column)),
                // An input that keeps its place lets the compiler load whole vectors from the row.
                None => block.set(
                    &numbers.at(at),
                    inputs.number(x, Expr::index(at.min(inputs.features - 1))),
                ),
            }
        }
        let buckets = block.buffer("buckets", Shape::array(Type::U32, &[count]));
        block.each("k", count, |block, k| {
            let bucket = self.search.spacing(block, k).bucket(block, &numbers.at(k));
            block.set(&buckets.at(k), bucket);
        });

        let rank = |(at, ranks, first): (usize, &Ranks, usize)| match ranks.column.categories() {
            Some(_) => {
                block.bind("rank", inputs.read(program, x, ranks.column).cast(Type::Index) + first)
            }
            None => {
                self.search.position(block, &numbers.at(at), buckets.at(at), ranks.search_steps())
            }
        };
        self.columns().map(rank).collect()
    }
}
