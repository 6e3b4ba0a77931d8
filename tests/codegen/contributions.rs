//! Generated contributions have the bits of `Explainer`'s.

use fastrand::Rng;
use treeforge_codegen::{ErrorKind, Layout, Options, generate_c, generate_rust};
use treeforge_model::{Link, Model, ModelParts, Node, Side, Split, Test, Tree, TreeBuilder};

use super::calibration::{calibrated, curve};
use super::cases::{of_one_number, tree};
use super::dates;
use super::differential::{Sample, samples};
use super::random::{Recipe, Task};
use super::recoding::recoded;
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::{repository, rows};

const ROWS: usize = 40;

/// The model with a weight at each node. Some are zero.
fn weighted(model: &Model) -> Model {
    let mut rng = Rng::with_seed(1);
    let weigh = |tree: &Tree| {
        let mut builder = TreeBuilder::new(tree.scores());
        for (at, node) in tree.nodes().iter().enumerate() {
            let weight = if rng.u8(..12) == 0 { 0.0 } else { rng.f64() * 100.0 };
            builder.push_entries(Node { weight, ..node.clone() }, tree.entries(at));
        }
        builder.finish().unwrap()
    };
    let trees = model.trees.iter().map(weigh).collect();
    Model::new(ModelParts { trees, ..model.clone().into_parts() }).unwrap()
}

fn weighted_samples(recipes: impl IntoIterator<Item = Recipe>) -> Vec<Sample> {
    let weigh = |(label, model, rows): Sample| (label, weighted(&model), rows[..ROWS].to_vec());
    samples(recipes).into_iter().map(weigh).collect()
}

fn explaining<'a>(label: &str, model: &'a Model, rows: &'a [Vec<f64>]) -> Case<'a> {
    Case::new(label, model, Layout::IfElse, rows).with("contributions=true")
}

fn check(samples: &[Sample]) {
    let cases = samples.iter().map(|(label, model, rows)| explaining(label, model, rows));
    assert_agree_with_interpreter(&Vec::from_iter(cases));
}

/// A tree in which each split has a leaf on its left.
fn chain(splits: impl Iterator<Item = Split>) -> Tree {
    let nodes = splits.zip(1..).flat_map(|(split, k)| [Ok(split), Err(vec![f64::from(k % 7)])]);
    tree(nodes.chain([Err(vec![0.5])]), 1)
}

#[test]
fn random_models() {
    let (small, many) = (Recipe::SMALL, Recipe { trees: 7, leaves: 20, ..Recipe::SMALL });
    let mut samples = weighted_samples([
        Recipe { leaves: 1, ..small },
        Recipe { leaves: 2, features: 1, ..small },
        Recipe { leaves: 400, features: 30, task: Task::Shares(5), ..small },
        Recipe { categories: 5, task: Task::Binary(2), ..many },
        Recipe { categories: 300, features: 12, task: Task::Softmax(3), ..many },
        Recipe { categories: 1 << 24, task: Task::Values(2, Link::Identity), ..many },
        Recipe { leaves: 16, symmetric: true, crosses: 9, categories: 5, ..many },
        Recipe { crosses: 4, categories: 40, features: 8, ..many },
        Recipe { categories: 5, ..small },
        Recipe { trees: 3, task: Task::Binary(1), ..small },
        Recipe { features: 70, ..small },
    ]);
    let rng = &mut Rng::with_seed(2);
    samples[8].1 = weighted(&recoded(rng, &samples[8].1));
    samples[9].1 = calibrated(&samples[9].1, 3, || curve(rng, 1));
    // A path of this many features takes several passes.
    let trees = vec![chain((0..150).map(|k| Split::at_most(k % 70, 0.5, Side::Right)))];
    let deep = ModelParts { trees, ..samples[10].1.clone().into_parts() };
    samples[10].1 = weighted(&Model::new(deep).unwrap());
    samples.push(("dates".into(), weighted(&dates::model()), dates::rows()[..ROWS].to_vec()));
    check(&samples);
}

#[test]
fn imported_models() {
    let files = [
        "imports/fixtures/lightgbm-zero-missing.txt",
        "imports/fixtures/xgboost-multi-softprob.json",
        "imports/fixtures/sklearn-forest-two-labels.json",
        "catboost/fixtures/combinations.cbm",
    ];
    check(&files.map(|file| {
        let model = Model::load(repository("tests").join(file)).unwrap();
        let rows = rows::probing(&model, ROWS);
        (file.to_owned(), model, rows)
    }));
}

#[test]
fn other_types_and_processors() {
    let recipe = Recipe { trees: 4, leaves: 30, categories: 5, ..Recipe::SMALL };
    let samples = weighted_samples([recipe; 4]);
    let (label, model, _) = &samples[0];
    let integers = rows::probing_integers(model, 200, 16, &[1.0; 5]);
    let counts_zeros = model.splits().any(|split| matches!(split.test, Test::AtMostNonzero(_)));
    let scaled = format!("input=i16 scale=1 missing={counts_zeros}");
    let mut cases = vec![explaining(label, model, &integers).with(&scaled)];
    let options = ["input=f32 no_fpu=true", "input=f64 runtime_avx2=true", "input=f32"];
    for ((label, model, rows), options) in samples[1..].iter().zip(options) {
        cases.push(explaining(label, model, rows).with(options));
    }
    assert_agree_with_interpreter(&cases);
}

#[test]
fn what_cannot_be_explained_is_refused() {
    let mut options = Options::default();
    options.contributions = true;
    let splits = (0..1025).map(|k| Split::at_most(0, k.into(), Side::Right));
    let error = generate_rust(&of_one_number(vec![chain(splits)]), &options).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit);
    assert!(error.to_string().ends_with("up to 1024 levels, and this model has 1025"), "{error}");

    options.vote = true;
    let forest = Recipe { task: Task::Shares(3), ..Recipe::SMALL }.model(0);
    let error = generate_c(&forest, &options, "m", None).unwrap_err();
    assert!(error.to_string().starts_with("`contributions` conflicts with `vote`"), "{error}");
}
