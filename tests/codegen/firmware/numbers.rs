//! Integer inputs, floats without an FPU, and narrow outputs.

use treeforge_codegen::{Form, Language, Layout, generate_c};
use treeforge_model::{Kind, Link};

use super::bit_for_each;
use crate::codegen::differential::{assert_forms_are_used, samples};
use crate::codegen::random::{Recipe, Task};
use crate::support::generated::{Case, LAYOUTS, assert_agree_with_interpreter, run};
use crate::support::rows;

#[test]
fn thresholds_between_integers_and_beyond_them() {
    let model = bit_for_each(&[2.5, -2.5, 40000.0, -40000.0]);
    let rows =
        [[2, -3, 32767, -32768], [3, -2, -32768, 32767]].map(|row| row.map(f64::from).to_vec());
    let cases = Case::in_every_layout("edges", &model, &rows).map(|case| case.with("input=i16"));
    for language in [Language::Rust, Language::C] {
        for answers in run(&cases, language) {
            assert_eq!([&answers[0].outputs[..], &answers[1].outputs], [[8.0], [11.0]]);
        }
    }
}

#[test]
fn every_i16_input() {
    let model = bit_for_each(&[0.3, -327.68, 327.67, -327.675, -0.0]);
    let rows: Vec<_> = (i16::MIN..=i16::MAX).map(|input| vec![f64::from(input); 5]).collect();
    let case = |options| Case {
        scales: vec![100.0; 5],
        ..Case::new("all", &model, Layout::Compact, &rows).with(options)
    };
    assert_agree_with_interpreter(&[case("input=i16 scale=f0=100,f1=100,f2=100,f3=100,f4=100")]);
}

#[test]
fn integer_inputs_in_every_form() {
    let shapes = [(1, 60, 0), (7, 9, 0), (1, 70, 5), (9, 12, 40), (3, 70, 0), (4, 6, 300)];
    let recipes = Vec::from_iter(
        shapes
            .into_iter()
            .zip(
                [Task::Shares(3), Task::Binary(1), Task::Value(Link::Identity)].into_iter().cycle(),
            )
            .map(|((trees, leaves, categories), task)| Recipe {
                trees,
                leaves,
                categories,
                task,
                ..Recipe::SMALL
            }),
    );
    let samples = samples(recipes.iter().copied());
    let mut inputs = Vec::new();
    for (index, (_, model, _)) in samples.iter().enumerate() {
        let (bits, factors) = [(16, [100.0, 0.7, 20000.0]), (32, [1e9, 3.0, 1e-3])][index % 2];
        let numeric = |at: &usize| model.features[*at].kind == Kind::Numeric;
        let scale = |at: usize| if numeric(&at) { factors[at % 3] } else { 1.0 };
        let scales: Vec<_> = (0..model.features.len()).map(scale).collect();
        let list: Vec<_> =
            (0..scales.len()).filter(numeric).map(|at| format!("f{at}={}", scales[at])).collect();
        let missing = shapes[index].2 > 0 || index == 4;
        let options =
            format!("input=i{bits} scale={} missing={missing} self_test=true", list.join(","));
        inputs.push((options, rows::probing_integers(model, 301, bits, &scales), scales));
    }
    let forms = [Form::IfElse, Form::Walk, Form::Slices, Form::Masks, Form::TieredMasks];
    let mut cases = Vec::new();
    for (at, (options, rows, scales)) in inputs.iter().enumerate() {
        let (label, model, _) = &samples[at];
        let forced = forms.into_iter().filter(|form| recipes[at].suits(*form));
        let forced = forced.map(|form| Case::in_form(label, model, form, rows));
        let chosen =
            [Layout::Auto, Layout::Compact].map(|layout| Case::new(label, model, layout, rows));
        cases.extend(
            forced.chain(chosen).map(|case| Case { scales: scales.clone(), ..case.with(options) }),
        );
    }
    assert_forms_are_used(&cases, &forms);
    assert_agree_with_interpreter(&cases);
}

#[test]
fn integer_outputs_rank_floats_by_their_keys() {
    let samples =
        samples([0, 5].map(|categories| Recipe { trees: 9, categories, ..Recipe::SMALL }));
    let forms = [Form::Slices, Form::Masks];
    let cases = samples.iter().flat_map(|(label, model, rows)| {
        forms.map(|form| Case::in_form(label, model, form, rows).with("input=f32 output=i32"))
    });
    let cases = Vec::from_iter(cases);
    assert_forms_are_used(&cases, &forms);
    assert_agree_with_interpreter(&cases);
}

#[test]
fn floats_without_an_fpu() {
    let recipes = [0, 5, 70, 9, 1 << 24].map(|categories| Recipe {
        trees: 3,
        leaves: 40,
        categories,
        task: Task::Softmax(3),
        ..Recipe::SMALL
    });
    let samples = samples(recipes);
    let cases = samples.iter().flat_map(|(label, model, rows)| {
        [(Layout::IfElse, "input=f32"), (Layout::Branchless, "input=f64")].map(|(layout, input)| {
            Case::new(label, model, layout, rows).with(input).with("no_fpu=true self_test=true")
        })
    });
    assert_agree_with_interpreter(&cases.collect::<Vec<_>>());
}

#[test]
fn f32_outputs_stay_within_their_bound_and_need_no_double() {
    let links = [Link::Identity, Link::Exp, Link::Softplus, Link::SignedSquare].map(Task::Value);
    let tasks = links.into_iter().chain([Task::Binary(2), Task::Shares(5), Task::Softmax(3)]);
    let recipes =
        tasks.flat_map(|task| [1, 9].map(|trees| Recipe { trees, task, ..Recipe::SMALL }));
    let samples = samples(recipes);
    let cases =
        samples.iter().zip([Layout::Auto, Layout::Compact, Layout::Branchless].into_iter().cycle());
    let cases: Vec<_> = cases
        .map(|((label, model, rows), layout)| {
            Case::new(label, model, layout, rows).with("input=f32 output=f32 self_test=true")
        })
        .collect();
    assert_agree_with_interpreter(&cases);
    for case in &cases {
        let source = generate_c(case.model, &case.options, "m", None).unwrap().source;
        assert!(!source.contains("double"), "{}", case.label);
    }
}

#[test]
fn fixed_point_stays_within_its_bound() {
    let tasks = [
        (1, Task::Value(Link::Identity)),
        (12, Task::Value(Link::Identity)),
        (6, Task::Values(2, Link::Identity)),
    ];
    let samples = samples(tasks.map(|(trees, task)| Recipe { trees, task, ..Recipe::SMALL }));
    let outputs = ["output=i16", "output=i32", "output=i16 output_scale=100", "output=i16"];
    let cases = samples.iter().flat_map(|(label, model, rows)| {
        LAYOUTS.into_iter().zip(outputs).map(|(layout, output)| {
            Case::new(label, model, layout, rows).with(output).with("self_test=true")
        })
    });
    let cases: Vec<_> = cases.collect();
    assert_agree_with_interpreter(&cases);
    for case in &cases {
        let facts = generate_c(case.model, &case.options, "m", None).unwrap();
        let half_steps = (case.model.trees.len() + 1) as f64 / 2.0 / facts.output_scale;
        assert!(facts.error_bound <= half_steps + 1e-4, "{}: {}", case.label, facts.error_bound);
    }
}
