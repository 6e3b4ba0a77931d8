//! The operators that follow the trees.

use super::ensemble::Ensemble;
use crate::import::fold::Unfolded;
use crate::import::signature::Task;
use crate::{Combine, Curve, Error, Link, Target, Tree, TreeBuilder, ensure, error};

impl Ensemble {
    /// `Mul` or `Div` by a constant. The product is exact in `f64` or rounded as the graph rounds it.
    pub(super) fn scaled(mut self, by: f64, divides: bool) -> Result<Self, Error> {
        // LightGBM's converter copies probabilities this way, where there is no `ZipMap`.
        if by == 1.0 {
            return Ok(self);
        }
        let parts = &mut self.model.parts;
        let is_exact = !divides || parts.score_precision == crate::Precision::F32;
        ensure!(
            is_exact && parts.calibration.is_empty(),
            Unsupported,
            "it cannot follow these scores"
        );
        let slope = if divides { 1.0 / by } else { by };
        parts.calibration = vec![Curve::Line { slope, intercept: 0.0 }; parts.base_scores.len()];
        Ok(self)
    }

    /// `Exp` or `Sigmoid`. A sigmoid takes over the factor of a `Mul` before it.
    pub(super) fn linked(mut self, mut link: Link) -> Result<Self, Error> {
        let parts = &mut self.model.parts;
        let target = &parts.targets[0];
        let keeps_pair = target.cutoff.is_none() || (self.is_signed && link != Link::Exp);
        if let (Link::Sigmoid { scale }, [Curve::Line { slope, intercept: 0.0 }]) =
            (&mut link, &parts.calibration[..])
            && *slope > 0.0
            && parts.score_precision.round(*slope) == *slope
        {
            *scale = *slope;
            parts.calibration.clear();
        }
        let is_raw = parts.link == Link::Identity && parts.calibration.is_empty();
        ensure!(is_raw && keeps_pair, Unsupported, "it cannot follow these scores");
        (parts.link, self.is_signed) = (link, false);
        Ok(self)
    }

    /// `Concat`: the targets of several regressors.
    pub(super) fn concat(all: Vec<Self>) -> Result<Self, Error> {
        let mut model = Self::join(all)?;
        model.parts.targets = Task::Regression.targets(model.parts.base_scores.len())?;
        Ok(Self { model, is_signed: false })
    }

    /// `Sum`: parts of one regressor, as members whose mean is their total.
    pub(super) fn sum(all: Vec<Self>) -> Result<Self, Error> {
        let (count, width) = (all.len(), all[0].model.parts.base_scores.len());
        let is_part = |one: &Self| {
            let parts = &one.model.parts;
            (parts.base_scores.len(), parts.link, parts.combine)
                == (width, Link::Identity, Combine::Sum)
        };
        ensure!(all.iter().all(is_part), Unsupported, "it adds only the raw scores of like trees");
        let mut model = Self::join(all)?;
        model.parts.targets.truncate(width);
        model.parts.calibration =
            vec![Curve::Line { slope: count as f64, intercept: 0.0 }; count * width];
        Ok(Self { model, is_signed: false })
    }

    fn join(all: Vec<Self>) -> Result<Unfolded, Error> {
        let has_numbers = all.iter().all(|one| one.model.parts.targets[0].classes.is_empty());
        ensure!(has_numbers, Unsupported, "it joins only the scores of regressors");
        Unfolded::join(all.into_iter().map(|one| one.model).collect())
    }

    /// The model, once no operator follows.
    pub(super) fn finish(self) -> Result<Unfolded, Error> {
        let mut model = self.model;
        let parts = &mut model.parts;
        if !parts.targets[0].classes.is_empty() && !parts.calibration.is_empty() {
            return Err(error!(
                Unsupported,
                "a Mul or Div of a classifier's scores is not supported"
            ));
        }
        if self.is_signed {
            parts.trees = parts.trees.iter().map(with_opposite).collect::<Result<_, _>>()?;
            parts.targets[0] = Target { cutoff: None, ..parts.targets[0].clone() };
            parts.base_scores.push(0.0);
        }
        Ok(model)
    }
}

/// A tree of one score `s` as a tree of `-s` and `s`.
fn with_opposite(tree: &Tree) -> Result<Tree, Error> {
    let mut builder = TreeBuilder::new(0..2);
    for (at, node) in tree.nodes().iter().enumerate() {
        let score = tree.value(at)[0];
        builder.push(node.clone(), &[-score, score]);
    }
    builder.finish()
}
