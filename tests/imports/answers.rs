//! Models with the answers that they must give. `oracle/answers.py` describes the files.

use std::fs;
use std::path::{Path, PathBuf};

use treeforge_model::{Feature, Importer, Model, Precision};

use crate::support::repository;

pub(super) struct Case {
    pub(super) path: PathBuf,
    pub(super) model: Model,
    pub(super) answers: Vec<Answer>,
}

/// What the source library gave for a row. All but the first two may be empty.
pub(super) struct Answer {
    pub(super) row: Vec<f64>,
    pub(super) raw: Vec<f64>,
    pub(super) linked: Vec<f64>,
    pub(super) classes: Vec<String>,
    pub(super) contributions: Vec<f64>,
}

/// The fixtures, or what the oracle wrote to the folder that `TREEFORGE_IMPORT_CASES` names.
pub(super) fn library_cases() -> Vec<Case> {
    let folder = std::env::var_os("TREEFORGE_IMPORT_CASES");
    cases_in(&folder.map_or_else(|| repository("tests/imports/fixtures"), PathBuf::from))
}

pub(super) fn cases_in(folder: &Path) -> Vec<Case> {
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut models: Vec<_> = files.filter(|path| path.extension().unwrap() != "answers").collect();
    models.sort();
    assert!(!models.is_empty(), "{} holds no models", folder.display());
    models.into_iter().map(Case::load).collect()
}

impl Case {
    fn load(path: PathBuf) -> Self {
        let importer = Importer::new().all_trees(path.ends_with("xgboost-all-trees.json"));
        let model = importer.load(&path).unwrap_or_else(|error| panic!("{error}")).model;
        let text = fs::read_to_string(path.with_added_extension("answers")).unwrap();
        let answers: Vec<_> = text.lines().map(|line| Answer::parse(line, &model)).collect();
        assert!(!answers.is_empty(), "{} has no answers", path.display());
        Self { path, model, answers }
    }

    /// All the rows, one after another.
    pub(super) fn rows(&self) -> Vec<f64> {
        self.answers.iter().flat_map(|answer| &answer.row).copied().collect()
    }

    /// Checks the raw scores bit for bit.
    pub(super) fn check_raw(&self, answer: &Answer, raw: &[f64]) {
        let bits = |scores: &[f64]| scores.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
        let same = bits(raw) == bits(&answer.raw);
        assert!(same, "{}: raw scores {raw:?}, not {:?}", self.place(answer), answer.raw);
    }

    /// Checks values or probabilities, as [`Model::predict`] orders them, to within `ulps`.
    pub(super) fn check_outputs(&self, answer: &Answer, outputs: &[f64], ulps: u64) {
        // The libraries give only the second class of a target with one score.
        let has_cutoffs = self.model.targets[0].cutoff.is_some();
        let linked = outputs.iter().skip(has_cutoffs.into()).step_by(1 + usize::from(has_cutoffs));
        let position = |x: f64| match self.model.score_precision {
            Precision::F32 => u64::from((x as f32).to_bits()),
            Precision::F64 => x.to_bits(),
        };
        assert!(answer.linked.is_empty() || answer.linked.len() == linked.len());
        for (&found, &expected) in linked.zip(&answer.linked) {
            let apart = position(found).abs_diff(position(expected));
            let place = || self.place(answer);
            assert!(apart <= ulps, "{}: {found} is {apart} ulps from {expected}", place());
        }
    }

    /// Checks each target's class, given as its index.
    pub(super) fn check_classes(&self, answer: &Answer, classes: &[usize]) {
        let targets = self.model.targets.iter().zip(classes);
        let names: Vec<_> =
            targets.filter_map(|(target, &k)| target.classes.get(k).cloned()).collect();
        assert_eq!(names, answer.classes, "{}", self.place(answer));
    }

    pub(super) fn place(&self, answer: &Answer) -> String {
        format!("{}, row {:?}", self.path.display(), answer.row)
    }
}

impl Answer {
    fn parse(line: &str, model: &Model) -> Self {
        let mut groups = line.split('\t');
        let mut words = || groups.next().unwrap_or("").split_whitespace();
        let score = |word: &str| match model.score_precision {
            Precision::F32 => word.parse::<f32>().unwrap().into(),
            Precision::F64 => word.parse::<f64>().unwrap(),
        };
        Self {
            row: words().zip(&model.features).map(|(word, feature)| input(word, feature)).collect(),
            raw: words().map(score).collect(),
            linked: words().map(score).collect(),
            classes: words().map(str::to_owned).collect(),
            contributions: words().map(score).collect(),
        }
    }
}

fn input(word: &str, feature: &Feature) -> f64 {
    let Some(name) = word.strip_prefix('\'') else {
        return word.parse().unwrap();
    };
    let code = feature.categories.iter().position(|category| category == name);
    code.map_or(f64::NAN, |code| code as f64)
}
