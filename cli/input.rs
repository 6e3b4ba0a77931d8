//! Arguments that name something to read. `-` is stdin.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use treeforge_model::{Importer, Model};

use crate::exit::usage_error;
use crate::terminal;

/// Whether a path stands for stdin or stdout.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Standard input, which only one of a run's arguments can name.
pub(crate) fn stdin() -> Result<io::Stdin> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if IS_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(usage_error("only one input can be - (stdin)"));
    }
    Ok(io::stdin())
}

/// An input as a message names it.
pub(crate) fn name(path: &Path) -> String {
    if is_standard_stream(path) { "stdin".to_owned() } else { path.display().to_string() }
}

// The `MODEL` argument, to be flattened into a command's arguments.
#[derive(clap::Args)]
pub(crate) struct ModelArg {
    /// A Treeforge model, or any file that import reads; - reads stdin
    #[arg(id = "model", value_name = "MODEL")]
    pub(crate) path: PathBuf,
}

impl ModelArg {
    /// Reads the model, and prints the importer's notes.
    pub(crate) fn load(&self) -> Result<Model> {
        load_model(&self.path, Importer::new())
    }
}

/// Reads a model from a file or stdin, and prints the importer's notes.
pub(crate) fn load_model(path: &Path, importer: Importer) -> Result<Model> {
    ModelFile::read(path)?.load(&importer)
}

/// The contents of a model file, or of stdin.
pub(crate) struct ModelFile {
    name: String,
    pub(crate) bytes: Vec<u8>,
}

impl ModelFile {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (name(path), Vec::new());
        if is_standard_stream(path) {
            stdin()?.read_to_end(&mut bytes).context("stdin")?;
        } else {
            bytes = fs::read(path).with_context(|| name.clone())?;
        }
        Ok(Self { name, bytes })
    }

    /// Imports the model, and prints the importer's notes.
    pub(crate) fn load(&self, importer: &Importer) -> Result<Model> {
        let imported = importer.read(&self.bytes).map_err(|error| error.in_file(&self.name))?;
        imported.notes.iter().for_each(terminal::note);
        Ok(imported.model)
    }
}
