//! Random models whose splits test recodings of their features.

use fastrand::Rng;
use treeforge_codegen::{Form, Layout};
use treeforge_model::{
    Derived, Feature, Kind, Model, Node, Recode, Side, Split, Test, TreeBuilder,
};

use super::differential::samples;
use super::random::Recipe;
use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::rows;

fn recode(rng: &mut Rng, model: &Model, feature: usize) -> Recode {
    const EDGES: [f64; 9] = [f64::NEG_INFINITY, -1e9, -1.5, -5e-324, 0.0, 0.1, 1.0, 2.5, 1e300];
    let is_by_code = model.features[feature].kind == Kind::Categorical && rng.u8(..4) > 0;
    let edges = Vec::from_iter(
        EDGES.into_iter().filter(|edge| !is_by_code && (*edge == 1.0 || rng.bool())),
    );
    let pieces = if is_by_code { rng.usize(1..9) } else { edges.len() + 1 };
    let mut value = || rng.u32(..5).checked_sub(1);
    Recode { feature, missing: value(), values: (0..pieces).map(|_| value()).collect(), edges }
}

/// The model with a recoding of each feature, and two more trees for each.
pub(super) fn recoded(rng: &mut Rng, model: &Model) -> Model {
    let (mut parts, width) = (model.clone().into_parts(), model.features.len());
    for feature in 0..width {
        parts.derived.push(Derived::Recode(recode(rng, model, feature)));
        let (column, missing) = (width + feature, Side::left_if(rng.bool()));
        for split in
            [Split::at_most(column, 1.0, missing), Split::one_of(column, [1, 3], Side::Right)]
        {
            let mut tree = TreeBuilder::new(0..1);
            tree.push(Node::split(split), &[0.0]);
            tree.push(Node::leaf(), &[rng.f32().into()]);
            tree.push(Node::leaf(), &[0.0]);
            parts.trees.push(tree.finish().unwrap());
        }
    }
    Model::new(parts).unwrap()
}

#[test]
fn every_input_type_finds_its_piece() {
    let mut samples = samples([Recipe { categories: 5, leaves: 2, ..Recipe::SMALL }; 8]);
    let mut settings = Vec::new();
    for (seed, (_, model, rows)) in (0..).zip(&mut samples) {
        *model = recoded(&mut Rng::with_seed(seed), model);
        let scale = |feature: &Feature| if feature.kind == Kind::Numeric { 10.0 } else { 1.0 };
        let scales = Vec::from_iter(model.features.iter().map(scale).filter(|_| seed % 4 >= 2));
        let counts_zeros = model.splits().any(|split| matches!(split.test, Test::AtMostNonzero(_)));
        let bits = [16, 32][seed as usize / 4];
        let options = match seed % 4 {
            0 => "self_test=true".to_owned(),
            1 => "input=f32 no_fpu=true".to_owned(),
            last => format!(
                "input=i{bits} scale=f0=10,f2=10,f3=10 missing={}",
                last == 3 || counts_zeros
            ),
        };
        *rows = match scales.is_empty() {
            true => rows::probing(model, 301),
            false => rows::probing_integers(model, 301, bits, &scales),
        };
        settings.push((options, scales));
    }
    let mut cases = Vec::new();
    for ((label, model, rows), (options, scales)) in samples.iter().zip(settings) {
        let sliced = Case::in_form(label, model, Form::Slices, rows);
        let sliced = (!options.contains("no_fpu")).then_some(sliced);
        for case in [Case::new(label, model, Layout::Auto, rows)].into_iter().chain(sliced) {
            cases.push(Case { scales: scales.clone(), ..case.with(&options) });
        }
    }
    assert_agree_with_interpreter(&cases);
}
