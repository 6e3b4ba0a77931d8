//! Random models in every layout and language, on rows at the edges of their splits.

use treeforge_codegen::{InputType, Layout, generate_rust};
use treeforge_model::{Link, Model};

use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::rows;

pub(super) type Sample = (String, Model, Vec<Vec<f64>>);

/// `TEST_SEED` gives other models.
pub(super) fn samples(recipes: impl IntoIterator<Item = Recipe>) -> Vec<Sample> {
    let first: u64 = std::env::var("TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let sample = |(recipe, seed): (Recipe, u64)| {
        let model = recipe.model(seed);
        let rows = rows::probing(&model, 301);
        (format!("{recipe:?}, seed {seed}"), model, rows)
    };
    recipes.into_iter().zip(first * 1000..).map(sample).collect()
}

/// Checks the recipes, and that the code they gave holds each of `marks`: the tables and
/// functions by which a way of laying trees out is known.
fn check(recipes: impl IntoIterator<Item = Recipe>, marks: &[&str]) {
    let samples = samples(recipes);
    let cases: Vec<_> = samples
        .iter()
        .flat_map(|(label, model, rows)| Case::in_every_layout(label, model, rows))
        .collect();
    assert_agree_with_interpreter(&cases);
    let source: String =
        cases.iter().map(|case| generate_rust(case.model, &case.options).unwrap().source).collect();
    for mark in marks {
        assert!(source.contains(mark), "no model gave code with {mark}");
    }
}

#[test]
fn single_trees() {
    let shapes = [(1, false), (2, false), (12, false), (64, true), (128, true), (300, false)];
    let recipes = shapes.into_iter().flat_map(|(leaves, balanced)| {
        [Task::Value(Link::Identity), Task::Shares(3)].map(|task| Recipe {
            leaves,
            balanced,
            task,
            features: 20,
            ..Recipe::SMALL
        })
    });
    let narrow =
        [0, 5].map(|categories| Recipe { leaves: 2000, features: 4, categories, ..Recipe::SMALL });
    check(recipes.chain(narrow), &["NODES", "MASKS", "TIERS"]);
}

#[test]
fn ensembles() {
    let shapes = [
        (3, 2, true),
        (70, 7, false),
        (19, 30, false),
        (9, 60, false),
        (11, 128, true),
        (10, 200, false),
    ];
    let recipes = shapes.map(|(trees, leaves, balanced)| Recipe {
        trees,
        leaves,
        balanced,
        features: 9,
        ..Recipe::SMALL
    });
    check(recipes, &["SLOTS", "LINES", "SPLITS"]);
}

#[test]
fn categories_and_zeros() {
    let recipes = [1, 5, 31, 62, 300, 1 << 24].into_iter().flat_map(|categories| {
        [(1, 90), (9, 8), (9, 80)].map(|(trees, leaves)| Recipe {
            trees,
            leaves,
            categories,
            ..Recipe::SMALL
        })
    });
    check(recipes, &["bit_of_sets", "search_sets", "nonzero", "LINES", "SET_BITS"]);
}

#[test]
fn wide_rows() {
    let recipes =
        [(1, 100, 0), (1, 80, 4), (20, 70, 0), (1, 5, 0)].map(|(trees, leaves, categories)| {
            Recipe { trees, leaves, categories, features: 400, ..Recipe::SMALL }
        });
    check(recipes, &["slot >> 1", "USED"]);
}

#[test]
fn links_and_outputs() {
    let links =
        [Link::Exp, Link::Softplus, Link::SignedSquare, Link::Step, Link::Sigmoid { scale: 2.0 }];
    let tasks = links.map(Task::Value).into_iter().chain([
        Task::Values(3, Link::Sorted),
        Task::Values(2, Link::Identity),
        Task::Binary(1),
        Task::Binary(2),
        Task::Shares(1),
        Task::Shares(60),
        Task::Softmax(3),
    ]);
    let recipes = tasks.flat_map(|task| {
        [(1, 6), (6, 6)].map(|(trees, leaves)| Recipe { trees, leaves, task, ..Recipe::SMALL })
    });
    check(recipes, &["TERM_STARTS", "exp32", "exp64"]);
}

#[test]
fn other_input_types_and_run_time_avx2() {
    let recipes = [(1, 90), (20, 20), (9, 90)].into_iter().flat_map(|(trees, leaves)| {
        [Task::Value(Link::Identity), Task::Binary(1)].map(|task| Recipe {
            trees,
            leaves,
            task,
            categories: 5,
            ..Recipe::SMALL
        })
    });
    let samples = samples(recipes);
    let mut cases = Vec::new();
    for (label, model, rows) in &samples {
        for (input, layout) in
            [(InputType::F32, Layout::Auto), (InputType::F64, Layout::Branchless)]
        {
            let mut case = Case::new(label, model, layout, rows);
            (case.options.input, case.options.runtime_avx2) = (Some(input), true);
            cases.push(case);
        }
    }
    assert_agree_with_interpreter(&cases);
}
