//! The README and docs/, followed to the letter.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::project::{Project, SERDE};
use crate::support::{Run, Scratch, repository};

/// The README comes first.
fn pages() -> Vec<PathBuf> {
    let folders =
        ["docs", "docs/benchmarks"].map(|folder| fs::read_dir(repository(folder)).unwrap());
    let files = folders.into_iter().flatten().map(|file| file.unwrap().path());
    let mut pages: Vec<_> =
        files.filter(|file| file.extension().is_some_and(|kind| kind == "md")).collect();
    pages.sort();
    pages.insert(0, repository("README.md"));
    pages
}

/// A page's code blocks that are marked with just this language.
fn blocks(page: &Path, language: &str) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().replace('\r', "");
    let fenced = text.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(|(mark, _)| *mark == language).map(|(_, code)| code.to_owned() + "\n").collect()
}

/// Runs a page's shell blocks in a folder that holds what a checkout would.
fn follow(page: &Path) -> Scratch {
    let scratch = Scratch::new();
    for folder in ["data", "examples/standalone", "examples/c"] {
        for file in fs::read_dir(repository(folder)).unwrap().map(|file| file.unwrap().path()) {
            let name = format!("{folder}/{}", file.file_name().unwrap().display());
            scratch.write(&name, fs::read(file).unwrap_or_default());
        }
    }
    let installed = Path::new(env!("CARGO_BIN_EXE_treeforge")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths([installed].into_iter().chain(env::split_paths(&path))).unwrap();
    // The command under test stands in for the one that the README installs.
    let script = blocks(page, "sh").concat().replace("cargo install --locked --path . &&", "");
    scratch.command("sh").env("PATH", path).args(["-ec", &script]).succeeds();
    scratch
}

#[test]
fn the_commands_run() {
    let pages: Vec<_> = pages().into_iter().filter(|page| !blocks(page, "sh").is_empty()).collect();
    assert!(pages.len() >= 5, "{pages:?}");
    pages[1..].iter().for_each(|page| drop(follow(page)));

    let checkout = follow(&pages[0]);
    checkout.write("main.rs", blocks(&pages[0], "rust caller").concat());
    let run = ["-ec", "rustc --edition 2024 -D warnings main.rs && ./main"];
    assert_eq!(checkout.command("sh").args(run).succeeds().stdout, "Gentoo\n");

    let generated = checkout.read("penguins.rs");
    let [shown] = &blocks(&pages[0], "rust generated")[..] else {
        panic!("the README shows one function")
    };
    assert!(generated.contains(shown), "the README's code is stale:\n{generated}");
}

/// A block with a `main` is a build script, and any other is the body of a function.
#[test]
fn the_rust_snippets_run() {
    let crates = ["codegen", "macros", "model", "table", "trainer", "views"];
    let crates = crates.map(|name| format!("treeforge-{name}.path = \"../../{name}\"\n")).concat();
    let manifest = format!(
        "[package]\nname = 'manual'\nedition = '2024'\n[dependencies]\n{crates}{SERDE}\n[build-dependencies]\n{crates}[workspace]\n"
    );
    let project = Project::with_manifest("manual", &manifest);
    let checkout = follow(&repository("docs/embedding.md"));
    for file in
        ["data/houses.csv", "data/penguins.csv", "models/houses.json", "models/penguins.json"]
    {
        project.write(file, &checkout.read(file));
    }

    let (mut script, mut program) = (String::new(), String::new());
    for snippet in pages().iter().flat_map(|page| blocks(page, "rust")) {
        match snippet.contains("fn main()") {
            true => writeln!(script, "{{\n{snippet}main()?;\n}}").unwrap(),
            false => writeln!(program, "{{\n{snippet}}}").unwrap(),
        }
    }
    for (file, body) in [("build.rs", script), ("src/main.rs", program)] {
        assert!(!body.is_empty(), "no snippets for {file}");
        project.write(file, &format!("#![allow(unused)]\nfn main() -> Result<(), Box<dyn std::error::Error>> {{\n{body}Ok(())\n}}\n"));
    }
    project.run();
}

#[test]
fn the_links_lead_somewhere() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for link in links.filter(|link| !link.starts_with("http")) {
            assert!(page.with_file_name(".").join(link).exists(), "{}: {link}", page.display());
        }
    }
}
