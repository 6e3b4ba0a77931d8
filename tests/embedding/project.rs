//! A user's Cargo project, which depends on this repository's crates.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Run, repository};

/// The dependencies of a program that reads requests.
pub(crate) const SERDE: &str = "serde = { version = '1', default-features = false }\n\
                                serde_json = { version = '1', features = ['float_roundtrip'] }";

/// It builds in the workspace's target folder, to reuse its dependencies. Warnings are errors.
pub(crate) struct Project(PathBuf);

impl Project {
    /// A package with the macro as a dependency, and the generator as a build dependency.
    pub(crate) fn new(name: &str) -> Self {
        Self::with_dependencies(name, "")
    }

    /// The same, with further lines among the dependencies.
    pub(crate) fn with_dependencies(name: &str, lines: &str) -> Self {
        let manifest = format!(
            "[package]\nname = '{name}'\nedition = '2024'\n\
             [dependencies]\ntreeforge-macros.path = \"../../macros\"\n{lines}\n\
             [build-dependencies]\ntreeforge-codegen.path = \"../../codegen\"\n\
             [workspace]\n"
        );
        Self::with_manifest(name, &manifest)
    }

    /// A copy of one of the examples.
    pub(crate) fn example(name: &str) -> Self {
        let original = repository("examples").join(name);
        let manifest = fs::read_to_string(original.join("Cargo.toml")).unwrap();
        let project = Self::with_manifest(name, &manifest);
        for folder in ["", "src", "models"].into_iter().filter(|name| original.join(name).exists())
        {
            for file in fs::read_dir(original.join(folder)).unwrap().map(Result::unwrap) {
                let name = Path::new(folder).join(file.file_name());
                if name
                    .extension()
                    .is_some_and(|kind| kind == "rs" || kind == "json" || kind == "csv")
                {
                    project.write(name, &relocate(&fs::read_to_string(file.path()).unwrap()));
                }
            }
        }
        project
    }

    pub(crate) fn with_manifest(name: &str, manifest: &str) -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name));
        if project.0.exists() {
            fs::remove_dir_all(&project.0).unwrap();
        }
        project.write("Cargo.toml", &(relocate(manifest) + "[lints.rust]\nwarnings = 'deny'\n"));
        project.write("Cargo.lock", &fs::read_to_string(repository("Cargo.lock")).unwrap());
        project
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn write(&self, name: impl AsRef<Path>, contents: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub(crate) fn cargo(&self, subcommand: &str) -> Command {
        let mut command = self.verbose_cargo(subcommand);
        command.arg("--quiet");
        command
    }

    pub(crate) fn verbose_cargo(&self, subcommand: &str) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.current_dir(&self.0).args([subcommand, "--config=profile.dev.debug=0"]);
        command.env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap());
        command
    }

    /// What the program prints.
    #[track_caller]
    pub(crate) fn run(&self) -> String {
        self.cargo("run").succeeds().stdout
    }
}

/// Points the paths that lead out of an example at the repository.
fn relocate(text: &str) -> String {
    let root = repository("").display().to_string().replace('\\', "/");
    text.replace("\"../../", &format!("\"{root}"))
}
