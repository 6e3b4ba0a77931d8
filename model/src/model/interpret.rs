//! The reference interpreter: the plain statement of what a model predicts.

use crate::{Combine, Link, Model, Target, Threshold, Tree};

impl Model {
    /// The value of each target or, for a classifier, the probability of each class of each target.
    ///
    /// `row` holds one number for each feature: a category is its code, and NaN is missing.
    ///
    /// # Panics
    /// This and the other predicting methods panic if `row` has another length.
    pub fn predict(&self, row: &[f64]) -> Vec<f64> {
        let mut outputs = Vec::with_capacity(self.n_outputs());
        self.link_scores(&mut self.predict_raw(row), &mut outputs);
        outputs
    }

    /// The index of each target's predicted class; zero for a regression target.
    pub fn predict_classes(&self, row: &[f64]) -> Vec<usize> {
        self.classes_of(&self.predict_raw(row)).collect()
    }

    /// The raw scores, before the link.
    pub fn predict_raw(&self, row: &[f64]) -> Vec<f64> {
        assert_eq!(row.len(), self.features.len(), "one input for each feature");
        let (mut scores, columns) = (self.base_scores.clone(), self.with_derived(row));
        for tree in &self.trees {
            self.add_node(tree, self.leaf_of_columns(tree, &columns), &mut scores);
        }
        self.average_if(Combine::Mean, &mut scores);
        scores
    }

    /// The nodes that a row visits in one of this model's trees, from the root to a leaf.
    pub fn path(&self, tree: &Tree, row: &[f64]) -> impl Iterator<Item = usize> {
        self.descend(tree, self.with_derived(row))
    }

    fn descend(&self, tree: &Tree, columns: impl AsRef<[f64]>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node| {
            let split = tree.nodes()[node].split.as_ref()?;
            let column = self.column(split.feature);
            let x = column.input(columns.as_ref()[split.feature], self.input_precision);
            Some(tree.child(node, split.side(column, x)))
        })
    }

    /// The leaf that a row reaches in one of this model's trees.
    pub fn leaf(&self, tree: &Tree, row: &[f64]) -> usize {
        self.leaf_of_columns(tree, &self.with_derived(row))
    }

    /// The same, for a row that has its derived columns already.
    pub(crate) fn leaf_of_columns(&self, tree: &Tree, columns: &[f64]) -> usize {
        self.descend(tree, columns).last().unwrap_or(0)
    }

    /// The features in which a row is [outside the training range](crate::Feature::is_outside_range).
    pub fn outside_training_range(&self, row: &[f64]) -> impl Iterator<Item = usize> {
        assert_eq!(row.len(), self.features.len(), "one input for each feature");
        (0..row.len())
            .filter(|&at| self.features[at].is_outside_range(row[at], self.input_precision))
    }

    /// Appends to `outputs` the values or probabilities for these raw scores, which it overwrites.
    pub fn link_scores(&self, scores: &mut [f64], outputs: &mut Vec<f64>) {
        if !self.calibration.is_empty() {
            return self.calibrate(scores, outputs);
        }
        self.apply_link(scores);
        for (target, range) in self.target_scores() {
            if target.cutoff.is_some() {
                outputs.push(self.score_precision.round(1.0 - scores[range.start]));
            }
            outputs.extend_from_slice(&scores[range]);
        }
    }

    /// The index of each target's class, given the raw scores.
    pub fn classes_of(&self, scores: &[f64]) -> impl Iterator<Item = usize> {
        let mut outputs = Vec::new();
        if !self.calibration.is_empty() {
            self.calibrate(&mut scores.to_vec(), &mut outputs);
        }
        let mut end = 0;
        self.target_scores().map(move |(target, range)| {
            end += target.n_outputs();
            match outputs.get(end - target.n_outputs()..end) {
                Some(probabilities) => target.decide(probabilities),
                None => target.class_of(&scores[range]),
            }
        })
    }

    /// Links one member's scores.
    pub(crate) fn apply_link(&self, scores: &mut [f64]) {
        self.average_if(Combine::MeanInLink, scores);
        if self.link == Link::Softmax {
            for (_, range) in self.target_scores() {
                self.link.apply(&mut scores[range], self.score_precision);
            }
        } else {
            self.link.apply(scores, self.score_precision);
        }
    }

    #[inline]
    pub(crate) fn add_node(&self, tree: &Tree, node: usize, scores: &mut [f64]) {
        let scores = &mut scores[tree.scores()];
        for (position, entry) in tree.entries(node) {
            scores[position] = self.score_precision.round(scores[position] + entry);
        }
    }

    pub(crate) fn average_if(&self, combine: Combine, scores: &mut [f64]) {
        if self.combine == combine {
            let rounds = self.score_precision.round(self.n_rounds() as f64);
            scores.iter_mut().for_each(|sum| *sum = self.score_precision.round(*sum / rounds));
        }
    }
}

impl Target {
    /// The index of the class that this target's raw scores give, in a model without calibration.
    pub fn class_of(&self, scores: &[f64]) -> usize {
        match self.cutoff {
            Some(cutoff) => usize::from(scores[0] >= cutoff),
            None => self.decide(scores),
        }
    }

    /// The class with the first greatest of these numbers, unless there is a threshold.
    pub(crate) fn decide(&self, scores: &[f64]) -> usize {
        match self.threshold {
            Some(Threshold { class, least }) if scores[class] >= least => class,
            Some(Threshold { class, .. }) => 1 - class,
            None => first_greatest(scores),
        }
    }
}

pub(crate) fn first_greatest(scores: &[f64]) -> usize {
    let keep = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    scores.iter().copied().enumerate().reduce(keep).map_or(0, |(class, _)| class)
}
