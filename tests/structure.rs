//! Each crate's files import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// The source folder of each crate.
const CRATES: [&str; 8] = [
    "model/src",
    "table/src",
    "trainer/src",
    "codegen/src",
    "views/src",
    "macros/src",
    "python/src",
    "cli",
];

/// The top-level modules of codegen. Each may use only those on earlier lines.
const LAYERS: &[&[&str]] = &[
    &["types", "names", "overwrite"],
    &["scales"],
    &["options"],
    &["target"],
    &["lower"],
    &["choose"],
    &["ir"],
    &["emit"],
    &["print", "notes", "fixed_point", "code_size"],
    &["generate"],
    &["budget"],
    &["build_script"],
];

/// A module or an item, from the crate's root.
type ItemPath = Vec<String>;

/// Every path that each file names within the crate.
struct Crate(BTreeMap<ItemPath, Vec<ItemPath>>);

impl Crate {
    fn read(folder: &str) -> Self {
        let mut files = BTreeMap::new();
        read_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[], &mut files);
        Self::of(&files)
    }

    fn of(files: &BTreeMap<ItemPath, String>) -> Self {
        let paths = |module: &ItemPath, source: &str| {
            let named = named_paths(source).into_iter();
            named.filter_map(|path| absolute(module, &path, files)).collect()
        };
        Self(files.iter().map(|(module, source)| (module.clone(), paths(module, source))).collect())
    }

    /// The file that defines an item, through any re-exports.
    fn home(&self, path: &[String]) -> ItemPath {
        let length =
            (0..=path.len()).rfind(|length| self.0.contains_key(&path[..*length])).unwrap();
        let (module, item) = (&path[..length], path.get(length));
        let from_child = |other: &&ItemPath| {
            other.len() > length + 1 && other.starts_with(module) && other.last() == item
        };
        self.0[module].iter().find(from_child).map_or(module.to_vec(), |other| self.home(other))
    }

    /// Each file with a file that it uses, other than itself and the modules within or around it.
    fn imports(&self) -> BTreeSet<(ItemPath, ItemPath)> {
        let all = self
            .0
            .iter()
            .flat_map(|(module, paths)| paths.iter().map(|path| (module.clone(), self.home(path))));
        all.filter(|(from, to)| !from.starts_with(to) && !to.starts_with(from)).collect()
    }

    fn upward_imports(&self) -> Vec<String> {
        let layer = |module: &ItemPath| {
            let layer = LAYERS.iter().position(|layer| layer.contains(&&*module[0]));
            layer.unwrap_or_else(|| panic!("give {} its place in LAYERS", module[0]))
        };
        let imports = self.imports();
        described(imports.iter().filter(|(from, to)| from[0] != to[0] && layer(from) <= layer(to)))
    }

    fn mutual_imports(&self) -> Vec<String> {
        let imports = self.imports();
        described(imports.iter().filter(|(from, to)| imports.contains(&(to.clone(), from.clone()))))
    }
}

fn described<'a>(imports: impl Iterator<Item = &'a (ItemPath, ItemPath)>) -> Vec<String> {
    imports.map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::"))).collect()
}

fn read_folder(folder: &Path, module: &[String], files: &mut BTreeMap<ItemPath, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let stem = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let inner = if ["mod", "lib", "main"].contains(&&*stem) {
            module.to_vec()
        } else {
            [module, &[stem]].concat()
        };
        if path.is_dir() {
            read_folder(&path, &inner, files);
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            // A library and its executable share the root.
            *files.entry(inner).or_default() += &fs::read_to_string(path).unwrap();
        }
    }
}

/// The paths in a file's code above its unit tests, with the braces of `use` multiplied out.
fn named_paths(source: &str) -> Vec<ItemPath> {
    let lines = source.lines().take_while(|line| *line != "mod tests {");
    let code = Vec::from_iter(lines.map(|line| line.split("//").next().unwrap())).join(" ");
    let (mut paths, mut path, mut prefixes) = (Vec::new(), String::new(), Vec::new());
    for character in code.chars() {
        if character.is_alphanumeric() || "_:".contains(character) {
            path.push(character);
            continue;
        }
        let path = std::mem::take(&mut path);
        if character == '{' && path.ends_with("::") {
            prefixes.push(path);
            continue;
        }
        let whole = prefixes.concat() + &path;
        if whole.contains("::") && !path.is_empty() {
            paths.push(whole.split("::").map(String::from).collect());
        }
        if character == '}' {
            prefixes.pop();
        }
    }
    paths
}

/// `None` if a path does not start from the crate's root, a parent or a child.
fn absolute(
    module: &[String],
    path: &[String],
    files: &BTreeMap<ItemPath, String>,
) -> Option<ItemPath> {
    match &*path[0] {
        "crate" => Some(path[1..].to_vec()),
        "super" => {
            let ups = path.iter().take_while(|step| *step == "super").count();
            Some([&module[..module.len() - ups], &path[ups..]].concat())
        }
        _ => files.contains_key(&[module, &path[..1]].concat()).then(|| [module, path].concat()),
    }
}

#[test]
fn no_stage_imports_a_later_one() {
    assert_eq!(Crate::read("codegen/src").upward_imports(), [""; 0]);
}

#[test]
fn no_two_files_import_each_other() {
    let mutual = CRATES.map(|folder| Crate::read(folder).mutual_imports());
    assert_eq!(mutual.concat(), [""; 0]);
}

#[test]
fn kernels_never_read_the_options() {
    for (module, paths) in Crate::read("codegen/src").0 {
        let name = module.join("::");
        let is_exempt = !name.starts_with("choose") && !name.starts_with("emit::");
        assert!(is_exempt || !paths.iter().flatten().any(|step| step == "Options"), "{name}");
    }
}

#[test]
fn faults_are_seen_through_braces_and_re_exports() {
    let files = [
        ("", "pub use emit::Entries;"),
        ("emit", "use entries::Entries; use sums::Sums;"),
        ("emit entries", "use super::{Other, Sums};"),
        ("emit sums", "fn f(_: super::Entries) {}"),
        ("lower", "use crate::{\n    Entries,\n};"),
    ];
    let path = |name: &str| name.split_whitespace().map(String::from).collect();
    let faulty = Crate::of(&files.map(|(name, source)| (path(name), source.to_owned())).into());
    assert_eq!(faulty.upward_imports(), ["lower uses emit::entries"]);
    let mutual = ["emit::entries uses emit::sums", "emit::sums uses emit::entries"];
    assert_eq!(faulty.mutual_imports(), mutual);
}
