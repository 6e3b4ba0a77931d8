//! With `serde`, a JSON request gives the row that the same cells of a table give.

use std::fmt::Write;

use serde_json::{Map, Value, json};
use treeforge_codegen::{Options, generate_c, generate_rust};
use treeforge_model::date::Clock;
use treeforge_model::text::category_hash;
use treeforge_model::{
    Feature, Kind, Model, ModelParts, Naming, Node, Precision, Side, Split, Target, TreeBuilder,
    UNSEEN,
};
use treeforge_table::{Binding, Format, Table};

use super::project::{Project, SERDE};
use crate::support::{Run, Scratch, repository};

const BUILD_SCRIPT: &str = r#"fn main() {
    treeforge_codegen::Build::new("hashed.json").serde(true).compile().unwrap();
}"#;

const LIBRARY: &str = r#"#![no_std]
#![forbid(unsafe_code)]
pub mod own;
pub mod hashed { include!(concat!(env!("OUT_DIR"), "/hashed.rs")); }
#[treeforge_macros::model("imported.json", serde)] pub mod imported {}
#[treeforge_macros::model("dated.json", serde)] pub mod dated {}
#[treeforge_macros::model("doubtful.json", serde)] pub mod doubtful {}
#[treeforge_macros::model("wide.json", serde, only = "predict")] pub mod wide {}
"#;

/// Prints the bits of each request's row, or why it is refused.
const MAIN: &str = r##"use requests::{dated, doubtful, hashed, imported, own, wide};
use serde_json::{from_str, to_string};

macro_rules! row {
    ($model:ident, $json:expr) => {
        from_str::<$model::Features>($json).map(|features| features.to_array().map(|x| x.to_bits()))
            .map_or_else(|error| error.to_string(), |bits| format!("{bits:?}"))
    };
}

fn enums() {
    use own::{Class, Member, NameError, Town};
    assert_eq!(" BERN".parse(), Ok(Town::Bern));
    assert_eq!(["NA", "Oslo"].map(str::parse::<Town>), [Err(NameError::Missing), Err(NameError::Unseen)]);
    assert_eq!(format!("{:>6}|{}", Town::Bern, Class::ALL[1]), "  Bern|\"high\"");
    assert_eq!("low".parse(), Ok(Class::Low));
    let towns: [Option<Town>; 4] = from_str(r#"["bern", "Unseen", "Oslo", null]"#).unwrap();
    assert_eq!(towns, [Some(Town::Bern), Some(Town::Unseen), Some(Town::Unseen_), None]);
    assert_eq!(from_str::<[Member; 2]>("[2, null]").unwrap(), [Member::Unseen, Member::Missing]);
    assert_eq!(to_string(&Class::ALL).unwrap(), r#"["low","\"high\""]"#);
    assert_eq!(from_str::<[Class; 2]>(&to_string(&Class::ALL).unwrap()).unwrap(), Class::ALL);
}

fn main() {
    enums();
    for line in std::fs::read_to_string("requests").unwrap().lines() {
        let (model, json) = line.split_once(' ').unwrap();
        let row = match model {
            "own" => row!(own, json),
            "hashed" => row!(hashed, json),
            "imported" => row!(imported, json),
            "dated" => row!(dated, json),
            "doubtful" => row!(doubtful, json),
            _ => row!(wide, json),
        };
        if let ("own", Ok(features)) = (model, from_str::<own::Features>(json)) {
            assert_eq!(row!(own, &to_string(&features).unwrap()), row, "{json}");
        }
        if let ("dated", Ok(features)) = (model, from_str::<dated::Features>(json)) {
            assert_eq!(row!(dated, &to_string(&features).unwrap()), row, "{json}");
        }
        println!("{row}");
    }
}"##;

/// A stump on each of the first `used` features.
fn model(features: Vec<Feature>, used: usize) -> Model {
    let stump = |at: usize| {
        let mut tree = TreeBuilder::new(0..2);
        tree.push(Node::split(Split::at_most(at, 0.5, Side::Right)), &[0.0; 2]);
        tree.push(Node::leaf(), &[1.0, 0.0]);
        tree.push(Node::leaf(), &[0.0, 1.0]);
        tree.finish().unwrap()
    };
    let target = Target::classification("y", vec!["low".into(), "\"high\"".into()]);
    let is_dated = features[0].kind == Kind::Date;
    let mut parts = ModelParts::new(features, vec![target], (0..used).map(stump).collect());
    parts.input_precision = if is_dated { Precision::F64 } else { Precision::F32 };
    Model::new(ModelParts { missing_marks: vec!["unknown".into()], ..parts }).unwrap()
}

fn categorical(name: &str, categories: &[&str]) -> Feature {
    Feature::categorical(name, categories.iter().map(|name| name.to_string()).collect())
}

fn own_model() -> Model {
    let optional = |feature| Feature { has_missing: true, ..feature };
    let features = vec![
        Feature::numeric("Größe (m)"),
        optional(Feature::numeric("lag -1")),
        optional(Feature::numeric("lag 1")),
        optional(categorical("town", &["Bern", "Unseen", "a\"*/\\\n\u{202e}", "7", "0.5"])),
        categorical("member", &["false", "true"]),
        categorical("value", &["10", "20"]),
        Feature::numeric("\"}; // \u{202e}\n"),
    ];
    model(features, 5)
}

/// A date and a time on each kind of clock.
fn dated_model() -> Model {
    let clocks = [None, Some(Clock::Utc), Some(Clock::Local)];
    let features =
        [Kind::Date, Kind::Time].into_iter().flat_map(|kind| clocks.map(|clock| (kind, clock)));
    let feature = |(at, (kind, clock))| Feature {
        kind,
        clock,
        has_missing: at == 1,
        ..Feature::numeric(format!("t{at}"))
    };
    model(features.enumerate().map(feature).collect(), 1)
}

fn dates_or_times(feature: &Feature) -> Vec<String> {
    let times = [
        "17:30",
        "00:00:05.75",
        "23:59:60",
        "24:00",
        "00:10:00+05:30",
        "23:00:00-0800",
        "23:00:00-01",
    ];
    let mut times = Vec::from(times);
    times.extend(
        ["08:00:00.5Z", "08:00:00+00:00"].iter().filter(|_| feature.clock != Some(Clock::Local)),
    );
    let mut texts = Vec::from_iter(times.iter().map(|time| time.to_string()));
    if feature.kind == Kind::Date {
        let days = ["2021-03-04", "2024-02-29", "1969-12-31", "1900-03-01", "0002-01-01"];
        texts = days
            .iter()
            .flat_map(|day| times.iter().map(move |time| format!("{day}T{time}")))
            .collect();
        texts.extend(
            days.iter()
                .flat_map(|day| [format!(" {day}"), format!("{day} 08:00+01:00[Europe/Berlin]")]),
        );
    }
    texts.extend(["NaT", "", "unknown"].map(String::from));
    texts.into_iter().map(|text| json!(text).to_string()).chain(["null".into()]).collect()
}

/// Values of every JSON type. The first is just above the middle of two `f32`s, and as an `f64` is
/// the middle itself.
fn values(feature: &Feature) -> Vec<String> {
    if feature.kind.is_date_or_time() {
        return dates_or_times(feature);
    }
    let numbers = ["1.00000005960464477539062500001", "16777217", "-0.0", "7", "7.0", "5e-1", "20"];
    let others = ["null", "true", "false", r#""""#, r#"" NA""#, r#"" 7.0 ""#];
    let mut all = Vec::from_iter(numbers.into_iter().chain(others).map(String::from));
    if feature.takes_text() {
        let names =
            feature.categories.iter().take(5).flat_map(|name| [name.clone(), name.to_uppercase()]);
        all.extend(names.chain(["Oslo".into()]).map(|name| json!(name).to_string()));
        all.remove(0);
    }
    all
}

/// Seeded requests, each with the bits of its cells as the table reader gives them.
fn requests(model: &Model, scratch: &Scratch, more: &[&str]) -> Vec<(String, String)> {
    let mut rng = fastrand::Rng::with_seed(3);
    let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
    let names = Vec::from_iter(model.features.iter().map(|feature| quoted(&feature.name)));
    let (mut table, mut requests) = (names.join(",") + "\n", Vec::new());
    for _ in 0..200 {
        let (mut cells, mut entries) = (Vec::new(), Vec::new());
        for feature in &model.features {
            let texts =
                more.iter().filter(|_| feature.takes_text()).map(|text| json!(text).to_string());
            let marks = model.missing_marks.iter().map(|mark| json!(mark).to_string());
            let value =
                rng.choice([values(feature), texts.chain(marks).collect()].concat()).unwrap();
            cells.push(match serde_json::from_str(&value).unwrap() {
                Value::String(text) => quoted(&text),
                Value::Null => "#N/A".to_owned(),
                Value::Bool(truth) => ["False", "True"][usize::from(truth)].to_owned(),
                Value::Number(x) if feature.takes_text() => x.as_f64().unwrap().to_string(),
                _ => value.clone(),
            });
            entries.push(format!("{}: {value}", json!(feature.name)));
        }
        rng.shuffle(&mut entries);
        writeln!(table, "{}", cells.join(",")).unwrap();
        requests.push(format!("{{{}}}", entries.join(", ")));
    }
    let table = Table::open(scratch.write("rows.csv", table), Format::default()).unwrap();
    let reader = table.rows(model, &Binding::default()).unwrap();
    let (rows, _) = reader.read_all().unwrap();
    requests
        .into_iter()
        .enumerate()
        .map(|(at, request)| (request, bits(model, rows.input(at))))
        .collect()
}

fn bits(model: &Model, row: &[f64]) -> String {
    let narrow = |x: &f64| match *x {
        x if x.is_nan() => 0x7fc0_0000 + u64::from(x.to_bits() == UNSEEN.to_bits()),
        x => (x as f32).to_bits().into(),
    };
    let is_narrow = model.input_precision == Precision::F32;
    format!(
        "{:?}",
        Vec::from_iter(row.iter().map(|x| if is_narrow { narrow(x) } else { x.to_bits() }))
    )
}

/// Two features whose names the importer guessed, and one of which it knows only some hashes.
fn doubtful_model() -> Model {
    let guessed = |feature| Feature { naming: Naming::Guessed, ..feature };
    let hashes = Some(vec![category_hash("Bern")]);
    let features = vec![
        guessed(categorical("size", &["low", "high"])),
        guessed(categorical("colour", &["red", "7"])),
        Feature { hashes, naming: Naming::Partial, ..categorical("town", &[]) },
    ];
    model(features, 3)
}

/// Requests that the table reader takes or refuses, each with the bits of its row or the advice.
fn doubts(model: &Model, scratch: &Scratch) -> Vec<(String, String)> {
    let texts = ["low", " LOW", "middle", "red", " Red", "7.0", "8", "True", "NA", "Bern", "Bern "];
    let case = |(at, text): (usize, &str)| {
        let mut cells = ["high", "red", "Zug"];
        cells[at] = text;
        let [size, colour, town] = cells;
        let file =
            scratch.write("rows.csv", format!("size,colour,town\n{size:?},{colour:?},{town:?}\n"));
        let table = Table::open(file, Format::default()).unwrap();
        let wanted = match table.rows(model, &Binding::default()).and_then(|own| own.read_all()) {
            Ok((rows, _)) => bits(model, rows.input(0)),
            Err(_) => "(`categories` ".to_owned(),
        };
        (json!({"size": size, "colour": colour, "town": town}).to_string(), wanted)
    };
    let cases = Vec::from_iter((0..3).flat_map(|at| texts.map(|text| (at, text))).map(case));
    assert_eq!(cases.iter().filter(|(_, wanted)| wanted.contains("categories")).count(), 10);
    cases
}

/// Changes to one good request, each with a part of what is then printed.
fn slips(model: &Model) -> Vec<(String, String)> {
    let good = json!({"Größe (m)": 2, "lag -1": 3, "lag 1": 4, "town": "Bern", "member": true});
    let changed = |removed: &str, added: Value| {
        let mut request: Map<_, _> = good.as_object().unwrap().clone();
        request.remove(removed);
        request.extend(added.as_object().unwrap().clone());
        Value::from(request).to_string()
    };
    let row = |lag| bits(model, &[2.0, lag, 4.0, 0.0, 1.0, f64::NAN, f64::NAN]);
    let misspelt = r#"missing field `lag -1`, and the model does not know "lga -1"; correct"#;
    let cases = [
        (changed("", json!({"id": [1, {"town": 2}]})), row(3.0)),
        (changed("Größe (m)", json!({" GRO\u{308}ßE_(M)": 2})), row(3.0)),
        (changed("Größe (m)", json!({"grosse_m": 2})), row(3.0)),
        (changed("lag -1", json!({"Lag_-1": 5})), row(5.0)),
        (changed("lag -1", json!({})), row(f64::NAN)),
        (changed("lag -1", json!({"lag -1": null, "id": 7})), row(f64::NAN)),
        (changed("lag -1", json!({"lga -1": 3})), misspelt.into()),
        (changed("lag -1", json!({"a\n": 3, "b": 4})), r#"know "a\n", "b"; correct"#.into()),
        (changed("town", json!({" town\t": "Bern"})), row(3.0)),
        (changed("lag -1", json!({"x".repeat(9000): 3})), "missing field `lag -1`, and".into()),
        (changed("lag -1", json!({"LAG-1": 3})), "duplicate field `lag 1`".into()),
        (changed("member", json!({})), "missing field `member` at".into()),
        (
            changed("", json!({"lag 1": "1,5"})),
            r#"invalid value: string "1,5", expected a number for "lag 1""#.into(),
        ),
        (
            changed("", json!({"town": [1]})),
            r#"invalid type: sequence, expected a category for "town""#.into(),
        ),
        (changed("", json!({"town": {"a": 1}})), "invalid type: map, expected a category".into()),
        ("[1]".into(), "invalid type: sequence, expected a map from the features' names".into()),
    ];
    cases.into()
}

#[test]
fn a_request_gives_the_row_of_a_table() {
    let (scratch, project) = (Scratch::new(), Project::with_dependencies("requests", SERDE));
    let load = |file: &str| Model::load(repository("tests").join(file)).unwrap();
    let many = Feature::categorical("zip", (0..1100).map(|code| code.to_string()).collect());
    let models = [
        ("own", own_model()),
        ("hashed", load("catboost/fixtures/combinations.cbm")),
        ("imported", load("imports/fixtures/lightgbm-names.txt")),
        ("dated", dated_model()),
        ("wide", model(vec![many, Feature::numeric("n")], 2)),
    ];
    let mut cases = Vec::from_iter(slips(&models[0].1).into_iter().map(|case| ("own", case)));
    for (request, expected) in [
        (r#"{"t0": 1614879000}"#, "a date in ISO 8601"),
        (r#"{"t0": "2021-02-29"}"#, "a date in ISO 8601"),
        (r#"{"t0": "04/03/2021"}"#, "a date in ISO 8601"),
        (r#"{"t0": "2021-03-04T17:30+1"}"#, "a date in ISO 8601"),
        (r#"{"t2": "2021-03-04T17:30Z"}"#, "a local date"),
        (r#"{"t3": "24:01"}"#, "a time"),
        (r#"{"t3": "08:00-09:00"}"#, "a time"),
    ] {
        cases.push(("dated", (request.into(), format!(", expected {expected}"))));
    }
    for (name, model) in &models {
        project.write(format!("{name}.json"), &model.to_json());
        cases.extend(
            requests(model, &scratch, &["town 3", "town 41"]).into_iter().map(|case| (*name, case)),
        );
    }
    project.write("doubtful.json", &doubtful_model().to_json());
    cases.extend(doubts(&doubtful_model(), &scratch).into_iter().map(|case| ("doubtful", case)));
    scratch.write("own.json", models[0].1.to_json());
    scratch.treeforge("compile own.json -o own.rs --serde").succeeds();
    project.write("src/own.rs", &scratch.read("own.rs"));
    project.write("src/lib.rs", LIBRARY);
    project.write("src/main.rs", MAIN);
    project.write("build.rs", BUILD_SCRIPT);
    let lines = cases.iter().map(|(name, (request, _))| format!("{name} {request}\n"));
    project.write("requests", &String::from_iter(lines));

    for features in ["", "serde_json/arbitrary_precision"] {
        let printed = project.cargo("run").args(["--features", features]).succeeds().stdout;
        assert_eq!(printed.lines().count(), cases.len());
        for (found, (name, (request, wanted))) in printed.lines().zip(&cases) {
            assert!(found.contains(wanted), "{name} {request} gave {found}, not {wanted}");
        }
    }
}

#[test]
fn what_serde_cannot_read_is_refused() {
    let mut options = Options::default();
    options.serde = true;
    let message =
        |model: &Model, options: &Options| generate_rust(model, options).unwrap_err().to_string();
    let error = generate_c(&own_model(), &options, "m", None).unwrap_err();
    assert!(error.to_string().starts_with("`serde` is for Rust"), "{error}");
    let wide = model((0..1025).map(|at| Feature::numeric(format!("x{at}"))).collect(), 1);
    assert!(message(&wide, &options).starts_with("`serde` takes up to 1024 features"));
    let unknown = Feature { naming: Naming::Unknown, ..Feature::numeric("zone") };
    assert!(message(&model(vec![unknown], 1), &options).contains("could be a name or a code"));
    options.set("input", "i16").unwrap();
    assert!(message(&own_model(), &options).starts_with("`serde` conflicts with `input = i16`"));
}
