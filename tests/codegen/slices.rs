//! Each part of the slices kernel, over several tiles, with and without intrinsics.

use treeforge_codegen::{Form, generate_rust};
use treeforge_model::{Feature, Link, Model, ModelParts, Node, Side, Split, Target, TreeBuilder};

use super::differential::samples;
use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::rows;

/// Two full tiles of the longest kind, and one that is not full.
const ROWS: usize = 1100;

/// Checks the recipes, whose code must between them have all these tables. Gives each one's Rust.
fn check(recipes: impl IntoIterator<Item = Recipe>, tables: &[&str]) -> Vec<String> {
    let samples = samples(recipes);
    let rows: Vec<_> = samples.iter().map(|(_, model, _)| rows::probing(model, ROWS)).collect();
    let cases = |options: &str| -> Vec<_> {
        let each = samples.iter().zip(&rows);
        each.map(|((label, model, _), rows)| {
            Case::in_form(label, model, Form::Slices, rows).with(options)
        })
        .collect()
    };
    let dispatched = cases("runtime_avx512=true");
    let source = |case: &Case| generate_rust(case.model, &case.options).unwrap().source;
    let sources = Vec::from_iter(dispatched.iter().map(source));
    for table in tables {
        let has_it = |source: &String| source.contains(&format!("{table}: "));
        assert!(sources.iter().any(has_it), "no case has the table {table}");
    }
    assert_agree_with_interpreter(&cases(""));
    assert_agree_with_interpreter(&dispatched);
    sources
}

#[test]
fn shapes_of_tree() {
    let shapes = [(11, 4, true), (9, 60, true), (3, 512, true), (13, 40, false), (3, 700, false)];
    let recipes =
        shapes.map(|(trees, leaves, balanced)| Recipe { trees, leaves, balanced, ..Recipe::SMALL });
    let others = [Task::Softmax(7), Task::Shares(5), Task::Values(2, Link::Identity)]
        .map(|task| Recipe { trees: 29, task, ..Recipe::SMALL });
    check(recipes.into_iter().chain(others), &["QUADS", "STEPS", "GROUP_SCORES", "TERMS"]);
}

#[test]
fn kinds_of_column() {
    // From a few cuts to more than a byte can number, and from a few codes to millions.
    let columns = [(90, 0), (12, 0), (2, 0), (5, 3), (5, 25), (5, 300), (5, 1 << 24)];
    let recipes = columns.map(|(features, categories)| Recipe {
        trees: 40,
        leaves: if categories == 0 { 70 } else { 12 },
        features,
        categories,
        ..Recipe::SMALL
    });
    check(recipes, &["GATES", "RANK_BYTES", "CATEGORY_KINDS", "HEAPS", "BYTE_COUNTS"]);
}

#[test]
fn more_sets_than_a_tile_has_slices_for() {
    let many =
        Recipe { trees: 48, leaves: 64, categories: 1 << 24, balanced: true, ..Recipe::SMALL };
    let recipes = [
        Recipe { task: Task::Softmax(3), ..many },
        Recipe { trees: 12, leaves: 700, balanced: false, ..many },
        Recipe { symmetric: true, trees: 1100, leaves: 8, features: 2, crosses: 2, ..many },
    ];
    let sources = check(recipes, &["LISTED_COLUMNS", "QUADS", "STEP_STARTS", "TREE_TESTS"]);
    let are_listed = Vec::from_iter(sources.iter().map(|source| source.contains("MEMBER_GAPS")));
    assert!(!are_listed.contains(&false), "{are_listed:?}");
}

#[test]
fn listed_sets_of_the_only_feature() {
    let stump = |n: u32| {
        let mut tree = TreeBuilder::new(0..1);
        let members = [n % 97, 100 + n % 89, 190 + n % 7];
        tree.push(
            Node::split(Split::one_of(0, members, Side::left_if(n.is_multiple_of(3)))),
            &[0.0],
        );
        tree.push(Node::leaf(), &[f64::from(n)]);
        tree.push(Node::leaf(), &[0.5]);
        tree.finish().unwrap()
    };
    let id = Feature::categorical("id", (0..200).map(|code| format!("v{code}")).collect());
    let trees = (0..7000).map(stump).collect();
    let model =
        Model::new(ModelParts::new(vec![id], vec![Target::regression("y")], trees)).unwrap();
    let rows = rows::probing(&model, ROWS);
    let case = Case::in_form("one feature", &model, Form::Slices, &rows);
    assert!(generate_rust(&model, &case.options).unwrap().source.contains("MEMBER_GAPS"));
    assert_agree_with_interpreter(&[case]);
}
