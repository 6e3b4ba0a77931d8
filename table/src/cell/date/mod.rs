//! Cells as dates and times.

mod parse;
pub(crate) mod zone;

use jiff::civil::{self, Date};
use treeforge_model::date::DateOrder;

pub(crate) use parse::{month_named, parse};

/// Every order, at the position that `as usize` gives it.
pub(crate) const ORDERS: [DateOrder; 3] =
    [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

/// What a cell says, before its column has shown the order of day and month.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Written {
    pub(crate) form: Form,
    /// On the cell's own clock: since 1970 for a [`Form::Date`], and else since midnight.
    pub(crate) seconds: f64,
    pub(crate) offset: Offset,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Time,
    Date,
    /// A date such as `04/03/2021`.
    Unordered(Unordered),
}

/// How far a cell's clock is ahead of UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Offset {
    Unstated,
    Seconds(i32),
    /// Such as `CST`, which is several zones.
    Abbreviated,
}

/// The three numbers of a date that does not start with a year of four digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Unordered {
    pub(crate) numbers: [u16; 3],
    pub(crate) has_short_year: bool,
}

impl Unordered {
    /// The day that it names in this order, if there is one.
    #[inline]
    pub(crate) fn date(self, order: DateOrder) -> Option<Date> {
        let [first, second, third] = self.numbers.map(u32::from);
        let [year, month, day] = match order {
            DateOrder::DayFirst => [third, second, first],
            DateOrder::MonthFirst => [third, first, second],
            DateOrder::YearFirst if self.has_short_year => [first, second, third],
            DateOrder::YearFirst => return None,
        };
        date(if self.has_short_year { in_its_century(year) } else { year }, month, day)
    }
}

/// A year of two digits is from 1969 to 2068, as in POSIX.
fn in_its_century(year: u32) -> u32 {
    year + if year < 69 { 2000 } else { 1900 }
}

#[inline]
fn date(year: u32, month: u32, day: u32) -> Option<Date> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    date.ok().filter(|_| year > 0)
}

/// The seconds from 1970 to the start of a day.
#[inline]
pub(crate) fn midnight(date: Date) -> f64 {
    date.duration_since(civil::date(1970, 1, 1)).as_secs() as f64
}

/// The start of the day that a number such as 20240131 spells.
pub(crate) fn from_digits(number: f64) -> Option<f64> {
    let digits = Some(number as u32).filter(|&digits| f64::from(digits) == number)?;
    date(digits / 10_000, digits / 100 % 100, digits % 100).map(midnight)
}

/// Seconds as `17:30:05`.
pub(crate) fn on_a_clock(seconds: i64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
