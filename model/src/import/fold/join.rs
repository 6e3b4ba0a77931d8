//! Several models of the same inputs as one, with their raw scores side by side.

use super::Unfolded;
use crate::{
    Combine, Derived, Error, Factor, Link, ModelParts, Node, Precision, Split, Tree, TreeBuilder,
    ensure, error,
};

impl Unfolded {
    /// The targets and scores of each model in turn.
    pub(in crate::import) fn join(models: Vec<Self>) -> Result<Self, Error> {
        let first = &models.first().ok_or_else(|| error!(Model, "it holds no estimator"))?.parts;
        let is_plain = |model: &Self| model.parts.calibration.is_empty();
        ensure!(
            models.iter().all(is_plain),
            Unsupported,
            "its estimators are calibrated or rescaled"
        );
        ensure!(
            models.iter().all(|model| arithmetic(&model.parts) == arithmetic(first)),
            Unsupported,
            "its estimators differ in their link, their precision or the size of their forests"
        );
        let (link, input_precision, score_precision, combine, _) = arithmetic(first);
        let (training, empty) =
            (first.training.clone(), ModelParts::new(Vec::new(), Vec::new(), Vec::new()));
        let mut whole =
            ModelParts { link, input_precision, score_precision, combine, training, ..empty };

        let mut first_derived: usize = models.iter().map(|model| model.columns.len()).sum();
        let mut all_columns = Vec::new();
        for Self { columns, mut parts } in models {
            let (first_feature, width) = (all_columns.len(), columns.len());
            let index = |own: usize| {
                if own < width { first_feature + own } else { first_derived + own - width }
            };
            for tree in &parts.trees {
                whole.trees.push(moved(tree, index, whole.base_scores.len())?);
            }
            for derived in &mut parts.derived {
                first_derived += derived.width();
                move_sources(derived, first_feature);
            }
            all_columns.extend(columns);
            whole.features.extend(parts.features);
            whole.derived.extend(parts.derived);
            whole.targets.extend(parts.targets);
            whole.base_scores.extend(parts.base_scores);
        }
        Ok(Self { columns: all_columns, parts: whole })
    }

    /// What it takes to copy.
    #[cfg(feature = "onnx")]
    pub(in crate::import) fn size(&self) -> usize {
        let values =
            self.parts.trees.iter().map(|tree| tree.nodes().len() + tree.values.entries.len());
        values.chain(self.columns.iter().map(|column| 8 + column.steps.len())).sum()
    }
}

/// All that a model has once, for all its scores.
fn arithmetic(parts: &ModelParts) -> (Link, Precision, Precision, Combine, usize) {
    let rounds = parts.trees.iter().filter(|tree| tree.scores().start == 0).count();
    let divisor = if parts.combine == Combine::Sum { 1 } else { rounds };
    (parts.link, parts.input_precision, parts.score_precision, parts.combine, divisor)
}

fn move_sources(derived: &mut Derived, by: usize) {
    match derived {
        Derived::Recode(recode) => recode.feature += by,
        Derived::DateParts(date) => date.feature += by,
        Derived::Cross(cross) => {
            for factor in &mut cross.factors {
                let (Factor::Category(feature) | Factor::Side(Split { feature, .. })) = factor;
                *feature += by;
            }
        }
    }
}

/// The tree, with a new `index` for each column, and this many more scores before its own.
fn moved(tree: &Tree, index: impl Fn(usize) -> usize, scores: usize) -> Result<Tree, Error> {
    let mut builder = TreeBuilder::new(tree.scores().start + scores..tree.scores().end + scores);
    for (at, node) in tree.nodes().iter().enumerate() {
        let split =
            node.split.clone().map(|split| Split { feature: index(split.feature), ..split });
        builder.push_entries(Node { split, ..*node }, tree.entries(at));
    }
    builder.finish()
}
