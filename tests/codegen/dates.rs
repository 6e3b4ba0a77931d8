//! Dates in generated code: their parts in every layout, and the functions that make their inputs.

use fastrand::Rng;
use treeforge_codegen::{Form, Language, Layout, Options, generate_c, generate_rust};
use treeforge_model::date::{self, DatePart};
use treeforge_model::{
    DateParts, Derived, Feature, Kind, Model, ModelParts, Node, Precision, Side, Split, Target,
    TreeBuilder,
};

use super::differential::assert_forms_are_used;
use crate::support::generated::{Case, assert_agree_with_interpreter, compiler};
use crate::support::{Run, Scratch};

/// A stump for each value of each part, so that no wrong value goes unseen, and for each feature.
pub(super) fn model() -> Model {
    use DatePart::{Day, DayOfYear, Hour, Month, TimeOfDay, Weekday};
    let parts = vec![Month, DayOfYear, Day, Weekday, Hour, TimeOfDay];
    let pickup = Feature { range: Some([1e9, 1.7e9]), ..Feature::date("pickup") };
    let ended = Feature { missing_values: vec![86_400.0], ..Feature::date("ended") };
    let features = vec![pickup, Feature { kind: Kind::Time, ..Feature::numeric("booked") }, ended];

    let mut splits = vec![
        Split::at_most(0, 1_614_816_000_f64.next_down(), Side::Left),
        Split::at_most(1, 43_200_f64.next_down(), Side::Right),
        Split::one_of(9, [3, 4], Side::Right),
    ];
    for (column, part) in (3..).zip(&parts) {
        // The two long ranges are tested at their ends, and around the leap day.
        let values = (0..=62).chain(364..=366).chain(1437..=1439);
        splits.extend(values.filter(|value| *value <= part.range()[1]).map(|value| {
            match part.categories() {
                [] => Split::at_most(column, f64::from(value) - 0.5, Side::left_if(value % 2 == 0)),
                _ => Split::one_of(column, [value], Side::Right),
            }
        }));
    }
    let mut rng = Rng::with_seed(0);
    let stump = |split| {
        let mut tree = TreeBuilder::new(0..1);
        tree.push(Node::split(split), &[0.0]);
        tree.push(Node::leaf(), &[rng.u16(1..).into()]);
        tree.push(Node::leaf(), &[0.0]);
        tree.finish().unwrap()
    };
    let trees = splits.into_iter().map(stump).collect();
    let dates = [DateParts { feature: 0, parts }, DateParts { feature: 2, parts: vec![Weekday] }];
    Model::new(ModelParts {
        derived: dates.map(Derived::DateParts).into(),
        input_precision: Precision::F64,
        ..ModelParts::new(features, vec![Target::regression("y")], trees)
    })
    .unwrap()
}

/// The starts of days that end something, the numbers beside them, and some that are no dates.
pub(super) fn rows() -> Vec<Vec<f64>> {
    let mut rng = Rng::with_seed(1);
    let years = [1, 4, 100, 1600, 1900, 1902, 1969, 1970, 2000, 2021, 2024, 2037, 2100, 9999];
    let days = years.into_iter().flat_map(|year| [1, 2, 3, 12].map(|month| [year, month, 1]));
    let mut all = Vec::from_iter(days.map(|day| date::seconds(day, [0; 3]).unwrap()));
    all.extend([1_614_816_000.0, 86_400.0, date::RANGE[1] + 1.0, i32::MIN.into(), i32::MAX.into()]);
    let mut all =
        Vec::from_iter(all.into_iter().flat_map(|x| [x - 1.0, x.next_down(), x, x + 61.5]));
    all.extend([-0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1.6e12, -1e300]);
    all.extend((0..400).map(|_| f64::from(rng.i32(..))));
    all.into_iter().map(|x| vec![x, rng.u32(43_198..43_202).into(), x]).collect()
}

#[test]
fn every_layout_and_input_type_derives_the_interpreters_parts() {
    let (model, rows) = (model(), rows());
    let as_i32 = |row: &Vec<f64>| Vec::from_iter(row.iter().map(|&x| f64::from(x as i32)));
    let integers = Vec::from_iter(rows.iter().map(as_i32));
    let mut cases = Vec::from(Case::in_every_layout("dates", &model, &rows));
    let forms = [Form::Walk, Form::Sweep, Form::Masks, Form::Slices];
    cases.extend(forms.map(|form| Case::in_form("dates", &model, form, &rows)));
    let case = |layout, rows, options| Case::new("dates", &model, layout, rows).with(options);
    cases.extend([
        case(Layout::Auto, &rows, "contributions=true self_test=true"),
        Case::in_form("dates", &model, Form::Slices, &rows).with("runtime_avx512=true"),
        case(Layout::IfElse, &rows, "no_fpu=true"),
        case(Layout::Auto, &integers, "input=i32 self_test=true"),
        case(Layout::Compact, &integers, "input=i32 missing=true scale=auto"),
    ]);
    assert_forms_are_used(&cases, &forms);
    assert_agree_with_interpreter(&cases);
}

fn options(input: &str) -> Options {
    let mut options = Options::default();
    options.set("input", input).unwrap();
    options.layout = Layout::Compact;
    options
}

#[test]
fn date_time_and_time_of_day_make_the_inputs() {
    let mut rng = Rng::with_seed(2);
    let years = [0, 1, 1900, 1901, 1969, 2000, 2023, 2024, 2038, 9999, 10_000];
    let fields = Vec::from_iter((0..300).map(|_| {
        let (year, month) = (rng.choice(years).unwrap(), rng.choice([0, 1, 2, 2, 3, 12, 13]));
        let day = rng.choice([0, 1, 19, 28, 29, 30, 31, 32]).unwrap();
        ([year, month.unwrap(), day], [rng.u32(..25), rng.u32(40..61), rng.u32(40..61)])
    }));
    let (model, scratch) = (model(), Scratch::new());
    let (mut calls, mut expected) = (Vec::new(), String::new());
    for input in ["f64", "i32"] {
        scratch
            .write(&format!("m{input}.rs"), generate_rust(&model, &options(input)).unwrap().source);
        let c = generate_c(&model, &options(input), &format!("m{input}"), None).unwrap();
        scratch.write(&format!("m{input}.h"), c.source);
        for &(day @ [year, month, of_month], time @ [hour, minute, second]) in &fields {
            let clock = format!("{hour}, {minute}, {second}");
            calls.push((input, format!("date_time({year}, {month}, {of_month}, {clock})")));
            calls.push((input, format!("time_of_day({clock})")));
            for seconds in [date::seconds(day, time), date::seconds([1970, 1, 1], time)] {
                let seconds = seconds.filter(|x| input == "f64" || x.abs() <= i32::MAX.into());
                let none = if input == "f64" { f64::NAN } else { i32::MIN.into() };
                expected += &format!("{}\n", seconds.unwrap_or(none));
            }
        }
    }
    let rust = String::from_iter(calls.iter().map(|(ty, call)| format!("m{ty}::{call} as f64,")));
    let c = String::from_iter(calls.iter().map(|(ty, call)| format!("(double)m{ty}_{call},\n")));
    let main = format!("fn main() {{ for x in const {{ [{rust}] }} {{ println!(\"{{x}}\") }} }}");
    scratch.write("main.rs", format!("mod mf64;\nmod mi32;\n{main}"));
    scratch.write(
        "main.c",
        format!(
            "#include <stdio.h>\n#include \"mf64.h\"\n#include \"mi32.h\"\nint main(void) {{
                const double all[] = {{ {c} }};
                for (size_t k = 0; k < sizeof all / sizeof *all; k++)
                    all[k] == all[k] ? printf(\"%.0f\\n\", all[k]) : printf(\"NaN\\n\");
                return 0;
            }}\n"
        ),
    );
    for (language, source) in [(Language::Rust, "main.rs"), (Language::C, "main.c")] {
        compiler(&scratch, language).args([source, "-o", "main"]).succeeds();
        assert_eq!(scratch.command(scratch.path("main")).succeeds().stdout, expected, "{language}");
    }
}

#[test]
fn an_input_type_that_cannot_hold_a_date_is_refused() {
    let refusal = |model: &Model, input| generate_rust(model, &options(input)).unwrap_err();
    for input in ["f32", "i16"] {
        let message = refusal(&model(), input).to_string();
        assert!(message.contains("\"pickup\"") && message.contains("`input = i32`"), "{message}");
    }
    let mut old = model().into_parts();
    old.features[0].range = Some([-3e9, 0.0]);
    assert!(refusal(&Model::new(old).unwrap(), "i32").to_string().contains("1902 to 2037"));
}
