//! Treeforge's own JSON format.

mod calibration;
mod derived;
mod header;
mod keyword;
mod read_tree;
mod training;
mod write_tree;

use std::io::{self, Write};

use crate::document::{Value, each};
use crate::{Combine, Error, Json, Model, ModelParts, Precision, ensure};
use keyword::Keyword;

const FORMAT: &str = "treeforge";
const VERSION: u64 = 2;

/// The feature of a leaf.
const LEAF: i64 = -1;

const KEYS: &[&str] = &[
    "format",
    "version",
    "input_precision",
    "score_precision",
    "combine",
    "link",
    "calibration",
    "base_scores",
    "positional",
    "missing_marks",
    "features",
    "derived",
    "targets",
    "training",
    "trees",
];

pub(crate) fn read(document: &Value<'_>) -> Result<Model, Error> {
    let format = document.read("format", Value::text)?;
    ensure!(format == FORMAT, Model, "the format is {format:?}, not {FORMAT:?}");
    let version: u64 = document.read("version", Value::number)?;
    ensure!(
        version <= VERSION,
        Unsupported,
        "the model has format version {version}, which is newer than this Treeforge reads \
         ({VERSION}); upgrade Treeforge"
    );
    ensure!(version > 0, Model, "there is no format version 0");
    document.check_keys(KEYS)?;

    let mut parts = ModelParts {
        input_precision: document.read("input_precision", Precision::read)?,
        score_precision: document.read("score_precision", Precision::read)?,
        combine: document.read("combine", Combine::read)?,
        link: document.read("link", header::read_link)?,
        calibration: document.read_or_default("calibration", calibration::read)?,
        base_scores: document.read("base_scores", Value::numbers)?,
        positional: document.read_or_default("positional", Value::number)?,
        missing_marks: document.read_or_default("missing_marks", Value::texts)?,
        features: each("feature", document.read("features", Value::list)?, header::read_feature)?,
        derived: each("derived", document.read_or_default("derived", Value::list)?, derived::read)?,
        targets: each("target", document.read("targets", Value::list)?, header::read_target)?,
        training: document.read_or_default("training", training::read)?,
        trees: each("tree", document.read("trees", Value::list)?, read_tree::read)?,
    };
    if version == 1 {
        migrate_from_version_1(&mut parts);
    }
    Model::new(parts)
}

/// Version 1 kept the marks for a missing value among the training parameters.
fn migrate_from_version_1(parts: &mut ModelParts) {
    if let Some(marks) = parts.training.parameters.remove("na") {
        parts.missing_marks.extend(marks.items().iter().map(Json::plain));
    }
}

impl Model {
    /// The model in Treeforge's JSON format. Equal models give equal text.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        self.write_json(&mut json).expect("writing to memory cannot fail");
        String::from_utf8(json).expect("JSON is UTF-8")
    }

    /// Writes [`Model::to_json`], with a line for each feature, target and tree.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        // Numbers are written a few bytes at a time, which is slow through a trait object.
        let out = &mut io::BufWriter::new(out);
        write!(out, "{{\n  \"format\": \"{FORMAT}\",\n  \"version\": {VERSION}")?;
        write_field(out, "input_precision", self.input_precision.word())?;
        write_field(out, "score_precision", self.score_precision.word())?;
        write_field(out, "combine", self.combine.word())?;
        write_field(out, "link", self.link)?;
        if !self.calibration.is_empty() {
            write_lines(out, "calibration", &self.calibration, |out, curve| {
                write!(out, "{}", Json::from(curve))
            })?;
        }
        write_field(out, "base_scores", Json::from_iter(self.base_scores.iter().copied()))?;
        write_field(out, "positional", self.positional)?;
        write_field(out, "missing_marks", header::unless_empty(&self.missing_marks))?;
        write_lines(out, "features", &self.features, |out, feature| {
            write!(out, "{}", Json::from(feature))
        })?;
        if !self.derived.is_empty() {
            write_lines(out, "derived", &self.derived, derived::write)?;
        }
        write_lines(out, "targets", &self.targets, |out, target| {
            write!(out, "{}", Json::from(target))
        })?;
        write_field(out, "training", &self.training)?;
        write_lines(out, "trees", &self.trees, write_tree::write)?;
        out.write_all(b"\n}\n")?;
        out.flush()
    }
}

fn write_field(out: &mut impl Write, key: &str, value: impl Into<Json>) -> io::Result<()> {
    match value.into() {
        Json::Null => Ok(()),
        value => write!(out, ",\n  \"{key}\": {value}"),
    }
}

fn write_lines<W: Write, T>(
    out: &mut W,
    key: &str,
    items: &[T],
    write: impl Fn(&mut W, &T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": [")?;
    for (index, item) in items.iter().enumerate() {
        out.write_all(if index == 0 { b"\n    " } else { b",\n    " })?;
        write(out, item)?;
    }
    out.write_all(b"\n  ]")
}
