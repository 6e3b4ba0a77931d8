//! Random models whose sets are like those of a folded encoder: one category, or a run of them.

use fastrand::Rng;
use treeforge_codegen::Form::{Slices, Sweep, Walk, WalkRanked};
use treeforge_codegen::generate_rust;
use treeforge_model::{Model, Precision, Side, Test, Tree, TreeBuilder};

use super::differential::samples;
use super::random::Recipe;
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::rows;

const CATEGORIES: u32 = 70;

/// The model with `f64` inputs. Feature 1 is encoded one-hot, and the other categories as ordinals.
fn encoded(rng: &mut Rng, model: &Model) -> Model {
    let mut rebuild = |tree: &Tree| {
        let mut builder = TreeBuilder::new(tree.scores());
        for (at, mut node) in tree.nodes().iter().cloned().enumerate() {
            if let Some(split) = &mut node.split
                && let Test::OneOf(codes) = &mut split.test
            {
                let (first, is_one_hot) = (rng.u32(..CATEGORIES), split.feature == 1);
                *codes = (first..if is_one_hot { first + 1 } else { CATEGORIES }).collect();
                split.missing = Side::left_if(if is_one_hot { first == 3 } else { rng.bool() });
            }
            builder.push_entries(node, tree.entries(at));
        }
        builder.finish().unwrap()
    };
    let mut parts = model.clone().into_parts();
    parts.trees = model.trees.iter().map(&mut rebuild).collect();
    parts.input_precision = Precision::F64;
    Model::new(parts).unwrap()
}

#[test]
fn sets_that_nest_or_are_disjoint_are_tested_as_thresholds() {
    let recipe = Recipe { trees: 30, leaves: 40, categories: CATEGORIES, ..Recipe::SMALL };
    let mut samples = samples([recipe; 4]);
    for (seed, (_, model, rows)) in (0..).zip(&mut samples) {
        *model = encoded(&mut Rng::with_seed(seed), model);
        *rows = rows::probing(model, 601);
    }
    let mut cases = Vec::new();
    for ((label, model, rows), form) in samples.iter().zip([Walk, Sweep, Slices, WalkRanked]) {
        let case = Case::in_form(label, model, form, rows);
        let source = generate_rust(model, &case.options).unwrap().source;
        assert!(source.contains("CHAIN_DEPTHS: ") && !source.contains("NODE_MASKS: "), "{form}");
        cases.push(case);
    }
    let (label, model, rows) = &samples[3];
    cases.extend(
        [Walk, Sweep].map(|form| Case::in_form(label, model, form, rows).with("input=f32")),
    );
    assert_agree_with_interpreter(&cases);
}

#[test]
fn ranks_stand_for_numbers_beside_any_sets() {
    let recipes =
        [0, 5, 40, 300].map(|categories| Recipe { trees: 9, categories, ..Recipe::SMALL });
    let mut samples = samples(recipes);
    for (_, model, rows) in &mut samples {
        let mut parts = model.clone().into_parts();
        parts.input_precision = Precision::F64;
        *model = Model::new(parts).unwrap();
        *rows = rows::probing(model, 301);
    }
    let cases =
        samples.iter().map(|(label, model, rows)| Case::in_form(label, model, WalkRanked, rows));
    assert_agree_with_interpreter(&Vec::from_iter(cases));
}
