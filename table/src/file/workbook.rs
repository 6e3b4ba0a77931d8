//! A workbook's sheet as CSV, so that its title and header are found as in any other table.

use std::io::{Cursor, Read};

use calamine::{Data, DataType, Range, Reader, SheetType, SheetVisible, Sheets};
use jiff::SignedDuration;
use treeforge_model::prose::{excerpt, listed};
use treeforge_model::text::Names;
use treeforge_model::{ensure, error};

use super::delimited::Expected;
use super::guard::guarded;
use crate::cell::date::on_a_clock;
use crate::cell::notation::shown_mark;
use crate::{Decimal, Error, ErrorKind, Format};

/// How many of a sheet's rows are searched for its header, and for text that shows a decimal mark.
const FIRST_ROWS: usize = 1000;

/// The sheet that `format` names or that holds the table, with each row on the line of its number,
/// and the decimal mark that it is written with if its text or `format` shows one.
pub(super) fn sheet_as_csv(
    mut stream: impl Read,
    format: &Format,
    expected: &Expected,
) -> Result<(Vec<u8>, Option<Decimal>), Error> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    let sheet = guarded(|| {
        let workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes.as_slice()));
        let cause = "this is not a workbook that can be read; if it is an archive, unpack it";
        let mut workbook = workbook.map_err(|_| error!(Data, "{cause}"))?;
        let Some(wanted) = &format.sheet else { return find_sheet(&mut workbook, expected) };
        let names = Names::new(workbook.sheet_names());
        read_sheet(&mut workbook, &names.all()[names.find(wanted, "sheet")?])
    })?;

    let decimal =
        format.decimal.or_else(|| shown_mark(sheet.rows().take(FIRST_ROWS).flat_map(texts)));
    let rows_above = sheet.start().map_or(0, |(row, _)| row as usize);
    let mut csv = csv::Writer::from_writer(vec![b'\n'; rows_above]);
    let has_times =
        Vec::from_iter((0..sheet.width()).map(|at| sheet.rows().any(|row| has_time(&row[at]))));
    for row in sheet.rows() {
        let cells = row.iter().zip(&has_times).map(|(cell, &timed)| text(cell, decimal, timed));
        csv.write_record(cells).expect("rows of one length");
    }
    Ok((csv.into_inner().expect("writing to memory"), decimal))
}

fn read_sheet(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str) -> Result<Range<Data>, Error> {
    workbook.worksheet_range(name).map_err(|e| Error::caused_by(ErrorKind::Data, e))
}

/// The only visible sheet that holds anything, or else the only one with a header of expected
/// names. Notes may name a column too, but not several in one row.
fn find_sheet(
    workbook: &mut Sheets<Cursor<&[u8]>>,
    expected: &Expected,
) -> Result<Range<Data>, Error> {
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let (mut best, mut most_names, mut is_tied) = (Range::empty(), None, false);
    for sheet in &sheets {
        let cells = read_sheet(workbook, &sheet.name)?;
        let names_in = |row| texts(row).filter(|text| expected.is_name(text)).take(2).count();
        let names = cells.rows().take(FIRST_ROWS).map(names_in).max();
        if names > most_names {
            (best, most_names, is_tied) = (cells, names, false);
        } else {
            is_tied |= names.is_some() && names == most_names;
        }
    }
    let names = listed(sheets.iter().map(|sheet| excerpt(&sheet.name)), 30);
    ensure!(
        !is_tied,
        Ambiguous,
        "the workbook has several sheets: {names}; choose one with `sheet`"
    );
    Ok(best)
}

/// The cells of a row that were saved as text.
fn texts(row: &[Data]) -> impl Iterator<Item = &[u8]> {
    row.iter().filter_map(|cell| Some(cell.get_string()?.as_bytes()))
}

fn has_time(cell: &Data) -> bool {
    matches!(cell, Data::DateTime(time) if time.as_f64().fract() != 0.0)
}

/// In a column that `has_times`, midnight is written out too.
fn text(cell: &Data, decimal: Option<Decimal>, has_times: bool) -> String {
    match cell {
        Data::Float(x) if decimal == Some(Decimal::Comma) => x.to_string().replace('.', ","),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            on_a_clock((time.as_f64() * 86_400.0).round() as i64)
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) if !has_times => {
                format!("{year:04}-{month:02}-{day:02}")
            }
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        // OpenDocument saves a time of day as the time since midnight.
        Data::DurationIso(iso) if let Ok(since) = iso.parse::<SignedDuration>() => {
            on_a_clock(since.as_secs())
        }
        _ => cell.to_string(),
    }
}
