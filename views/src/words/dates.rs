//! Dates, times and their parts in words.

use treeforge_model::date::{self, DAY, DatePart};
use treeforge_model::{Derived, Kind, Model, Side};

/// The steps between ticks.
const MINUTES: [u32; 15] =
    [1, 5, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10_080, 20_160, 40_320];
const MONTHS: [u32; 13] = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000];
/// From these lengths up, an axis has ticks only at the starts of months, and of years.
const SPAN_FOR_MONTHS: f64 = 62.0 * DAY as f64;
const SPAN_FOR_YEARS: f64 = 1100.0 * DAY as f64;
const LEAP_YEAR: u32 = 2000;

/// How the numbers of a column stand for points in time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Date,
    /// Since midnight, in units of this many seconds.
    Time(u32),
    DayOfYear,
    /// An hour, or a day of the month.
    Count,
}

impl Measure {
    /// `None` for a column of plain numbers or categories.
    pub(crate) fn of(model: &Model, column: usize) -> Option<Self> {
        match (model.origin(column), model.column(column).kind) {
            (_, Kind::Categorical) => None,
            (Some((Derived::DateParts(date), at)), _) => Some(match date.parts[at] {
                DatePart::DayOfYear => Self::DayOfYear,
                DatePart::TimeOfDay => Self::Time(60),
                _ => Self::Count,
            }),
            (_, Kind::Date) => Some(Self::Date),
            (_, Kind::Time) => Some(Self::Time(1)),
            _ => None,
        }
    }

    /// A value as people write it, unless it is out of range.
    pub(crate) fn text(self, x: f64) -> Option<String> {
        match self {
            Self::Date => date::text(Kind::Date, x),
            Self::Time(unit) => date::text(Kind::Time, x * f64::from(unit)),
            Self::DayOfYear => {
                let seconds = in_a_leap_year(x).filter(|_| (1.0..367.0).contains(&x))?;
                let month = DatePart::Month.categories()[DatePart::Month.of(seconds)? as usize];
                Some(format!("{month} {}", DatePart::Day.of(seconds)?))
            }
            Self::Count => x.is_finite().then(|| x.to_string()),
        }
    }

    /// What the values on one side of a threshold have in common: `is before 2021-03-04`.
    pub(crate) fn comparison(self, threshold: f64, side: Side) -> Option<String> {
        let (last, next) = (threshold.floor(), threshold.floor() + 1.0);
        Some(match (self, side) {
            (Self::Count, Side::Left) => format!("≤ {}", self.text(last)?),
            (Self::Count, Side::Right) => format!("≥ {}", self.text(next)?),
            (_, Side::Left) => format!("is before {}", self.text(next)?),
            (_, Side::Right) => format!("is {} or later", self.text(next)?),
        })
    }

    /// At most this many round values from `low` to `high`.
    pub(crate) fn ticks(self, [low, high]: [f64; 2], most: usize) -> Vec<f64> {
        // A padded axis starts before midnight, where there is no time to count from.
        let low = if matches!(self, Self::Time(_)) { low.max(0.0) } else { low };
        let fitting = |mut ticks: Vec<f64>| {
            ticks.retain(|&x| (low..=high).contains(&x) && self.text(x).is_some());
            (ticks.len() <= most).then_some(ticks)
        };
        let multiples = |step: u32| {
            let first = (low / f64::from(step)).ceil();
            fitting((0..most + 3).map(|at| (first + at as f64) * f64::from(step) + 0.0).collect())
        };
        let of_minutes = |unit: u32| MINUTES.iter().find_map(|step| multiples(60 * step / unit));
        let first_of = |month: u32| date::seconds([month / 12, month % 12 + 1, 1], [0; 3]);
        let ticks = match self {
            Self::Count => [1, 2, 3, 6, 12].into_iter().find_map(multiples),
            Self::Time(unit) => of_minutes(unit),
            Self::DayOfYear => MONTHS.iter().find_map(|&step| {
                let starts = (0..12).step_by(step as usize).map(|month| 12 * LEAP_YEAR + month);
                let days = starts.filter_map(|month| DatePart::DayOfYear.of(first_of(month)?));
                fitting(days.map(f64::from).collect())
            }),
            Self::Date if high - low < SPAN_FOR_MONTHS => of_minutes(1),
            Self::Date => {
                let month = 12 * date::year_month_day(low).map_or(1, |[year, ..]| year);
                let mut steps =
                    MONTHS.iter().filter(|&&step| step >= 12 || high - low < SPAN_FOR_YEARS);
                steps.find_map(|step| {
                    let starts = (0..most as u32 + 13).map(|at| (month / step + at) * step);
                    fitting(starts.filter_map(first_of).collect())
                })
            }
        };
        ticks.unwrap_or_default()
    }

    /// The text of one of the [ticks](Measure::ticks) on an axis of this length.
    pub(crate) fn label(self, x: f64, span: f64) -> String {
        let mut text = self.text(x).unwrap_or_default();
        text.truncate(match self {
            Self::DayOfYear => "Jan".len(),
            Self::Date if span >= SPAN_FOR_YEARS => "2021".len(),
            Self::Date if span >= SPAN_FOR_MONTHS => "2021-03".len(),
            _ => text.len(),
        });
        text
    }
}

fn in_a_leap_year(day: f64) -> Option<f64> {
    Some(date::seconds([LEAP_YEAR, 1, 1], [0; 3])? + (day - 1.0) * DAY as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_fall_on_round_times() {
        let labels = |measure: Measure, [low, high]: [f64; 2], most| {
            let ticks = measure.ticks([low, high], most).into_iter();
            Vec::from_iter(ticks.map(|x| measure.label(x, high - low))).join(", ")
        };
        let day = |year, month, day| date::seconds([year, month, day], [0; 3]).unwrap();
        let dates = |first, last, most| labels(Measure::Date, [first, last], most);
        assert_eq!(dates(day(1987, 5, 1), day(2021, 3, 4), 4), "1990, 2000, 2010, 2020");
        assert_eq!(dates(day(2020, 11, 9), day(2021, 9, 4), 4), "2021-01, 2021-04, 2021-07");
        assert_eq!(dates(day(2021, 3, 4), day(2021, 3, 5), 2), "2021-03-04, 2021-03-05");
        assert_eq!(labels(Measure::Time(60), [-9.0, 1450.0], 3), "00:00, 12:00, 24:00");
        assert_eq!(labels(Measure::DayOfYear, [-9.0, 370.0], 5), "Jan, Apr, Jul, Oct");
        assert_eq!(labels(Measure::Count, [-1.0, 23.9], 5), "0, 6, 12, 18");
    }
}
