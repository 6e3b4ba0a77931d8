//! How a table writes numbers, dates and missing values.

use treeforge_model::prose::excerpt;
use treeforge_model::text::{self, MISSING_MARKS};
use treeforge_model::{Error, error};

use crate::{DateOrder, Decimal, Format};

/// What may stand between groups of three digits, besides the mark that is not the decimal one.
const SPACERS: [char; 6] = [' ', '\'', '\u{a0}', '\u{2009}', '\u{2019}', '\u{202f}'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mark {
    Known(Decimal),
    /// No number has shown the mark. `1.234` has its usual meaning, but `1,234` has two.
    LikelyPoint,
    /// No number has shown the mark, and semicolons hint at a country that writes `1.234,5`.
    Unknown,
}

#[derive(Debug, Clone)]
pub(crate) struct Notation {
    mark: Mark,
    /// Whether an empty cell, `NA` and their like are missing. Where a file has nulls they are not.
    has_usual_marks: bool,
    missing_texts: Vec<String>,
    /// So that the mark `-999` matches `-999.0` too.
    missing_numbers: Vec<f64>,
    /// As the caller gave it.
    pub(crate) date_order: Option<DateOrder>,
}

/// Why a cell is not a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unreadable {
    Word,
    TwoReadings,
    OtherMark,
}

impl Notation {
    /// The notation that `format` gives or, failing that, most of the sampled cells show.
    pub(crate) fn detect<'c>(
        format: &Format,
        delimiter: u8,
        sample: impl Iterator<Item = &'c [u8]>,
    ) -> Self {
        let unshown = if delimiter == b';' { Mark::Unknown } else { Mark::LikelyPoint };
        let mark = format.decimal.or_else(|| shown_mark(sample)).map_or(unshown, Mark::Known);
        let missing_texts =
            Vec::from_iter(format.na.iter().map(|mark| text::trim(mark).to_owned()));
        let notation = Self {
            mark,
            has_usual_marks: true,
            missing_texts,
            missing_numbers: Vec::new(),
            date_order: format.date_order,
        };
        let number = |mark: &String| mark.parse().ok().or_else(|| notation.parse(mark).ok());
        let numbers =
            notation.missing_texts.iter().filter_map(number).filter(|x: &f64| !x.is_nan());
        Self { missing_numbers: numbers.collect(), ..notation }
    }

    /// The same notation, for a column that has nulls of its own.
    pub(crate) fn without_usual_marks(&self) -> Self {
        Self { has_usual_marks: false, ..self.clone() }
    }

    /// The caller's marks for a missing value.
    pub(crate) fn missing_texts(&self) -> &[String] {
        &self.missing_texts
    }

    /// The numbers that stand for a missing value.
    pub(crate) fn missing_numbers(&self) -> &[f64] {
        &self.missing_numbers
    }

    /// Whether text marks a missing value.
    pub(crate) fn is_missing(&self, text: &str) -> bool {
        let text = text::trim(text);
        let is_missing_number = || self.parse(text).is_ok_and(|x| self.or_gap(x).is_nan());
        self.has_usual_marks && MISSING_MARKS.contains(&text)
            || self.missing_texts.iter().any(|missing| missing == text)
            || !self.missing_numbers.is_empty() && is_missing_number()
    }

    /// The same for any bytes. No usual mark starts as a number does, which settles most cells.
    #[inline]
    pub(crate) fn is_missing_cell(&self, cell: &[u8]) -> bool {
        let is_plain_number =
            matches!(cell, [b'-' | b'0'..=b'9', ..]) && self.missing_texts.is_empty();
        !is_plain_number && str::from_utf8(cell).is_ok_and(|text| self.is_missing(text))
    }

    /// `x`, or NaN if it stands for a missing value.
    #[inline]
    pub(crate) fn or_gap(&self, x: f64) -> f64 {
        if self.missing_numbers.contains(&x) { f64::NAN } else { x }
    }

    /// A cell's number, or NaN if it is missing.
    #[inline(always)]
    pub(crate) fn number(&self, cell: &[u8]) -> Result<f64, Unreadable> {
        let plain = match self.mark {
            Mark::Known(Decimal::Point) | Mark::LikelyPoint => fast_float2::parse(cell).ok(),
            Mark::Known(Decimal::Comma) => with_decimal_comma(cell),
            Mark::Unknown => with_decimal_comma(cell).filter(|_| !cell.contains(&b',')),
        };
        plain.map_or_else(|| self.unusual_number(cell), |x| Ok(self.or_gap(x)))
    }

    #[inline(never)]
    fn unusual_number(&self, cell: &[u8]) -> Result<f64, Unreadable> {
        let text = text::trim(str::from_utf8(cell).map_err(|_| Unreadable::Word)?).trim();
        if self.is_missing(text) { Ok(f64::NAN) } else { self.parse(text) }
    }

    /// The number that trimmed text spells, whether or not it stands for a missing value.
    pub(crate) fn parse(&self, text: &str) -> Result<f64, Unreadable> {
        let failure = |other| read(text, other).map_or(Unreadable::Word, |_| Unreadable::OtherMark);
        match self.mark {
            Mark::Known(Decimal::Point) => {
                read(text, Decimal::Point).ok_or_else(|| failure(Decimal::Comma))
            }
            Mark::Known(Decimal::Comma) => {
                read(text, Decimal::Comma).ok_or_else(|| failure(Decimal::Point))
            }
            mark => match (read(text, Decimal::Point), read(text, Decimal::Comma)) {
                (Some(a), Some(b)) if a != b && (mark == Mark::Unknown || text.contains(',')) => {
                    Err(Unreadable::TwoReadings)
                }
                (Some(x), _) => Ok(x),
                (None, Some(x)) if mark == Mark::Unknown => Ok(x),
                (None, _) => Err(failure(Decimal::Comma)),
            },
        }
    }
}

impl Unreadable {
    /// What is wrong with `text`. For a word, `advice` is a further way to settle it.
    pub(crate) fn explain(self, text: &str, advice: &str) -> Error {
        let text = excerpt(text::trim(text));
        let choose = "pass `decimal = point` or `decimal = comma`";
        match self {
            Self::Word => error!(
                Data,
                "{text} is not a number; correct it, or pass `na = {text}` if it marks a missing \
                 value{advice}"
            ),
            Self::TwoReadings => error!(
                Ambiguous,
                "{text} is ambiguous: its mark could start a fraction or separate thousands; \
                 {choose}"
            ),
            Self::OtherMark => error!(
                Ambiguous,
                "{text} has another decimal mark than the rest of the table; correct it, or \
                 {choose}{advice}"
            ),
        }
    }
}

/// Reads the common case of a decimal comma, with no separators between thousands.
fn with_decimal_comma(cell: &[u8]) -> Option<f64> {
    let mut plain = [0; 32];
    let plain = plain.get_mut(..cell.len())?;
    for (to, &from) in plain.iter_mut().zip(cell) {
        // Swapped, so that a point fails to parse.
        *to = match from {
            b',' => b'.',
            b'.' => b',',
            _ => from,
        };
    }
    fast_float2::parse(plain).ok()
}

/// Whether text is a number under either decimal mark.
pub(crate) fn is_number(text: &str) -> bool {
    read(text, Decimal::Point).or_else(|| read(text, Decimal::Comma)).is_some()
}

/// The mark of most of the cells that can be read in one way only.
pub(crate) fn shown_mark<'c>(sample: impl Iterator<Item = &'c [u8]>) -> Option<Decimal> {
    let shown = |text: &str| match (read(text, Decimal::Point), read(text, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        // Not `192.168.100.200`.
        (None, Some(_)) if text.contains(',') => Some(Decimal::Comma),
        _ => None,
    };
    let marked = sample.filter(|cell| cell.iter().any(|b| matches!(b, b'.' | b',')));
    let votes: Vec<_> = marked.filter_map(|c| shown(str::from_utf8(c).ok()?)).take(500).collect();
    let commas = votes.iter().filter(|&&mark| mark == Decimal::Comma).count();
    let winner = if 2 * commas > votes.len() { Decimal::Comma } else { Decimal::Point };
    (!votes.is_empty()).then_some(winner)
}

/// Reads a number that has this decimal mark, and perhaps separators between its thousands.
fn read(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let is_separator = |c| c == other || SPACERS.contains(&c);
    // Room for any float written in full; a longer cell is read by the fast path or not at all.
    let (mut plain, mut length) = ([0; 64], 0);
    let mut is_grouped = false;
    for c in text.chars() {
        let byte = match c {
            '\u{2212}' => b'-',
            _ if c == mark => b'.',
            _ if is_separator(c) => {
                is_grouped = true;
                continue;
            }
            _ => u8::try_from(c).ok()?,
        };
        *plain.get_mut(length)? = byte;
        length += 1;
    }
    let x: f64 = fast_float2::parse(&plain[..length]).ok()?;
    let is_well_formed = !is_grouped || has_thousands(text, mark, is_separator);
    (is_well_formed && !x.is_nan()).then_some(x)
}

/// Whether every separator stands before a group of three digits of the whole part.
fn has_thousands(text: &str, mark: char, is_separator: impl Fn(char) -> bool) -> bool {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let is_digits = |group: &str| group.bytes().all(|b| b.is_ascii_digit());
    let mut groups = whole.trim_start_matches(['-', '+', '\u{2212}']).split(is_separator);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
        && is_digits(fraction)
}
