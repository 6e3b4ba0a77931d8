//! Tables of every kind, each read by the library and by the command, which must agree.

mod files;
mod names;
mod parquet;

use treeforge_model::{
    Error, Evaluator, Feature, ModelParts, Node, Side, Split, Target, TreeBuilder,
};
use treeforge_table::write::PredictionWriter;
use treeforge_trainer::table::{Binding, Format, Selection, Table, score_table};
use treeforge_trainer::{Pruning, Trainer};

use super::*;

/// A table with numbers, text, truths and gaps, whose unpruned tree is exact.
const SALES: &str =
    "size,town,sold,price,y\n0.5,York,true,-1.25,1\n,Leeds,false,20.1,2\n2.5,,true,3,9\n";

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// The model that a table trains, with `y` for its target.
#[track_caller]
fn trained(scratch: &Scratch, file: &str) -> Model {
    let model = train(scratch, &format!("{file} --target y --prune none"));
    let table = Table::open(scratch.path(file), Format::default()).unwrap();
    let loaded = table.dataset(&Selection::target("y")).unwrap();
    let fitted = Trainer::new().pruning(Pruning::None).fit(&loaded.dataset).unwrap();
    assert_eq!(loaded.label(fitted.model).unwrap(), model);
    model
}

/// Checks that a file trains the model of [`SALES`], and gives its rows to that model.
#[track_caller]
fn assert_is_sales(scratch: &Scratch, file: &str) {
    scratch.write("sales.csv", SALES);
    assert_eq!(trained(scratch, file), trained(scratch, "sales.csv"), "{file}");
    assert_eq!(predicted(scratch, file), "y\n1.0\n2.0\n9.0\n");
}

/// Checks that a table cannot be trained on, for a cause that both interfaces name.
#[track_caller]
fn assert_untrainable(scratch: &Scratch, file: &str, cause: &str) {
    assert_fails(scratch, &format!("train {file} --target y -o -"), 1, &[file, cause]);
    let table = Table::open(scratch.path(file), Format::default()).unwrap();
    assert_mentions(
        &table.dataset(&Selection::target("y")).unwrap_err().to_string(),
        &[file, cause],
    );
}

fn predict_in_library(scratch: &Scratch, file: &str) -> Result<String, Error> {
    let evaluator = Evaluator::new(&Model::load(scratch.path("model.json"))?);
    let table = Table::open(scratch.path(file), Format::default())?;
    let mut csv = Vec::new();
    PredictionWriter::new(&evaluator)
        .write(&mut csv, table.rows(evaluator.model(), &Binding::default())?)?;
    Ok(String::from_utf8(csv).unwrap())
}

/// The number of rows that `model.json` is scored on.
fn score_in_library(scratch: &Scratch, file: &str) -> Result<usize, Error> {
    let evaluator = Evaluator::new(&Model::load(scratch.path("model.json"))?);
    let binding = Binding { with_targets: true, ..Binding::default() };
    let reader =
        Table::open(scratch.path(file), Format::default())?.rows(evaluator.model(), &binding)?;
    Ok(score_table(&evaluator, reader)?.1.rows)
}

/// What `model.json` predicts for a table.
#[track_caller]
fn predicted(scratch: &Scratch, file: &str) -> String {
    let csv = scratch.treeforge(&format!("predict model.json {file}")).succeeds().stdout;
    assert_eq!(predict_in_library(scratch, file).unwrap(), csv);
    csv
}

/// The same, as numbers.
#[track_caller]
fn predicted_numbers(scratch: &Scratch, file: &str) -> Vec<f64> {
    predicted(scratch, file).lines().skip(1).map(|line| line.parse().unwrap()).collect()
}

fn save(scratch: &Scratch, parts: ModelParts) {
    scratch.write("model.json", Model::new(parts).unwrap().to_json());
}

/// A model that predicts the code of the category in the column `c`, or -1 for a missing one.
fn code_teller(categories: &[&str]) -> ModelParts {
    let mut tree = TreeBuilder::new(0..1);
    for code in 0..categories.len() as u32 {
        tree.push(Node::split(Split::one_of(0, vec![code], Side::Right)), &[0.0]);
        tree.push(Node::leaf(), &[f64::from(code)]);
    }
    tree.push(Node::leaf(), &[-1.0]);
    let feature = Feature::categorical("c", strings(categories));
    ModelParts::new(vec![feature], vec![Target::regression("y")], vec![tree.finish().unwrap()])
}
