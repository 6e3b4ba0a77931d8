//! Growing one tree. The criterion scores, the splitters search, and this module decides the
//! order of growth and when it stops.

mod order;
mod region;
mod weights;
mod worker;

use std::borrow::Cow;

use treeforge_model::Precision;

use crate::cart::index::{Index, Usage};
use crate::cart::rules::Rules;
use crate::cart::sample::Sample;
use crate::cart::score::{AbsoluteError, Classes, Entropy, Gini, Means, Scorer, SquaredError};
use crate::draft::Grown;
use crate::problem::Problem;
use crate::support::progress::Progress;
use crate::support::route::Router;
use crate::{Cancel, Criterion, Dataset, Error, Pruning, Values};
use region::Region;
use weights::ScaledWeights;
use worker::{PendingNode, Worker};

/// The targets in the form that the criterion reads.
#[derive(Debug)]
enum Labels<'a> {
    Numbers(Vec<&'a [f64]>),
    /// Two classes under Gini impurity, as 0 and 1.
    Binary(Vec<f64>),
    /// By target, each row's class, numbered across the targets.
    Classes(Vec<Cow<'a, [u32]>>),
}

impl<'a> Labels<'a> {
    fn new(data: &'a Dataset, criterion: Criterion) -> Self {
        let (mut numbers, mut classes, mut offset) = (Vec::new(), Vec::new(), 0);
        for target in data.targets() {
            match &target.values {
                Values::Numbers(values) | Values::Dates(values) | Values::Times(values) => {
                    numbers.push(values.as_slice())
                }
                Values::Categories { codes, names } => {
                    classes.push(match offset {
                        0 => Cow::from(codes),
                        _ => codes.iter().map(|code| code + offset).collect(),
                    });
                    offset += names.len() as u32;
                }
            }
        }
        match &classes[..] {
            [] => Self::Numbers(numbers),
            [codes] if offset == 2 && criterion == Criterion::Gini => {
                Self::Binary(codes.iter().map(|&code| code.into()).collect())
            }
            _ => Self::Classes(classes),
        }
    }
}

/// Grows any number of trees from one data set.
pub(crate) struct Grower<'a> {
    pub(crate) problem: &'a Problem<'a>,
    pub(crate) index: Index<'a>,
    pub(crate) rules: Rules,
    labels: Labels<'a>,
    pub(crate) scores: usize,
}

/// What the growth of one tree reads.
#[derive(Clone, Copy)]
struct Growth<'a> {
    index: &'a Index<'a>,
    rules: &'a Rules,
    scaled: &'a ScaledWeights,
    scores: usize,
    in_parallel: bool,
    progress: &'a Progress<'a>,
    cancel: &'a Cancel,
    /// The order in which features are searched, unless they are drawn.
    features: &'a [usize],
}

impl<'a> Grower<'a> {
    pub(crate) fn new(problem: &'a Problem<'a>) -> Result<Self, Error> {
        Ok(Self::with_rules(problem, Rules::new(problem)?))
    }

    pub(crate) fn with_rules(problem: &'a Problem<'a>, rules: Rules) -> Self {
        let Problem { options, data, .. } = problem;
        let pruning = options.pruning_rule();
        let usage = Usage {
            precision: options.precision.unwrap_or(Precision::F64),
            has_many_trees: options.is_forest() || pruning.cross_validates(),
            features_per_split: rules.features_per_split,
            random_thresholds: rules.random_thresholds,
            guards_categories: options.is_forest()
                || !matches!(pruning, Pruning::None | Pruning::Alpha(_)),
        };
        let index = Index::new(problem, usage);
        let labels = Labels::new(data, rules.criterion);
        Self { problem, index, rules, labels, scores: data.n_scores() }
    }

    /// Whether `trees` trees should each have all the threads in turn, instead of one thread each.
    pub(crate) fn grows_in_turn(&self, trees: usize) -> bool {
        self.index.is_large || trees < rayon::current_num_threads()
    }

    /// A router that sees the features as the trees did.
    pub(crate) fn router(&self) -> Router<'a> {
        Router::new(self.index.columns, self.index.precision)
    }

    pub(crate) fn grow(&self, sample: Sample, progress: &Progress) -> Result<Grown, Error> {
        let cancel = &self.problem.options.cancel;
        cancel.check()?;
        let Sample { mut rows, weights, random, in_parallel } = sample;
        let in_parallel = in_parallel && rayon::current_num_threads() > 1;
        let scaled = &ScaledWeights::new(&rows, weights);
        let Self { index, rules, scores, .. } = self;
        let features = &Vec::from_iter(0..index.forms.len());
        let growth = Growth {
            index,
            rules,
            scaled,
            scores: *scores,
            in_parallel,
            progress,
            cancel,
            features,
        };

        let mut lists = index.sorted_lists(&rows, in_parallel);
        let root = PendingNode::root(rows.len(), random);
        let lists = lists.iter_mut().map(Vec::as_mut_slice).collect();
        self.grow_by_criterion(&growth, (Region { rows: &mut rows, lists }, root))
    }

    fn grow_by_criterion(
        &self,
        growth: &Growth,
        start: (Region, PendingNode),
    ) -> Result<Grown, Error> {
        let weights = growth.scaled.weights();
        let squared = |target, is_gini, start| match weights {
            Some(_) => growth.run(&SquaredError::<[f64; 2]>::new(target, weights, is_gini), start),
            None => growth.run(&SquaredError::<f64>::new(target, weights, is_gini), start),
        };
        match (&self.labels, self.rules.criterion) {
            (Labels::Binary(target), _) => squared(target, true, start),
            (Labels::Classes(labels), Criterion::Entropy) => {
                let table = Entropy::table(growth.scaled.total, start.1.range.len(), labels.len());
                growth.run(&Classes::new(Entropy(&table), labels, self.scores, weights), start)
            }
            (Labels::Classes(labels), _) => {
                growth.run(&Classes::new(Gini, labels, self.scores, weights), start)
            }
            (Labels::Numbers(targets), Criterion::SquaredError) if targets.len() == 1 => {
                squared(targets[0], false, start)
            }
            (Labels::Numbers(targets), Criterion::AbsoluteError) => {
                growth.run(&AbsoluteError::new(targets, weights), start)
            }
            (Labels::Numbers(targets), criterion) => {
                growth.run(&Means::new(targets, weights, criterion == Criterion::Poisson), start)
            }
        }
    }
}

impl Growth<'_> {
    fn run(
        &self,
        scorer: &impl Scorer,
        (region, root): (Region, PendingNode),
    ) -> Result<Grown, Error> {
        let ranked = self
            .rules
            .ranks_features
            .then(|| Worker::new(self, scorer, self.in_parallel).rank_features(&region, &root));
        let growth = &Growth { features: ranked.as_deref().unwrap_or(self.features), ..*self };
        match growth.rules.max_leaves {
            Some(max_leaves) => order::best_first(growth, scorer, region, root, max_leaves),
            None if growth.in_parallel => order::in_parallel(growth, scorer, region, root),
            None => order::depth_first(growth, scorer, region, root),
        }
    }
}
