//! Gathering one column from block after block, and settling what it holds.
//!
//! A column's first values are kept as a dictionary. If they are all numbers, or dates, the column
//! is so from then on, and a later word is an error, so its text is never needed again.

use treeforge_model::limits::MAX_CATEGORIES;
use treeforge_model::prose::excerpt;
use treeforge_model::text::trim;
use treeforge_model::{Kind, error};

use super::categories::categories;
use super::guess::{Guess, are_dates, days_in_digits, guess, look_like_dates, useless_numbers};
use crate::provenance::DateStyle;
use crate::scan::block::Block;
use crate::scan::dates::{Dates, Fault, Settled};
use crate::scan::dictionary::{Dictionary, translate};
use crate::scan::role::Role;
use crate::scan::shape::Shape;
use crate::{Error, Values};

/// Nearly unique text is dropped as soon as it has this many values, to save its memory.
const EARLY_VERDICT: usize = 1 << 19;

/// What the caller said that a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Declared {
    Numbers,
    Categories,
}

/// One block's share of a column, or all that has been gathered of it.
pub(super) enum Part {
    Numbers(Vec<f64>),
    Dates(Dates),
    Texts(Dictionary),
    LeftOut(String),
}

/// A column that has been read to its end.
pub(super) enum Outcome {
    Kept { values: Values, note: Option<String> },
    Dates(Values, DateStyle),
    LeftOut(String),
}

pub(super) struct Collector {
    pub(super) column: usize,
    pub(super) role: Role,
    declared: Option<Declared>,
    gathered: Part,
}

impl Collector {
    pub(super) fn new(column: usize, role: Role, declared: Option<Declared>) -> Self {
        let gathered = match declared {
            Some(Declared::Numbers) => Part::Numbers(Vec::new()),
            _ => Part::Texts(Dictionary::default()),
        };
        Self { column, role, declared, gathered }
    }

    /// This column's share of a block.
    pub(super) fn read(&self, shape: &Shape, block: &Block) -> Result<Part, Error> {
        let is_typed = self.declared.is_none() && block.is_numeric(self.column);
        let came_as_dates = self.may_hold_dates() && block.seconds(self.column).is_some();
        let dates = || {
            let dates = Dates::read(shape, block, self.column, None, &self.advice());
            self.placed(shape, dates).map(Part::Dates)
        };
        Ok(match &self.gathered {
            Part::LeftOut(_) => Part::LeftOut(String::new()),
            Part::Dates(_) => dates()?,
            Part::Texts(_) if came_as_dates => dates()?,
            Part::Texts(_) if !is_typed => {
                let notation = shape.notation_of(block, self.column);
                Part::Texts(Dictionary::read(shape, block, self.column, |text| {
                    (!notation.is_missing(text)).then(|| trim(text))
                })?)
            }
            _ => Part::Numbers(self.read_numbers(shape, block)?),
        })
    }

    fn read_numbers(&self, shape: &Shape, block: &Block) -> Result<Vec<f64>, Error> {
        let numbers =
            block.numbers(self.column, shape.notation_of(block, self.column), |row, cause| {
                Err(shape.not_a_number((block, row, self.column), cause, &self.advice()))
            })?;
        self.role.check(shape, block, self.column, &numbers)?;
        Ok(numbers)
    }

    fn may_hold_dates(&self) -> bool {
        self.declared.is_none() && matches!(self.role, Role::Candidate | Role::Feature)
    }

    fn placed<T>(&self, shape: &Shape, result: Result<T, Fault>) -> Result<T, Error> {
        result.map_err(|(place, error)| shape.at(place, self.column, error))
    }

    fn parse_dates(&self, shape: &Shape, texts: &Dictionary) -> Result<Dates, Error> {
        self.placed(shape, Dates::from_texts(texts, &self.advice()))
    }

    /// The ways to have a column read as something other than numbers or dates.
    fn advice(&self) -> String {
        let column = self.column + 1;
        match self.role {
            Role::Candidate | Role::Feature => format!(
                ", or `categorical = {column}` if the column holds categories, or `ignore = {column}`"
            ),
            Role::Target => ", or `task = classification` if the target holds classes".to_owned(),
            Role::Weight | Role::Group => String::new(),
        }
    }

    /// Appends the next block's share.
    pub(super) fn merge(&mut self, shape: &Shape, part: Part) -> Result<(), Error> {
        let part = match (&self.gathered, part) {
            (Part::Numbers(_), Part::Texts(texts)) => Part::Numbers(self.parse(shape, &texts)?),
            (Part::Texts(texts), Part::Numbers(numbers)) => {
                self.gathered = Part::Numbers(self.parse(shape, texts)?);
                Part::Numbers(numbers)
            }
            (Part::Dates(_), Part::Texts(texts)) => Part::Dates(self.parse_dates(shape, &texts)?),
            (Part::Texts(texts), Part::Dates(dates)) => {
                self.gathered = Part::Dates(self.parse_dates(shape, texts)?);
                Part::Dates(dates)
            }
            (Part::Numbers(_), Part::Dates(_)) | (Part::Dates(_), Part::Numbers(_)) => {
                let column = shape.names.describe(self.column);
                return Err(error!(
                    Data,
                    "{column} holds numbers in some rows and dates in others"
                ));
            }
            (_, part) => part,
        };
        match (&mut self.gathered, part) {
            (Part::Numbers(numbers), Part::Numbers(more)) => numbers.extend(more),
            (Part::Dates(dates), Part::Dates(more)) => dates.append(more),
            (Part::Texts(texts), Part::Texts(more)) => {
                let before = texts.entries.len();
                texts.append(more);
                self.review(shape, before)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Stops keeping a column's text as soon as that is safe. It had `before` distinct texts.
    fn review(&mut self, shape: &Shape, before: usize) -> Result<(), Error> {
        let Part::Texts(texts) = &self.gathered else { return Ok(()) };
        let entries = &texts.entries;
        if let Some(entry) = entries.get(MAX_CATEGORIES) {
            let error = error!(Limit, "there are more than {MAX_CATEGORIES} categories");
            return Err(shape.at(entry.first, self.column, error));
        }
        if self.declared.is_some() {
            return Ok(());
        }
        let are_first = before == 0 && !entries.is_empty();
        let are_many = before < EARLY_VERDICT && entries.len() >= EARLY_VERDICT;
        if are_first && entries.iter().all(|entry| shape.notation.parse(&entry.text).is_ok()) {
            self.gathered = Part::Numbers(self.parse(shape, texts)?);
        } else if (are_first || are_many) && self.may_hold_dates() && are_dates(entries) {
            self.gathered = Part::Dates(self.parse_dates(shape, texts)?);
        } else if (are_first && look_like_dates(entries) || are_many)
            && let Some(reason) = self.objection(shape, texts)?
        {
            self.gathered = Part::LeftOut(reason);
        }
        Ok(())
    }

    fn parse(&self, shape: &Shape, texts: &Dictionary) -> Result<Vec<f64>, Error> {
        let mut numbers = Vec::with_capacity(texts.entries.len());
        for entry in &texts.entries {
            // What marked a gap has no entry, so here such a mark is a word.
            let x = shape.exact_notation.number(entry.text.as_bytes()).map_err(|cause| {
                shape.at(entry.first, self.column, cause.explain(&entry.text, &self.advice()))
            })?;
            self.role.admit(x).map_err(|e| shape.at(entry.first, self.column, e))?;
            numbers.push(x);
        }
        Ok(translate(&texts.codes, &numbers, f64::NAN).collect())
    }

    /// Why a column of text should be left out, or an error if what it holds is in doubt.
    fn objection(&self, shape: &Shape, texts: &Dictionary) -> Result<Option<String>, Error> {
        let fail = |place, error| Err(shape.at(place, self.column, error));
        let entries = &texts.entries;
        let reason = match guess(&shape.names.get(self.column), entries, &shape.notation) {
            Guess::Categories => return Ok(None),
            Guess::Numbers(entry, cause) => {
                return fail(entry.first, cause.explain(&entry.text, &self.advice()));
            }
            Guess::Amounts(entry) => {
                let (text, advice) =
                    (excerpt(&entry.text), self.advice().replacen("or", "or pass", 1));
                let cause = "has a unit or a sign that is not part of a number";
                return fail(
                    entry.first,
                    error!(Data, "{text} {cause}; save plain numbers{advice}"),
                );
            }
            Guess::Dates => {
                let form = if self.may_hold_dates() { " in a form that is not read" } else { "" };
                format!("dates or times{form}, such as {}", excerpt(&entries[0].text))
            }
            Guess::NearlyUnique => {
                let rows: usize = entries.iter().map(|entry| entry.rows).sum();
                format!("nearly unique text, with {} values in {rows} rows", entries.len())
            }
        };
        match self.role {
            Role::Candidate => Ok(Some(reason)),
            Role::Target => fail(
                entries[0].first,
                error!(
                    Ambiguous,
                    "the target holds {reason}; if those are classes, pass `task = classification`"
                ),
            ),
            _ => Ok(None),
        }
    }

    pub(super) fn finish(mut self, shape: &Shape) -> Result<Outcome, Error> {
        let is_optional = self.role == Role::Candidate;
        let left_out = |reason: &str| Ok(Outcome::LeftOut(reason.to_owned()));
        match std::mem::replace(&mut self.gathered, Part::Numbers(Vec::new())) {
            Part::LeftOut(reason) => left_out(&reason),
            Part::Numbers(mut numbers) => {
                let name = shape.names.get(self.column);
                if is_optional && let Some(seconds) = days_in_digits(&name, &numbers) {
                    return Ok(Outcome::Dates(Values::Dates(seconds), DateStyle::default()));
                }
                if is_optional && let Some(reason) = useless_numbers(&name, &numbers) {
                    return left_out(reason);
                }
                numbers.shrink_to_fit();
                Ok(Outcome::Kept { values: Values::Numbers(numbers), note: None })
            }
            Part::Dates(dates) if is_optional && dates.kind().is_none() => left_out("no values"),
            Part::Dates(dates) => self.placed(shape, settle(shape, dates)),
            Part::Texts(texts) if self.may_hold_dates() && are_dates(&texts.entries) => {
                self.placed(shape, settle(shape, self.parse_dates(shape, &texts)?))
            }
            Part::Texts(texts) if texts.entries.is_empty() && self.role != Role::Group => {
                self.gathered = Part::Numbers(vec![f64::NAN; texts.codes.len()]);
                self.finish(shape)
            }
            Part::Texts(texts) => {
                let is_guessed = self.declared.is_none();
                if is_guessed && let Some(reason) = self.objection(shape, &texts)? {
                    return left_out(&reason);
                }
                let (values, example) = categories(&texts, &shape.notation, is_guessed);
                Ok(Outcome::Kept { values, note: example.map(|e| self.joined_note(shape, &e)) })
            }
        }
    }

    fn joined_note(&self, shape: &Shape, example: &str) -> String {
        let option = match self.role {
            Role::Target => "`task = classification`".to_owned(),
            _ => format!("`categorical = {}`", self.column + 1),
        };
        let column = shape.names.describe(self.column);
        format!("{column}: {example}; {option} keeps such spellings apart")
    }
}

fn settle(shape: &Shape, dates: Dates) -> Result<Outcome, Fault> {
    let (kind, clock) = (dates.kind().unwrap_or(Kind::Date), dates.clock());
    dates.check(kind, None)?;
    let order = shape.notation.date_order.map_or_else(|| dates.order(), |order| Ok(Some(order)))?;
    let Settled { seconds, missing_values } =
        dates.settle(order, shape.notation.missing_texts())?;
    let values = if kind == Kind::Date { Values::Dates(seconds) } else { Values::Times(seconds) };
    Ok(Outcome::Dates(values, DateStyle { order, clock, missing_values }))
}
