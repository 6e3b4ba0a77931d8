//! `train --max-bytes`.

use std::fmt::Write;

use treeforge_codegen::{Build, InputType, Layout, generate_c};
use treeforge_model::Model;

use crate::support::generated::{Case, assert_agree_with_interpreter};
use crate::support::{Run, Scratch, repository};

fn train(scratch: &Scratch, options: &str) -> Model {
    scratch.treeforge(&format!("train rows.csv -o model.json --folds 3 {options}")).succeeds();
    Model::load(scratch.path("model.json")).unwrap()
}

fn table_bytes(scratch: &Scratch, options: &str) -> usize {
    let command = format!("compile model.json -o m.h --layout compact {options}");
    scratch.treeforge(&command).succeeds().stderr.split(' ').nth(2).unwrap().parse().unwrap()
}

/// Whole numbers, of which the class is a slanted pattern that takes many splits.
fn stripes(rows: usize) -> Scratch {
    let (mut rng, mut text) = (fastrand::Rng::with_seed(1), "a,b,c,class,sum\n".to_owned());
    for _ in 0..rows {
        let [a, b, c] = [(); 3].map(|()| rng.u32(..60));
        writeln!(text, "{a},{b},{c},k{},{}", (a + b + c) / 45, a + b + c).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("rows.csv", text);
    scratch
}

#[test]
fn a_budget_is_used_and_never_exceeded() {
    let scratch = stripes(500);
    train(&scratch, "--target class --ignore sum --max-bytes 30");
    let sizes = ["", "--input i16"].map(|input| table_bytes(&scratch, input));
    assert!(sizes.iter().all(|size| *size <= 30) && sizes[0] > 20, "{sizes:?}");

    let large = train(&scratch, "--target class --ignore sum --max-bytes 600 --input i16");
    assert!(table_bytes(&scratch, "--input i16") <= 600);
    assert!(large.trees.len() > 1, "one tree runs out of rows, so several do better");
}

#[test]
fn narrower_numbers_buy_more_leaves() {
    let scratch = stripes(300);
    let options = "--target sum --ignore class --max-bytes 200 --trees 1";
    let wide = train(&scratch, options).n_nodes();
    assert!(table_bytes(&scratch, "") <= 200);
    let narrow =
        train(&scratch, &format!("{options} --input i16 --output-type i16 --output-scale 1"));
    assert!(table_bytes(&scratch, "--input i16 --output i16 --output-scale 1") <= 200);
    assert!(narrow.n_nodes() > 2 * wide, "{} against {wide}", narrow.n_nodes());
}

#[test]
fn an_output_scale_that_would_spoil_the_score_is_refused() {
    let (scratch, options) =
        (stripes(200), "--target sum --ignore class --max-bytes 300 --trees 9");
    let options = format!("{options} --input i16 --output-type i16 --output-scale");
    // At the first scale every leaf rounds to 0, and at the second to 0 or 1.
    for scale in [0.015625, 0.0625] {
        let command = format!("train rows.csv -o model.json --folds 3 {options} {scale}");
        let message = scratch.treeforge(&command).exits_with(1).stderr;
        let (_, advice) = message.split_once("worse than its score; try --output-scale ").unwrap();
        let finer = advice.strip_suffix(" or more\n").unwrap();
        assert!(["1", "2"].contains(&finer), "{message}");
        train(&scratch, &format!("{options} {finer}"));
    }
    let refusal = scratch.treeforge("compile model.json -o m.h --output-scale 0.01").exits_with(1);
    assert!(refusal.stderr.contains("every prediction to the same number"), "{}", refusal.stderr);
}

#[test]
fn noise_is_not_bought_with_spare_bytes() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut row = |_| {
        let (x, noise) = (rng.u32(..100), rng.u32(..100));
        format!("{x},{noise},{}\n", u8::from((x < 50) != (rng.u32(..10) == 0)))
    };
    let scratch = Scratch::new();
    scratch
        .write("rows.csv", "x,noise,y\n".to_owned() + &(0..400).map(&mut row).collect::<String>());
    assert_eq!(train(&scratch, "--target y --max-bytes 100000 --trees 1").n_nodes(), 3);
}

#[test]
fn the_model_is_the_same_on_any_number_of_threads() {
    let scratch = stripes(150);
    for kind in ["", "--boost"] {
        let [one, two] = [1, 2].map(|threads| {
            train(
                &scratch,
                &format!("--target class --max-bytes 100 --ignore sum --threads {threads} {kind}"),
            )
        });
        assert_eq!(one, two);
    }
}

/// The mean error of a model on the table that it was trained on.
fn mean_error(model: &Model, scratch: &Scratch) -> f64 {
    let text = scratch.read("rows.csv");
    let errors = text.lines().skip(1).map(|line| {
        let numbers = Vec::from_iter(line.split(',').filter_map(|cell| cell.parse::<f64>().ok()));
        (model.predict(&numbers[..3])[0] - numbers[3]).abs()
    });
    errors.sum::<f64>() / (text.lines().count() - 1) as f64
}

#[test]
fn a_sum_of_effects_is_boosted_to_the_last_bytes() {
    let (scratch, options) =
        (stripes(500), "--target sum --ignore class --max-bytes 200 --input i16");
    let tree = train(&scratch, &format!("{options} --trees 1"));
    let boosted = train(&scratch, options);
    assert!((190..=200).contains(&table_bytes(&scratch, "")));
    let [tree, boosted] = [tree, boosted].map(|model| mean_error(&model, &scratch));
    assert!(boosted < 0.5 * tree, "{boosted} against {tree}");
}

#[test]
fn boosted_models_are_added_as_integers_to_the_interpreters_bits() {
    let scratch = stripes(200);
    let models = ["class --ignore sum", "sum --ignore class"]
        .map(|target| train(&scratch, &format!("--target {target} --max-bytes 300 --boost")));
    let rows =
        Vec::from_iter((0..60).map(|at| [at, at * 7 % 60, at * at % 60].map(f64::from).to_vec()));
    let cases = models.iter().flat_map(|model| {
        [Layout::Compact, Layout::IfElse]
            .map(|layout| Case::new("budget", model, layout, &rows).with("input=i16"))
    });
    let cases = Vec::from_iter(cases);
    for case in &cases {
        let source = generate_c(case.model, &case.options, "m", None).unwrap().source;
        assert!(!source.contains("add_floats"));
    }
    assert_agree_with_interpreter(&cases);
}

#[test]
fn boosting_keeps_its_options() {
    let (scratch, options) = (stripes(200), "--target sum --ignore class --max-bytes 400 --boost");
    let model = train(&scratch, &format!("{options} --trees 5 --max-depth 2"));
    assert!(model.trees.len() <= 5 && model.trees.iter().all(|tree| tree.depth() <= 2));

    let model = train(&scratch, &format!("{options} --max-inputs 2"));
    assert_eq!(model.used_features().iter().filter(|is_used| **is_used).count(), 2);
    assert!(table_bytes(&scratch, "") <= 400);

    let model = train(&scratch, &format!("{options} --monotonic a=increasing"));
    for other in (0..60).step_by(7).map(f64::from) {
        assert!((0..60).map(|a| model.predict(&[a.into(), other, 59.0 - other])[0]).is_sorted());
    }

    let model = train(&scratch, &format!("{options} --quantiles 0.1,0.9"));
    let [low, high] = model.predict(&[30.0; 3])[..] else { panic!() };
    assert!(60.0 < low && low < high && high < 120.0, "{low} and {high}");
}

#[test]
fn smaller_budgets_are_scored_too() {
    let command =
        "train rows.csv -o model.json --target class --ignore sum --max-bytes 160 --trees 1";
    let report = stripes(300).treeforge(command).succeeds().stderr;
    let lines = Vec::from_iter(report.lines().filter(|line| line.starts_with("smaller")));
    assert!(lines.len() == 3 && lines[0].ends_with("in 80 bytes"), "{report}");
}

#[test]
fn the_layout_and_number_types_are_remembered() {
    let scratch = stripes(100);
    let types = "--input i16 --scale a=2 --output-scale 4";
    let model = train(
        &scratch,
        &format!("--target sum --ignore class --max-bytes 60 --trees 1 {types} --output-type i16"),
    );
    let compile = |options: &str| {
        let report =
            scratch.treeforge(&format!("compile model.json -o m.rs {options}")).succeeds().stderr;
        (scratch.read("m.rs"), report)
    };
    let (source, report) = compile("");
    assert_eq!(source, compile(&format!("--layout compact {types} --output i16")).0);
    assert!(report.contains("as trained: layout = compact, input = i16, scale = a=2,"), "{report}");

    let build = Build::new(model).name("built").out_dir(scratch.path(""));
    build.clone().compile().unwrap();
    assert_eq!(scratch.read("built.rs"), source);

    // What is given wins, and takes with it what cannot stand beside it.
    build.layout(Layout::Auto).input(InputType::F32).compile().unwrap();
    let (source, report) = compile("--layout auto --input f32");
    assert!(report.contains("as trained: output = i16, output_scale = 4\n"), "{report}");
    assert_eq!(scratch.read("built.rs"), source);
    assert!(compile("--output f64").1.contains("trained for 60 bytes of compact tables, but"));
}

#[test]
fn what_a_budget_cannot_do_is_refused() {
    let scratch = Scratch::new();
    std::fs::copy(repository("data/penguins.csv"), scratch.path("rows.csv")).unwrap();
    let cases = [
        ("--max-bytes 99 --prune none", 2, "cannot be used with"),
        ("--max-bytes 99 --boost --criterion gini", 2, "cannot be used with --boost"),
        ("--input i16", 2, "--max-bytes"),
        ("--max-bytes 99 --input i16", 1, "need a scale"),
        ("--max-bytes 99 --output-type i16", 1, "or quantiles; try f32 outputs"),
    ];
    for (options, code, expected) in cases {
        let command = format!("train rows.csv --target species -o model.json {options}");
        let message = scratch.treeforge(&command).exits_with(code).stderr;
        assert!(message.contains(expected), "{options}: {message}");
    }
}
