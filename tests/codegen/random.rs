//! Seeded random models, of every shape that the format allows.

use fastrand::Rng;
use treeforge_codegen::Form;
use treeforge_model::{
    Codes, Combine, Cross, Derived, Factor, Feature, Kind, Link, Model, ModelParts, Node,
    Precision, Side, Split, Target, Test, Tree, TreeBuilder,
};

/// The outline of a model. The seed fills in the rest.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Recipe {
    pub(crate) trees: usize,
    pub(crate) leaves: usize,
    /// Whether trees are complete rather than lopsided.
    pub(crate) balanced: bool,
    /// Whether all the splits of a level make one test, which needs a power of two for `leaves`.
    pub(crate) symmetric: bool,
    pub(crate) features: usize,
    /// The number of crosses, each of which derives a few columns.
    pub(crate) crosses: usize,
    /// The number of codes of every third feature; 0 makes all features plain numbers.
    pub(crate) categories: u32,
    pub(crate) task: Task,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Task {
    Value(Link),
    /// This many targets, each with trees of its own.
    Values(usize, Link),
    /// A cutoff on one score, for this many targets.
    Binary(usize),
    /// Each leaf holds a share for a few of this many classes.
    Shares(usize),
    /// Each of this many classes has trees of its own.
    Softmax(usize),
}

impl Recipe {
    pub(crate) const SMALL: Self = Self {
        trees: 1,
        leaves: 12,
        balanced: false,
        symmetric: false,
        features: 5,
        crosses: 0,
        categories: 0,
        task: Task::Value(Link::Identity),
    };

    /// Whether a form can take this recipe's model under any seed.
    pub(crate) fn suits(self, form: Form) -> bool {
        let has_few_codes = self.categories <= 300;
        let has_few_columns = has_few_codes && self.features <= 64;
        match form {
            Form::WalkOnDemand => self.categories == 0,
            Form::Sweep => self.categories <= 5000,
            Form::Masks => has_few_columns && self.leaves <= 64,
            Form::TieredMasks => has_few_columns && self.trees == 1 && self.leaves <= 300,
            Form::Symmetric => self.symmetric && has_few_codes,
            Form::Slices => self.crosses == 0 || self.symmetric,
            _ => true,
        }
    }

    pub(crate) fn model(self, seed: u64) -> Model {
        let rng = &mut Rng::with_seed(seed);
        let features: Vec<_> = (0..self.features).map(|index| self.feature(rng, index)).collect();
        let classes = |count| (0..count).map(|class| format!("c{class}")).collect();
        let (targets, link) = match self.task {
            Task::Value(link) => (vec![Target::regression("y")], link),
            Task::Values(count, link) => {
                ((0..count).map(|at| Target::regression(format!("y{at}"))).collect(), link)
            }
            Task::Binary(count) => {
                let target = |at| Target {
                    cutoff: rng.choice([0.0, f64::from_bits(1), 0.1]),
                    ..Target::classification(format!("y{at}"), classes(2))
                };
                (
                    (0..count).map(target).collect(),
                    Link::Sigmoid { scale: rng.choice([1.0, 0.75]).unwrap() },
                )
            }
            Task::Shares(count) => {
                (vec![Target::classification("y", classes(count))], Link::Identity)
            }
            Task::Softmax(count) => {
                (vec![Target::classification("y", classes(count))], Link::Softmax)
            }
        };

        let mut parts = ModelParts::new(features, targets, Vec::new());
        parts.link = link;
        parts.input_precision = rng.choice([Precision::F32, Precision::F64]).unwrap();
        parts.score_precision = rng.choice([Precision::F32, Precision::F64]).unwrap();
        parts.combine = rng.choice([Combine::Sum, Combine::Mean, Combine::MeanInLink]).unwrap();
        if rng.bool() {
            parts
                .base_scores
                .iter_mut()
                .for_each(|base| *base = parts.score_precision.round(rng.f64() - 0.5));
        }
        if self.symmetric && self.crosses > 0 {
            parts.input_precision = Precision::F32;
        }
        for _ in 0..self.crosses {
            parts.derived.push(self.cross(rng, &parts));
        }
        parts.trees = (0..self.trees).map(|index| self.tree(rng, &parts, index)).collect();
        if seed % 4 == 3 {
            for feature in &mut parts.features {
                feature.missing_values =
                    rng.choose_multiple([0.0, -1.0, 0.1, 6.0], seed as usize / 4 % 2 + 1);
            }
            parts.features[0].missing_values.pop();
        }
        Model::new(parts).unwrap()
    }

    fn feature(self, rng: &mut Rng, index: usize) -> Feature {
        let name = format!("f{index}");
        let has_missing = rng.bool();
        if self.categories == 0 || index % 3 != 1 {
            let range = rng.choice([
                None,
                Some([-0.0, 1.1]),
                Some([-1.3, 0.0]),
                Some([f64::NEG_INFINITY, 2.0]),
            ]);
            return Feature {
                range: range.unwrap().filter(|_| index < 2),
                has_missing,
                ..Feature::numeric(name)
            };
        }
        let codes = rng.choice([Codes::Listed, Codes::NonNegative, Codes::AboveMinusOne]).unwrap();
        match if self.crosses > 0 && index < 5 { Codes::Listed } else { codes } {
            Codes::Listed if self.categories < 1000 => {
                let names = (0..self.categories).map(|code| format!("v{code}")).collect();
                Feature { has_missing, ..Feature::categorical(name, names) }
            }
            Codes::Listed => {
                Feature { codes: Codes::NonNegative, ..Feature::categorical(name, Vec::new()) }
            }
            codes => Feature { codes, ..Feature::categorical(name, Vec::new()) },
        }
    }

    /// Some list most of their keys, and some few.
    fn cross(self, rng: &mut Rng, parts: &ModelParts) -> Derived {
        let factors = Vec::from_iter((0..rng.usize(1..=4)).map(|_| {
            let feature = rng.usize(..self.features);
            let Feature { codes, categories, .. } = &parts.features[feature];
            match *codes == Codes::Listed && !categories.is_empty() {
                true => Factor::Category(feature),
                false => Factor::Side(match self.split_of_feature(rng, parts) {
                    // As in CatBoost's own crosses.
                    Split { feature, test: Test::OneOf(_), .. } if self.symmetric => {
                        Split::one_of(feature, [rng.u32(..self.categories)], Side::Right)
                    }
                    split => split,
                }),
            }
        }));
        let combinations: u64 =
            factors.iter().map(|factor| factor.radix(&parts.features)).product();
        let mut keys = Vec::from_iter((0..rng.usize(..150)).map(|_| rng.u64(..combinations)));
        keys.sort_unstable();
        keys.dedup();
        let width = rng.usize(1..4);
        let [values, unlisted] =
            [keys.len() * width, width].map(|count| (0..count).map(|_| rng.u8(..7)).collect());
        Derived::Cross(Cross { factors, keys, values, unlisted })
    }

    fn tree(self, rng: &mut Rng, parts: &ModelParts, index: usize) -> Tree {
        let scores = parts.base_scores.len();
        let scores = if let Task::Shares(_) = self.task {
            0..scores
        } else {
            index % scores..index % scores + 1
        };
        let mut builder = TreeBuilder::new(scores.clone());
        let mut pending = vec![if self.balanced || index == 0 {
            self.leaves
        } else {
            rng.usize(1..=self.leaves)
        }];
        let mut levels = Vec::new();
        if self.symmetric {
            pending[0] = self.leaves >> usize::from(index % 4 == 3);
            levels.extend((0..=pending[0].ilog2()).map(|_| self.split(rng, parts)));
        }
        while let Some(leaves) = pending.pop() {
            let mut value = vec![0.0; scores.len()];
            for _ in 0..rng.usize(1..=2) {
                // Round numbers make ties and equal leaves.
                let term = if rng.usize(..4) == 0 { 0.5 } else { rng.f64() * 4.0 - 2.0 };
                value[rng.usize(..scores.len())] = parts.score_precision.round(term);
            }
            let split = (leaves > 1).then(|| {
                levels
                    .get(leaves.ilog2() as usize)
                    .cloned()
                    .unwrap_or_else(|| self.split(rng, parts))
            });
            builder.push(Node { split, rows: leaves as u64, ..Node::leaf() }, &value);
            if leaves > 1 {
                let left =
                    if self.balanced || self.symmetric { leaves / 2 } else { rng.usize(1..leaves) };
                pending.extend([leaves - left, left]);
            }
        }
        builder.finish().unwrap()
    }

    fn split(self, rng: &mut Rng, parts: &ModelParts) -> Split {
        let derived: usize = parts.derived.iter().map(Derived::width).sum();
        if derived == 0 || rng.bool() {
            return self.split_of_feature(rng, parts);
        }
        let column = self.features + rng.usize(..derived);
        Split::at_most(column, rng.u8(..6).into(), Side::left_if(rng.bool()))
    }

    fn split_of_feature(self, rng: &mut Rng, parts: &ModelParts) -> Split {
        const AWKWARD: [f64; 9] =
            [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, -1e-45, 1e-310, 1.0];
        let feature = rng.usize(..self.features);
        let threshold =
            if rng.usize(..12) == 0 { rng.choice(AWKWARD).unwrap() } else { rng.f64() * 6.0 - 3.0 };
        let test = if parts.features[feature].kind == Kind::Categorical && rng.usize(..8) != 0 {
            let mut codes: Vec<_> = (0..rng.u32(..=self.categories.min(40)))
                .map(|_| rng.u32(..self.categories))
                .collect();
            codes.sort_unstable();
            codes.dedup();
            Test::OneOf(codes.into())
        } else if self.categories > 0 && !self.symmetric && feature == 0 && rng.bool() {
            Test::AtMostNonzero(threshold)
        } else {
            Test::AtMost(threshold)
        };
        Split { feature, test, missing: Side::left_if(rng.bool()) }
    }
}
