//! Reading a model file of any supported format.

use std::path::Path;

use crate::{Error, Model, format};

/// Reads models, telling their format from their content.
#[derive(Debug, Clone, Copy, Default)]
pub struct Importer {}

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

    /// Reads a model file.
    ///
    /// # Errors
    /// If the file cannot be read, is malformed or holds a model that is not supported.
    pub fn load(self, path: impl AsRef<Path>) -> Result<Imported, Error> {
        let bytes = std::fs::read(&path).map_err(Error::new);
        bytes.and_then(|bytes| self.read(&bytes)).map_err(|e| e.in_file(path))
    }

    /// Reads the contents of a model file.
    ///
    /// # Errors
    /// If the model is malformed or not supported.
    pub fn read(self, bytes: &[u8]) -> Result<Imported, Error> {
        Ok(Imported { model: format::read(bytes)?, notes: Vec::new() })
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
