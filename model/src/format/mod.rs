//! Treeforge's own JSON format.

pub(crate) mod number;
mod tree;

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Combine, Error, Feature, Link, Model, ModelParts, Precision, Target, Training};
use tree::TreeArrays;

const FORMAT: &str = "treeforge";
const VERSION: u64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    format: String,
    version: u64,
    input_precision: Precision,
    score_precision: Precision,
    combine: Combine,
    link: Link,
    base_scores: Vec<f64>,
    #[serde(default)]
    positional: bool,
    features: Vec<Feature>,
    targets: Vec<Target>,
    #[serde(default)]
    training: Training,
    trees: Vec<TreeArrays>,
}

/// What every version of the format has.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

impl Header {
    fn check(self) -> Result<(), Error> {
        let Self { format, version } = self;
        ensure!(format == FORMAT, "the format is {format:?}, not {FORMAT:?}");
        ensure!(
            version <= VERSION,
            "the model has format version {version}, which is newer than this Treeforge reads \
             ({VERSION}); upgrade Treeforge"
        );
        ensure!(version > 0, "there is no format version 0");
        Ok(())
    }
}

pub(crate) fn read(bytes: &[u8]) -> Result<Model, Error> {
    let document: Document = serde_json::from_slice(bytes).map_err(|error| {
        // A newer version explains any other fault.
        let header_fault = serde_json::from_slice(bytes).map(Header::check);
        header_fault.ok().and_then(Result::err).unwrap_or_else(|| Error::new(error))
    })?;
    Header { format: document.format, version: document.version }.check()?;

    let trees =
        document.trees.into_iter().enumerate().map(|(index, arrays)| {
            arrays.into_tree().map_err(|e| e.at(format_args!("tree {index}")))
        });
    Model::new(ModelParts {
        trees: trees.collect::<Result<_, _>>()?,
        features: document.features,
        positional: document.positional,
        targets: document.targets,
        input_precision: document.input_precision,
        score_precision: document.score_precision,
        base_scores: document.base_scores,
        combine: document.combine,
        link: document.link,
        training: document.training,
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
