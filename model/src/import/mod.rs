//! Reading a model file of any supported format.
//!
//! Each format has a module that gives a [`Reading`]. What the user declares is then applied to
//! that, in the same way for all of them.

mod catboost;
mod declared;
mod draft;
mod fold;
mod hashed;
mod lightgbm;
#[cfg(feature = "onnx")]
mod onnx;
mod pipeline;
mod reading;
mod signature;
mod sklearn;
mod unsupported;
mod xgboost;

use std::path::Path;

use crate::document::json::{self, Dialect};
use crate::document::{Value, ubjson};
use crate::prose::excerpt;
use crate::{Error, ErrorKind, Model, ensure, error, format};
use declared::Declared;
use reading::Reading;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Reads models, telling their format from their content: Treeforge's own JSON, XGBoost's JSON
/// and UBJSON, LightGBM's text, CatBoost's JSON and `.cbm`, and scikit-learn estimators written by `treeforge.export`.
///
/// Its options say what a file cannot. They apply to every format, and become part of the model.
/// A column is a feature's name, as [`Names`](crate::text::Names) matches it, or its position
/// from 1.
///
/// ```no_run
/// let importer = treeforge_model::Importer::new()
///     .categories("town", ["Bern", "Zürich"])
///     .classes(["No", "Yes"])
///     .missing_value(-999.0);
/// let model = importer.load("booster.json")?.model;
/// # Ok::<(), treeforge_model::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Importer {
    all_trees: Option<bool>,
    declared: Declared,
}

/// A model that has been read, with what its owner should know about the reading.
#[derive(Debug)]
pub struct Imported {
    /// The model.
    pub model: Model,
    /// Plain sentences, such as that trees after the best iteration were left out. Each names the
    /// option that settles it, and is not given once that option is.
    pub notes: Vec<String>,
}

impl Importer {
    /// The names that [`Importer::set`] takes.
    pub const OPTIONS: [&str; 6] =
        ["all_trees", "categories", "codes", "classes", "missing_value", "threshold"];

    /// An importer that predicts as each source library does by default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to keep the trees that an XGBoost model grew after its best iteration.
    #[must_use]
    pub fn all_trees(mut self, all_trees: bool) -> Self {
        self.all_trees = Some(all_trees);
        self
    }

    /// Names a column's categories, in the order of the codes that training gave them. Those of
    /// a CatBoost model may be in any order, and take their codes from it.
    #[must_use]
    pub fn categories(
        mut self,
        column: impl Into<String>,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.declared.categories.push((column.into(), names.into_iter().map(Into::into).collect()));
        self
    }

    /// Says that a column holds category codes, not names. `a,b` says it of two.
    #[must_use]
    pub fn codes(mut self, column: impl Into<String>) -> Self {
        self.declared.codes.push(column.into());
        self
    }

    /// Names the classes, in the order of their probabilities.
    #[must_use]
    pub fn classes(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.declared.classes = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Adds a number that stands for a missing value, as XGBoost's `missing` does. Those given
    /// replace any that the file holds, so NaN alone removes them.
    #[must_use]
    pub fn missing_value(mut self, value: f64) -> Self {
        self.declared.missing_values.push(value);
        self
    }

    /// Predicts the second of two classes from this probability up, as [`Model::with_threshold`]
    /// does. It replaces any threshold that the file holds.
    #[must_use]
    pub fn threshold(mut self, probability: f64) -> Self {
        self.declared.threshold = Some(probability);
        self
    }

    /// Sets one of the [`OPTIONS`](Importer::OPTIONS) from text, as the command line and the macro
    /// write it: `town=Bern,Zürich` for `categories`, and `No,Yes` for `classes`. A list may also
    /// be JSON, as in `size=["1,000","2,000"]`.
    ///
    /// # Errors
    /// If there is no such option, or the text is not a value of it.
    pub fn set(&mut self, option: &str, text: &str) -> Result<(), Error> {
        let Declared { categories, codes, classes, missing_values, threshold } = &mut self.declared;
        let expected = |what| error!(Options, "`{option}` takes {what}, not {}", excerpt(text));
        let names = |list| declared::parse_names(list).map_err(|e| e.at(format!("`{option}`")));
        match option {
            "all_trees" => {
                self.all_trees = Some(text.parse().map_err(|_| expected("true or false"))?);
            }
            "categories" => {
                let (column, list) = text.split_once('=').ok_or_else(|| expected("COL=a,b,c"))?;
                categories.push((column.to_owned(), names(list)?));
            }
            "codes" => codes.push(text.to_owned()),
            "classes" => *classes = Some(names(text)?),
            "missing_value" => {
                missing_values.push(text.trim().parse().map_err(|_| expected("a number"))?);
            }
            "threshold" => {
                *threshold = Some(text.trim().parse().map_err(|_| expected("a probability"))?);
            }
            _ => {
                let known = Self::OPTIONS.join(", ");
                return Err(error!(Options, "unknown option `{option}`; expected one of: {known}"));
            }
        }
        Ok(())
    }

    /// Reads a model file.
    ///
    /// # Errors
    /// If the file cannot be read, or as [`Importer::read`].
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Imported, Error> {
        let bytes = std::fs::read(&path).map_err(Error::from);
        bytes.and_then(|bytes| self.read(&bytes)).map_err(|e| e.in_file(path))
    }

    /// Reads the contents of a model file.
    ///
    /// # Errors
    /// If the model is malformed or not supported, or an option does not fit it.
    pub fn read(&self, bytes: &[u8]) -> Result<Imported, Error> {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
        let text = || str::from_utf8(bytes).map_err(|e| Error::caused_by(ErrorKind::Model, e));
        match bytes.trim_ascii_start() {
            [b'{', b'L' | b'l' | b'I' | b'i' | b'U', ..] => {
                self.finish(xgboost::read(&ubjson::parse(bytes)?, bytes.len(), self)?)
            }
            start @ [b'{', ..] => {
                // A file that another program has written again is standard JSON.
                let is_as_saved = start.starts_with(xgboost::JSON_START);
                let dialect = if is_as_saved { Dialect::XgBoost } else { Dialect::Standard };
                self.read_json(&json::parse_dialect(text()?, dialect)?, bytes.len())
            }
            [b't', b'r', b'e', b'e', b'\n' | b'\r', ..] => {
                self.finish(lightgbm::read(text()?, &self.declared)?)
            }
            file if file.starts_with(catboost::CBM_START) => self.finish(catboost::read_cbm(file)?),
            #[cfg(feature = "onnx")]
            _ if unsupported::is_onnx(bytes) => self.finish(onnx::read(bytes)?),
            other => Err(unsupported::file(other)),
        }
    }

    fn read_json(&self, document: &Value<'_>, file_size: usize) -> Result<Imported, Error> {
        match document.get("format").map(Value::text) {
            Some(Ok(sklearn::FORMAT)) => {
                self.finish(pipeline::read(document, file_size, &self.declared)?)
            }
            Some(_) => self.revise(format::read(document)?),
            None if document.get("learner").is_some() => {
                self.finish(xgboost::read(document, file_size, self)?)
            }
            None if document.get("features_info").is_some() => {
                self.finish(catboost::read_json(document, file_size)?)
            }
            None => Err(unsupported::json(document)),
        }
    }

    fn finish(&self, Reading { model, notes }: Reading) -> Result<Imported, Error> {
        self.declared.check_order(&model.features)?;
        let (model, notes) = reading::settle(model, notes, &self.declared)?;
        Ok(Imported { model, notes })
    }

    /// Applies the options to a model that has been read already. They replace earlier answers.
    ///
    /// # Errors
    /// If an option does not fit the model.
    pub fn revise(&self, model: Model) -> Result<Imported, Error> {
        ensure!(
            self.all_trees != Some(true) || model.trees_left_out() == 0,
            Options,
            "the trees after the best iteration are no longer in this model; `all_trees` needs \
             XGBoost's own file"
        );
        let (model, notes) = reading::settle(model, Vec::new(), &self.declared)?;
        Ok(Imported { model, notes })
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

    /// How many trees the importer left out, because they follow the best iteration.
    pub fn trees_left_out(&self) -> usize {
        let count = self.training.parameters.get(xgboost::TREES_LEFT_OUT);
        count.and_then(crate::Json::as_f64).map_or(0, |count| count as usize)
    }
}
