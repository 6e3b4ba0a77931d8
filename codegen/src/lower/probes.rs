//! Rows made up from a model's own splits.

use std::ops::Range;

use treeforge_model::{Kind, Model, Side, Split, Test, Tree};

use super::domain::Domain;
use crate::scales;

/// Makes the same rows for the same model, each aimed at a leaf of one of its trees.
pub(crate) struct Probes<'a> {
    model: &'a Model,
    domain: &'a Domain,
    features: Vec<Known>,
    made: usize,
    state: u64,
}

/// What a model tells of a feature.
struct Known {
    thresholds: Vec<f64>,
    span: Range<f64>,
    is_whole: bool,
}

impl<'a> Probes<'a> {
    pub(crate) fn new(model: &'a Model, domain: &'a Domain) -> Self {
        let features = model.features.iter().zip(scales::thresholds(model));
        let features = features.map(|(feature, thresholds)| {
            let last_code = feature.n_categories().checked_sub(1).map(|last| [0.0, last as f64]);
            let known = || {
                let ends = feature.range.iter().chain(&last_code).flatten();
                ends.chain(&thresholds).copied().filter(|x| x.is_finite())
            };
            let [low, high] = [f64::min, f64::max].map(|end| known().reduce(end).unwrap_or(0.0));
            let is_whole =
                feature.kind == Kind::Categorical || scales::is_whole(feature, &thresholds);
            Known { thresholds, span: low..high, is_whole }
        });
        Self { model, domain, features: features.collect(), made: 0, state: 0 }
    }

    /// Inputs that each lie just on one side of a threshold.
    pub(crate) fn at_boundaries(&mut self) -> Vec<f64> {
        let mut row: Vec<_> = (0..self.features.len()).map(|at| self.typical_input(at)).collect();
        for (split, side) in self.path(|_, _| 0.5) {
            row[split.feature] = match &split.test {
                Test::AtMost(threshold) | Test::AtMostNonzero(threshold) => {
                    let (left, inputs) =
                        (self.domain.floor(split.feature, *threshold), self.domain.inputs);
                    let input = if side == Side::Left { left } else { inputs.next_up(left) };
                    input.clamp(inputs.ty.range()[0], inputs.ty.range()[1])
                }
                Test::OneOf(codes) => {
                    let code = self.code(split.feature, codes, side);
                    self.domain.nearest(split.feature, code)
                }
            };
        }
        row
    }

    /// Numbers like the training rows, as far as the model remembers them.
    pub(crate) fn typical(&mut self) -> Vec<f64> {
        let mut spans: Vec<_> = self.features.iter().map(|known| known.span.clone()).collect();
        let mut pinned = Vec::new();
        let share_of_left = |tree: &Tree, [left, right]: [usize; 2]| {
            let [left, right] = [left, right].map(|child| tree.nodes()[child].weight);
            if left + right > 0.0 { left / (left + right) } else { 0.5 }
        };
        for (split, side) in self.path(share_of_left) {
            let span = &mut spans[split.feature];
            match (&split.test, side) {
                (Test::OneOf(codes), _) => {
                    pinned.push((split.feature, self.code(split.feature, codes, side)))
                }
                (Test::AtMost(x) | Test::AtMostNonzero(x), Side::Left) => {
                    span.end = span.end.min(*x)
                }
                (Test::AtMost(x) | Test::AtMostNonzero(x), _) => span.start = span.start.max(*x),
            }
        }
        let mut row: Vec<_> = (0..spans.len()).map(|at| self.within(at, &spans[at])).collect();
        pinned.into_iter().for_each(|(feature, code)| row[feature] = code);
        row
    }

    /// An input at one of the feature's thresholds, if it has any.
    fn typical_input(&mut self, feature: usize) -> f64 {
        let at = (self.fraction() * self.features[feature].thresholds.len() as f64) as usize;
        let value = match self.features[feature].thresholds.get(at) {
            Some(threshold) => *threshold,
            None => self.within(feature, &self.features[feature].span.clone()),
        };
        self.domain.nearest(feature, value)
    }

    fn within(&mut self, feature: usize, span: &Range<f64>) -> f64 {
        let (known, fraction) = (self.features[feature].span.clone(), self.fraction());
        let [start, end] = [span.start, span.end].map(|x| x.clamp(known.start, known.end));
        let value = start * (1.0 - fraction) + end * fraction;
        if self.features[feature].is_whole { value.round() } else { value }
    }

    /// A member of a set, or the first code after one that is not.
    fn code(&mut self, feature: usize, codes: &[u32], side: Side) -> f64 {
        let from = &codes[(self.fraction() * codes.len() as f64) as usize..];
        let first = from.first().copied().unwrap_or(0);
        let members = from.iter().zip(first..).take_while(|(code, next)| *code == next).count();
        let code = first as usize + if side == Side::Left { 0 } else { members };
        let named = self.model.features[feature].n_categories();
        if code == named { 0.0 } else { code as f64 }
    }

    /// The tests of features on a way down the next tree, going left with the chance that `left` gives.
    fn path(&mut self, left: impl Fn(&Tree, [usize; 2]) -> f64) -> Vec<(&'a Split, Side)> {
        let tree = &self.model.trees[self.made % self.model.trees.len()];
        self.made += 1;
        let (mut at, mut path) = (0, Vec::new());
        while let Some((split, children)) = tree.nodes()[at].split.as_ref().zip(tree.children(at)) {
            let side = Side::left_if(self.fraction() < left(tree, children));
            path.extend((split.feature < self.features.len()).then_some((split, side)));
            at = tree.child(at, side);
        }
        path
    }

    /// From 0 up to 1, by Knuth's 64-bit linear congruence.
    fn fraction(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 11) as f64 / (1_u64 << 53) as f64
    }
}
