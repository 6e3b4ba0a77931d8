//! Random models in every form and language, on rows at the edges of their splits.

use treeforge_codegen::Form::{
    Compact, IfElse, Masks, Slices, Sweep, Symmetric, TieredMasks, Walk, WalkListed, WalkOnDemand,
};
use treeforge_codegen::{Form, InputType, Layout, generate_rust};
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

/// Checks each recipe in the forms that are chosen for it, and forced into those of `forms` that
/// suit it.
fn check(recipes: impl IntoIterator<Item = Recipe>, forms: &[Form]) {
    let recipes = Vec::from_iter(recipes);
    let samples = samples(recipes.iter().copied());
    let mut cases = Vec::new();
    for (recipe, (label, model, rows)) in recipes.iter().zip(&samples) {
        cases.push(Case::new(label, model, Layout::Auto, rows));
        let suitable = forms.iter().filter(|form| recipe.suits(**form));
        cases.extend(suitable.map(|form| Case::in_form(label, model, *form, rows)));
    }
    assert_forms_are_used(&cases, forms);
    assert_agree_with_interpreter(&cases);
}

/// Not every case need use its form: a tree that merges into one leaf has none.
pub(super) fn assert_forms_are_used(cases: &[Case], forms: &[Form]) {
    for form in forms {
        let mut forced = cases.iter().filter(|case| case.options.form == Some(*form));
        let uses = |case: &Case| {
            let used = generate_rust(case.model, &case.options).unwrap().forms;
            used.iter().any(|(_, used)| used == form)
        };
        assert!(forced.any(uses), "no case uses the form {form}");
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
    check(recipes.chain(narrow), &[IfElse, Sweep, Walk, Slices, Masks, TieredMasks, Compact]);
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
    check(recipes, &[IfElse, Sweep, Walk, WalkOnDemand, Slices, Masks, Compact]);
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
    check(recipes, &[IfElse, Sweep, Walk, Slices, Masks, TieredMasks, Compact]);
}

/// More trees, and more sets, than one run of sweeps takes.
#[test]
fn large_ensembles() {
    let shapes = [(300, 9, 0), (530, 5, 0), (130, 140, 40), (4, 5000, 0), (60, 30, 5000)];
    let recipes = shapes.into_iter().flat_map(|(trees, leaves, categories)| {
        [Task::Value(Link::Identity), Task::Shares(3)].map(|task| Recipe {
            trees,
            leaves,
            categories,
            task,
            ..Recipe::SMALL
        })
    });
    check(recipes, &[Sweep]);
}

#[test]
fn symmetric_trees() {
    let (value, softmax, shares) = (Task::Value(Link::Identity), Task::Softmax(3), Task::Shares(4));
    let shapes = [(1, 4, 0, value), (3, 2, 0, value), (61, 16, 0, value), (300, 4, 5, value)];
    let more = [(9, 256, 70, value), (2, 1024, 0, value), (12, 8, 5, softmax), (9, 8, 0, shares)];
    let recipes = shapes.into_iter().chain(more).map(|(trees, leaves, categories, task)| Recipe {
        trees,
        leaves,
        categories,
        task,
        symmetric: true,
        ..Recipe::SMALL
    });
    check(recipes, &[Symmetric, Slices]);
}

#[test]
fn derived_columns() {
    let shapes = [(1, 90, 3, 5), (9, 8, 1, 0), (9, 16, 30, 40), (9, 16, 8, 5)];
    let recipes = shapes.map(|(trees, leaves, crosses, categories)| Recipe {
        trees,
        leaves,
        crosses,
        categories,
        symmetric: leaves == 16,
        features: 8,
        ..Recipe::SMALL
    });
    check(
        recipes,
        &[IfElse, Sweep, Walk, WalkOnDemand, Masks, TieredMasks, Symmetric, Slices, Compact],
    );
}

#[test]
fn derived_columns_and_symmetric_trees_in_every_input_type() {
    let recipes = [true, false].map(|symmetric| Recipe {
        trees: 9,
        leaves: 16,
        crosses: 12,
        categories: 40,
        symmetric,
        ..Recipe::SMALL
    });
    let samples = samples(recipes);
    let integers = Vec::from_iter(
        samples.iter().map(|(_, model, _)| rows::probing_integers(model, 301, 16, &[1.0; 5])),
    );
    let mut cases = Vec::new();
    for (((label, model, floats), integers), form) in
        samples.iter().zip(&integers).zip([Symmetric, Compact])
    {
        let options = [
            (floats, "input=f32 no_fpu=true"),
            (floats, "input=f64 runtime_avx2=true"),
            (integers, "input=i16 scale=1 missing=true"),
        ];
        cases.extend(options.map(|(rows, options)| {
            Case::in_form(label, model, form, rows).with(options).with("self_test=true")
        }));
    }
    assert_agree_with_interpreter(&cases);
}

#[test]
fn wide_rows() {
    let recipes =
        [(1, 100, 0), (1, 80, 4), (20, 70, 0), (1, 5, 0)].map(|(trees, leaves, categories)| {
            Recipe { trees, leaves, categories, features: 400, ..Recipe::SMALL }
        });
    check(recipes, &[IfElse, Sweep, Walk, WalkListed, WalkOnDemand, Slices, Compact]);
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
    check(recipes, &[IfElse, Sweep, Walk, Slices, Compact]);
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
