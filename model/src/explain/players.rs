//! Who takes the credit for a split on a derived column.
//!
//! A column that credits one feature counts as that feature. Columns that credit
//! the same several features count as one further player, whose contribution is then shared
//! equally among them, as CatBoost does.

use std::collections::HashMap;
use std::iter;

use crate::Model;

/// The features, then each group of them that shares the credit for a column.
#[derive(Debug, Clone)]
pub struct Players {
    of_column: Vec<usize>,
    features: usize,
    groups: Vec<Vec<usize>>,
}

impl Players {
    pub(super) fn new(model: &Model) -> Self {
        let features = model.features.len();
        let (mut of_column, mut groups) = (Vec::from_iter(0..features), Vec::new());
        let mut known = HashMap::new();
        for derived in &model.derived {
            let sources = derived.credited();
            let player = match sources[..] {
                [feature] => feature,
                _ => *known.entry(sources.clone()).or_insert_with(|| {
                    groups.push(sources);
                    features + groups.len() - 1
                }),
            };
            of_column.extend(iter::repeat_n(player, derived.width()));
        }
        Self { of_column, features, groups }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.features + self.groups.len()
    }

    /// The features of each player that is not one itself.
    pub fn groups(&self) -> &[Vec<usize>] {
        &self.groups
    }

    /// Who takes the credit for a column.
    #[inline]
    pub fn of(&self, column: usize) -> usize {
        self.of_column[column]
    }

    /// Fills `out`, which has runs of a number for each feature, by letting `explain` add to
    /// runs of a number for each player.
    pub(super) fn credit(&self, out: &mut [f64], explain: impl FnOnce(&mut [f64])) {
        if self.groups.is_empty() {
            out.fill(0.0);
            return explain(out);
        }
        let mut credits = vec![0.0; out.len() / self.features * self.count()];
        explain(&mut credits);
        for (out, credits) in out.chunks_mut(self.features).zip(credits.chunks(self.count())) {
            let (own, shared) = credits.split_at(self.features);
            out.copy_from_slice(own);
            for (group, credit) in self.groups.iter().zip(shared) {
                group.iter().for_each(|&feature| out[feature] += credit / group.len() as f64);
            }
        }
    }
}
