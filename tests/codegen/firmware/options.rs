//! What `compile` reports, publishes and refuses.

use treeforge_codegen::Language;
use treeforge_model::Model;

use super::bit_for_each;
use crate::codegen::random::{Recipe, Task};
use crate::support::generated::compiler;
use crate::support::{Run, Scratch};

fn with_model(model: &Model) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("model.json", model.to_json());
    scratch
}

/// Builds `m.h` into a program with this body, and gives what it prints.
fn run_c(scratch: &Scratch, body: &str) -> String {
    let main =
        format!("#include <stdio.h>\n#include \"m.h\"\nint main(void) {{ {body} return 0; }}\n");
    scratch.write("main.c", main);
    compiler(scratch, Language::C).args(["main.c", "-o", "main"]).succeeds();
    scratch.command(scratch.path("main")).succeeds().stdout
}

#[test]
fn the_report_gives_the_compilers_sizes_and_the_deepest_paths() {
    let scratch = with_model(&bit_for_each(&[1.5, 2.5, 7.5]));
    let report = scratch
        .treeforge("compile model.json -o m.h --layout compact --input i16")
        .succeeds()
        .stderr;
    let bytes = run_c(&scratch, r#"printf("%d", (int)(sizeof m_nodes + sizeof m_tags));"#);
    // `.ci/checks/firmware` holds this bound against a linker.
    let code: usize =
        report.split("at most ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    let flash = code + bytes.parse::<usize>().unwrap();
    assert_eq!(
        report,
        format!(
            "table bytes: {bytes} for predict\n\
             code bytes: at most {code} on a Cortex-M0, so at most {flash} of flash\n\
             comparisons: at most 3 for a row\n\
             forms: compact for predict, predict_raw, predict_batch\n"
        )
    );
}

#[test]
fn scales_are_published() {
    let mut parts = bit_for_each(&[0.123, 2.5, 0.7, 9.0]).into_parts();
    parts.features[0].range = Some([-4.0, 0.5]);
    parts.features[1].whole_numbers = Some(true);
    parts.features[3].whole_numbers = Some(true);
    parts.features[3].range = Some([0.0, 1e6]);
    parts.features[2].name = "mass, kg".into();
    let scratch = with_model(&Model::new(parts).unwrap());
    let mut command =
        scratch.treeforge("compile model.json -o m.h --input i16 --output i16 --missing --scale");
    let report = command.arg("auto,mass, kg=2.5").succeeds().stderr;
    assert!(report.contains("a prediction divided by 2048.0 is within"), "{report}");
    let body = r#"const double s[] = M_SCALES;
        printf("%g %g %g %g %d %d %g", s[0], s[1], M_SCALE_MASS_KG, s[3], M_SCALE_F0, M_MISSING, M_OUTPUT_SCALE);"#;
    assert_eq!(run_c(&scratch, body), "1000 1 2.5 0.01 1000 -32768 2048");
}

#[test]
fn a_scale_reaches_every_feature_that_may_have_fractions() {
    let mut parts = bit_for_each(&[80.5, 80.5]).into_parts();
    parts.features[1].whole_numbers = Some(true);
    let scratch = with_model(&Model::new(parts).unwrap());
    let report =
        scratch.treeforge("compile model.json -o m.h --input i16 --scale 10").succeeds().stderr;
    assert!(report.contains("the scale is 1 for \"f1\"\n"), "{report}");
    assert_eq!(run_c(&scratch, r#"printf("%d %d", M_SCALE_F0, M_SCALE_F1);"#), "10 1");
}

#[test]
fn options_that_do_not_suit_are_refused() {
    let scratch = with_model(&bit_for_each(&[0.123, 2.5]));
    scratch.write(
        "classes.json",
        Recipe { task: Task::Softmax(3), trees: 3, ..Recipe::SMALL }.model(1).to_json(),
    );
    let cases = [
        ("model.json --input i16", 1, "need a scale for each feature with fractions (\"f0\")"),
        ("model.json --input i16 --scale f9=10", 1, "f9"),
        ("model.json --input i16 --scale f0=1,f0=2", 1, "it has a scale already"),
        ("model.json --input i16 --scale 0", 2, "a scale must be from 1e-30 to 1e30"),
        ("model.json --input i16 --scale f0", 2, "\"f0\" is not a scale"),
        ("model.json --input f32 --scale 10", 1, "are for inputs of type i16 or i32"),
        (
            "model.json --output f32 --output-scale 10",
            1,
            "--output-scale is for outputs of type i16 or i32",
        ),
        ("model.json --output i16 --output-scale 20000", 1, "overflow 16 bits; 8192.0 would do"),
        (
            "model.json --layout compact --runtime-avx2",
            1,
            "--layout compact conflicts with --runtime-avx2",
        ),
        ("model.json --vote", 1, "only a forest of classification trees can vote"),
        ("model.json --leaf-bits 0", 1, "--leaf-bits must be from 1 to 15"),
        ("classes.json --output i32", 1, "fixed-point outputs are for regression"),
    ];
    for (arguments, code, expected) in cases {
        let message =
            scratch.treeforge(&format!("compile -o m.h {arguments}")).exits_with(code).stderr;
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert!(!scratch.path("m.h").exists());
}

#[test]
fn integer_inputs_get_tiles_only_where_there_are_vectors() {
    let recipe = Recipe { trees: 200, task: Task::Binary(1), ..Recipe::SMALL };
    let scratch = with_model(&recipe.model(1));
    let compile = "compile model.json -o m.c --input i16 --scale 100";
    let forms = |options: &str| {
        let report = scratch.treeforge(&format!("{compile} {options}")).succeeds().stderr;
        report.lines().find(|line| line.starts_with("forms: ")).unwrap().to_owned()
    };
    assert!(!forms("--no-fpu").contains("slices"));
    assert!(forms("").ends_with("slices for predict_batch, predict_proba_batch"));

    // Optimising for size turns vectors off, as a microcontroller's compiler does.
    compiler(&scratch, Language::C).args(["-Os", "-c", "m.c"]).succeeds();
    let preprocessed = compiler(&scratch, Language::C).args(["-Os", "-E", "m.c"]).succeeds().stdout;
    assert!(scratch.read("m.c").contains("planes") && !preprocessed.contains("planes"));
}

#[test]
fn the_self_test_notices_a_wrong_comparison() {
    let scratch = with_model(&bit_for_each(&[2.5, 700.5]));
    scratch
        .treeforge("compile model.json -o m.h --layout if-else --input i16 --self-test")
        .succeeds();
    let body = r#"printf("%d", m_self_test() > 0);"#;
    assert_eq!(run_c(&scratch, body), "0");
    let source = scratch.read("m.h");
    for wrong in ["<= 699", "<= 701"] {
        scratch.write("m.h", source.replace("<= 700", wrong));
        assert_eq!(run_c(&scratch, body), "1", "{wrong}");
    }
}
