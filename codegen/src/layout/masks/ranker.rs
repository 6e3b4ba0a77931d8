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

    pub(super) fn ranks(&self, program: &mut Program, block: &mut Block, x: &Array) -> Vec<Expr> {
        let mut numbers = None;
        let mut end = 0;
        let rank = |(at, ranks): (usize, &Ranks)| {
            let first = end;
            end += ranks.count();
            if ranks.column.categories().is_some() {
                let index = ranks.inputs.read(program, x, ranks.column);
                return block.bind("rank", index.cast(Type::Index) + first);
            }
            let [numbers, buckets] =
                numbers.get_or_insert_with(|| self.numbers_and_buckets(program, block, x));
            self.search.position(block, &numbers.at(at), buckets.at(at), ranks.search_steps())
        };
        self.ranks.iter().enumerate().map(rank).collect()
    }

    fn numbers_and_buckets(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
    ) -> [Array; 2] {
        let (inputs, count) = (self.ranks[0].inputs, self.ranks.len().next_multiple_of(VECTOR));
        let numbers = block.buffer("numbers", Shape::array(inputs.comparison.into(), &[count]));
        for at in 0..count {
            let number =
                match self.ranks.get(at).filter(|ranks| ranks.column.categories().is_none()) {
                    Some(ranks) => inputs.read(program, x, ranks.column),
                    // Any number would do, but this one lets whole vectors be loaded from the row.
                    None => inputs.number(x, Expr::index(at.min(inputs.features - 1))),
                };
            block.set(&numbers.at(at), number);
        }
        let buckets = block.buffer("buckets", Shape::array(Type::U32, &[count]));
        block.each("k", count, |block, k| {
            let bucket = self.search.spacing(block, k).bucket(block, &numbers.at(k));
            block.set(&buckets.at(k), bucket);
        });
        [numbers, buckets]
    }
}
