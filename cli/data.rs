//! Arguments that name a table and say how it is written.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use treeforge_model::ModelParts;
use treeforge_trainer::Dataset;
use treeforge_trainer::table::{Binding, DateOrder, Decimal, Encoding, Format, RowReader, Table};

use crate::input::{self, is_standard_stream};
use crate::{progress, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Reading tables")]
pub(crate) struct FormatArgs {
    /// Text that marks a missing value, besides an empty cell, NA, N/A, NaN, null and ?
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// The first row is data; columns go by position, counted from 1
    #[arg(long)]
    no_header: bool,
    /// The first row names the columns, though it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// The character between cells, or `tab` or `space` [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The quotes around cells [default: detected]
    #[arg(long, value_name = "double|single", value_parser = quote)]
    quote: Option<u8>,
    /// The decimal mark [default: detected]
    #[arg(long, value_name = "point|comma")]
    decimal: Option<Decimal>,
    /// The order of day, month and year in a date such as 04/03/21 [default: the model's, or detected]
    #[arg(long, value_name = "dmy|mdy|ymd")]
    date_order: Option<DateOrder>,
    /// The text encoding, such as windows-1252 [default: UTF-8, or what a byte-order mark says]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,
    /// The sheet of a workbook that has several, by name or by position from 1
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or `tab` or `space`"),
    }
}

fn quote(text: &str) -> Result<u8, &'static str> {
    match text {
        "double" | "\"" => Ok(b'"'),
        "single" | "'" => Ok(b'\''),
        _ => Err("give double or single"),
    }
}

impl FormatArgs {
    /// The table in a file or a folder, or on stdin for `-`.
    pub(crate) fn open(&self, path: &Path) -> Result<Table<'static>> {
        let format = Format {
            delimiter: self.delimiter,
            quote: self.quote,
            decimal: self.decimal,
            date_order: self.date_order,
            encoding: self.encoding,
            header: (self.header || self.no_header).then_some(self.header),
            na: self.na.clone(),
            sheet: self.sheet.clone(),
        };
        let (table, length) = if is_standard_stream(path) {
            (treeforge_table::Table::from_reader("stdin", input::stdin()?, format), None)
        } else {
            let length = path.metadata().ok().filter(|m| m.is_file()).map(|m| m.len());
            (treeforge_table::Table::open(path, format)?, length)
        };
        Ok(table.with_progress(progress::reading(length)).into())
    }

    /// Reads a table to prune a model by, and prints the reader's notes.
    pub(crate) fn validation(
        &self,
        path: &Path,
        model: &ModelParts,
        binding: &Binding,
    ) -> Result<Dataset> {
        let (rows, findings) = self.open(path)?.rows(model, binding)?.read_all()?;
        let name = input::name(path);
        findings.notes.iter().for_each(|note| terminal::note(format_args!("{name}: {note}")));
        Dataset::try_from(rows.to_columns(model)).context(name)
    }
}

// The flags that locate a model's columns in a table.
#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub(crate) struct ColumnArgs {
    /// The target's column, where its name is not the one in the model
    #[arg(long, value_name = "COL")]
    target: Vec<String>,
    /// The column of each of the model's features, in the model's order [default: found by name]
    #[arg(long, value_name = "A,B")]
    features: Vec<String>,
    /// Columns to pass over when features go by position
    #[arg(long, value_name = "A,B")]
    ignore: Vec<String>,
}

impl ColumnArgs {
    pub(crate) fn binding(&self, with_targets: bool) -> Binding {
        let Self { target, features, ignore } = self;
        let (targets, features, ignore) = (target.clone(), features.clone(), ignore.clone());
        Binding { with_targets, targets, features, ignore, weight: None }
    }
}

// The `--weight` flag of a command that scores a model.
#[derive(clap::Args)]
pub(crate) struct WeightArg {
    /// The column of row weights
    #[arg(long, value_name = "COL")]
    weight: Option<String>,
}

// The `--keep` flag of a command that writes a line for each row.
#[derive(clap::Args)]
pub(crate) struct KeepArg {
    /// Columns to copy to the output as they are written, such as an id
    #[arg(long = "keep", value_name = "A,B")]
    pub(crate) columns: Vec<String>,
}

// The `DATA` argument of a command that applies a model, to be flattened last into its arguments.
#[derive(clap::Args)]
pub(crate) struct DataArg {
    /// A CSV, Parquet or spreadsheet file; - reads stdin
    #[arg(id = "data", value_name = "DATA")]
    pub(crate) path: PathBuf,
    #[command(flatten)]
    pub(crate) columns: ColumnArgs,
    #[command(flatten)]
    pub(crate) format: FormatArgs,
}

impl DataArg {
    /// A reader that streams the table as the model's inputs.
    pub(crate) fn rows<'m>(&self, model: &'m ModelParts) -> Result<RowReader<'m>> {
        Ok(self.format.open(&self.path)?.rows(model, &self.columns.binding(false))?)
    }

    /// The same, with each row's targets and weight.
    pub(crate) fn labelled_rows<'m>(
        &self,
        model: &'m ModelParts,
        WeightArg { weight }: &WeightArg,
    ) -> Result<RowReader<'m>> {
        let binding = Binding { weight: weight.clone(), ..self.columns.binding(true) };
        Ok(self.format.open(&self.path)?.rows(model, &binding)?)
    }
}
