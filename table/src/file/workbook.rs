//! A workbook's sheet as CSV, so that its title and header are found as in any other table.

use std::io::{Cursor, Read};

use calamine::{Data, Range, Reader, SheetType, SheetVisible, Sheets};
use treeforge_model::prose::{excerpt, listed};
use treeforge_model::text::Names;
use treeforge_model::{ensure, error};

use super::guard::guarded;
use crate::{Decimal, Error, ErrorKind, Format};

/// The sheet that `format` names, or else the only one. Each row is on the line of its number.
pub(super) fn sheet_as_csv(mut stream: impl Read, format: &Format) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    let sheet = guarded(|| {
        let workbook = calamine::open_workbook_auto_from_rs(Cursor::new(bytes.as_slice()));
        let cause = "this is not a workbook that can be read; if it is an archive, unpack it";
        choose_sheet(workbook.map_err(|_| error!(Data, "{cause}"))?, format.sheet.as_deref())
    })?;

    let rows_above = sheet.start().map_or(0, |(row, _)| row as usize);
    let mut csv = csv::Writer::from_writer(vec![b'\n'; rows_above]);
    for row in sheet.rows() {
        csv.write_record(row.iter().map(|cell| text(cell, format.decimal)))
            .expect("rows of one length");
    }
    Ok(csv.into_inner().expect("writing to memory"))
}

fn choose_sheet(
    mut workbook: Sheets<Cursor<&[u8]>>,
    wanted: Option<&str>,
) -> Result<Range<Data>, Error> {
    let sheets = workbook.sheets_metadata().to_vec();
    let mut read = |name: &str| {
        workbook.worksheet_range(name).map_err(|e| Error::caused_by(ErrorKind::Data, e))
    };
    if let Some(wanted) = wanted {
        let at = Names::new(sheets.iter().map(|sheet| &sheet.name)).find(wanted, "sheet")?;
        return read(&sheets[at].name);
    }
    let shown = sheets
        .iter()
        .filter(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible);
    let mut found = Range::empty();
    for sheet in shown.clone() {
        let cells = read(&sheet.name)?;
        if !cells.is_empty() {
            ensure!(
                found.is_empty(),
                Ambiguous,
                "the workbook has several sheets: {}; choose one with `sheet`",
                listed(shown.map(|sheet| excerpt(&sheet.name)), 30)
            );
            found = cells;
        }
    }
    Ok(found)
}

fn text(cell: &Data, decimal: Option<Decimal>) -> String {
    match cell {
        Data::Float(x) if decimal == Some(Decimal::Comma) => x.to_string().replace('.', ","),
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        _ => cell.to_string(),
    }
}
