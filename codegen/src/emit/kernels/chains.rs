//! The code that fills the keys of [chains](crate::choose::chains).

use crate::choose::chains::{Chains, Place};
use crate::ir::{Array, Block, Expr, Lookup, Program};
use crate::lower::forest::Column;
use crate::lower::inputs::Inputs;
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
Sets that each hold the next form a chain, whose key counts those that hold the category. A
category is in at most one chain of a bundle, so each bundle takes one look-up.";

pub(super) struct ChainsCode {
    inputs: Inputs,
    count: usize,
    /// For each bundle: its column, and each category index's chain and depth.
    bundles: Vec<(Column, Lookup, Lookup)>,
}

impl ChainsCode {
    pub(super) fn new(program: &mut Program, inputs: Inputs, chains: &Chains) -> Self {
        let bundles = chains.bundles.iter().map(|bundle| {
            let each = |get: fn(&Place) -> u64| bundle.places.iter().map(get).collect();
            let chains = program.lookup("chains", each(|own| own.chain as u64));
            (bundle.column, chains, program.lookup("chain_depths", each(|own| own.depth)))
        });
        Self { inputs, count: chains.count(), bundles: bundles.collect() }
    }

    /// `place` gives the element for a chain, which gets its key shifted left by `shift`.
    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        place: impl Fn(Expr) -> Expr,
        shift: usize,
    ) {
        block.comment(HOW_IT_WORKS);
        if self.count > self.bundles.len() {
            block.each("chain", self.count, |block, chain| block.set(&place(chain.clone()), 0));
        }
        for bundles in self.bundles.chunk_by(|a, b| a.0 == b.0) {
            let mut index = self.inputs.read(program, x, bundles[0].0).cast(Type::Index);
            let is_read = |(_, chains, depths): &(_, Lookup, Lookup)| {
                [chains, depths].iter().any(|table| matches!(table, Lookup::Table(..)))
            };
            if bundles.iter().any(is_read) {
                index = block.bind("index", index);
            }
            for (_, chains, depths) in bundles {
                let key = place(chains.at(&index));
                block.set(&key, depths.at(&index).cast(key.ty) << shift);
            }
        }
    }
}
