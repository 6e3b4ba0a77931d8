//! Feature importances, from the gain of each split.

use crate::{Combine, Model, Tree};

impl Model {
    /// Each feature's share of the impurity that the splits remove. The shares add up to 1, or
    /// are all zero when no split has a gain. In a forest every tree counts equally. The features
    /// of a derived column share its gain equally.
    pub fn importances(&self) -> Vec<f64> {
        let mut shares = vec![0.0; self.n_columns()];
        for tree in &self.trees {
            let scale = match self.combine {
                Combine::Mean => gains(tree).map(|(_, gain)| gain).sum(),
                Combine::Sum | Combine::MeanInLink => 1.0,
            };
            for (feature, gain) in gains(tree) {
                shares[feature] += gain / scale;
            }
        }
        let features = self.features.len();
        for (column, share) in (features..).zip(shares.split_off(features)) {
            let sources = self.credited(column);
            sources.iter().for_each(|&feature| shares[feature] += share / sources.len() as f64);
        }
        let total: f64 = shares.iter().sum();
        if total > 0.0 {
            shares.iter_mut().for_each(|share| *share /= total);
        }
        shares
    }
}

/// The feature and gain of each split that has one.
fn gains(tree: &Tree) -> impl Iterator<Item = (usize, f64)> {
    let nodes = tree.nodes();
    let loss = |at: usize| nodes[at].weight * nodes[at].impurity;
    (0..nodes.len()).filter_map(move |at| {
        let [left, right] = tree.children(at)?;
        let gain = loss(at) - loss(left) - loss(right);
        (gain > 0.0 && gain.is_finite()).then_some((nodes[at].split.as_ref()?.feature, gain))
    })
}
