//! From a model to a [`Forest`]: thresholds are narrowed, and categories and leaves numbered.

use std::collections::BTreeMap;

use treeforge_model::{self as model, Codes, Model, Side};

use super::arithmetic::Arithmetic;
use super::domain::Domain;
use super::forest::{Categories, Column, Forest, Node, Payload, Split, Test, Tree, View};
use super::passes;
use crate::types::Type;

/// The trees whose leaves add up to the model's scores.
pub(super) fn of_terms(model: &Model, domain: &Domain, arithmetic: Arithmetic) -> Forest {
    let lowering = Lowering::new(model, domain);
    if model.trees.iter().all(|tree| tree.scores().len() == 1) {
        let trees = lowering.trees(|tree, leaf| {
            arithmetic.encode(tree.entries(leaf).next().map_or(0.0, |(_, term)| term))
        });
        return lowering.finish(trees, Payload::Term(arithmetic.ty()));
    }

    let (mut vectors, mut numbers) = (Vec::new(), BTreeMap::new());
    if let Arithmetic::Integers(_) = arithmetic {
        // A leaf that is one vote for a class then has that class's number.
        vectors.extend((0..model.n_scores()).map(|score| vec![(score, 1.0)]));
        numbers.extend((0..model.n_scores()).map(|k| (vec![(k, 1_f64.to_bits())], k as u64)));
    }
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
pub(super) fn of_answers(model: &Model, domain: &Domain, ty: Type) -> Forest {
    let lowering = Lowering::new(model, domain);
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

pub(super) struct Lowering<'a> {
    model: &'a Model,
    pub(super) domain: &'a Domain,
    /// For each column, the number of codes that are told apart.
    codes: Vec<u32>,
}

impl<'a> Lowering<'a> {
    pub(super) fn new(model: &'a Model, domain: &'a Domain) -> Self {
        let listed = |feature: &model::Feature| match feature.codes {
            Codes::Listed => feature.n_categories() as u32,
            Codes::NonNegative | Codes::AboveMinusOne => 1,
        };
        let mut codes: Vec<u32> =
            (0..model.n_columns()).map(|at| listed(model.column(at))).collect();
        for split in model.splits() {
            if let model::Split { feature, test: model::Test::OneOf(set), .. } = split {
                codes[*feature] = codes[*feature].max(set.last().map_or(0, |last| last + 1));
            }
        }
        Self { model, domain, codes }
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

    /// A column, read as a category index.
    pub(super) fn category(&self, feature: usize) -> Column {
        let categories = Categories::new(self.model.column(feature).codes, self.codes[feature]);
        Column { feature, view: View::Category(categories) }
    }

    pub(super) fn split(&self, split: &model::Split, children: [usize; 2]) -> Split {
        let &model::Split { feature, missing, .. } = split;
        let (view, threshold) = match &split.test {
            model::Test::AtMost(threshold) => (View::Number, *threshold),
            model::Test::AtMostNonzero(threshold) => (View::Nonzero, *threshold),
            model::Test::OneOf(set) => {
                let codes = self.codes[feature];
                let indexes = set.iter().copied().chain((missing == Side::Left).then_some(codes));
                return Split {
                    column: self.category(feature),
                    test: Test::OneOf(indexes.collect()),
                    children,
                };
            }
        };
        let threshold = self.domain.floor(feature, threshold);
        let (test, children) = match self.domain.inputs.ty.is_float() {
            true => (Test::AtMost { threshold, missing }, children),
            false => self.integer_test(feature, threshold, missing, children),
        };
        Split { column: Column { feature, view }, test, children }
    }

    /// Kernels always take the least integer for a missing value. Where it is a number after all,
    /// the route of missing values is that number's side.
    fn integer_test(
        &self,
        feature: usize,
        threshold: f64,
        missing: Side,
        [left, right]: [usize; 2],
    ) -> (Test, [usize; 2]) {
        let [least, greatest] = self.domain.inputs.ty.range();
        let least_goes_left = if self.domain.can_be_missing[feature] {
            missing == Side::Left
        } else {
            least <= threshold
        };
        // Kernels expect some number to go left, so a split with none is turned around.
        let turns = threshold <= least;
        let threshold = if turns || threshold == greatest { f64::INFINITY } else { threshold };
        let test = Test::AtMost { threshold, missing: Side::left_if(least_goes_left != turns) };
        (test, if turns { [right, left] } else { [left, right] })
    }

    fn finish(&self, mut trees: Vec<Tree>, payload: Payload) -> Forest {
        passes::run(&mut trees, self.domain.columns());
        Forest::new(trees, payload)
    }
}
