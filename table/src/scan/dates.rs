//! A column of dates or times, and what its cells show of how it is written.

use std::borrow::Cow;

use treeforge_model::date::{Clock, DAY, DateOrder};
use treeforge_model::prose::excerpt;
use treeforge_model::text::trim;
use treeforge_model::{Kind, error};

use super::block::{Block, Place};
use super::dictionary::Dictionary;
use super::shape::Shape;
use super::totals::is_label;
use crate::Error;
use crate::cell::date::{Form, ORDERS, Offset, Unordered, Written, midnight, parse};
use crate::cell::text_of;

/// What pandas prints for a missing date.
const NOT_A_TIME: &[u8] = b"NaT";

/// A cell that a message may cite.
struct Example {
    place: Place,
    text: String,
}

/// Something that a cell can show.
#[derive(Clone, Copy)]
enum Sign {
    NotDayFirst,
    NotMonthFirst,
    NotYearFirst,
    /// Its first two numbers differ, so their order matters.
    OrderMatters,
    Date,
    Time,
    InUtc,
    NotInUtc,
    AbbreviatedZone,
}

/// For each of [`ORDERS`].
const OBJECTIONS: [Sign; 3] = [Sign::NotDayFirst, Sign::NotMonthFirst, Sign::NotYearFirst];

#[derive(Default)]
pub(crate) struct Dates {
    /// For an unordered date, these lack its day.
    seconds: Vec<f64>,
    unordered: Vec<(usize, Unordered)>,
    /// The first cell with each [`Sign`].
    examples: Box<[Option<Example>; Sign::AbbreviatedZone as usize + 1]>,
    /// Whether a cell with an offset is converted to UTC, and not taken as its clock shows it.
    is_in_utc: bool,
}

/// A column of dates or times that has been read to its end.
pub(crate) struct Settled {
    pub(crate) seconds: Vec<f64>,
    /// What the marks for a missing value are, as dates.
    pub(crate) missing_values: Vec<f64>,
}

/// An error about a cell, whose column is still to be named.
pub(crate) type Fault = (Place, Error);

impl Dates {
    /// One column of a block, for a feature with this clock. `advice` is a further way to settle
    /// a cell that is no date.
    pub(crate) fn read(
        shape: &Shape,
        block: &Block,
        column: usize,
        clock: Option<Clock>,
        advice: &str,
    ) -> Result<Self, Fault> {
        let mut dates = Self { is_in_utc: clock == Some(Clock::Utc), ..Self::default() };
        dates.seconds.reserve_exact(block.rows.len());
        let (notation, typed) = (shape.notation_of(block, column), block.seconds(column));
        for row in &block.rows {
            let cell = || block.text(row, column).unwrap_or_default();
            let refusal = || (block.place(row), not_a_date(&cell(), advice));
            let written = match typed {
                Some((all, _)) if all[row.cells.start].is_nan() => None,
                Some((all, reckoning)) => {
                    Some(reckoning.written(all[row.cells.start]).ok_or_else(refusal)?)
                }
                None => match block.text(row, column) {
                    Some(cell) if !notation.is_missing_cell(&cell) && *cell != *NOT_A_TIME => {
                        Some(parse(&cell).ok_or_else(refusal)?)
                    }
                    _ => None,
                },
            };
            written.inspect(|written| dates.observe(written, &|| (block.place(row), cell())));
            dates.push(written);
        }
        Ok(dates)
    }

    /// A column that was first read as text.
    pub(crate) fn from_texts(texts: &Dictionary, advice: &str) -> Result<Self, Fault> {
        let (mut dates, mut all) = (Self::default(), Vec::with_capacity(texts.entries.len()));
        for entry in &texts.entries {
            let (cell, place) = (entry.text.as_bytes(), entry.first);
            let written = parse(cell);
            match &written {
                Some(written) => dates.observe(written, &|| (place, cell.into())),
                None if cell == NOT_A_TIME => {}
                None => return Err((place, not_a_date(cell, advice))),
            }
            all.push(written);
        }
        for &code in &texts.codes {
            dates.push(all.get(code as usize).copied().flatten());
        }
        Ok(dates)
    }

    #[inline]
    fn observe<'c>(&mut self, written: &Written, cell: &dyn Fn() -> (Place, Cow<'c, [u8]>)) {
        let mut note = |sign: Sign, is_shown: &dyn Fn() -> bool| {
            let example = &mut self.examples[sign as usize];
            if example.is_none() && is_shown() {
                let (place, text) = cell();
                let text = excerpt(trim(&String::from_utf8_lossy(&text)));
                *example = Some(Example { place, text });
            }
        };
        note(if written.form == Form::Time { Sign::Time } else { Sign::Date }, &|| true);
        if let Form::Unordered(day) = written.form {
            for (objection, order) in OBJECTIONS.into_iter().zip(ORDERS) {
                note(objection, &|| day.date(order).is_none());
            }
            note(Sign::OrderMatters, &|| day.numbers[0] != day.numbers[1]);
        }
        match written.offset {
            Offset::Unstated => {}
            Offset::Seconds(0) => note(Sign::InUtc, &|| true),
            offset => {
                note(Sign::NotInUtc, &|| true);
                note(Sign::AbbreviatedZone, &|| offset == Offset::Abbreviated);
            }
        }
    }

    #[inline]
    fn push(&mut self, written: Option<Written>) {
        let Some(Written { form, mut seconds, offset }) = written else {
            return self.seconds.push(f64::NAN);
        };
        if let (true, Offset::Seconds(ahead)) = (self.is_in_utc, offset) {
            seconds -= f64::from(ahead);
            if form == Form::Time {
                seconds = seconds.rem_euclid(DAY as f64);
            }
        }
        if let Form::Unordered(day) = form {
            self.unordered.push((self.seconds.len(), day));
        }
        self.seconds.push(seconds);
    }

    /// Adds the rows that follow.
    pub(crate) fn append(&mut self, more: Self) {
        let rows = self.seconds.len();
        self.unordered.extend(more.unordered.into_iter().map(|(row, day)| (rows + row, day)));
        self.seconds.extend(more.seconds);
        for (own, more) in self.examples.iter_mut().zip(*more.examples) {
            *own = own.take().or(more);
        }
    }

    fn example(&self, sign: Sign) -> Option<&Example> {
        self.examples[sign as usize].as_ref()
    }

    /// Whether the cells are dates or times, unless all are missing.
    pub(crate) fn kind(&self) -> Option<Kind> {
        let kinds = [(Sign::Date, Kind::Date), (Sign::Time, Kind::Time)];
        kinds.into_iter().find_map(|(sign, kind)| self.example(sign).map(|_| kind))
    }

    /// The clock that the offsets show, if they agree on one.
    pub(crate) fn clock(&self) -> Option<Clock> {
        match (self.example(Sign::InUtc), self.example(Sign::NotInUtc)) {
            (Some(_), None) => Some(Clock::Utc),
            (None, Some(_)) => Some(Clock::Local),
            _ => None,
        }
    }

    /// Refuses cells that are not of this kind, or that cannot be put on this clock.
    pub(crate) fn check(&self, kind: Kind, clock: Option<Clock>) -> Result<(), Fault> {
        let rules = [
            (kind == Kind::Date, Sign::Time, "is a time of day, where a date is needed"),
            (kind == Kind::Time, Sign::Date, "is a date, where a time of day is needed"),
            (
                clock == Some(Clock::Local),
                Sign::InUtc,
                "is in UTC, but the model was trained on local times; write the local time, with \
                 its offset or without",
            ),
            (
                clock == Some(Clock::Utc),
                Sign::AbbreviatedZone,
                "does not give its offset, and the model was trained on times in UTC; write one \
                 such as -05:00",
            ),
        ];
        for (applies, sign, cause) in rules {
            if let (true, Some(Example { place, text })) = (applies, self.example(sign)) {
                return Err((*place, error!(Data, "{text} {cause}")));
            }
        }
        Ok(())
    }

    /// The one order that fits every cell, or `None` if it does not matter.
    pub(crate) fn order(&self) -> Result<Option<DateOrder>, Fault> {
        let Some(Example { place, text }) = self.example(Sign::OrderMatters) else {
            return Ok(None);
        };
        let [not_day, not_month, not_year] = OBJECTIONS.map(|sign| self.example(sign));
        if not_year.is_none() && self.may_start_with_years() {
            let error = error!(
                Ambiguous,
                "{text} is ambiguous: it could start with its year or end with it; pass \
                 `date_order = ymd`, `date_order = dmy` or `date_order = mdy`, or `categorical` if \
                 these are not dates"
            );
            return Err((*place, error));
        }
        match (not_day, not_month) {
            (None, Some(_)) => Ok(Some(DateOrder::DayFirst)),
            (Some(_), None) => Ok(Some(DateOrder::MonthFirst)),
            (None, None) => Err((
                *place,
                error!(
                    Ambiguous,
                    "{text} is ambiguous: its day or its month could come first; pass \
                     `date_order = dmy` or `date_order = mdy`"
                ),
            )),
            (Some(Example { place, text }), Some(other)) => Err((
                *place,
                error!(
                    Data,
                    "{text} cannot have its day first, and {} on {} cannot have its month first; \
                     write them alike",
                    other.text,
                    other.place
                ),
            )),
        }
    }

    /// Nearly any date with a short year is one when read backwards too. Years vary less than days
    /// do, so that is in doubt only if the first numbers vary no more than the last.
    fn may_start_with_years(&self) -> bool {
        let [first, last] = [0, 2].map(|at| {
            // From 69 to 99 comes before 0.
            let all = self.unordered.iter().map(|(_, day)| (day.numbers[at] + 31) % 100);
            all.clone().max().zip(all.min()).map(|(most, least)| most - least)
        });
        first <= last
    }

    /// Each row's seconds, with its numbers taken in this order, and NaN for any of `marks`.
    pub(crate) fn settle(
        mut self,
        order: Option<DateOrder>,
        marks: &[String],
    ) -> Result<Settled, Fault> {
        let order = order.unwrap_or(DateOrder::DayFirst);
        if let Some(Example { place, text }) = self.example(OBJECTIONS[order as usize]) {
            let cause = format!("{text} is not a date in the order {order}");
            return Err((
                *place,
                error!(Data, "{cause}; correct it, or pass another `date_order`"),
            ));
        }
        let start = |day: Unordered| day.date(order).map_or(f64::NAN, midnight);
        self.unordered.iter().for_each(|&(row, day)| self.seconds[row] += start(day));

        let marks = marks.iter().filter_map(|mark| parse(mark.as_bytes()));
        let marks =
            marks.filter(|mark| (mark.form == Form::Time) == (self.kind() == Some(Kind::Time)));
        let marks = marks.map(|mark| match mark.form {
            Form::Unordered(day) => mark.seconds + start(day),
            _ => mark.seconds,
        });
        let missing_values = Vec::from_iter(marks.filter(|x| !x.is_nan()));
        for mark in &missing_values {
            self.seconds.iter_mut().filter(|x| *x == mark).for_each(|x| *x = f64::NAN);
        }
        self.seconds.shrink_to_fit();
        Ok(Settled { seconds: self.seconds, missing_values })
    }
}

fn not_a_date(cell: &[u8], advice: &str) -> Error {
    if is_label(cell) {
        return error!(Data, "the row looks like totals, and has no date; remove it");
    }
    let explain = |text| {
        let text = excerpt(trim(text));
        error!(
            Data,
            "{text} is not a date or a time; correct it, or pass `na = {text}` if it marks a \
             missing value{advice}"
        )
    };
    text_of(cell).map_or_else(|error| error, explain)
}
