//! The ways in which people and programs write a date or a time.
//!
//! One pass takes a cell apart into a time with its offset, a month's name, and up to three
//! numbers. Their lengths then say which is the year.

use super::{Form, ORDERS, Offset, Unordered, Written, date, in_its_century, midnight};

const MONTHS: &str = "january february march april may june july august september october \
                      november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words that add nothing, as in `4th of March at 5 PM`.
const FILLERS: [&str; 7] = ["t", "at", "of", "st", "nd", "rd", "th"];
/// A space, and the two that do not break a line.
const SPACES: [&str; 3] = [" ", "\u{a0}", "\u{202f}"];

#[derive(Clone, Copy, Default)]
struct Number {
    value: u32,
    digits: usize,
    /// The byte that follows, or 0.
    before: u8,
}

/// What has been found in a cell so far.
#[derive(Default)]
struct Pieces {
    numbers: [Number; 3],
    count: usize,
    month: Option<u32>,
    time: Option<(u32, Offset)>,
}

/// What a cell says, if it is a date or a time that exists. A fraction of a second is dropped.
pub(crate) fn parse(cell: &[u8]) -> Option<Written> {
    let (mut rest, mut pieces) = (Rest(cell.trim_ascii()), Pieces::default());
    let mut follows_t = false;
    while let Some(&byte) = rest.0.first() {
        match byte {
            b'-' | b'/' | b'.' | b',' | b' ' | b':' if pieces.has_any() => rest.skip(1),
            b'0'..=b'9' => {
                let number = rest.number()?;
                let is_hour = number.digits <= 2 && (number.before == b':' || rest.has_meridiem());
                if pieces.time.is_none() && (is_hour || follows_t) {
                    pieces.time = Some(rest.time(number, pieces.count > 0)?);
                } else {
                    pieces.push(number)?;
                }
            }
            b'A'..=b'Z' | b'a'..=b'z' => {
                let word = rest.word();
                follows_t = word == b"T" && pieces.count == 3;
                if follows_t || FILLERS.iter().any(|own| word.eq_ignore_ascii_case(own.as_bytes()))
                {
                    pieces.has_any().then_some(())?;
                } else if let Some(month) = month_named(word) {
                    pieces.month.replace(month).is_none().then_some(())?;
                } else {
                    position(WEEKDAYS, word)?;
                    rest.0 = rest.0.strip_prefix(b".").unwrap_or(rest.0);
                    rest.0 = rest.0.strip_prefix(b",").unwrap_or(rest.0);
                }
            }
            _ => rest.space().then_some(())?,
        }
    }
    pieces.finish()
}

/// A whole text such as `Z`, `UTC` or `+05:30`, in seconds.
pub(super) fn fixed_offset(text: &str) -> Option<i32> {
    let mut rest = Rest(text.as_bytes());
    match rest.offset(true)? {
        Offset::Seconds(seconds) if rest.0.is_empty() => Some(seconds),
        _ => None,
    }
}

/// The month, from 1, that an English name or its start stands for.
pub(crate) fn month_named(word: &[u8]) -> Option<u32> {
    position(MONTHS, word).map(|at| at + 1)
}

/// Which of these names a word of three letters or more is the start of.
fn position(names: &str, word: &[u8]) -> Option<u32> {
    let starts = |name: &str| {
        name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    names.split(' ').position(starts).filter(|_| word.len() >= 3).map(|at| at as u32)
}

impl Pieces {
    #[inline]
    fn has_any(&self) -> bool {
        self.count > 0 || self.month.is_some() || self.time.is_some()
    }

    #[inline]
    fn push(&mut self, number: Number) -> Option<()> {
        if number.digits == 8 && self.count == 0 {
            let part = |value, digits| Number { value, digits, before: b'-' };
            let all = number.value;
            self.numbers = [part(all / 10_000, 4), part(all / 100 % 100, 2), part(all % 100, 2)];
            self.count = 3;
        } else {
            *self.numbers.get_mut(self.count)? = number;
            self.count += 1;
        }
        Some(())
    }

    fn finish(self) -> Option<Written> {
        let (second, offset) = self.time.unwrap_or((0, Offset::Unstated));
        let written = |form, day| Written { form, seconds: day + f64::from(second), offset };
        let [a, b, c] = self.numbers;
        let are_joined = matches!(a.before, b'-' | b'/' | b'.') && a.before == b.before;
        let is_month = matches!(a.before, b'-' | b'/') && self.time.is_none();
        let (year, month, day) = match (self.month, [a.digits, b.digits, c.digits]) {
            (None, [0, ..]) => return self.time.map(|_| written(Form::Time, 0.0)),
            (None, [4, 1 | 2, 1 | 2]) if are_joined => (a.value, b.value, c.value),
            (None, [1 | 2, 1 | 2, 2 | 4]) if are_joined => {
                let numbers = self.numbers.map(|number| number.value as u16);
                let day = Unordered { numbers, has_short_year: c.digits == 2 };
                let exists = ORDERS.iter().any(|&order| day.date(order).is_some());
                return exists.then(|| written(Form::Unordered(day), 0.0));
            }
            (None, [4, 2, 0]) if is_month => (a.value, b.value, 1),
            (None, [1 | 2, 4, 0]) if is_month => (b.value, a.value, 1),
            (Some(month), [4, 0, 0]) => (a.value, month, 1),
            (Some(month), [4, 1 | 2, 0]) => (a.value, month, b.value),
            (Some(month), [1 | 2, 4, 0]) => (b.value, month, a.value),
            (Some(month), [1 | 2, 2, 0]) => (in_its_century(b.value), month, a.value),
            _ => return None,
        };
        Some(written(Form::Date, midnight(date(year, month, day)?)))
    }
}

/// What is left of a cell.
#[derive(Clone, Copy)]
struct Rest<'a>(&'a [u8]);

impl<'a> Rest<'a> {
    #[inline]
    fn skip(&mut self, bytes: usize) {
        self.0 = &self.0[bytes..];
    }

    #[inline]
    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        run
    }

    /// Passes over this text, in any letter case, if it comes next.
    #[inline]
    fn take(&mut self, text: &str) -> bool {
        let start = self.0.get(..text.len());
        let is_next = start.is_some_and(|start| start.eq_ignore_ascii_case(text.as_bytes()));
        self.skip(if is_next { text.len() } else { 0 });
        is_next
    }

    #[inline]
    fn space(&mut self) -> bool {
        SPACES.iter().any(|space| self.take(space))
    }

    fn word(&mut self) -> &'a [u8] {
        self.run(u8::is_ascii_alphabetic)
    }

    /// Up to eight digits.
    #[inline]
    fn number(&mut self) -> Option<Number> {
        let (mut value, mut digits) = (0_u32, 0);
        while let Some(digit @ b'0'..=b'9') = self.0.get(digits) {
            value = value.wrapping_mul(10).wrapping_add(u32::from(digit - b'0'));
            digits += 1;
        }
        self.skip(digits);
        let before = self.0.first().copied().unwrap_or(0);
        (1..=8).contains(&digits).then_some(Number { value, digits, before })
    }

    /// A colon and two digits, if they come next.
    #[inline]
    fn after_colon(&mut self) -> Option<u32> {
        let [b':', tens @ b'0'..=b'9', ones @ b'0'..=b'9', rest @ ..] = self.0 else { return None };
        self.0 = rest;
        Some(u32::from(10 * (tens - b'0') + (ones - b'0')))
    }

    /// The hours that AM or PM adds, if one comes next.
    fn meridiem(&mut self) -> Option<u32> {
        let mut rest = *self;
        rest.space();
        let hours = if rest.take("a") { 0 } else { rest.take("p").then_some(12)? };
        (rest.take("m") || rest.take(".m.") || rest.take(".m")).then_some(())?;
        *self = rest;
        Some(hours)
    }

    #[inline]
    fn has_meridiem(mut self) -> bool {
        !matches!(self.0, [] | [b'-' | b'/' | b'.', ..] | [b' ', b'0'..=b'9', ..])
            && self.meridiem().is_some()
    }

    /// The second of the day and the offset, of a time that starts with this number.
    #[inline]
    fn time(&mut self, first: Number, has_date: bool) -> Option<(u32, Offset)> {
        let all = first.value;
        let (mut hour, minute, second) = match first.digits {
            1 | 2 if first.before == b':' => (all, self.after_colon()?, self.after_colon()),
            1 | 2 => (all, 0, None),
            4 => (all / 100, all % 100, None),
            6 => (all / 10_000, all / 100 % 100, Some(all % 100)),
            _ => return None,
        };
        if let (Some(_), [b'.' | b',', b'0'..=b'9', ..]) = (second, self.0) {
            self.skip(1);
            self.run(u8::is_ascii_digit);
        }
        let mut offset = Offset::Unstated;
        if let Some(next) = self.0.first() {
            (!next.is_ascii_digit()).then_some(())?;
            if let Some(hours) = self.meridiem() {
                hour = (hour <= 12).then_some(hour % 12 + hours)?;
            }
            // `10:00-11:00` is a period.
            offset = self.offset(has_date || second.is_some())?;
        }
        let second = second.unwrap_or(0);
        // A leap second counts as the one before it, and `24:00` is the end of the day.
        let of_day = 3600 * hour + 60 * minute + second.min(59);
        (minute < 60 && second <= 60 && of_day <= 86_400).then_some((of_day, offset))
    }

    /// The offset or zone that comes next, if any does; `None` if it is malformed.
    fn offset(&mut self, may_be_signed: bool) -> Option<Offset> {
        let (mut rest, mut offset) = (*self, Offset::Unstated);
        rest.space();
        let mut named = rest;
        match named.word() {
            b"Z" | b"z" | b"UTC" | b"GMT" => (offset, rest) = (Offset::Seconds(0), named),
            word @ [_, _, .., b'T'] if word.len() <= 5 && month_named(word).is_none() => {
                (offset, rest) = (Offset::Abbreviated, named);
            }
            _ => {}
        }
        if let [sign @ (b'+' | b'-'), b'0'..=b'9', ..] = rest.0 {
            rest.skip(1);
            let (hours, minutes) = match rest.number().filter(|_| may_be_signed)? {
                Number { value, digits: 1 | 2, .. } => (value, rest.after_colon().unwrap_or(0)),
                Number { value, digits: 4, .. } => (value / 100, value % 100),
                _ => return None,
            };
            let seconds = 3600 * hours + 60 * minutes + rest.after_colon().unwrap_or(0);
            let seconds = (hours < 24 && minutes < 60).then_some(seconds as i32)?;
            offset = Offset::Seconds(if *sign == b'-' { -seconds } else { seconds });
        }
        if offset != Offset::Unstated {
            // The zone's name may follow: `[Europe/Berlin]`, `(Central European Time)` or `CET`.
            *self = match rest.0.trim_ascii_start() {
                [b'[', .., b']'] | [b'(', .., b')'] | b"UTC" => Self(&[]),
                name @ [.., b'T'] if name.iter().all(u8::is_ascii_uppercase) => Self(&[]),
                _ => rest,
            };
        }
        Some(offset)
    }
}
