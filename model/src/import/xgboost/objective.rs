//! What each XGBoost objective does before and after the trees.

use super::Version;
use crate::import::signature::Task;
use crate::{Error, Link, Precision, error};

pub(super) struct Objective {
    pub(super) task: Task,
    pub(super) link: Link,
    /// Turns the stored base score into a raw score.
    pub(super) margin: fn(f32) -> f32,
}

impl Objective {
    pub(super) fn named(name: &str, version: Version) -> Result<Self, Error> {
        let sigmoid = Link::Sigmoid { scale: 1.0 };
        let same = std::convert::identity;
        let logit = if version >= [3, 2] { clamped_logit } else { logit };
        let (task, link, margin): (_, _, fn(f32) -> f32) = match name {
            "reg:quantileerror" if version >= [3, 4] => (Task::Regression, Link::Sorted, same),
            "reg:squarederror" | "reg:linear" | "reg:squaredlogerror" | "reg:pseudohubererror" => {
                (Task::Regression, Link::Identity, same)
            }
            "reg:absoluteerror" | "reg:quantileerror" | "binary:logitraw" => {
                (Task::Regression, Link::Identity, same)
            }
            "rank:pairwise" | "rank:ndcg" | "rank:map" => (Task::Regression, Link::Identity, same),
            "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:cox" | "survival:aft" => {
                (Task::Regression, Link::Exp, f32::ln)
            }
            "reg:logistic" => (Task::Regression, sigmoid, logit),
            "binary:logistic" => (Task::above_half(sigmoid, Precision::F32), sigmoid, logit),
            "binary:hinge" => (Task::above_half(Link::Step, Precision::F32), Link::Step, same),
            "multi:softprob" | "multi:softmax" => (Task::Multiclass, Link::Softmax, same),
            _ => {
                return Err(error!(Unsupported, "the XGBoost objective {name:?} is not supported"));
            }
        };
        Ok(Self { task, link, margin })
    }
}

fn logit(probability: f32) -> f32 {
    -(1.0 / probability - 1.0).ln()
}

fn clamped_logit(probability: f32) -> f32 {
    logit(probability.clamp(1e-6, 1.0 - 1e-6))
}
