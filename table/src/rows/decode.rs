//! A block of cells as a model's inputs and targets.

use treeforge_model::prose::{excerpt, listed};
use treeforge_model::text::{Match, Vocabulary, trim};
use treeforge_model::{Feature, Kind, ModelParts, Naming, error};

use super::Rows;
use super::binding::{Positions, naming_advice};
use super::findings::{NameTally, Tally};
use crate::Error;
use crate::cell::boolean;
use crate::cell::category::{find, usual_name};
use crate::cell::notation::is_number;
use crate::cell::text_of;
use crate::file::delimited::records::Row;
use crate::scan::block::Block;
use crate::scan::dates::{Dates, Fault};
use crate::scan::dictionary::{Dictionary, Entry, translate};
use crate::scan::role::Role;
use crate::scan::shape::Shape;
use crate::scan::totals::{Label, Totals};

pub(super) struct Decoder<'m> {
    pub(super) model: &'m ModelParts,
    pub(super) shape: Shape,
    pub(super) positions: Positions,
    /// For each feature, unless its cells are numbers.
    categories: Vec<Option<Vocabulary>>,
    /// For each target, unless its cells are numbers.
    classes: Vec<Option<Vocabulary>>,
}

impl<'m> Decoder<'m> {
    pub(super) fn new(model: &'m ModelParts, shape: Shape, positions: Positions) -> Self {
        let features = model.features.iter().enumerate();
        let categories = features
            .map(|(at, feature)| feature.takes_text().then(|| model.vocabulary(at)))
            .collect();
        let classes = model.targets.iter().map(|target| &target.classes);
        let classes =
            classes.map(|names| (!names.is_empty()).then(|| Vocabulary::new(names))).collect();
        Self { model, shape, positions, categories, classes }
    }

    /// `before` is the tally of the first block, and perhaps of others.
    pub(super) fn read(&self, mut block: Block, before: &Tally) -> Result<(Rows, Tally), Error> {
        let Positions { features, targets, weight, .. } = &self.positions;
        let mut tally = Tally::new(self.model);
        if targets.is_empty() {
            tally.empty_rows = block.rows.iter().filter(|row| block.is_empty(row)).count();
        } else {
            tally.rows_without_target = block.drop_rows(|block, row| self.lacks_target(block, row));
        }
        let count = block.rows.len();
        tally.rows = count;
        tally.totals = Totals::of(&block, self.shape.names.len());

        let mut rows =
            Rows { count, inputs: vec![f64::NAN; count * features.len()], ..Rows::default() };
        let mut is_outside = vec![false; count];
        for (at, (feature, column)) in self.model.features.iter().zip(features).enumerate() {
            let Some(column) = *column else { continue };
            tally.names[at].date_order = before.names[at].date_order;
            let values = self.inputs(&block, column, at, &mut tally.names[at])?;
            tally.has_values[at] = values.iter().any(|x| !x.is_nan());
            tally.outside[at] = self.mark_outside(feature, &values, &mut is_outside);
            scatter(&values, &mut rows.inputs, at);
        }
        tally.rows_outside = is_outside.iter().filter(|&&outside| outside).count();

        rows.targets = vec![f64::NAN; count * targets.len()];
        for (at, &column) in targets.iter().enumerate() {
            let values = self.truths(&block, column, at, &mut tally.names[features.len() + at])?;
            scatter(&values, &mut rows.targets, at);
        }
        if let Some(column) = *weight {
            rows.weights = self.checked_numbers(&block, column, Role::Weight)?;
        }
        self.keep(&block, &mut rows)?;
        Ok((rows, tally))
    }

    /// Whether a word such as `Total` is a category or a class of the column that it stands in.
    pub(super) fn is_category(&self, label: &Label) -> bool {
        let features = self.positions.features.iter().copied().zip(&self.categories);
        let targets = self.positions.targets.iter().copied().map(Some).zip(&self.classes);
        let text = String::from_utf8_lossy(&label.text);
        let mut own = features.chain(targets).filter(|(column, _)| *column == Some(label.column));
        own.any(|(_, names)| names.as_ref().is_some_and(|names| names.find(&text).code().is_some()))
    }

    /// A class may be named `NA`.
    fn lacks_target(&self, block: &Block, row: &Row) -> bool {
        self.positions.targets.iter().zip(&self.classes).any(|(&column, classes)| {
            let is_class = || {
                let (classes, cell) = (classes.as_ref()?, block.text(row, column)?);
                Some(matches!(classes.find(str::from_utf8(&cell).ok()?), Match::Exact(_)))
            };
            self.shape.is_missing(block, row, column)
                && (block.is_empty(row) || is_class() != Some(true))
        })
    }

    /// The column of the feature at `at`.
    pub(super) fn inputs(
        &self,
        block: &Block,
        column: usize,
        at: usize,
        tally: &mut NameTally,
    ) -> Result<Vec<f64>, Error> {
        let feature = &self.model.features[at];
        let mut values = match &self.categories[at] {
            Some(names) => self.codes(block, column, names, tally, |entry| {
                self.unseen_category(feature, names, entry)
            })?,
            None if feature.kind.is_date_or_time() => {
                self.seconds(block, column, feature, tally)
                    .map_err(|(place, error)| self.shape.at(place, column, error))?
            }
            None if feature.naming == Naming::Known && feature.kind == Kind::Numeric => {
                self.numbers(block, column, "")?
            }
            None => {
                let advice =
                    format!("; if the column holds categories, {}", naming_advice(feature));
                self.numbers(block, column, &advice)?
            }
        };
        if !feature.missing_values.is_empty() {
            let is_missing = |x: &&mut f64| {
                !x.is_nan() && feature.input(**x, self.model.input_precision).is_nan()
            };
            values.iter_mut().filter(is_missing).for_each(|x| *x = f64::NAN);
        }
        Ok(values)
    }

    /// A column of dates or times. Its order is the caller's, or else the model's, or else its own.
    fn seconds(
        &self,
        block: &Block,
        column: usize,
        feature: &Feature,
        tally: &mut NameTally,
    ) -> Result<Vec<f64>, Fault> {
        let notation = &self.shape.notation;
        let dates = Dates::read(&self.shape, block, column, feature.clock, "")?;
        dates.check(feature.kind, feature.clock)?;
        tally.date_order = match notation.date_order.or(feature.date_order).or(tally.date_order) {
            None => dates.order()?,
            known => known,
        };
        Ok(dates.settle(tally.date_order, notation.missing_texts())?.seconds)
    }

    /// The input for a text that names no category. Where the importer guessed which names are
    /// this feature's, a number or another feature's name shows that it guessed wrong.
    fn unseen_category(
        &self,
        feature: &Feature,
        names: &Vocabulary,
        entry: &Entry,
    ) -> Result<f64, Error> {
        let text = trim(&entry.text);
        let is_other_name = || {
            let mut features = self.model.features.iter().zip(&self.categories);
            features.any(|(other, names)| {
                other.naming == Naming::Guessed
                    && names.as_ref().is_some_and(|names| names.find(text).code().is_some())
            })
        };
        if feature.naming == Naming::Guessed
            && (is_number(text) || boolean(text.as_bytes()).is_some() || is_other_name())
        {
            return Err(error!(
                Ambiguous,
                "{} is none of {}, so those names may belong to another feature, which the model's \
                 file does not tell; {}",
                excerpt(text),
                listed(feature.categories.iter().map(|name| excerpt(name)), 5),
                naming_advice(feature),
            ));
        }
        if feature.naming == Naming::Partial && names.find(text).code().is_some() {
            return Err(error!(
                Ambiguous,
                "{} is a category but for its blanks, and the model's file does not tell whether \
                 training saw it as another; import the model with `categories = {}=a,b,c`, listing \
                 all that training saw",
                excerpt(&entry.text),
                feature.name,
            ));
        }
        Ok(feature.input_for(Match::Unseen))
    }

    /// The column of the target at `at`.
    fn truths(
        &self,
        block: &Block,
        column: usize,
        at: usize,
        tally: &mut NameTally,
    ) -> Result<Vec<f64>, Error> {
        let target = &self.model.targets[at];
        let Some(classes) = &self.classes[at] else {
            return self.checked_numbers(block, column, Role::Target);
        };
        self.codes(block, column, classes, tally, |entry| match target.unlabelled {
            false => Ok(target.classes.len() as f64),
            true => Err(error!(
                Ambiguous,
                "{} is a label, but the model's file has only the class indices 0 to {}; import the \
                 model with `classes`, giving the labels in the order of their indices",
                excerpt(&entry.text),
                target.classes.len() - 1,
            )),
        })
    }

    /// Other libraries train on true and false as 1 and 0.
    fn numbers(&self, block: &Block, column: usize, advice: &str) -> Result<Vec<f64>, Error> {
        block.numbers(column, self.shape.notation_of(block, column), |row, cause| {
            let truth = block.text(row, column).and_then(|cell| boolean(cell.trim_ascii()));
            truth
                .map(f64::from)
                .ok_or_else(|| self.shape.not_a_number((block, row, column), cause, advice))
        })
    }

    fn checked_numbers(&self, block: &Block, column: usize, role: Role) -> Result<Vec<f64>, Error> {
        let numbers = self.numbers(block, column, "")?;
        role.check(&self.shape, block, column, &numbers)?;
        Ok(numbers)
    }

    /// Each cell's code among `names`. `unseen` deals with a text that is none of them.
    fn codes(
        &self,
        block: &Block,
        column: usize,
        names: &Vocabulary,
        tally: &mut NameTally,
        unseen: impl Fn(&Entry) -> Result<f64, Error>,
    ) -> Result<Vec<f64>, Error> {
        let notation = self.shape.notation_of(block, column);
        let texts = Dictionary::read(&self.shape, block, column, |text| Some(text))?;
        let code = |entry: &Entry| match find(names, &entry.text, notation) {
            Match::Exact(code) => Ok(f64::from(code)),
            Match::Respelled(code) => {
                // `3.0` for `3`, and `True` for `true` or `1`, are not worth a note.
                let text = trim(&entry.text);
                if usual_name(text, notation) != names.names()[code as usize]
                    && boolean(text.as_bytes()).is_none()
                {
                    tally.respelled.count(entry);
                }
                Ok(f64::from(code))
            }
            Match::Missing => Ok(f64::NAN),
            Match::Unseen => {
                tally.unseen.count(entry);
                unseen(entry).map_err(|error| self.shape.at(entry.first, column, error))
            }
        };
        let codes = texts.entries.iter().map(code).collect::<Result<Vec<_>, _>>()?;
        Ok(translate(&texts.codes, &codes, f64::NAN).collect())
    }

    /// Flags and counts the values outside a feature's training range. Unseen categories are
    /// counted apart.
    fn mark_outside(&self, feature: &Feature, values: &[f64], flags: &mut [bool]) -> usize {
        let precision = self.model.input_precision;
        let Some([low, high]) = feature.range.map(|ends| ends.map(|end| precision.round(end)))
        else {
            return 0;
        };
        let mut count = 0;
        for (&x, flag) in values.iter().zip(flags) {
            let is_outside = (x < low || x > high) && feature.is_outside_range(x, precision);
            *flag |= is_outside;
            count += usize::from(is_outside);
        }
        count
    }

    fn keep(&self, block: &Block, rows: &mut Rows) -> Result<(), Error> {
        let kept = &self.positions.kept;
        if kept.is_empty() {
            return Ok(());
        }
        rows.places = block.rows.iter().map(|row| block.place(row)).collect();
        rows.kept.reserve(block.rows.len() * kept.len());
        let has_times = Vec::from_iter(kept.iter().map(|&column| block.has_clock_times(column)));
        for row in &block.rows {
            for (&column, &has_times) in kept.iter().zip(&has_times) {
                let cell = block.text(row, column).unwrap_or_default();
                let text =
                    text_of(&cell).map_err(|e| self.shape.at(block.place(row), column, e))?;
                // Other programs refuse a column in which only midnight lacks its time.
                let is_bare_day = has_times && text.len() == "2021-03-04".len();
                rows.kept.push(if is_bare_day { format!("{text} 00:00:00") } else { text.into() });
            }
        }
        rows.kept_numbers = vec![f64::NAN; rows.kept.len()];
        for (at, &column) in kept.iter().enumerate() {
            let numbers =
                block
                    .numbers(column, self.shape.notation_of(block, column), |_, _| Ok(f64::NAN))?;
            scatter(&numbers, &mut rows.kept_numbers, at);
        }
        Ok(())
    }
}

/// Writes a column into position `at` of each row.
fn scatter(column: &[f64], rows: &mut [f64], at: usize) {
    let width = rows.len().checked_div(column.len()).unwrap_or(1);
    rows.chunks_exact_mut(width).zip(column).for_each(|(row, &x)| row[at] = x);
}
