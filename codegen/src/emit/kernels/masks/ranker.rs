//! The code that finds ranks in every column, numbered on from one column to the next.

use std::rc::Rc;

use crate::choose::ranks::Ranks;
use crate::emit::kernels::search::Search;
use crate::ir::{Array, Block, Expr, Program, Shape};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(in crate::emit::kernels) struct Ranker {
    inputs: Inputs,
    ranks: Rc<[Ranks]>,
    /// The columns' buckets are found in a loop of whole vectors. Otherwise gcc would branch.
    padded_columns: usize,
    search: Search,
}

impl Ranker {
    pub(in crate::emit::kernels) fn new(
        program: &mut Program,
        inputs: Inputs,
        ranks: &Rc<[Ranks]>,
    ) -> Self {
        let per_vector = (program.target.vector_bytes / Type::U32.bytes()).max(1);
        let padded_columns = ranks.len().next_multiple_of(per_vector);
        let search = Search::new(program, inputs, &Vec::from_iter(&**ranks), padded_columns);
        Self { inputs, ranks: ranks.clone(), padded_columns, search }
    }

    pub(super) fn columns(&self) -> usize {
        self.ranks.len()
    }

    pub(in crate::emit::kernels) fn ranks(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
    ) -> Vec<Expr> {
        let mut numbers = None;
        let mut end = 0;
        let rank = |(at, ranks): (usize, &Ranks)| {
            let first = end;
            end += ranks.count();
            if ranks.column.categories().is_some() {
                let index = self.inputs.read(program, x, ranks.column);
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
        let (inputs, count) = (self.inputs, self.padded_columns);
        let numbers = block.buffer("numbers", Shape::array(self.search.ty, &[count]));
        for at in 0..count {
            let number =
                match self.ranks.get(at).filter(|ranks| ranks.column.categories().is_none()) {
                    Some(ranks) => inputs.read(program, x, ranks.column),
                    // Any number would do, but this one lets whole vectors be loaded from the row.
                    None => inputs.number(x, Expr::index(at.min(inputs.features - 1))),
                };
            block.set(&numbers.at(at), self.search.operand(number));
        }
        let buckets = block.buffer("buckets", Shape::array(Type::U32, &[count]));
        block.each("k", count, |block, k| {
            let bucket = self.search.spacing(block, k).bucket(block, &numbers.at(k));
            block.set(&buckets.at(k), bucket);
        });
        [numbers, buckets]
    }
}
