//! A model: reading it, describing it, and writing it as a file, as source or as a picture.

use std::borrow::Cow;
use std::path::PathBuf;

use numpy::{PyArray1, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use treeforge_codegen::{Language, Options, generate_c, generate_rust};
use treeforge_model::{Error, Imported, Importer, error};
use treeforge_views::{Description, Drawing, Format, plain};

use crate::advice::respell;
use crate::errors::{raise, warn};
use crate::library::Library;
use crate::reader::{Header, Reader};

#[pyclass(frozen, module = "treeforge._native")]
pub(crate) struct Model(pub(crate) treeforge_model::Model);

/// A file's contents, or its path.
#[derive(FromPyObject)]
enum File<'py> {
    Contents(Bound<'py, PyBytes>),
    Path(PathBuf),
}

/// Options by name, each with its value as the command line writes it.
type Texts = Vec<(String, String)>;

fn importer(options: &Texts) -> PyResult<Importer> {
    let mut importer = Importer::new();
    options.iter().try_for_each(|(name, text)| importer.set(name, text)).map_err(raise)?;
    Ok(importer)
}

#[pymethods]
impl Model {
    /// Gives the importer's notes too.
    #[staticmethod]
    fn read(py: Python<'_>, file: File, options: Texts) -> PyResult<(Self, Vec<String>)> {
        let importer = importer(&options)?;
        let imported = match &file {
            File::Contents(bytes) => {
                let bytes = bytes.as_bytes();
                py.detach(|| importer.read(bytes))
            }
            File::Path(path) => py.detach(|| importer.load(path)),
        };
        let Imported { model, notes } = imported.map_err(raise)?;
        Ok((Self(model), notes.iter().map(|note| respell(note)).collect()))
    }

    #[getter]
    fn features(&self) -> Vec<&str> {
        self.0.features.iter().map(|feature| feature.name.as_str()).collect()
    }

    /// Each target's name and classes.
    #[getter]
    fn targets(&self) -> Vec<(&str, Vec<String>)> {
        self.0.targets.iter().map(|own| (own.name.as_str(), own.classes.clone())).collect()
    }

    #[getter]
    fn n_scores(&self) -> usize {
        self.0.n_scores()
    }

    #[getter]
    fn n_trees(&self) -> usize {
        self.0.trees.len()
    }

    fn categories(&self) -> Vec<Vec<String>> {
        self.0.features.iter().map(|feature| feature.categories.clone()).collect()
    }

    fn importances(&self) -> Vec<f64> {
        self.0.importances()
    }

    /// The lower ends for `values`, then the upper ends. Each has a number for each row and target.
    fn intervals<'py>(
        &self,
        values: PyReadonlyArrayDyn<'py, f64>,
        level: f64,
    ) -> PyResult<[Bound<'py, PyArray1<f64>>; 2]> {
        let (py, values) = (values.py(), values.as_slice()?);
        let rules = self.0.intervals(level).map_err(raise)?;
        let ends = values.iter().zip(rules.iter().cycle()).map(|(&x, rule)| rule.around(x));
        let (lower, upper): (Vec<_>, Vec<_>) =
            py.detach(|| ends.map(|[low, high]| (low, high)).unzip());
        Ok([lower, upper].map(|ends| PyArray1::from_vec(py, ends)))
    }

    fn describe(&self) -> String {
        Description::new(&self.0).to_string()
    }

    fn size(&self) -> String {
        plain::size(&self.0)
    }

    fn reader(&self, header: Header) -> PyResult<Reader> {
        Reader::new(&self.0, header)
    }

    fn to_json(&self, py: Python<'_>) -> Cow<'_, [u8]> {
        py.detach(|| self.0.to_json()).into_bytes().into()
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(raise)
    }

    fn source(&self, py: Python<'_>, lang: &str, name: &str, options: Texts) -> PyResult<String> {
        let generate = || {
            let mut chosen = Options::default();
            options.iter().try_for_each(|(name, text)| chosen.set(name, text))?;
            chosen.recall(&self.0, |option| options.iter().any(|(name, _)| name == option))?;
            match lang.parse()? {
                Language::Rust => generate_rust(&self.0, &chosen),
                _ => generate_c(&self.0, &chosen, name, None),
            }
        };
        let generated = py.detach(generate).map_err(raise)?;
        warn(py, &generated.notes)?;
        Ok(generated.source)
    }

    fn library_source(&self, py: Python<'_>) -> PyResult<String> {
        py.detach(|| Library::source(&self.0)).map_err(raise)
    }

    fn draw(&self, format: &str, tree: usize, max_depth: Option<usize>) -> PyResult<String> {
        let drawing = drawing_format(format).and_then(|format| Drawing::new(&self.0, tree, format));
        Ok(max_depth.into_iter().fold(drawing.map_err(raise)?, Drawing::max_depth).to_string())
    }
}

fn drawing_format(name: &str) -> Result<Format, Error> {
    match name {
        "text" => Ok(Format::Text),
        "dot" => Ok(Format::Dot),
        "svg" => Ok(Format::Svg),
        _ => Err(error!(Options, "`format` is text, dot or svg, not {name:?}")),
    }
}

#[pyfunction]
pub(crate) fn merge(py: Python<'_>, parts: Vec<PyRef<Model>>) -> PyResult<Model> {
    let parts = parts.iter().map(|part| part.0.clone()).collect();
    py.detach(|| treeforge_trainer::merge(parts)).map(Model).map_err(raise)
}
