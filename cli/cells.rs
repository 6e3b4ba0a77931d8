//! The CSV that commands write.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use treeforge_model::Error;

use crate::input::is_standard_stream;
use crate::output::Output;
use crate::terminal::safe;

/// Writes the CSV that a library streams to `output`, which was named by `path`. On a terminal,
/// its cells are made safe to show.
pub(crate) fn write_csv<T>(
    output: &Output,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
) -> anyhow::Result<T> {
    let is_shown = is_standard_stream(path) && io::stdout().is_terminal();
    output.write(|out| {
        let written = if is_shown { write(&mut SafeLines(out)) } else { write(out) };
        // An error about the table names its own file.
        Ok(written.map_err(|e| if e.file().is_some() { e } else { e.in_file(output.name()) })?)
    })
}

/// Makes each line [`safe`]. Every write holds whole characters.
struct SafeLines<'a>(&'a mut dyn Write);

impl Write for SafeLines<'_> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let lines = String::from_utf8_lossy(text);
        self.0.write_all(Vec::from_iter(lines.split('\n').map(safe)).join("\n").as_bytes())?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
