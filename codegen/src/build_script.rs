//! Generating code from `build.rs`.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs};

use treeforge_model::{Imported, Importer, Model, error, replace_file};

use crate::generate::check_name;
use crate::{
    Entry, Error, InputType, Language, Layout, Options, OutputType, Scales, check_generated,
    generate_c, generate_rust, name_from,
};

/// Compiles a model from a build script. See the [crate's example](crate).
#[derive(Debug, Clone)]
#[must_use = "nothing is generated until `compile` is called"]
pub struct Build {
    source: ModelSource,
    importer: Importer,
    name: Option<String>,
    language: Language,
    out_dir: Option<PathBuf>,
    options: Options,
    /// The options that have been set, of those that a model can remember.
    given: Vec<&'static str>,
}

/// What [`Build::new`] takes: the path of a model file, or a [`Model`] made in the same script.
#[derive(Debug, Clone)]
pub enum ModelSource {
    /// A file in any format that Treeforge reads, relative to the crate's `Cargo.toml`.
    File(PathBuf),
    /// A model in memory.
    Model(Box<Model>),
}

macro_rules! from_paths {
    ($($path:ty),*) => {$(
        impl From<$path> for ModelSource {
            fn from(path: $path) -> Self {
                Self::File(path.into())
            }
        }
    )*};
}
from_paths!(&str, String, &String, &Path, PathBuf, &PathBuf);

impl From<Model> for ModelSource {
    fn from(model: Model) -> Self {
        Self::Model(Box::new(model))
    }
}

impl From<&Model> for ModelSource {
    fn from(model: &Model) -> Self {
        model.clone().into()
    }
}

impl Build {
    /// Starts from a model file, which Cargo will watch for changes, or from a [`Model`].
    pub fn new(model: impl Into<ModelSource>) -> Self {
        Self {
            source: model.into(),
            importer: Importer::new(),
            name: None,
            language: Language::Rust,
            out_dir: None,
            options: Options::default(),
            given: Vec::new(),
        }
    }

    /// Names the generated file, and in C every symbol. By default it comes from the model file's
    /// name, or is `model`.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Writes `NAME.rs` (the default), or `NAME.c` and `NAME.h`.
    pub fn language(self, language: Language) -> Self {
        Self { language, ..self }
    }

    /// Writes into this folder instead of `OUT_DIR`. A file there that Treeforge did not write is
    /// never replaced.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { out_dir: Some(folder.into()), ..self }
    }

    /// Whether to keep the trees that XGBoost grew after its best iteration. Either answer
    /// silences the warning about them.
    pub fn all_trees(self, enabled: bool) -> Self {
        Self { importer: self.importer.all_trees(enabled), ..self }
    }

    /// Names a column's categories, as [`Importer::categories`] does.
    pub fn categories(
        self,
        column: impl Into<String>,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        Self { importer: self.importer.categories(column, names), ..self }
    }

    /// Says that a column holds category codes, as [`Importer::codes`] does.
    pub fn codes(self, column: impl Into<String>) -> Self {
        Self { importer: self.importer.codes(column), ..self }
    }

    /// Names the classes, as [`Importer::classes`] does.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { importer: self.importer.classes(names), ..self }
    }

    /// Adds a number that stands for a missing value, as [`Importer::missing_value`] does.
    pub fn missing_value(self, value: f64) -> Self {
        Self { importer: self.importer.missing_value(value), ..self }
    }

    /// Sets the probability from which the second class is predicted, as [`Importer::threshold`] does.
    pub fn threshold(self, probability: f64) -> Self {
        Self { importer: self.importer.threshold(probability), ..self }
    }

    /// Sets [`Options::layout`].
    pub fn layout(mut self, layout: Layout) -> Self {
        self.options.layout = layout;
        self.given.push("layout");
        self
    }

    /// Sets [`Options::input`].
    pub fn input(mut self, input: InputType) -> Self {
        self.options.input = Some(input);
        self.given.push("input");
        self
    }

    /// Sets [`Options::output`].
    pub fn output(mut self, output: OutputType) -> Self {
        self.options.output = output;
        self.given.push("output");
        self
    }

    /// Sets [`Options::scale`], as in `.scale("auto".parse()?)`.
    pub fn scale(mut self, scales: Scales) -> Self {
        self.options.scale = scales;
        self.given.push("scale");
        self
    }

    /// Sets [`Options::missing`].
    pub fn missing(mut self, enabled: bool) -> Self {
        self.options.missing = enabled;
        self.given.push("missing");
        self
    }

    /// Sets [`Options::output_scale`].
    pub fn output_scale(mut self, scale: f64) -> Self {
        self.options.output_scale = Some(scale);
        self.given.push("output_scale");
        self
    }

    /// Sets [`Options::vote`].
    pub fn vote(mut self, enabled: bool) -> Self {
        self.options.vote = enabled;
        self
    }

    /// Sets [`Options::leaf_bits`].
    pub fn leaf_bits(mut self, bits: u32) -> Self {
        self.options.leaf_bits = Some(bits);
        self
    }

    /// Sets [`Options::no_fpu`].
    pub fn no_fpu(mut self, enabled: bool) -> Self {
        self.options.no_fpu = enabled;
        self
    }

    /// Sets [`Options::self_test`].
    pub fn self_test(mut self, enabled: bool) -> Self {
        self.options.self_test = enabled;
        self
    }

    /// Sets [`Options::contributions`].
    pub fn contributions(mut self, enabled: bool) -> Self {
        self.options.contributions = enabled;
        self
    }

    /// Sets [`Options::serde`].
    pub fn serde(mut self, enabled: bool) -> Self {
        self.options.serde = enabled;
        self
    }

    /// Sets [`Options::interval`].
    pub fn interval(mut self, level: f64) -> Self {
        self.options.interval = Some(level);
        self
    }

    /// Sets [`Options::only`].
    pub fn only(mut self, entry: Entry) -> Self {
        self.options.only = Some(entry);
        self
    }

    /// Sets [`Options::runtime_avx512`].
    pub fn runtime_avx512(mut self, enabled: bool) -> Self {
        self.options.runtime_avx512 = enabled;
        self
    }

    /// Sets [`Options::runtime_avx2`].
    pub fn runtime_avx2(mut self, enabled: bool) -> Self {
        self.options.runtime_avx2 = enabled;
        self
    }

    /// Generates the code, and returns the path of the source file. A file that would not change
    /// is left untouched. The importer's notes become Cargo warnings.
    /// What lossy options cost goes to stderr, which `cargo build -vv` shows.
    ///
    /// # Errors
    /// If the model cannot be read, the options do not suit it, or a file cannot be written.
    pub fn compile(mut self) -> Result<PathBuf, Error> {
        let is_users_folder = self.out_dir.is_some();
        let folder = self.out_dir.or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        let folder = folder.ok_or_else(|| {
            error!(Options, "OUT_DIR is not set; outside a build script, call `out_dir`")
        })?;
        let (model, stem) = match self.source {
            ModelSource::Model(model) => (warn(self.importer.revise(*model)?, "the model"), None),
            ModelSource::File(path) => (
                load(&self.importer, &path)?,
                path.file_stem().map(|stem| name_from(&stem.to_string_lossy())),
            ),
        };
        let name = self.name.or(stem).unwrap_or_else(|| "model".to_owned());
        check_name(&name)?;
        self.options.recall(&model, |option| self.given.contains(&option))?;

        let header_name = format!("{name}.h");
        let (generated, extension) = match self.language {
            Language::Rust => (generate_rust(&model, &self.options)?, "rs"),
            Language::C => (generate_c(&model, &self.options, &name, Some(&header_name))?, "c"),
        };
        generated.notes.iter().for_each(|note| eprintln!("note: {note}"));
        let path = folder.join(format!("{name}.{extension}"));
        let header = generated.header.map(|text| (folder.join(header_name), text));
        let files = Vec::from_iter(header.into_iter().chain([(path.clone(), generated.source)]));
        if is_users_folder {
            files.iter().try_for_each(|(path, _)| check_generated(path))?;
        }
        files.iter().try_for_each(|(path, text)| write_if_changed(path, text))?;
        Ok(path)
    }
}

fn load(importer: &Importer, path: &Path) -> Result<Model, Error> {
    println!("cargo::rerun-if-changed={}", path.display());
    Ok(warn(importer.load(path)?, path.display()))
}

/// Has Cargo show the importer's notes.
fn warn(imported: Imported, source: impl Display) -> Model {
    for note in &imported.notes {
        // A name from the file must not start a line, which Cargo would take for an instruction.
        println!("cargo::warning={source}: {}", note.replace(char::is_control, " "));
    }
    imported.model
}

fn write_if_changed(path: &Path, text: &str) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let written = replace_file(path, |out| out.write_all(text.as_bytes()));
    written.map_err(|error| Error::from(error).in_file(path))
}
