//! Times hessboost. A fit starts from a fresh matrix, since a used one keeps its bins.

mod job;

use hessboost::config::GrowPolicy;
use hessboost::data::FeatureType;
use hessboost::objective::Multiclass;
use hessboost::prelude::{
    DMatrix, Iterations, Objective, RegLoss, TrainingParams, TreeMethod, train,
};
use job::{Job, Result};

fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let kind = |&levels| if levels > 0 { FeatureType::Categorical } else { FeatureType::Numerical };
    let kinds = Vec::from_iter(job.levels.iter().map(kind));
    let matrix = |x: &[f32]| {
        DMatrix::from_dense(x, x.len() / kinds.len(), kinds.len())?.with_feature_types(&kinds)
    };
    let objective = match job.classes {
        0 => Objective::SquaredError(RegLoss::default()),
        2 => Objective::BinaryLogistic(RegLoss::default()),
        classes => Objective::Softprob(Multiclass::new(classes)?),
    };
    let options = TrainingParams::builder()
        .objective(objective)
        .tree_method(TreeMethod::Hist)
        .grow_policy(GrowPolicy::LossGuide)
        .unlimited_depth()
        .max_leaves(job.leaves)
        .max_bin(255)
        .eta(job.rate)
        .lambda(if job.classes > 2 { 2.0 } else { 1.0 })
        .min_child_weight(1e-3)
        .global_pool()
        .build()?;

    let (x, y) = (job.read("x")?, job.read("y")?);
    let model = job.time(|| Ok(train(&options, &matrix(&x)?.with_labels(&y)?, job.rounds)?))?;
    let predicted = model.predict(&matrix(&job.read("test")?)?, Iterations::Best)?;
    job.write_predictions(predicted.into_vec().into_iter())
}
