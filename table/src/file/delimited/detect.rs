//! Working out a file's delimiter and quote from its first rows.

use treeforge_model::ensure;

use super::head::{Head, Sample};
use super::{Dialect, Expected};
use crate::cell::notation::is_number;
use crate::{Error, Format};

/// In order of preference: a comma is the likeliest to be mere text, as in `1,5;2,5`.
const DELIMITERS: [u8; 4] = [b'\t', b';', b'|', b','];

pub(super) fn dialect(head: &Head, format: &Format, expected: &Expected) -> Result<Dialect, Error> {
    ensure!(
        matches!(format.quote, None | Some(b'"' | b'\'')),
        Options,
        "`quote` is a single or a double quote"
    );
    let detector = Detector { head, quote: format.quote, expected };
    let Some(delimiter) = format.delimiter else { return Ok(detector.best()) };
    ensure!(
        delimiter.is_ascii() && !b"\"\r\n".contains(&delimiter) && Some(delimiter) != format.quote,
        Options,
        "{:?} cannot be the delimiter",
        char::from(delimiter)
    );
    Ok(if delimiter == b' ' { detector.spaced() } else { detector.with(delimiter, false) })
}

struct Detector<'a> {
    head: &'a Head,
    quote: Option<u8>,
    expected: &'a Expected,
}

impl Detector<'_> {
    /// The dialect that splits the most rows into the same number of cells. Spaces come last,
    /// since any text may hold them.
    fn best(&self) -> Dialect {
        let evenness = |dialect| match self.head.sample(dialect) {
            Ok(sample) if sample.width > 1 => 2 + sample.even_rows(),
            Ok(_) => 0,
            // Its fault is reported if no other delimiter works.
            Err(_) => 1,
        };
        let present = DELIMITERS.into_iter().rev().filter(|&byte| self.head.contains(byte));
        let scored = present.map(|byte| self.with(byte, false)).map(|d| (evenness(d), d));
        let best = scored.filter(|(score, _)| *score > 0).max_by_key(|(score, _)| *score);
        let (score, delimited) = best.unwrap_or_else(|| (0, self.with(b',', false)));
        if !self.head.contains(b' ') || score > 1 && delimited.delimiter != b',' {
            return delimited;
        }
        let spaced = self.spaced();
        let is_better = |sample: Sample| {
            let mut with_commas = sample.cells().filter(|cell| cell.contains(&b','));
            (score < 2 || with_commas.all(spells_number))
                && 2 + sample.even_rows() > score
                && self.has_columns(&sample)
        };
        if self.head.sample(spaced).is_ok_and(is_better) { spaced } else { delimited }
    }

    /// Whether what spaces split are columns, and not the words of a single one.
    fn has_columns(&self, sample: &Sample) -> bool {
        let Some(first) = sample.rows.first() else { return false };
        let line = |row| Vec::from_iter(sample.records.cells(row)).join(&b' ');
        let is_named = || sample.cells().take(1000).any(|cell| self.expected.is_name(cell));
        sample.width > 1
            && 2 * sample.even_rows() > sample.rows.len()
            && !self.expected.is_name(&line(first))
            && (!self.expected.may_be_one_column || is_named())
    }

    /// Cells between spaces. Where one space stands between all names, two enclose an empty cell.
    fn spaced(&self) -> Dialect {
        let single = self.with(b' ', false);
        let is_single = |sample: Sample| {
            let Sample { records, rows, width } = &sample;
            rows.iter().all(|row| row.cells.len() == *width)
                && rows
                    .first()
                    .is_some_and(|first| records.cells(first).skip(1).all(|cell| !cell.is_empty()))
                && rows.iter().any(|row| !records.cell(row, 0).is_empty())
                && *width > 1
        };
        let has_one_space =
            !self.head.contains(b'\t') && self.head.sample(single).is_ok_and(is_single);
        if has_one_space { single } else { self.with(b' ', true) }
    }

    /// This delimiter, with the quote that the file uses.
    fn with(&self, delimiter: u8, is_aligned: bool) -> Dialect {
        let usual = Dialect { delimiter, quote: self.quote.unwrap_or(b'"'), is_aligned };
        let may_be_single = self.quote.is_none()
            && delimiter != b'\''
            && !self.expected.has_quoted_names
            && self.head.contains(b'\'')
            && !self.head.contains(b'"');
        if may_be_single && self.head.sample(usual).is_ok_and(|sample| has_single_quotes(&sample)) {
            return Dialect { quote: b'\'', ..usual };
        }
        usual
    }
}

fn spells_number(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(is_number)
}

/// Whether some cells open with a single quote, and each of those is closed within its row, and
/// before another opens. `'007` and `'tis` are not quoted. The sample was split without regard to
/// them, so a quoted cell may be in pieces.
fn has_single_quotes(sample: &Sample) -> bool {
    let mut has_any = false;
    for row in &sample.rows {
        let mut is_open = false;
        for piece in sample.records.cells(row) {
            let mut rest = piece;
            if let Some(inside) = piece.strip_prefix(b"'").filter(|_| !is_open) {
                (rest, is_open, has_any) = (inside, true, true);
            }
            if is_open {
                // Inside, a quote is doubled, so an odd one closes the cell.
                let quotes = memchr::memchr_iter(b'\'', rest).count();
                is_open = quotes.is_multiple_of(2);
                if !is_open && !rest.ends_with(b"'") {
                    return false;
                }
            }
        }
        if is_open {
            return false;
        }
    }
    has_any
}
