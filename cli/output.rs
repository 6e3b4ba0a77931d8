//! Where results go: stdout, or a file that is replaced only once the whole result is written.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use treeforge_model::{Model, check_writable, replace_file};

use crate::exit::usage_error;
use crate::input::is_standard_stream;

/// The extensions of binary formats that a user may expect. No command writes any of them.
const BINARY: [&str; 9] = ["parquet", "xlsx", "xls", "ods", "gz", "zst", "zip", "pdf", "png"];

/// A place to write that is known not to be one of the run's inputs.
pub(crate) struct Output {
    file: Option<PathBuf>,
}

impl Output {
    /// Standard output.
    pub(crate) const STDOUT: Self = Self { file: None };

    /// The file at `path`, or stdout for `-`. Call this first, so that a bad path fails before
    /// any long work.
    pub(crate) fn new(path: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::STDOUT);
        }
        let extension = path.extension().unwrap_or_default();
        if let Some(format) = BINARY.iter().find(|format| extension.eq_ignore_ascii_case(format)) {
            return Err(usage_error(format_args!(
                "{}: the output is plain text, not a .{format} file; give it another extension",
                path.display()
            )));
        }
        check_writable(path)?;
        if let Some(output) = identity(path) {
            let mut inputs = inputs.into_iter().filter_map(|input| identity(input.as_ref()));
            let is_input = inputs.any(|input| input == output);
            ensure!(!is_input, "{}: is also an input; write to another file", path.display());
        }
        Ok(Self { file: Some(path.to_owned()) })
    }

    /// Writes what `write` produces, through a buffer. If it fails, an existing file is untouched.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
        let result = match &self.file {
            Some(path) => replace_file(path, write),
            None => write_stdout(write),
        };
        // An error about an input names its own file.
        match result {
            Err(error) if error.is::<io::Error>() => Err(error).context(self.name()),
            result => result,
        }
    }

    /// Writes a model as JSON.
    pub(crate) fn write_model(&self, model: &Model) -> Result<()> {
        self.write(|out| Ok(model.write_json(out)?))
    }

    /// Writes a report as indented JSON.
    pub(crate) fn write_json(&self, report: &serde_json::Value) -> Result<()> {
        self.write(|out| Ok(writeln!(out, "{report:#}")?))
    }

    /// The file's path, or `stdout`.
    pub(crate) fn name(&self) -> String {
        self.file.as_ref().map_or("stdout".into(), |path| path.display().to_string())
    }
}

fn write_stdout<T>(write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    let result = write(&mut stdout)?;
    stdout.flush()?;
    Ok(result)
}

/// Tells files apart, whatever links lead to them. A pipe is never opened, as that could drain it.
fn identity(path: &Path) -> Option<Handle> {
    if is_standard_stream(path) {
        return Handle::stdin().ok();
    }
    path.is_file().then(|| Handle::from_path(path).ok())?
}
