//! Long lists of numbers, which are nearly all of a model file.
//!
//! Macros and build scripts run this unoptimised, where each iterator step is several calls.
//! The loop over bytes is therefore written with indices.

use crate::{Error, error};

/// A type that a list's entries are read as.
pub(crate) trait Element: Sized {
    /// What an entry must be, for messages.
    const EXPECTED: &str;

    fn from_text(text: &str) -> Option<Self>;
    fn from_integer(integer: i64) -> Option<Self>;
    fn from_float(float: f64) -> Option<Self>;
}

macro_rules! float_element {
    ($float:ty) => {
        impl Element for $float {
            const EXPECTED: &str = "a number";

            // Straight to this width: going through `f64` would round an `f32` twice.
            fn from_text(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn from_integer(integer: i64) -> Option<Self> {
                Some(integer as Self)
            }

            fn from_float(float: f64) -> Option<Self> {
                Some(float as Self)
            }
        }
    };
}
float_element!(f32);
float_element!(f64);

macro_rules! integer_element {
    ($integer:ty, $expected:literal) => {
        impl Element for $integer {
            const EXPECTED: &str = $expected;

            fn from_text(text: &str) -> Option<Self> {
                text.parse().ok()
            }

            fn from_integer(integer: i64) -> Option<Self> {
                integer.try_into().ok()
            }

            fn from_float(_: f64) -> Option<Self> {
                None
            }
        }
    };
}
integer_element!(i64, "a whole number");
integer_element!(u8, "a whole number from 0 to 255");
integer_element!(u32, "a whole number from 0 to 4294967295");
integer_element!(u64, "a whole number from 0 up");
integer_element!(usize, "a whole number from 0 up");

impl Element for bool {
    const EXPECTED: &str = "0 or 1";

    fn from_text(text: &str) -> Option<Self> {
        match text {
            "0" | "false" => Some(false),
            "1" | "true" => Some(true),
            _ => None,
        }
    }

    fn from_integer(integer: i64) -> Option<Self> {
        if integer == 0 || integer == 1 { Some(integer == 1) } else { None }
    }

    fn from_float(_: f64) -> Option<Self> {
        None
    }
}

/// What stands between two entries, besides any white space.
#[derive(Clone, Copy)]
pub(crate) enum Separator {
    Comma,
    Space,
}

/// The longest run of digits that always fits an `i64`.
const MOST_DIGITS: usize = 18;

pub(crate) fn parse_list<T: Element>(text: &str, separator: Separator) -> Result<Vec<T>, Error> {
    let (bytes, end) = (text.as_bytes(), text.len());
    let commas_between = usize::from(matches!(separator, Separator::Comma));
    let mut list = Vec::new();
    let (mut at, mut commas_due) = (0, 0);
    loop {
        let mut commas = 0;
        while at < end && (bytes[at] <= b' ' || bytes[at] == b',') {
            commas += (bytes[at] == b',') as usize;
            at += 1;
        }
        if commas != if at == end { 0 } else { commas_due } {
            return Err(error!(Model, "entry {} is not well separated", list.len()));
        }
        if at == end {
            return Ok(list);
        }
        commas_due = commas_between;

        // Most entries are small integers, which are read here as they pass.
        let start = at;
        let negative = bytes[at] == b'-';
        at += negative as usize;
        let mut digits = 0;
        while at < end && at < start + MOST_DIGITS && bytes[at] >= b'0' && bytes[at] <= b'9' {
            digits = digits * 10 + (bytes[at] - b'0') as i64;
            at += 1;
        }
        let digits_end = at;
        while at < end && bytes[at] > b' ' && bytes[at] != b',' {
            at += 1;
        }
        let entry = if at > digits_end || (negative && digits == 0) {
            T::from_text(&text[start..at])
        } else {
            T::from_integer(if negative { -digits } else { digits })
        };
        match entry {
            Some(entry) => list.push(entry),
            None => {
                let found = not_a::<T>(&text[start..at]);
                return Err(found.at(format_args!("entry {}", list.len())));
            }
        }
    }
}

pub(crate) fn parse_one<T: Element>(text: &str) -> Result<T, Error> {
    T::from_text(text).ok_or_else(|| not_a::<T>(text))
}

fn not_a<T: Element>(found: &str) -> Error {
    let start: String = found.chars().take(40).collect();
    error!(Model, "{start:?} is not {}", T::EXPECTED)
}

/// Checks that the list `name` has the length that the rest of the file implies.
pub(crate) fn sized<T>(name: &str, list: Vec<T>, expected: usize) -> Result<Vec<T>, Error> {
    let found = list.len();
    crate::ensure!(found == expected, Model, "{name} has {found} entries, but needs {expected}");
    Ok(list)
}
