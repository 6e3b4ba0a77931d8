//! Symmetric trees, in which all the splits of a level make the same test, as CatBoost's do.

use super::forest::{Forest, Node, Payload, Split, SymmetricTrees, Tree};
use crate::types::Type;

impl SymmetricTrees {
    /// `None` unless every tree is symmetric.
    pub(super) fn of(trees: &[Tree]) -> Option<Self> {
        let (chains, leaves) = trees.iter().map(levels).collect::<Option<_>>()?;
        Some(Self { levels: Forest::new(chains, Payload::Term(Type::U8)), leaves })
    }

    pub(crate) fn depth(&self) -> usize {
        self.leaves.iter().map(|leaves| leaves.len().ilog2() as usize).max().unwrap_or(0)
    }
}

fn levels(tree: &Tree) -> Option<(Tree, Vec<u64>)> {
    let node = |split, depth| Node { split, payload: 0, depth, share: 0.0 };
    let (mut chain, mut level) = (Vec::new(), vec![0]);
    while let Some(first) = &tree.nodes[level[0]].split {
        let test = first.test.identity();
        let is_alike =
            |split: &&Split| split.column == first.column && split.test.identity() == test;
        let splits = level.iter().map(|&at| tree.nodes[at].split.as_ref().filter(is_alike));
        level = splits.map(|split| Some(split?.children)).collect::<Option<Vec<_>>>()?.concat();

        let (at, depth) = (chain.len(), chain.len() / 2);
        let split = Split { children: [at + 1, at + 2], ..first.clone() };
        chain.extend([node(Some(split), depth), node(None, depth + 1)]);
    }
    chain.push(node(None, chain.len() / 2));
    let leaves = level.iter().map(|&at| &tree.nodes[at]);
    let leaves = leaves.map(|leaf| leaf.split.is_none().then_some(leaf.payload));
    Some((Tree { nodes: chain, score: tree.score }, leaves.collect::<Option<_>>()?))
}
