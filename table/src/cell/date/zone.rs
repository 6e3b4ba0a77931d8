//! Dates that came as numbers, on the clock of the zone that their source names.

use jiff::Timestamp;
use jiff::tz::{self, TimeZone};
use treeforge_model::prose::excerpt;
use treeforge_model::{Error, Kind, date, error};

use super::parse::fixed_offset;
use super::{Form, Offset, Written, on_a_clock};

/// How the seconds of a typed column are to be taken.
pub(crate) enum Reckoning {
    SinceMidnight,
    Since1970,
    /// Since 1970 in UTC, and shown on this zone's clock.
    InZone(TimeZone),
}

impl Reckoning {
    /// For dates in a zone such as `Europe/Berlin`, `UTC` or `+01:00`, or in none.
    pub(crate) fn of_dates(zone: Option<&str>) -> Result<Self, Error> {
        let Some(name) = zone else { return Ok(Self::Since1970) };
        let zone = match fixed_offset(name) {
            Some(seconds) => tz::Offset::from_seconds(seconds).map(TimeZone::fixed),
            None => TimeZone::get(name),
        };
        zone.map(Self::InZone).map_err(|_| error!(Data, "there is no time zone {}", excerpt(name)))
    }

    /// What a cell with these seconds would say, unless they are out of range.
    #[inline]
    pub(crate) fn written(&self, seconds: f64) -> Option<Written> {
        let (whole, offset) = (seconds.floor(), Offset::Unstated);
        let (written, [first, last]) = match self {
            Self::SinceMidnight => {
                (Written { form: Form::Time, seconds: whole, offset }, [0.0, date::DAY as f64])
            }
            Self::Since1970 => (Written { form: Form::Date, seconds: whole, offset }, date::RANGE),
            Self::InZone(zone) => {
                // jiff's instants end a day before its dates do.
                let instant = Timestamp::from_second(whole as i64).unwrap_or(Timestamp::MAX);
                let ahead = zone.to_offset(instant).seconds();
                let (seconds, offset) = (whole + f64::from(ahead), Offset::Seconds(ahead));
                (Written { form: Form::Date, seconds, offset }, date::RANGE)
            }
        };
        (first..=last).contains(&written.seconds).then_some(written)
    }

    /// The cell in ISO 8601, to the microsecond.
    pub(crate) fn text(&self, seconds: f64) -> String {
        let Some(written) = self.written(seconds) else { return seconds.to_string() };
        let fraction = format!("{:.6}", (seconds - seconds.floor()).min(0.999_999));
        let fraction = fraction[1..].trim_end_matches(['0', '.']);
        let offset = match written.offset {
            Offset::Seconds(ahead) => {
                let (sign, minutes) = (if ahead < 0 { '-' } else { '+' }, ahead.abs() / 60);
                format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
            }
            _ => String::new(),
        };
        let second = match written.form {
            Form::Time => written.seconds as i64,
            _ => (written.seconds as i64).rem_euclid(date::DAY),
        };
        let time = on_a_clock(second) + fraction + &offset;
        match date::text(Kind::Date, written.seconds - second as f64) {
            Some(day) if written.form == Form::Date && time == "00:00:00" => day,
            Some(day) if written.form == Form::Date => format!("{day} {time}"),
            _ => time,
        }
    }
}
