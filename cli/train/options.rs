//! The options that shape a model.

use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use treeforge_model::Precision;
use treeforge_trainer::{Amount, ClassWeight, Criterion, MaxFeatures, Monotonic, Pruning, Trainer};

use super::boost::BoostArgs;

const GROWING: &str = "Growing";
const PRUNING: &str = "Pruning";
const FORESTS: &str = "Forests";

#[derive(clap::Args)]
#[command(next_help_heading = GROWING)]
pub(super) struct Options {
    /// squared_error, absolute_error or poisson; gini or entropy [default: squared_error; gini,
    /// or entropy for more than two classes unless the model is plain]
    #[arg(long, value_name = "NAME")]
    criterion: Option<Criterion>,
    /// The most splits between the root and a leaf
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// The fewest rows in a node that is split: a count or a fraction
    #[arg(long, value_name = "N")]
    min_samples_split: Option<Amount>,
    /// The fewest rows in a leaf: a count or a fraction
    #[arg(long, value_name = "N")]
    min_samples_leaf: Option<Amount>,
    /// Features drawn for each split: a count, a fraction, sqrt, log2 or all [default: all for
    /// one tree; in a forest, held-out rows choose]
    #[arg(long, value_name = "N")]
    max_features: Option<MaxFeatures>,
    /// The most columns that the model takes; held-out rows choose which
    #[arg(long, value_name = "N")]
    max_inputs: Option<usize>,
    /// Grow best split first, up to this many leaves
    #[arg(long, value_name = "N")]
    max_leaf_nodes: Option<usize>,
    /// The least by which a split must lower the tree's impurity
    #[arg(long, value_name = "X")]
    min_impurity_decrease: Option<f64>,
    /// A factor on each class's rows: balanced, or CLASS=WEIGHT,...
    #[arg(long, value_name = "WEIGHTS", allow_hyphen_values = true)]
    class_weight: Option<ClassWeight>,
    /// Keep the prediction monotonic in a feature, by name or position: COL=increasing or COL=decreasing
    #[arg(long, value_name = "COL=WAY", value_parser = constraint, value_delimiter = ',')]
    monotonic: Vec<(String, Monotonic)>,
    /// The model's input precision [default: f32, unless a split needs f64]
    #[arg(long, value_name = "f32|f64", value_parser = precision)]
    precision: Option<Precision>,
    /// Predict the second of two classes, or --positive, from this probability up [default: the likelier class]
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// The seed of folds, bootstrap samples and drawn features
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// cv, cv-1se, reduced-error, or none for plain CART or a plain forest [default: cv]
    #[arg(long, value_name = "RULE", help_heading = PRUNING)]
    prune: Option<Pruning>,
    /// Prune at this cost-complexity penalty, without cross-validation
    #[arg(long, value_name = "ALPHA", help_heading = PRUNING)]
    ccp_alpha: Option<f64>,
    /// The table for reduced-error pruning, or on which --boost chooses
    #[arg(long, value_name = "FILE", help_heading = PRUNING)]
    pub(super) validation: Option<PathBuf>,
    /// The number of folds [default: 10, or 5 from 2,000 rows and with --boost]
    #[arg(long, value_name = "N", help_heading = PRUNING)]
    folds: Option<usize>,
    /// The rows are in time order, so a fold trains only on earlier rows
    #[arg(long, help_heading = PRUNING)]
    time_ordered: bool,
    /// The strength of hierarchical shrinkage, in rows [default: held-out rows choose]
    #[arg(long, value_name = "ROWS", help_heading = PRUNING)]
    shrinkage: Option<f64>,

    /// The number of trees; more than one make a forest. With --boost, the most rounds, or with
    /// --prune none exactly these
    #[arg(long, value_name = "N", help_heading = FORESTS)]
    trees: Option<usize>,
    /// Grow only trees A to B-1 of the forest, for `merge` to join
    #[arg(long, value_name = "A..B", value_parser = range, requires = "trees", help_heading = FORESTS)]
    tree_range: Option<Range<usize>>,
    /// Try one random threshold for each feature: extremely randomised trees
    #[arg(long, help_heading = FORESTS)]
    extra_trees: bool,
    /// Whether each tree draws its rows with replacement [default: true, but not with --extra-trees]
    #[arg(long, value_name = "true|false", help_heading = FORESTS)]
    bootstrap: Option<bool>,

    #[command(flatten)]
    boost: BoostArgs,
}

fn constraint(text: &str) -> Result<(String, Monotonic), String> {
    let (name, way) = text.rsplit_once('=').ok_or("expected COL=increasing or COL=decreasing")?;
    Ok((name.to_owned(), way.parse().map_err(|error| format!("{error}"))?))
}

fn precision(text: &str) -> Result<Precision, &'static str> {
    text.parse().map_err(|_| "expected f32 or f64")
}

fn range(text: &str) -> Result<Range<usize>, &'static str> {
    let parse = |(start, end): (&str, &str)| Some(start.parse().ok()?..end.parse().ok()?);
    text.split_once("..").and_then(parse).ok_or("expected a range such as 0..50")
}

impl Options {
    /// The trainer, checked as far as it can be without the data.
    pub(super) fn trainer(&self) -> Result<Trainer> {
        let mut trainer = self.boost.apply(Trainer::new().seed(self.seed));
        trainer = trainer.time_ordered(self.time_ordered).extra_trees(self.extra_trees);
        set_given!(trainer, self: criterion max_inputs max_depth min_samples_split min_samples_leaf);
        set_given!(trainer, self: max_features max_leaf_nodes min_impurity_decrease class_weight);
        set_given!(trainer, self: precision folds shrinkage trees tree_range bootstrap threshold);
        for (feature, way) in &self.monotonic {
            trainer = trainer.monotonic(feature, *way);
        }
        if let Some(pruning) = self.pruning()? {
            trainer = trainer.pruning(pruning);
        }
        trainer.check()?;
        Ok(trainer)
    }

    fn pruning(&self) -> Result<Option<Pruning>> {
        let given = Pruning::from_options(self.prune, self.ccp_alpha)?;
        if self.boost.boost && given != Some(Pruning::ReducedError) {
            return Ok(given);
        }
        let by_validation = self.validation.as_ref().map(|_| Pruning::ReducedError);
        let pruning = given.or(by_validation);
        ensure!(
            (pruning == Some(Pruning::ReducedError)) == by_validation.is_some(),
            "--validation FILE and --prune reduced-error go together"
        );
        Ok(pruning)
    }
}
