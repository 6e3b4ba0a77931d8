//! From a model to a [`Forest`]: thresholds are narrowed, and categories and leaves numbered.

use std::collections::BTreeMap;

use treeforge_model::{self as model, Codes, Model, Precision, Side};

use super::decide::Decider;
use super::{Categories, Column, Forest, Node, Payload, Split, Test, Tree, View};
use crate::ir::Type;

impl Forest {
    /// The trees whose leaves add up to the model's scores.
    pub(crate) fn of_terms(model: &Model, comparison: Precision) -> Self {
        let lowering = Lowering::new(model, comparison);
        if model.trees.iter().all(|tree| tree.scores().len() == 1) {
            let ty = Type::from(model.score_precision);
            let trees = lowering.trees(|tree, leaf| {
                ty.encode(tree.entries(leaf).next().map_or(0.0, |(_, term)| term))
            });
            return lowering.finish(trees, Payload::Term(ty));
        }

        let (mut vectors, mut numbers) = (Vec::new(), BTreeMap::new());
        let trees = lowering.trees(|tree, leaf| {
            let first = tree.scores().start;
            let terms = tree.entries(leaf).filter(|(_, term)| *term != 0.0);
            let terms = terms.map(|(position, term)| (first + position, term));
            let bits: Vec<_> = terms.clone().map(|(score, term)| (score, term.to_bits())).collect();
            *numbers.entry(bits).or_insert_with(|| {
                vectors.push(terms.collect());
                vectors.len() as u64 - 1
            })
        });
        lowering.finish(trees, Payload::Vector(vectors))
    }

    /// The only tree of a model with one target, with the class or raw score at each leaf.
    pub(crate) fn of_answers(model: &Model, comparison: Precision, ty: Type) -> Self {
        let lowering = Lowering::new(model, comparison);
        let mut scores = model.base_scores.clone();
        let trees = lowering.trees(|tree, leaf| {
            scores.copy_from_slice(&model.base_scores);
            for (position, term) in tree.entries(leaf) {
                let score = &mut scores[tree.scores().start + position];
                *score = model.score_precision.round(*score + term);
            }
            if ty == Type::Class {
                model.targets[0].class_of(&scores) as u64
            } else {
                ty.encode(scores[0])
            }
        });
        lowering.finish(trees, Payload::Answer(ty))
    }
}

struct Lowering<'a> {
    model: &'a Model,
    comparison: Precision,
    /// For each feature, the number of codes that are told apart.
    codes: Vec<u32>,
}

impl<'a> Lowering<'a> {
    fn new(model: &'a Model, comparison: Precision) -> Self {
        let listed = |feature: &model::Feature| match feature.codes {
            Codes::Listed => feature.categories.len() as u32,
            Codes::NonNegative | Codes::AboveMinusOne => 1,
        };
        let mut codes: Vec<u32> = model.features.iter().map(listed).collect();
        for node in model.trees.iter().flat_map(model::Tree::nodes) {
            if let Some(model::Split { feature, test: model::Test::OneOf(set), .. }) = &node.split {
                codes[*feature] = codes[*feature].max(set.last().map_or(0, |last| last + 1));
            }
        }
        Self { model, comparison, codes }
    }

    fn trees(&self, mut payload: impl FnMut(&model::Tree, usize) -> u64) -> Vec<Tree> {
        let lower = |tree: &model::Tree| {
            let nodes = tree.nodes().iter().enumerate().map(|(at, node)| {
                let split = node.split.as_ref().zip(tree.children(at));
                let split = split.map(|(split, children)| self.split(split, children));
                let payload = if split.is_none() { payload(tree, at) } else { 0 };
                let share = if node.rows > 0 { node.rows as f64 } else { node.weight };
                Node { split, payload, depth: 0, share }
            });
            Tree { nodes: nodes.collect(), score: tree.scores().start }
        };
        self.model.trees.iter().map(lower).collect()
    }

    fn split(&self, split: &model::Split, children: [usize; 2]) -> Split {
        let &model::Split { feature, missing, .. } = split;
        let at_most = |threshold| Test::AtMost {
            threshold: self.comparison.round_down(threshold) + 0.0,
            missing,
        };
        let (view, test) = match &split.test {
            model::Test::AtMost(threshold) => (View::Number, at_most(*threshold)),
            model::Test::AtMostNonzero(threshold) => (View::Nonzero, at_most(*threshold)),
            model::Test::OneOf(set) => {
                let codes = self.codes[feature];
                let indexes = set.iter().copied().chain((missing == Side::Left).then_some(codes));
                let categories = Categories::new(self.model.features[feature].codes, codes);
                (View::Category(categories), Test::OneOf(indexes.collect()))
            }
        };
        Split { column: Column { feature, view }, test, children }
    }

    fn finish(&self, trees: Vec<Tree>, payload: Payload) -> Forest {
        Forest::new(trees, payload, Decider::new(self.model.features.len(), self.comparison))
    }
}
