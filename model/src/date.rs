//! Dates and times of day, as a model takes them.
//!
//! A [date](Kind::Date)'s input is the seconds since 1970-01-01 00:00, on the clock that the
//! training table shows. Every day has 86,400 of them, and the calendar is the Gregorian one
//! throughout. A [time of day](Kind::Time)'s input is the seconds since midnight.
//!
//! ```
//! use treeforge_model::{Kind, date};
//!
//! let pickup = date::seconds([2021, 3, 4], [17, 30, 0]).unwrap();
//! assert_eq!(pickup, 1_614_879_000.0);
//! assert_eq!(date::text(Kind::Date, pickup).unwrap(), "2021-03-04 17:30");
//! ```

use crate::Kind;

/// The seconds in a day.
pub const DAY: i64 = 86_400;
/// The first and last second of the years 1 to 9999. Any other input has no [parts](DatePart).
pub const RANGE: [f64; 2] = [-62_135_596_800.0, 253_402_300_799.0];
/// The days from 1 March of the year 0 to 1970-01-01. Years that start in March end with their
/// leap day, so the calendar is simplest from there.
pub const DAYS_BEFORE_1970: i64 = 719_468;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// The order of the numbers in a date such as `04/03/21`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateOrder {
    /// Day, month, year: `dmy`.
    DayFirst,
    /// Month, day, year: `mdy`.
    MonthFirst,
    /// Year, month, day: `ymd`. A year of four digits needs no such word.
    YearFirst,
}

/// The clock that a column's offsets from UTC showed it to be on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Clock {
    /// Every offset was zero. A time with another offset is converted.
    Utc,
    /// No offset was zero. A time in UTC does not tell what this clock showed.
    Local,
}

/// Something that repeats as time passes. Each is a small whole number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatePart {
    /// A category, from 0 for January.
    Month,
    /// From 1 to 366, as in a leap year, so that 1 March is always 61.
    DayOfYear,
    /// The day of the month, from 1.
    Day,
    /// A category, from 0 for Monday.
    Weekday,
    /// From 0 to 23.
    Hour,
    /// The whole minutes since midnight.
    TimeOfDay,
}

impl DatePart {
    /// What it is called in a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Month => "month",
            Self::DayOfYear => "day of year",
            Self::Day => "day of month",
            Self::Weekday => "weekday",
            Self::Hour => "hour",
            Self::TimeOfDay => "time",
        }
    }

    /// The names of its values if it is a category, and else none.
    pub fn categories(self) -> &'static [&'static str] {
        match self {
            Self::Month => &MONTHS,
            Self::Weekday => &WEEKDAYS,
            _ => &[],
        }
    }

    /// Its least and greatest value.
    pub fn range(self) -> [u32; 2] {
        match self {
            Self::Month => [0, 11],
            Self::DayOfYear => [1, 366],
            Self::Day => [1, 31],
            Self::Weekday => [0, 6],
            Self::Hour => [0, 23],
            Self::TimeOfDay => [0, 1439],
        }
    }

    /// Its value for a date's input, unless that is missing or outside [`RANGE`].
    #[inline]
    pub fn of(self, seconds: f64) -> Option<u32> {
        let (days, second) = days_and_second(seconds)?;
        Some(match self {
            Self::Month => Day::new(days).month() - 1,
            Self::DayOfYear => (Day::new(days).since_march + 60) % 366 + 1,
            Self::Day => Day::new(days).of_month(),
            // 1 March of the year 0 was a Wednesday.
            Self::Weekday => (days + 2) % 7,
            Self::Hour => second / 3600,
            Self::TimeOfDay => second / 60,
        })
    }
}

/// The days since 1 March of the year 0, and the second of that day.
#[inline]
fn days_and_second(seconds: f64) -> Option<(u32, u32)> {
    (RANGE[0]..RANGE[1] + 1.0).contains(&seconds).then(|| {
        let toward_zero = seconds as i64;
        let whole = toward_zero - i64::from(toward_zero as f64 > seconds);
        let since = (whole + DAYS_BEFORE_1970 * DAY) as u64;
        ((since / DAY as u64) as u32, (since % DAY as u64) as u32)
    })
}

/// A day, in years that start on 1 March.
struct Day {
    year: u32,
    since_march: u32,
}

impl Day {
    /// Four centuries have 146,097 days, and four years 1,461. Counting in quarters of a day
    /// gives the odd day to the last of the four.
    #[inline]
    fn new(days: u32) -> Self {
        let quarters = 4 * days + 3;
        let of_century = (quarters % 146_097) | 3;
        Self {
            year: quarters / 146_097 * 100 + of_century / 1461,
            since_march: of_century % 1461 / 4,
        }
    }

    /// From March on, every five months have 153 days.
    #[inline]
    fn month(&self) -> u32 {
        ((5 * self.since_march + 2) / 153 + 2) % 12 + 1
    }

    #[inline]
    fn of_month(&self) -> u32 {
        (5 * self.since_march + 2) % 153 / 5 + 1
    }
}

/// The input for a `[year, month, day]` at `[hour, minute, second]`, if there is such a time in
/// the years 1 to 9999.
pub fn seconds(date: [u32; 3], [hour, minute, second]: [u32; 3]) -> Option<f64> {
    let [year, month, day] = date.map(i64::from);
    let (year, months) = (year - i64::from(month < 3), (month + 9) % 12);
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * months + 2) / 5 + day - 1;
    let midnight = ((days - DAYS_BEFORE_1970) * DAY) as f64;
    let exists = year_month_day(midnight) == Some(date) && hour < 24 && minute < 60 && second < 60;
    exists.then(|| midnight + f64::from(3600 * hour + 60 * minute + second))
}

/// The date of an input, unless that is missing or outside [`RANGE`].
pub fn year_month_day(seconds: f64) -> Option<[u32; 3]> {
    let day = Day::new(days_and_second(seconds)?.0);
    Some([day.year + u32::from(day.month() < 3), day.month(), day.of_month()])
}

/// An input of this kind as people write it: `2021-03-04`, `2021-03-04 17:30` or `17:30:05`.
/// It is `None` for any other kind, and for an input that is no date or time.
pub fn text(kind: Kind, seconds: f64) -> Option<String> {
    let time = |second: u32| match (second / 3600, second / 60 % 60, second % 60) {
        (hour, minute, 0) => format!("{hour:02}:{minute:02}"),
        (hour, minute, second) => format!("{hour:02}:{minute:02}:{second:02}"),
    };
    match kind {
        Kind::Date => {
            let ([year, month, day], second) =
                (year_month_day(seconds)?, days_and_second(seconds)?.1);
            let time = if second == 0 { String::new() } else { format!(" {}", time(second)) };
            Some(format!("{year:04}-{month:02}-{day:02}{time}"))
        }
        Kind::Time => (0.0..=DAY as f64).contains(&seconds).then(|| time(seconds as u32)),
        Kind::Numeric | Kind::Categorical => None,
    }
}
