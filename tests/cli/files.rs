//! No run damages a file.

use std::io::{Read, Write};
use std::process::Stdio;

use super::*;

fn long_table() -> String {
    "x,y\n".to_owned() + &"1,1\n".repeat(200_000)
}

fn files_in(scratch: &Scratch) -> usize {
    fs::read_dir(scratch.path("")).unwrap().count()
}

#[test]
fn an_output_that_is_an_input_is_refused() {
    let scratch = fitted(STEPS);
    let model = scratch.read("model.json");
    fs::hard_link(scratch.path("steps.csv"), scratch.path("link.csv")).unwrap();
    for arguments in [
        "train steps.csv --target y -o ./steps.csv",
        "train steps.csv --target y -o link.csv",
        "train table.csv --target y --validation steps.csv -o steps.csv",
        "predict model.json steps.csv -o steps.csv",
        "predict model.json steps.csv -o model.json",
        "prune model.json --ccp-alpha 1 -o model.json",
        "import model.json -o model.json",
        "merge model.json -o model.json",
    ] {
        assert_fails(&scratch, arguments, 1, &["is also an input"]);
    }
    let mut piped = scratch.treeforge("train - --target y -o steps.csv");
    piped.stdin(fs::File::open(scratch.path("steps.csv")).unwrap()).exits_with(1);
    assert_eq!((scratch.read("steps.csv"), scratch.read("model.json")), (STEPS.into(), model));
}

#[test]
fn a_bad_output_path_fails_before_the_work() {
    let scratch = folder();
    assert_fails(&scratch, "train absent.csv --target y -o no/model.json", 1, &["no folder no"]);
    assert_fails(&scratch, "train absent.csv --target y -o .", 1, &["is a folder"]);
}

#[test]
fn a_fault_in_a_late_row_leaves_the_old_output() {
    let scratch = fitted(STEPS);
    scratch.write("long.csv", long_table() + "oops,1\n");
    scratch.write("out.csv", "old");
    let before = files_in(&scratch);
    assert_fails(&scratch, "predict model.json long.csv -o out.csv", 1, &["long.csv: line 200002"]);
    assert_eq!((scratch.read("out.csv"), files_in(&scratch)), ("old".into(), before));
}

#[test]
fn a_killed_run_leaves_the_old_output() {
    let scratch = fitted(STEPS);
    scratch.write("out.csv", "old");
    let before = files_in(&scratch);
    let mut command = scratch.treeforge("predict model.json - -o out.csv");
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the run is under way when this returns.
    child.stdin.as_mut().unwrap().write_all(long_table().as_bytes()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.read("out.csv"), "old");
    // Only Linux has files without a name to draft in.
    assert!(files_in(&scratch) == before || !cfg!(target_os = "linux"));
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_midway_leaves_the_old_output() {
    let scratch = folder();
    scratch.write("model.json", "old");
    let before = files_in(&scratch);
    // A limit on file size fails a write as a full disk does.
    let script =
        "trap '' XFSZ; ulimit -f 1; exec \"$0\" train houses.csv --target price -o model.json";
    let printed =
        scratch.command("sh").args(["-c", script, env!("CARGO_BIN_EXE_treeforge")]).exits_with(1);
    assert_mentions(&printed.stderr, &["error: model.json: "]);
    assert_eq!((scratch.read("model.json"), files_in(&scratch)), ("old".into(), before));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let scratch = fitted(STEPS);
    scratch.write("long.csv", long_table());
    let mut command = scratch.treeforge("predict model.json long.csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert_eq!((ended.status.code(), ended.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_header_is_replaced_only_if_treeforge_wrote_it() {
    let scratch = fitted(STEPS);
    scratch.write("w.h", "int mine(void);\n");
    assert_fails(&scratch, "compile model.json -o w.c", 1, &["w.h", "did not write it"]);
    assert_eq!(scratch.read("w.h"), "int mine(void);\n");
    assert!(!scratch.path("w.c").exists());

    // Named, it is the user's to give up; after that it is ours.
    scratch.treeforge("compile model.json -o w.h").succeeds();
    scratch.treeforge("compile model.json -o w.c").succeeds();
}

#[test]
fn a_read_only_output_is_refused_but_can_be_checked() {
    let scratch = fitted(STEPS);
    scratch.treeforge("compile model.json -o m.rs").succeeds();
    let mut permissions = fs::metadata(scratch.path("m.rs")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(scratch.path("m.rs"), permissions).unwrap();
    for command in
        ["compile model.json", "predict model.json steps.csv", "train absent.csv --target y"]
    {
        assert_fails(&scratch, &format!("{command} -o m.rs"), 1, &["m.rs: is read-only"]);
    }
    scratch.treeforge("compile model.json -o m.rs --check").succeeds();
}

#[test]
#[cfg(unix)]
fn a_descriptor_is_written_through() {
    let scratch = fitted(STEPS);
    let rows = scratch.treeforge("predict model.json steps.csv").succeeds().stdout;
    let script = "run() { \"$0\" predict model.json steps.csv -o \"$1\"; }
        { echo first; run /dev/stdout; echo second; } > log
        run /dev/stdout >> log
        run /dev/fd/3 3>> log";
    scratch.command("sh").args(["-ec", script, env!("CARGO_BIN_EXE_treeforge")]).succeeds();
    assert_eq!(scratch.read("log"), format!("first\n{rows}second\n{rows}{rows}"));
}

#[test]
fn a_build_script_spares_files_that_treeforge_did_not_write() {
    use treeforge_codegen::{Build, Language};

    let scratch = fitted(STEPS);
    let build = Build::new(scratch.path("model.json")).out_dir(scratch.path(""));
    for (language, file) in [(Language::Rust, "model.rs"), (Language::C, "model.h")] {
        let compile = || build.clone().language(language).compile();
        scratch.write(file, "// mine");
        assert_mentions(&compile().unwrap_err().to_string(), &[file, "did not write it"]);
        assert_eq!(scratch.read(file), "// mine");
        fs::remove_file(scratch.path(file)).unwrap();
        compile().and_then(|_| compile()).unwrap();
    }
}

#[test]
fn text_is_not_written_under_the_name_of_a_binary_format() {
    let scratch = fitted(STEPS);
    for (command, file) in [("predict", "a.xlsx"), ("explain", "a.PARQUET"), ("report", "a.pdf")] {
        let arguments = format!("{command} model.json steps.csv -o {file}");
        assert_fails(&scratch, &arguments, 2, &[file, "plain text"]);
        assert!(!scratch.path(file).exists());
    }
}
