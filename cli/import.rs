//! `treeforge import`: another library's model in Treeforge's format.

use std::path::PathBuf;

use anyhow::Result;
use treeforge_model::Importer;

use crate::exit::usage_error;
use crate::input::load_model;
use crate::output::Output;
use crate::{prose, terminal};

/// Convert an XGBoost, LightGBM, CatBoost, ONNX or scikit-learn model to Treeforge's format
///
/// Every other command reads those models directly too. Import one to say what its file cannot:
/// the answer is saved in the model. A model in Treeforge's format takes these options too.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// The library's own model file, or one from Python's treeforge.export; - reads stdin
    file: PathBuf,
    /// The model file to write; - is stdout
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    options: ImportArgs,
}

const EXAMPLES: &str = r#"Examples:
  treeforge import booster.ubj -o model.json
  treeforge import model.txt --classes No,Yes --categories size=S,M,L -o model.json
  treeforge import booster.json --categories 'town=["Paris, TX","Rome"]' -o model.json"#;

#[derive(clap::Args)]
#[command(next_help_heading = "What the model's file cannot tell")]
pub(crate) struct ImportArgs {
    /// A column's categories, in the order of their codes; a JSON list can hold any name
    #[arg(long, value_name = "COL=A,B", allow_hyphen_values = true)]
    categories: Vec<String>,
    /// Columns whose cells hold category codes, not names
    #[arg(long, value_name = "COL")]
    codes: Vec<String>,
    /// The class labels, in the order of the library's classes_
    #[arg(long, value_name = "A,B", allow_hyphen_values = true)]
    classes: Option<String>,
    /// A number that training took as missing, such as -999, or 0 for a sparse matrix
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    missing_value: Vec<f64>,
    /// Predict the second of two classes from this probability up
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,
    /// Keep the trees that an XGBoost model grew after its best iteration
    #[arg(long)]
    all_trees: bool,
}

impl ImportArgs {
    pub(crate) fn importer(&self) -> Result<Importer> {
        let mut importer =
            self.missing_value.iter().copied().fold(Importer::new(), Importer::missing_value);
        let lists = [
            ("categories", &self.categories[..]),
            ("codes", &self.codes),
            ("classes", self.classes.as_slice()),
        ];
        for (option, texts) in lists {
            texts.iter().try_for_each(|text| importer.set(option, text)).map_err(usage_error)?;
        }
        let importer = self.threshold.into_iter().fold(importer, Importer::threshold);
        Ok(if self.all_trees { importer.all_trees(true) } else { importer })
    }
}

pub(crate) fn run(args: &Args) -> Result<()> {
    let output = Output::new(&args.output, [&args.file])?;
    let model = load_model(&args.file, args.options.importer()?)?;
    output.write_model(&model)?;
    terminal::say(format_args!("wrote {}: {}", output.name(), prose::size(&model)));
    Ok(())
}
