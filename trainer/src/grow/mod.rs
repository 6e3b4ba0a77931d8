//! Growing one tree. The criterion scores, the splitters search, and this module decides the
//! order of growth and when it stops.

mod order;
mod region;
mod sample;
mod worker;

use std::borrow::Cow;

use treeforge_model::{Test, Tree};

use crate::criterion::{AbsoluteError, Classes, Entropy, Gini, Means, SquaredError};
use crate::index::Index;
use crate::progress::Progress;
use crate::random::Random;
use crate::{Criterion, Dataset, Error, Monotonic, Values, criterion};
use region::Region;
use sample::Sample;
use worker::{Bud, Worker};

/// The options that shape a tree, checked against the data.
#[derive(Debug, Clone)]
pub(crate) struct Rules {
    pub(crate) criterion: Criterion,
    pub(crate) max_depth: usize,
    pub(crate) max_leaves: Option<usize>,
    /// At least twice `min_leaf`.
    pub(crate) min_split: usize,
    pub(crate) min_leaf: usize,
    pub(crate) min_decrease: f64,
    pub(crate) features_per_split: usize,
    /// Whether features are searched in random order, which also settles ties at random.
    pub(crate) draws_features: bool,
    /// Whether features are searched in order of their gain at the root. Small nodes are full of
    /// ties, and the feature that is strongest overall is the likeliest to hold on new rows.
    pub(crate) ranks_features: bool,
    pub(crate) random_thresholds: bool,
    /// Each feature's constraint; empty if there are none.
    pub(crate) monotonic: Vec<Option<Monotonic>>,
}

/// An unpruned tree.
#[derive(Debug)]
pub(crate) struct Grown {
    pub(crate) tree: Tree,
    /// The feature and threshold of each split that needs `f64` inputs to keep its sides apart.
    pub(crate) narrow_splits: Vec<(usize, f64)>,
}

impl Grown {
    /// The first feature on which the tree, as it now stands, needs `f64` inputs.
    pub(crate) fn narrow_feature(&mut self) -> Option<usize> {
        if self.narrow_splits.is_empty() {
            return None;
        }
        let order = |a: &(usize, f64), b: &(usize, f64)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1));
        self.narrow_splits.sort_by(order);
        let splits = self.tree.nodes().iter().filter_map(|node| node.split.as_ref());
        let narrow = splits.filter(|split| match split.test {
            Test::AtMost(threshold) => self
                .narrow_splits
                .binary_search_by(|s| order(s, &(split.feature, threshold)))
                .is_ok(),
            _ => false,
        });
        narrow.map(|split| split.feature).min()
    }
}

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
                Values::Numbers(values) => numbers.push(values.as_slice()),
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
#[derive(Debug)]
pub(crate) struct Grower<'a> {
    pub(crate) index: Index<'a>,
    pub(crate) rules: Rules,
    labels: Labels<'a>,

    pub(crate) scores: usize,
}

/// What the growth of one tree reads.
#[derive(Clone, Copy)]
struct Job<'a> {
    index: &'a Index<'a>,
    rules: &'a Rules,
    sample: &'a Sample,
    scores: usize,
    in_parallel: bool,
    progress: &'a Progress<'a>,
    /// The order in which features are searched, unless they are drawn.
    features: &'a [usize],
}

/// What sets one tree apart from the others of a [`Grower`].
#[derive(Debug)]
pub(crate) struct Seedling {
    /// Ascending, and each of positive weight.
    pub(crate) rows: Vec<u32>,
    /// By row of the data set.
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) random: Random,
    /// Whether the tree has all the threads to itself.
    pub(crate) in_parallel: bool,
}

impl<'a> Grower<'a> {
    pub(crate) fn new(data: &'a Dataset, index: Index<'a>, rules: Rules) -> Self {
        let labels = Labels::new(data, rules.criterion);
        Self { index, rules, labels, scores: data.n_scores() }
    }

    pub(crate) fn grow(&self, seedling: Seedling, progress: &Progress) -> Result<Grown, Error> {
        let Seedling { mut rows, weights, random, in_parallel } = seedling;
        let in_parallel = in_parallel && rayon::current_num_threads() > 1;
        let sample = &Sample::new(&rows, weights);
        let Self { index, rules, scores, .. } = self;
        let features = &Vec::from_iter(0..index.forms.len());
        let job = Job { index, rules, sample, scores: *scores, in_parallel, progress, features };

        let mut lists = index.sorted_lists(&rows, in_parallel);
        let root = Bud::root(rows.len(), random);
        let lists = lists.iter_mut().map(Vec::as_mut_slice).collect();
        self.grow_by_criterion(&job, (Region { rows: &mut rows, lists }, root))
    }

    fn grow_by_criterion(&self, job: &Job, start: (Region, Bud)) -> Result<Grown, Error> {
        let weights = job.sample.weights();
        let squared = |target, is_gini, start| match weights {
            Some(_) => job.run(&SquaredError::<[f64; 2]>::new(target, weights, is_gini), start),
            None => job.run(&SquaredError::<f64>::new(target, weights, is_gini), start),
        };
        match (&self.labels, self.rules.criterion) {
            (Labels::Binary(target), _) => squared(target, true, start),
            (Labels::Classes(labels), Criterion::Entropy) => {
                let table = Entropy::table(job.sample.total, start.1.range.len(), labels.len());
                job.run(&Classes::new(Entropy(&table), labels, self.scores, weights), start)
            }
            (Labels::Classes(labels), _) => {
                job.run(&Classes::new(Gini, labels, self.scores, weights), start)
            }
            (Labels::Numbers(targets), Criterion::SquaredError) if targets.len() == 1 => {
                squared(targets[0], false, start)
            }
            (Labels::Numbers(targets), Criterion::AbsoluteError) => {
                job.run(&AbsoluteError::new(targets, weights), start)
            }
            (Labels::Numbers(targets), criterion) => {
                job.run(&Means::new(targets, weights, criterion == Criterion::Poisson), start)
            }
        }
    }
}

impl Job<'_> {
    fn run(
        &self,
        criterion: &impl criterion::Criterion,
        (region, root): (Region, Bud),
    ) -> Result<Grown, Error> {
        let ranked = self
            .rules
            .ranks_features
            .then(|| Worker::new(self, criterion, self.in_parallel).rank_features(&region, &root));
        let job = &Job { features: ranked.as_deref().unwrap_or(self.features), ..*self };
        match job.rules.max_leaves {
            Some(max_leaves) => order::best_first(job, criterion, region, root, max_leaves),
            None if job.in_parallel => order::in_parallel(job, criterion, region, root),
            None => order::depth_first(job, criterion, region, root),
        }
    }
}
