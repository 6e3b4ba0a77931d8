//! Gathering one column from block after block, and settling what it holds.
//!
//! A column's first values are kept as a dictionary. If they are all numbers, the column is
//! numeric from then on, and a later word is an error, so its text is never needed again.

use treeforge_model::error;
use treeforge_model::limits::MAX_CATEGORIES;
use treeforge_model::prose::excerpt;
use treeforge_model::text::trim;

use super::categories::categories;
use super::guess::{Guess, are_dates, guess, useless_numbers};
use crate::scan::block::Block;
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
    Texts(Dictionary),
    LeftOut(String),
}

/// A column that has been read to its end.
pub(super) enum Outcome {
    Kept { values: Values, note: Option<String> },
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
        Ok(match &self.gathered {
            Part::LeftOut(_) => Part::LeftOut(String::new()),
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

    /// The ways to have a column read as something other than numbers.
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
            (_, part) => part,
        };
        match (&mut self.gathered, part) {
            (Part::Numbers(numbers), Part::Numbers(more)) => numbers.extend(more),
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
        if are_first && entries.iter().all(|entry| shape.notation.parse(&entry.text).is_ok()) {
            self.gathered = Part::Numbers(self.parse(shape, texts)?);
        } else if (are_first && are_dates(entries)
            || before < EARLY_VERDICT && entries.len() >= EARLY_VERDICT)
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
            Guess::Dates => format!("dates or times, such as {}", excerpt(&entries[0].text)),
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
                if is_optional && let Some(reason) = useless_numbers(&name, &numbers) {
                    return left_out(reason);
                }
                numbers.shrink_to_fit();
                Ok(Outcome::Kept { values: Values::Numbers(numbers), note: None })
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
