//! The month, weekday, hour and so on of a date.

use crate::date::DatePart;
use crate::{Derived, Error, Feature, Kind, ModelParts, ensure};

/// A column for each of some parts of one date. Its position in time is the feature itself.
#[derive(Debug, Clone, PartialEq)]
pub struct DateParts {
    /// The [date](Kind::Date) that it reads.
    pub feature: usize,
    /// What each column holds. All are missing where the date is.
    pub parts: Vec<DatePart>,
}

impl DatePart {
    /// The column that holds this part of the date named `date`, such as `weekday of pickup`.
    pub fn column(self, date: &str) -> Feature {
        let name = format!("{} of {date}", self.name());
        match self.categories() {
            [] => Feature::numeric(name),
            names => Feature::categorical(name, names.iter().map(|&name| name.into()).collect()),
        }
    }
}

impl DateParts {
    pub(super) fn check(&self, features: &[Feature]) -> Result<(), Error> {
        let (index, kind) = (self.feature, features.get(self.feature).map(|feature| feature.kind));
        ensure!(kind == Some(Kind::Date), Model, "reads feature {index}, which is not a date");
        ensure!(!self.parts.is_empty(), Model, "needs a part");
        Ok(())
    }
}

impl ModelParts {
    /// Removes the [parts of dates](DateParts) that no split tests, and renumbers the columns.
    pub fn drop_unused_date_parts(&mut self) {
        if !self.derived.iter().any(|derived| matches!(derived, Derived::DateParts(_))) {
            return;
        }
        let used = self.used_columns();
        let mut is_kept = vec![true; self.features.len()];
        for derived in &mut self.derived {
            let own = &used[is_kept.len()..][..derived.width()];
            if let Derived::DateParts(date) = derived {
                let mut is_used = own.iter();
                date.parts.retain(|_| is_used.next() == Some(&true));
                is_kept.extend(own);
            } else {
                is_kept.extend(own.iter().map(|_| true));
            }
        }
        self.derived.retain(|derived| derived.width() > 0);
        let kept = Vec::from_iter((0..is_kept.len()).filter(|&column| is_kept[column]));
        for split in self.trees.iter_mut().flat_map(|tree| tree.splits_mut()) {
            split.feature = kept.partition_point(|&column| column < split.feature);
        }
    }
}
