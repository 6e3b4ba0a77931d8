//! Finished trees of any kind, on their way to becoming a model.

use treeforge_model::{Model, ModelParts, Precision, Test, Tree};

use crate::problem::Problem;
use crate::record::SOURCE;
use crate::{Error, Fitted, Report, Trainer, outliers};

/// A tree, and what is needed to choose the precision of its inputs.
#[derive(Debug)]
pub(crate) struct Grown {
    pub(crate) tree: Tree,
    /// The feature and threshold of each split that needs `f64` inputs to keep its sides apart.
    pub(crate) narrow_splits: Vec<(usize, f64)>,
}

impl Grown {
    /// The first feature on which the tree, as it now stands, needs `f64` inputs.
    fn narrow_feature(&mut self) -> Option<usize> {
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

/// A model that lacks only its input precision and the record of its options.
#[derive(Debug)]
pub(crate) struct Draft {
    pub(crate) trees: Vec<Grown>,
    /// Everything but the trees. At first they are summed, with no link or base score.
    pub(crate) parts: ModelParts,
    pub(crate) report: Report,
}

impl Draft {
    pub(crate) fn new(problem: &Problem, trees: Vec<Grown>) -> Self {
        let (features, targets) = (problem.features.clone(), problem.data.model_targets());
        Self {
            trees,
            parts: ModelParts::new(features, targets, Vec::new()),
            report: Report::default(),
        }
    }

    /// The model, recorded as having been trained with `options`.
    pub(crate) fn finish(mut self, problem: &Problem, options: &Trainer) -> Result<Fitted, Error> {
        // Steps that cannot fail leave their work unfinished when they are cancelled.
        options.cancel.check()?;
        self.report.notes.extend(outliers::notes(problem));
        self.report.copies = problem.copies.count();
        self.parts.training.source = SOURCE.to_owned();
        self.parts.training.parameters.extend(options.parameters(problem.criterion));
        self.into_fitted(options)
    }

    /// The model, without its record or the notes that take a pass over the rows.
    pub(crate) fn into_fitted(self, options: &Trainer) -> Result<Fitted, Error> {
        let Self { mut trees, mut parts, mut report } = self;
        if let Some(precision) = options.precision {
            parts.input_precision = precision;
        } else if let Some(feature) = trees.iter_mut().filter_map(Grown::narrow_feature).min() {
            parts.input_precision = Precision::F64;
            let name = &parts.features[feature].name;
            report.notes.push(format!(
                "the model takes f64 inputs, because a split on {name:?} parts values that are \
                 equal as f32"
            ));
        }
        parts.trees = trees.into_iter().map(|grown| grown.tree).collect();
        let model = Model::new(parts)?;
        let model = options.threshold.into_iter().try_fold(model, Model::with_threshold)?;
        Ok(Fitted { model, report })
    }
}
