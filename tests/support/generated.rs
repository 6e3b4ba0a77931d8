//! Compiling generated code, many models at a time, and running it on rows.
//!
//! `TEST_RUSTC`, `TEST_CC`, `TEST_RUSTFLAGS` and `TEST_CFLAGS` choose other compilers and options.
//! `TEST_RUNNER` is what runs a program for another architecture.

use std::fmt::Write;
use std::{env, fs};

use treeforge_codegen::{
    Form, Generated, InputType, Language, Layout, Options, OutputType, generate_c, generate_rust,
};
use treeforge_model::{Explainer, Kind, Model, Node, Precision, TreeBuilder};

use super::{Run, Scratch};

/// How far a link that uses `exp` or `ln` may be from the interpreter's, in the scores' precision.
pub(crate) const LINK_ULPS: f64 = 4.0;

pub(crate) const LAYOUTS: [Layout; 4] =
    [Layout::Auto, Layout::IfElse, Layout::Branchless, Layout::Compact];

/// A model, how to generate it, and the rows to run it on.
pub(crate) struct Case<'a> {
    pub(crate) label: String,
    pub(crate) model: &'a Model,
    pub(crate) options: Options,
    pub(crate) rows: &'a [Vec<f64>],
    /// What each integer input is divided by. Empty means that none is.
    pub(crate) scales: Vec<f64>,
}

impl<'a> Case<'a> {
    pub(crate) fn new(label: &str, model: &'a Model, layout: Layout, rows: &'a [Vec<f64>]) -> Self {
        let mut options = Options::default();
        options.layout = layout;
        Self { label: format!("{label}, {layout}"), model, options, rows, scales: Vec::new() }
    }

    pub(crate) fn in_form(label: &str, model: &'a Model, form: Form, rows: &'a [Vec<f64>]) -> Self {
        let mut case = Self::new(label, model, Layout::Auto, rows);
        (case.label, case.options.form) = (format!("{label}, form {form}"), Some(form));
        case
    }

    /// Sets options from text such as `input=i16 vote=true`.
    pub(crate) fn with(mut self, options: &str) -> Self {
        for (option, value) in options.split_whitespace().flat_map(|pair| pair.split_once('=')) {
            self.options.set(option, value).unwrap();
        }
        Self { label: format!("{}, {options}", self.label), ..self }
    }

    pub(crate) fn in_every_layout(
        label: &str,
        model: &'a Model,
        rows: &'a [Vec<f64>],
    ) -> [Self; LAYOUTS.len()] {
        LAYOUTS.map(|layout| Self::new(label, model, layout, rows))
    }

    /// The numbers that a row of inputs stands for.
    fn meaning(&self, row: &[f64]) -> Vec<f64> {
        let least = match self.options.input_type(self.model) {
            InputType::F32 => return row.iter().map(|x| Precision::F32.round(*x)).collect(),
            InputType::I16 => f64::from(i16::MIN),
            InputType::I32 => f64::from(i32::MIN),
            _ => return row.to_vec(),
        };
        let number = |(at, input): (usize, &f64)| {
            let feature = &self.model.features[at];
            let can_be_missing = self.options.missing
                || feature.kind == Kind::Categorical
                || !feature.missing_values.is_empty();
            if can_be_missing && *input == least {
                f64::NAN
            } else {
                input / self.scales.get(at).unwrap_or(&1.0)
            }
        };
        row.iter().enumerate().map(number).collect()
    }

    fn has_range(&self) -> bool {
        self.model.features.iter().any(|feature| feature.training_range().is_some())
    }
}

/// What generated code gave for one row.
#[derive(Debug)]
pub(crate) struct Answer {
    /// As `Model::predict_raw`.
    pub(crate) raw: Vec<f64>,
    /// As `Model::predict`: values or probabilities.
    pub(crate) outputs: Vec<f64>,
    /// As `Model::predict_classes`, but empty for regression.
    pub(crate) classes: Vec<usize>,
    pub(crate) in_range: bool,
    /// If they were asked for: the expected scores, then the contributions to each.
    pub(crate) contributions: Vec<f64>,
    /// If they were asked for: the lower and upper end for each target.
    pub(crate) ends: Vec<f64>,
}

/// Checks that Rust and C give the interpreter's answer to every row of every case.
pub(crate) fn assert_agree_with_interpreter(cases: &[Case]) {
    for language in [Language::Rust, Language::C] {
        for (case, answers) in cases.iter().zip(run(cases, language)) {
            let lossy = (case.options.output != OutputType::F64)
                .then(|| generate_rust(case.model, &case.options).unwrap());
            let explainer = case.options.contributions.then(|| Explainer::new(case.model));
            for (row, answer) in case.rows.iter().zip(answers) {
                let (model, row) = (case.model, case.meaning(row));
                if let Some(explainer) = &explainer {
                    let mut explained = vec![0.0; model.n_scores() * row.len()];
                    explainer.contributions(&row, &mut explained);
                    let (found, wanted) =
                        (&answer.contributions, [explainer.expected(), &explained].concat());
                    let label = &case.label;
                    assert!(
                        bits(found) == bits(&wanted),
                        "{label}, {language}: {row:?} gave {found:?}, not {wanted:?}"
                    );
                }
                if let Some(level) = case.options.interval {
                    let rules = model.intervals(level).unwrap().into_iter().zip(&answer.outputs);
                    let wanted = Vec::from_iter(rules.flat_map(|(rule, x)| rule.around(*x)));
                    let label = &case.label;
                    assert!(
                        bits(&answer.ends) == bits(&wanted),
                        "{label}, {language}: {answer:?}, not {wanted:?}"
                    );
                }
                let is_right = match &lossy {
                    None => agrees(model, &row, &answer),
                    Some(facts) => is_within_bound(case, facts, &row, &answer),
                };
                assert!(
                    is_right
                        && answer.in_range == model.outside_training_range(&row).next().is_none(),
                    "{}, {language}: {row:?} gave {answer:?}, not {:?} and {:?}",
                    case.label,
                    model.predict_raw(&row),
                    model.predict(&row)
                );
            }
        }
    }
}

/// Whether a narrower output is as near as was promised, and follows from its own raw scores.
fn is_within_bound(case: &Case, facts: &Generated, row: &[f64], answer: &Answer) -> bool {
    let model = case.model;
    let is_near = |found: &[f64], expected: Vec<f64>| {
        let errors = found.iter().zip(expected).map(|(a, b)| (a / facts.output_scale - b).abs());
        errors.into_iter().all(|error| error <= facts.error_bound)
    };
    if case.options.output.is_integer() {
        return is_near(&answer.outputs, model.predict(row));
    }
    let mut parts = model.clone().into_parts();
    (parts.score_precision, parts.base_scores) = (Precision::F32, vec![0.0; model.n_scores()]);
    parts.trees.iter_mut().for_each(|tree| {
        let mut stump = TreeBuilder::new(tree.scores());
        stump.push_entries(Node::leaf(), []);
        *tree = stump.finish().unwrap();
    });
    is_near(&answer.raw, model.predict_raw(row))
        && follows_from_raw(&Model::new(parts).unwrap(), answer)
}

fn agrees(model: &Model, row: &[f64], answer: &Answer) -> bool {
    bits(&answer.raw) == bits(&model.predict_raw(row)) && follows_from_raw(model, answer)
}

fn follows_from_raw(model: &Model, answer: &Answer) -> bool {
    let (ulp, least) = match model.score_precision {
        Precision::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        Precision::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let is_exact = model.has_exact_outputs();
    // The first probability of a pair is 1 - p, and so has the absolute error of p. So has a curve.
    let is_calibrated = !model.calibration.is_empty();
    let is_complement = model
        .targets
        .iter()
        .flat_map(|target| (0..target.n_outputs()).map(|k| target.cutoff.is_some() && k == 0));
    let close = |((found, expected), is_complement): ((&f64, f64), bool)| {
        let scale = expected.abs().max(if is_complement || is_calibrated { 1.0 } else { least });
        found.to_bits() == expected.to_bits()
            || (!is_exact && (found - expected).abs() <= LINK_ULPS * ulp * scale)
    };
    let mut outputs = Vec::new();
    model.link_scores(&mut answer.raw.clone(), &mut outputs);
    answer.outputs.iter().zip(outputs).zip(is_complement).all(close)
        && (!model.is_classifier() || model.classes_of(&answer.raw).eq(answer.classes.clone()))
}

fn bits(numbers: &[f64]) -> Vec<u64> {
    numbers.iter().map(|x| x.to_bits()).collect()
}

/// Each case's answer to each of its rows. Warnings are errors, and the batch functions must give
/// the bits of the functions for one row.
pub(crate) fn run(cases: &[Case], language: Language) -> Vec<Vec<Answer>> {
    let scratch = Scratch::new();
    let inputs = cases.iter().flat_map(|case| case.rows).flatten();
    scratch.write("rows.bin", inputs.flat_map(|x| x.to_ne_bytes()).collect::<Vec<_>>());
    if language == Language::Rust {
        build_rust(&scratch, cases)
    } else {
        build_c(&scratch, cases)
    }
    match env::var("TEST_RUNNER") {
        Ok(runner) => {
            let words: Vec<_> = runner.split_whitespace().collect();
            scratch.command(words[0]).args(&words[1..]).arg("driver").succeeds()
        }
        Err(_) => scratch.command(scratch.path("driver")).succeeds(),
    };

    let bytes = fs::read(scratch.path("answers.bin")).unwrap();
    let mut numbers = bytes.as_chunks().0.iter().map(|bytes| f64::from_ne_bytes(*bytes));
    let mut take = |count: usize| -> Vec<f64> {
        (0..count).map(|_| numbers.next().expect("another answer")).collect()
    };
    let mut answer = |case: &Case, row: &Vec<f64>| {
        let model = case.model;
        let (raw, in_range) = (take(model.n_scores()), take(1) == [1.0]);
        let explained = usize::from(case.options.contributions) * model.n_scores();
        let contributions = take(explained * (1 + row.len()));
        let ends = take(case.options.interval.map_or(0, |_| 2 * model.targets.len()));
        let mut alone_and_in_batch = |count| {
            let (alone, in_batch) = (take(count), take(count));
            assert!(
                bits(&alone) == bits(&in_batch),
                "{}, {language}: {row:?} gave {alone:?} alone, and {in_batch:?} in a batch",
                case.label
            );
            alone
        };
        let predicted = alone_and_in_batch(model.targets.len());
        if !model.is_classifier() {
            return Answer {
                raw,
                outputs: predicted,
                classes: Vec::new(),
                in_range,
                contributions,
                ends,
            };
        }
        let classes = predicted.iter().map(|class| *class as usize).collect();
        Answer {
            raw,
            outputs: alone_and_in_batch(model.n_outputs()),
            classes,
            in_range,
            contributions,
            ends,
        }
    };
    cases.iter().map(|case| case.rows.iter().map(|row| answer(case, row)).collect()).collect()
}

/// A compiler named by an environment variable, with the options in another.
pub(crate) fn compiler(scratch: &Scratch, language: Language) -> std::process::Command {
    let (program, default, options, usual) = match language {
        Language::Rust => ("TEST_RUSTC", "rustc", "TEST_RUSTFLAGS", "--edition 2024"),
        _ => ("TEST_CC", "cc", "TEST_CFLAGS", "-std=c99"),
    };
    let mut command = scratch.command(env::var(program).unwrap_or(default.into()));
    command.args(env::var(options).unwrap_or(usual.into()).split_whitespace());
    command.args(if language == Language::Rust {
        &["-Dwarnings"][..]
    } else {
        &["-Wall", "-Wextra", "-pedantic", "-Werror"]
    });
    command
}

fn build_rust(scratch: &Scratch, cases: &[Case]) {
    let needs_std =
        cases.iter().any(|case| case.options.runtime_avx2 || case.options.runtime_avx512);
    let mut library =
        String::from(if needs_std { "" } else { "#![no_std]\n#![forbid(unsafe_code)]\n" });
    let mut main = String::new();
    for (index, case) in cases.iter().enumerate() {
        scratch.write(
            &format!("m{index}.rs"),
            generate_rust(case.model, &case.options).unwrap().source,
        );
        writeln!(library, "pub mod m{index};").unwrap();
        let in_range = if case.has_range() { "in_training_range" } else { "(|_| true)" };
        let predicted = match (case.model.is_classifier(), case.model.targets.len()) {
            (true, 1) => "|class: Class| [class as usize as f64]",
            (true, _) => "|classes: [usize; N_TARGETS]| classes.map(|class| class as f64)",
            (false, 1) => "|value| [value]",
            (false, _) => "|values| values",
        };
        let proba = if case.model.is_classifier() {
            ", predict_proba predict_proba_batch |p| p"
        } else {
            ""
        };
        let count = case.rows.len();
        if case.options.self_test {
            writeln!(main, "assert_eq!(models::m{index}::self_test(), 0, \"case {index}\");")
                .unwrap();
        }
        let mut extras = String::from(if case.options.contributions { "explained" } else { "" });
        if case.options.interval.is_some() {
            extras += if case.model.targets.len() == 1 { " ends" } else { " all_ends" };
        }
        writeln!(main, "{{ use models::m{index}::*; case!(get put {count} {in_range}, [{extras}] predict predict_batch {predicted}{proba}); }}").unwrap();
    }
    scratch.write("models.rs", library);
    scratch.write("driver.rs", include_str!("driver.rs.in").replace("CASES", &main));
    let mut models = compiler(scratch, Language::Rust);
    if cases.iter().any(|case| case.options.runtime_avx512) {
        // A debug build never enters that copy.
        models.args(["-Cdebug-assertions=off", "-Coverflow-checks=on"]);
    }
    models.args(["--crate-type=lib", "models.rs"]).succeeds();
    let mut driver = compiler(scratch, Language::Rust);
    driver.args(["--cap-lints=allow", "--extern=models=libmodels.rlib", "driver.rs"]);
    if env::var_os("TEST_RUNNER").is_some() {
        driver.args(["--cfg=without_std", "--crate-type=staticlib"]).succeeds();
        compiler(scratch, Language::C).args(["libdriver.a", "-o", "driver"]).succeeds();
    } else {
        driver.succeeds();
    }
}

/// Every other case is a single header; the rest are included as source and header.
fn build_c(scratch: &Scratch, cases: &[Case]) {
    let (mut includes, mut main) = (String::new(), String::new());
    for (index, case) in cases.iter().enumerate() {
        let (name, header) = (format!("m{index}"), format!("m{index}.h"));
        let generated =
            generate_c(case.model, &case.options, &name, (index % 2 == 0).then_some(&header))
                .unwrap();
        scratch.write(&format!("{name}.c"), generated.source);
        scratch.write(&header, generated.header.unwrap_or_default());
        writeln!(includes, "#include \"{name}.c\"").unwrap();

        let in_range =
            if case.has_range() { format!("{name}_in_training_range(x)") } else { "1".into() };
        let kind = match (case.model.is_classifier(), case.model.targets.len()) {
            (true, 1) => "CLASS",
            (true, _) => "CLASSES",
            (false, 1) => "VALUE",
            (false, _) => "VALUES",
        };
        if case.options.self_test {
            writeln!(main, "assert({name}_self_test() == 0);").unwrap();
        }
        let mut extras = String::new();
        if case.options.contributions {
            write!(extras, "EXPLAINED({name}, M{index})").unwrap();
        }
        if case.options.interval.is_some() {
            write!(extras, " ENDS({name}, M{index})").unwrap();
        }
        let count = case.rows.len();
        writeln!(main, "CASE({name}, M{index}, {count}, {in_range}, {kind}, {extras})").unwrap();
    }
    scratch.write(
        "driver.c",
        include_str!("driver.c.in").replace("INCLUDES", &includes).replace("CASES", &main),
    );
    compiler(scratch, Language::C).args(["driver.c", "-o", "driver"]).succeeds();
}
