//! `treeforge compile`.

use super::cases::{at_most, of_one_number, stump};
use crate::support::{Run, Scratch};

fn with_model(left: f64) -> Scratch {
    let scratch = Scratch::new();
    save(&scratch, left);
    scratch
}

fn save(scratch: &Scratch, left: f64) {
    scratch.write("model.json", of_one_number(vec![stump(at_most(0.5), left, 2.0)]).to_json());
}

#[test]
fn the_file_name_gives_the_language_and_prefix() {
    let scratch = with_model(1.0);
    for file in ["my-model.rs", "my-model.c", "alone.h"] {
        scratch.treeforge(&format!("compile model.json -o {file}")).succeeds();
    }
    assert!(scratch.read("my-model.rs").contains("pub const fn predict("));
    assert!(scratch.read("my-model.c").contains("#include \"my-model.h\""));
    assert!(
        scratch
            .read("my-model.h")
            .contains("my_model_output my_model_predict(const my_model_input *x);")
    );
    assert!(
        scratch
            .read("alone.h")
            .contains("static inline alone_output alone_predict(const alone_input *x) {")
    );
    let printed = scratch.treeforge("compile model.json -o - --lang rust").succeeds();
    assert_eq!(printed.stdout, scratch.read("my-model.rs"));
}

#[test]
fn the_report_names_the_form_of_each_function() {
    let scratch = with_model(1.0);
    let report = scratch.treeforge("compile model.json -o m.rs --form slices").succeeds().stderr;
    let forms = "forms: walk for predict, predict_raw; slices for predict_batch\n";
    assert!(report.contains(forms), "{report}");
}

#[test]
fn check_fails_on_a_stale_file_and_leaves_it() {
    let scratch = with_model(1.0);
    scratch.treeforge("compile model.json -o m.c").succeeds();
    scratch.treeforge("compile model.json -o m.c --check").succeeds();
    let before = scratch.read("m.c");
    save(&scratch, 1.5);
    let printed = scratch.treeforge("compile model.json -o m.c --check").exits_with(1);
    assert!(printed.stderr.contains("m.c: is stale"), "{}", printed.stderr);
    assert_eq!(scratch.read("m.c"), before);
}

#[test]
fn a_failure_names_its_cause_and_leaves_the_old_file() {
    let scratch = with_model(1.0);
    scratch.write("cut.json", &scratch.read("model.json")[..200]);
    scratch.write("m.c", "old");
    for (arguments, code, cause) in [
        ("absent.json -o m.c", 1, "absent.json"),
        ("cut.json -o m.c", 1, "cut.json"),
        ("model.json -o m.c --name 9;", 1, "must start with a letter"),
        ("model.json -o m.c --layout fast", 2, "if-else"),
        ("model.json -o m.txt", 2, "--lang"),
        ("model.json --output m.c", 2, "to name the file, use '-o m.c'"),
        ("model.json -o m.c --output f16", 2, "[possible values: f64, f32, i32, i16]"),
        ("model.json -o model.json --lang rust", 1, "is also an input"),
    ] {
        let printed = scratch.treeforge(&format!("compile {arguments}")).exits_with(code);
        assert!(printed.stderr.contains(cause), "{arguments}: {}", printed.stderr);
        assert_eq!(scratch.read("m.c"), "old");
    }
}
