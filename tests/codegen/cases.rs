//! Small models with known answers, and shapes that break tree compilers.

use treeforge_codegen::{Entry, Language, Layout, Options, generate_rust};
use treeforge_model::{
    Feature, Link, Model, ModelParts, Node, Precision, Side, Split, Target, Tree, TreeBuilder,
};

use super::random::Recipe;
use crate::support::generated::{Case, assert_agree_with_interpreter, run};
use crate::support::rows;

/// A tree from its nodes in preorder: a split, or else a leaf's value.
pub(super) fn tree(
    nodes: impl IntoIterator<Item = Result<Split, Vec<f64>>>,
    scores: usize,
) -> Tree {
    let mut builder = TreeBuilder::new(0..scores);
    for node in nodes {
        match node {
            Ok(split) => builder.push_entries(Node::split(split), []),
            Err(value) => builder.push(Node::leaf(), &value),
        }
    }
    builder.finish().unwrap()
}

pub(super) fn stump(split: Split, left: f64, right: f64) -> Tree {
    tree([Ok(split), Err(vec![left]), Err(vec![right])], 1)
}

pub(super) fn at_most(threshold: f64) -> Split {
    Split::at_most(0, threshold, Side::Right)
}

fn regression(feature: Feature, trees: Vec<Tree>) -> ModelParts {
    ModelParts::new(vec![feature], vec![Target::regression("y")], trees)
}

pub(super) fn of_one_number(trees: Vec<Tree>) -> Model {
    Model::new(regression(Feature::numeric("x"), trees)).unwrap()
}

/// Checks each model's prediction for each input, in every layout and language.
fn assert_predict(expectations: &[(Model, Vec<(f64, f64)>)]) {
    let rows: Vec<Vec<_>> = expectations
        .iter()
        .map(|(_, pairs)| pairs.iter().map(|(x, _)| vec![*x]).collect())
        .collect();
    let (mut cases, mut expected) = (Vec::new(), Vec::new());
    for (index, ((model, pairs), rows)) in expectations.iter().zip(&rows).enumerate() {
        cases.extend(Case::in_every_layout(&format!("model {index}"), model, rows));
        expected.resize(cases.len(), pairs.iter().map(|(_, y)| *y).collect::<Vec<_>>());
    }
    for language in [Language::Rust, Language::C] {
        for ((case, answers), expected) in cases.iter().zip(run(&cases, language)).zip(&expected) {
            let found: Vec<_> = answers.iter().map(|answer| answer.outputs[0]).collect();
            assert_eq!(&found, expected, "{}, {language}", case.label);
        }
    }
}

fn predict_source(model: &Model, entry: Entry) -> String {
    let mut options = Options::default();
    options.only = Some(entry);
    generate_rust(model, &options).unwrap().source
}

#[test]
fn literals_lose_nothing_and_sets_never_overflow() {
    let sides = |threshold| of_one_number(vec![stump(at_most(threshold), 1.0, 2.0)]);
    let mut wide = regression(Feature::numeric("x"), vec![stump(at_most(16_777_216.5), 3.0, 4.0)]);
    wide.input_precision = Precision::F64;
    let colour = Feature::categorical("colour", (0..71).map(|code| format!("c{code}")).collect());
    let set = regression(colour, vec![stump(Split::one_of(0, [0, 3, 70], Side::Right), 1.0, 2.0)]);
    let in_set = [0.0, 3.0, 70.0].map(|code| (code, 1.0));
    let not_in_set = [6.0, 32.0, 35.0, 64.0, 67.0, 1000.0, -1.0, f64::NAN].map(|code| (code, 2.0));

    assert_predict(&[
        (sides(0.123_456_4), vec![(0.123_456_2, 1.0), (0.123_456_5, 2.0)]),
        (sides(2e-7), vec![(1e-7, 1.0), (3e-7, 2.0)]),
        (sides(f64::INFINITY), vec![(f64::INFINITY, 1.0), (1e30, 1.0), (f64::NAN, 2.0)]),
        (Model::new(wide).unwrap(), vec![(16_777_216.0, 3.0), (16_777_217.0, 4.0)]),
        (of_one_number(vec![tree([Err(vec![7.0])], 1)]), vec![(0.0, 7.0), (f64::NAN, 7.0)]),
        (Model::new(set).unwrap(), [&in_set[..], &not_in_set].concat()),
    ]);
}

#[test]
fn long_chains_and_many_stumps_reach_their_last_leaf() {
    let chain = |depth: u32| {
        let steps = (0..depth).map(f64::from).flat_map(|step| [Ok(at_most(step)), Err(vec![step])]);
        let model = of_one_number(vec![tree(steps.chain([Err(vec![-1.0])]), 1)]);
        let last = f64::from(depth - 1);
        (model, [(0.0, 0.0), (99.5, 100.0), (last, last), (last + 1.0, -1.0)].repeat(3))
    };
    let stumps = (0..3000).map(|step| stump(at_most(step.into()), 0.0, 1.0)).collect();
    let counts = [(0.0, 0.0), (1500.5, 1501.0), (3000.0, 3000.0)].repeat(100);
    assert_predict(&[chain(130), chain(300), chain(5000), (of_one_number(stumps), counts)]);
}

#[test]
fn index_types_widen() {
    let large = Recipe { leaves: 40_000, features: 301, balanced: true, ..Recipe::SMALL }.model(1);
    let many = Recipe { trees: 300, leaves: 4, features: 301, ..Recipe::SMALL }.model(2);
    let mut parts = large.into_parts();
    parts.trees.push(stump(Split::at_most(300, 0.5, Side::Left), 1.0, 2.0));
    let large = Model::new(parts).unwrap();
    let (large_rows, many_rows) = (rows::probing(&large, 300), rows::probing(&many, 300));

    let mut cases = Vec::from(Case::in_every_layout("300 trees", &many, &many_rows));
    cases.extend(
        [Layout::Auto, Layout::Compact]
            .map(|layout| Case::new("80,000 nodes", &large, layout, &large_rows)),
    );
    assert_agree_with_interpreter(&cases);
}

#[test]
fn links_hold_over_their_whole_range() {
    let scores = (-400..=400).map(|step| f64::from(step).powi(3) / 80_000.0);
    let leaves = scores
        .enumerate()
        .flat_map(|(at, score)| [Ok(at_most(at as f64)), Err(vec![Precision::F32.round(score)])]);
    let staircase = tree(leaves.chain([Err(vec![0.0])]), 1);
    let links = [Link::Exp, Link::Softplus, Link::Sigmoid { scale: 1.0 }];
    let model = |(link, score_precision)| {
        Model::new(ModelParts {
            link,
            score_precision,
            ..regression(Feature::numeric("x"), vec![staircase.clone()])
        })
        .unwrap()
    };
    let models: Vec<_> = links
        .into_iter()
        .flat_map(|link| [(link, Precision::F32), (link, Precision::F64)])
        .map(model)
        .collect();
    let rows: Vec<_> = (0..=801).map(|x| vec![x.into()]).collect();
    let cases = models
        .iter()
        .map(|model| Case::new(&format!("{:?}", model.link), model, Layout::Compact, &rows));
    assert_agree_with_interpreter(&cases.collect::<Vec<_>>());
}

#[test]
fn leaves_of_one_class_merge_for_predict_alone() {
    let leaves = tree([Ok(at_most(0.5)), Err(vec![0.9, 0.1]), Err(vec![0.6, 0.4])], 2);
    let target = Target::classification("y", vec!["A".into(), "B".into()]);
    let model =
        Model::new(ModelParts::new(vec![Feature::numeric("x")], vec![target], vec![leaves]))
            .unwrap();
    assert!(!predict_source(&model, Entry::Predict).contains("0.5"));
    assert!(predict_source(&model, Entry::PredictProba).contains("x[feature::X] <= 0.5"));
}
