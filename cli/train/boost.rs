//! The options that only boosting has.

use treeforge_trainer::Trainer;

#[derive(clap::Args)]
#[command(next_help_heading = "Boosting")]
pub(super) struct BoostArgs {
    /// Fit gradient-boosted trees, the most accurate model. Held-out rows choose the rounds and the
    /// trees' shape, unless --prune is none
    #[arg(long)]
    pub(super) boost: bool,
    /// The factor on each tree's values [default: grows with the rows; 0.1 with --prune none]
    #[arg(long, value_name = "X")]
    learning_rate: Option<f64>,
    /// Each row's chance of being drawn for a tree
    #[arg(long, value_name = "SHARE")]
    subsample: Option<f64>,
    /// The penalty on the squares of leaf values, added to each leaf's hessian
    #[arg(long, value_name = "X")]
    l2: Option<f64>,
    /// The most bins for a numeric feature, from 2 to 255 [default: 255; fewer on a short, wide table]
    #[arg(long, value_name = "N")]
    max_bins: Option<usize>,
    /// Predict these quantiles of the target, such as 0.05,0.5,0.95; they never cross
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    quantiles: Option<Vec<f64>>,
}

impl BoostArgs {
    pub(super) fn apply(&self, mut trainer: Trainer) -> Trainer {
        set_given!(trainer, self: learning_rate subsample l2 max_bins quantiles);
        trainer.boost(self.boost)
    }
}
