//! Each part of the slices kernel, over several tiles, with and without intrinsics.

use treeforge_codegen::{Form, generate_rust};
use treeforge_model::Link;

use super::differential::samples;
use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::rows;

/// Two full tiles of the longest kind, and one that is not full.
const ROWS: usize = 1100;

/// Checks the recipes, whose code must between them have all these tables.
fn check(recipes: impl IntoIterator<Item = Recipe>, tables: &[&str]) {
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
    let sources: String = dispatched.iter().map(source).collect();
    for table in tables {
        assert!(sources.contains(&format!("{table}: ")), "no case has the table {table}");
    }
    assert_agree_with_interpreter(&cases(""));
    assert_agree_with_interpreter(&dispatched);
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
