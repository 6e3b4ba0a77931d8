//! The cells of CSV that Treeforge writes.

/// A user's text as one cell: quoted where CSV needs it, and never run by a spreadsheet.
pub fn text_cell(text: &str) -> String {
    let mut writer = csv::WriterBuilder::new().buffer_capacity(64).from_writer(Vec::new());
    let cell = if is_formula(text) { format!("'{text}") } else { text.to_owned() };
    writer.write_record([cell]).expect("writing to memory");
    let line = writer.into_inner().expect("writing to memory");
    String::from_utf8_lossy(&line[..line.len() - 1]).into_owned()
}

/// Appends a [`text_cell`] that is not alone on its line.
pub(super) fn push_text(line: &mut String, text: &str) {
    let is_plain = !text.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r'));
    if is_plain && !is_formula(text) {
        line.push_str(text);
    } else {
        line.push_str(&text_cell(text));
    }
}

/// A spreadsheet runs a cell that starts with one of these signs, unless it is a number, with
/// any separators, or the sign alone. A leading apostrophe keeps it text.
fn is_formula(text: &str) -> bool {
    let text = text.trim();
    let is_number = || text.replace(['.', ','], "").parse().is_ok_and(f64::is_finite);
    text.starts_with(['=', '+', '-', '@']) && text.len() > 1 && !is_number()
}

/// Appends the shortest text that reads back as exactly `x`.
pub fn push_number(line: &mut String, x: f64) {
    line.push_str(ryu::Buffer::new().format(x));
}
