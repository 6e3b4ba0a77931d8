//! Treeforge's own JSON format.

pub(crate) mod number;
mod read_tree;
mod write_tree;

use std::io::{self, Write};

use serde::Serialize;

use crate::document::{Value, each};
use crate::{Error, Model, ModelParts, ensure};
use write_tree::TreeArrays;

const FORMAT: &str = "treeforge";
const VERSION: u64 = 1;

/// The feature of a leaf.
const LEAF: i64 = -1;

const KEYS: [&str; 12] = [
    "format",
    "version",
    "input_precision",
    "score_precision",
    "combine",
    "link",
    "base_scores",
    "positional",
    "features",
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
    document.check_keys(&KEYS)?;

    Model::new(ModelParts {
        input_precision: document.read("input_precision", Value::deserialize)?,
        score_precision: document.read("score_precision", Value::deserialize)?,
        combine: document.read("combine", Value::deserialize)?,
        link: document.read("link", Value::deserialize)?,
        base_scores: document.read("base_scores", Value::numbers)?,
        positional: document.read_or_default("positional", Value::deserialize)?,
        features: each("feature", document.read("features", Value::list)?, Value::deserialize)?,
        targets: each("target", document.read("targets", Value::list)?, Value::deserialize)?,
        training: document.read_or_default("training", Value::deserialize)?,
        trees: each("tree", document.read("trees", Value::list)?, read_tree::read)?,
    })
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
        write_field(out, "input_precision", &self.input_precision)?;
        write_field(out, "score_precision", &self.score_precision)?;
        write_field(out, "combine", &self.combine)?;
        write_field(out, "link", &self.link)?;
        write_field(out, "base_scores", &self.base_scores)?;
        write_field(out, "positional", &self.positional)?;
        write_list(out, "features", &self.features)?;
        write_list(out, "targets", &self.targets)?;
        write_field(out, "training", &self.training)?;
        write_list(out, "trees", self.trees.iter().map(TreeArrays::from_tree))?;
        out.write_all(b"\n}\n")?;
        out.flush()
    }
}

fn write_field(out: &mut impl Write, key: &str, value: &impl Serialize) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": ")?;
    Ok(serde_json::to_writer(out, value)?)
}

fn write_list(
    out: &mut impl Write,
    key: &str,
    items: impl IntoIterator<Item: Serialize>,
) -> io::Result<()> {
    write!(out, ",\n  \"{key}\": [")?;
    for (index, item) in items.into_iter().enumerate() {
        out.write_all(if index == 0 { b"\n    " } else { b",\n    " })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    out.write_all(b"\n  ]")
}
