//! What stood out while a table was read as a model's inputs.

use treeforge_model::date::DateOrder;
use treeforge_model::prose::{count, counted, excerpt, listed};
use treeforge_model::{Feature, ModelParts, Naming, ensure};

use super::binding::Positions;
use crate::Error;
use crate::scan::dictionary::Entry;
use crate::scan::shape::Shape;
use crate::scan::totals::Totals;

/// The most names that a note lists.
const MOST_LISTED: usize = 12;
/// In fewer rows, a column may well be empty by chance.
const FEWEST_EMPTY: usize = 10;

/// What stood out while a table was read as a model's inputs.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Findings {
    /// The number of rows read.
    pub rows: usize,
    /// The number of rows left out, because targets were asked for and they lack one.
    pub rows_without_target: usize,
    /// The number of rows with any feature outside its training range.
    pub rows_outside: usize,
    /// For each feature, the number of rows outside its training range.
    pub outside: Vec<usize>,
    /// For each feature, the number of rows with a category that the model does not know.
    pub unseen: Vec<usize>,
    /// All of that, and anything else worth knowing, as plain sentences.
    pub notes: Vec<String>,
}

/// A number of cells, and the first of them.
#[derive(Debug, Clone, Default)]
pub(super) struct Count {
    rows: usize,
    example: Option<String>,
}

/// The cells of one column that are not exactly a name that the model knows.
#[derive(Debug, Clone, Default)]
pub(super) struct NameTally {
    pub(super) unseen: Count,
    pub(super) respelled: Count,
    /// For a date whose order nobody gave: what the first block showed.
    pub(super) date_order: Option<DateOrder>,
}

/// Running counts, of one block or of all so far.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) rows: usize,
    pub(super) rows_without_target: usize,
    pub(super) empty_rows: usize,
    pub(super) trailing_empty_rows: usize,
    pub(super) totals: Totals,
    pub(super) rows_outside: usize,
    pub(super) outside: Vec<usize>,
    /// For each feature, whether any row has a value for it.
    pub(super) has_values: Vec<bool>,
    /// For each feature, then each target.
    pub(super) names: Vec<NameTally>,
}

impl Count {
    pub(super) fn count(&mut self, entry: &Entry) {
        self.rows += entry.rows;
        self.example.get_or_insert_with(|| format!("{} on {}", excerpt(&entry.text), entry.first));
    }

    fn add(&mut self, more: Self) {
        self.rows += more.rows;
        self.example = self.example.take().or(more.example);
    }

    fn sentence(&self, name: &str, what: &str, outcome: &str) -> Option<String> {
        let (rows, example) = (counted(self.rows, "row", "rows"), self.example.as_ref()?);
        Some(format!("{name}: {rows} with {what}, such as {example}, {outcome}"))
    }
}

impl NameTally {
    /// What stood out in this many rows of a feature's column.
    pub(super) fn notes(&self, feature: &Feature, rows: usize) -> impl Iterator<Item = String> {
        let name = &feature.name;
        let unseen = if feature.naming == Naming::Partial {
            let has_none = feature.n_categories() > 0 && self.unseen.rows == rows.max(1);
            has_none.then(|| format!("{} has no category that the model tests", excerpt(name)))
        } else {
            let outcome =
                feature.unseen_code.map_or("taken as missing", |_| "taken as no known one");
            self.unseen.sentence(name, "an unseen category", outcome)
        };
        unseen.into_iter().chain(self.respelled_note(name))
    }

    fn respelled_note(&self, name: &str) -> Option<String> {
        self.respelled.sentence(name, "another spelling", "taken as the one in the model")
    }
}

impl Tally {
    pub(super) fn new(model: &ModelParts) -> Self {
        let names = vec![NameTally::default(); model.features.len() + model.targets.len()];
        let (outside, has_values) =
            (vec![0; model.features.len()], vec![false; model.features.len()]);
        Self { outside, has_values, names, ..Self::default() }
    }

    pub(super) fn add(&mut self, more: Self) {
        let is_first = self.rows == 0;
        self.rows += more.rows;
        self.rows_without_target += more.rows_without_target;
        self.empty_rows += more.empty_rows;
        self.totals.add(more.totals);
        self.rows_outside += more.rows_outside;
        self.outside.iter_mut().zip(more.outside).for_each(|(total, more)| *total += more);
        self.has_values.iter_mut().zip(more.has_values).for_each(|(any, more)| *any |= more);
        for (total, more) in self.names.iter_mut().zip(more.names) {
            total.date_order = total.date_order.or(more.date_order.filter(|_| is_first));
            total.unseen.add(more.unseen);
            total.respelled.add(more.respelled);
        }
    }

    pub(super) fn finish(
        self,
        model: &ModelParts,
        shape: &Shape,
        positions: &Positions,
    ) -> Result<Findings, Error> {
        let (features, targets) = self.names.split_at(model.features.len());
        let mut notes = shape.notes.clone();
        let unread = model.features.iter().zip(&positions.features).filter(|(_, c)| c.is_none());
        let unread = listed(unread.map(|(feature, _)| excerpt(&feature.name)), MOST_LISTED);
        if !unread.is_empty() {
            notes.push(format!("read no column for {unread}, which no split tests"));
        }
        notes.extend(self.empty_note(model, positions));
        notes.extend(self.row_notes());
        match self.totals.label() {
            // Its prediction harms no other row's, but its target would spoil a score.
            Some(label) if !positions.targets.is_empty() => return Err(label.refusal()),
            label => notes.extend(label.map(|label| label.note())),
        }
        let mut unseen_rows = Vec::new();
        for (feature, tally) in model.features.iter().zip(features) {
            // What a partial list lacks, training may well have seen.
            let is_partial = feature.naming == Naming::Partial;
            unseen_rows.push(if is_partial { 0 } else { tally.unseen.rows });
            notes.extend(tally.notes(feature, self.rows));
        }
        for (target, tally) in model.targets.iter().zip(targets) {
            let Count { rows, example } = &tally.unseen;
            let are_indices =
                target.classes.iter().zip(0..).all(|(name, at)| name.parse() == Ok(at));
            let advice = "; if those stand for labels, import the model with `classes`";
            ensure!(
                *rows == 0 || *rows < self.rows,
                Data,
                "the target holds none of the model's classes: it has {}, and the model has {}{}",
                example.as_deref().unwrap_or_default(),
                listed(target.classes.iter().map(|class| excerpt(class)), MOST_LISTED),
                if are_indices { advice } else { "" },
            );
            let unseen = tally.unseen.sentence(&target.name, "an unseen class", "never predicted");
            notes.extend(unseen.into_iter().chain(tally.respelled_note(&target.name)));
        }
        notes.extend(self.range_note(model));
        let unseen = unseen_rows;
        let Self { rows, rows_without_target, rows_outside, outside, .. } = self;
        Ok(Findings { rows, rows_without_target, rows_outside, outside, unseen, notes })
    }

    /// A column that is empty throughout is more likely a failed join than so many gaps.
    fn empty_note(&self, model: &ModelParts, positions: &Positions) -> Option<String> {
        let is_empty = |&at: &usize| {
            positions.features[at].is_some()
                && !self.has_values[at]
                && self.names[at].unseen.rows == 0
        };
        let empty = (0..model.features.len()).filter(is_empty);
        let names = listed(empty.map(|at| excerpt(&model.features[at].name)), MOST_LISTED);
        (self.rows >= FEWEST_EMPTY && !names.is_empty())
            .then(|| format!("no row has a value for {names}"))
    }

    fn row_notes(&self) -> impl Iterator<Item = String> {
        [
            (self.rows_without_target, "with no target left out"),
            (self.empty_rows, "with no values kept, so that rows match one for one"),
            (self.trailing_empty_rows, "with no values left out at the end of the file"),
        ]
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", counted(count, "row", "rows")))
    }

    fn range_note(&self, model: &ModelParts) -> Option<String> {
        let counts = model.features.iter().zip(&self.outside).filter(|(_, count)| **count > 0);
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        let counts = counts.iter().map(|(feature, count)| format!("{} {count}", feature.name));
        let list = listed(counts, MOST_LISTED);
        (!list.is_empty()).then(|| {
            format!(
                "{} of {} outside the training range, where a tree's prediction stays flat: {list}",
                count(self.rows_outside),
                counted(self.rows, "row", "rows")
            )
        })
    }
}
