//! Reading a model file of any supported format.

mod draft;
mod lightgbm;
mod signature;
mod sklearn;
mod unsupported;
mod xgboost;

use std::path::Path;

use crate::document::{Value, json, ubjson};
use crate::{Error, Model, format};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads models, telling their format from their content: Treeforge's own JSON, XGBoost's JSON
/// and UBJSON, LightGBM's text, and scikit-learn estimators written by `treeforge.export`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Importer {
    all_trees: bool,
}

/// A model that has been read, with what its owner should know about the reading.
#[derive(Debug)]
pub struct Imported {
    /// The model.
    pub model: Model,
    /// Plain sentences, such as that trees after the best iteration were left out.
    pub notes: Vec<String>,
}

impl Importer {
    /// An importer that predicts as each source library does by default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to keep the trees that an XGBoost model grew after its best iteration.
    #[must_use]
    pub fn all_trees(mut self, all_trees: bool) -> Self {
        self.all_trees = all_trees;
        self
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed or holds a model that is not supported.
    pub fn load(self, path: impl AsRef<Path>) -> Result<Imported, Error> {
        let bytes = std::fs::read(&path).map_err(Error::from);
        bytes.and_then(|bytes| self.read(&bytes)).map_err(|e| e.in_file(path))
    }

    /// Reads the contents of a model file.
    ///
    /// # Errors
    /// If the model is malformed or not supported.
    pub fn read(self, bytes: &[u8]) -> Result<Imported, Error> {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let text =
            || str::from_utf8(bytes).map_err(|e| Error::caused_by(crate::ErrorKind::Model, e));
        match bytes.trim_ascii_start() {
            [b'{', b'L' | b'l' | b'I' | b'i' | b'U', ..] => {
                xgboost::read(&ubjson::parse(bytes)?, bytes.len(), self.all_trees)
            }
            compact if compact.starts_with(b"{\"learner\":{\"") => {
                self.read_json(&json::parse_dialect(text()?, json::Dialect::XgBoost)?, bytes.len())
            }
            [b'{', ..] => self.read_json(&json::parse(text()?)?, bytes.len()),
            [b't', b'r', b'e', b'e', b'\n' | b'\r', ..] => lightgbm::read(text()?),
            other => Err(unsupported::file(other)),
        }
    }

    fn read_json(self, document: &Value<'_>, file_size: usize) -> Result<Imported, Error> {
        match document.get("format").map(Value::text) {
            Some(Ok(sklearn::FORMAT)) => sklearn::read(document, file_size),
            Some(_) => Ok(Imported { model: format::read(document)?, notes: Vec::new() }),
            None if document.get("learner").is_some() => {
                xgboost::read(document, file_size, self.all_trees)
            }
            None => Err(unsupported::json(document)),
        }
    }
}

impl Model {
    /// Reads a model file of any supported format.
    ///
    /// # Errors
    /// As [`Importer::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(Importer::new().load(path)?.model)
    }

    /// Reads the contents of a model file of any supported format.
    ///
    /// # Errors
    /// As [`Importer::read`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Importer::new().read(bytes)?.model)
    }
}
