//! Models with the answers that they must give. `oracle.py` describes the files.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;
use treeforge_model::Model;

use crate::support::repository;

/// CatBoost's `exp` is an approximation of its own.
const LINK_TOLERANCE: f64 = 1e-15;

pub(super) struct Case {
    pub(super) path: PathBuf,
    pub(super) model: Model,
    /// Each row's cells.
    pub(super) texts: Vec<Vec<String>>,
    raw: Vec<Vec<f64>>,
    /// These may be for fewer rows, or for none.
    outputs: Vec<Vec<f64>>,
    classes: Vec<Vec<String>>,
    pub(super) contributions: Vec<Vec<f64>>,
}

pub(super) fn fixture(name: &str) -> PathBuf {
    repository("tests/catboost/fixtures").join(name)
}

/// The fixtures, or what the oracle wrote to the folder that `TREEFORGE_CATBOOST_CASES` names.
pub(super) fn all() -> Vec<Case> {
    let folder = env::var_os("TREEFORGE_CATBOOST_CASES").map_or_else(|| fixture(""), PathBuf::from);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let mut models = Vec::from_iter(files.filter(|path| path.extension().unwrap() != "answers"));
    models.sort();
    assert!(!models.is_empty(), "{} holds no models", folder.display());
    models.iter().map(|path| Case::load(path)).collect()
}

impl Case {
    pub(super) fn load(path: &Path) -> Self {
        let answers = fs::read(path.with_extension("answers")).unwrap();
        let answers: Value = serde_json::from_slice(&answers).unwrap();
        let part = |key| answers.get(key).cloned().unwrap_or(Value::Array(Vec::new()));
        let [texts, classes] =
            ["rows", "classes"].map(|key| serde_json::from_value(part(key)).unwrap());
        let [raw, outputs, contributions] = ["raw", "outputs", "contributions"]
            .map(|key| serde_json::from_value(part(key)).unwrap());
        let model = Model::load(path).unwrap_or_else(|error| panic!("{error}"));
        let case =
            Self { path: path.to_owned(), model, texts, raw, outputs, classes, contributions };
        assert!(!case.raw.is_empty() && case.raw.len() == case.texts.len());
        case
    }

    /// The rows, with each category's code from the model's vocabulary.
    pub(super) fn rows(&self) -> Vec<Vec<f64>> {
        let features = self.model.features.iter().enumerate();
        let vocabularies = Vec::from_iter(
            features.map(|(at, feature)| feature.takes_text().then(|| self.model.vocabulary(at))),
        );
        let row = |texts: &Vec<String>| {
            let cells =
                texts.iter().zip(&vocabularies).map(|(text, vocabulary)| match vocabulary {
                    Some(vocabulary) => vocabulary.find(text).code().map_or(f64::NAN, f64::from),
                    None => text.parse().unwrap(),
                });
            cells.collect()
        };
        self.texts.iter().map(row).collect()
    }

    /// Checks the raw scores bit for bit.
    pub(super) fn check_raw(&self, row: usize, raw: &[f64]) {
        let bits = |scores: &[f64]| Vec::from_iter(scores.iter().map(|x| x.to_bits()));
        let expected = &self.raw[row];
        assert!(bits(raw) == bits(expected), "{}: {raw:?}, not {expected:?}", self.place(row));
    }

    /// Checks values or probabilities, as [`Model::predict`] orders them.
    pub(super) fn check_outputs(&self, row: usize, outputs: &[f64]) {
        let Some(expected) = self.outputs.get(row) else { return };
        // Only the second class of a target with one score is recorded.
        let has_cutoffs = usize::from(self.model.targets[0].cutoff.is_some());
        let found = Vec::from_iter(outputs.iter().skip(has_cutoffs).step_by(1 + has_cutoffs));
        let tolerance = if self.model.link.is_exact() { 0.0 } else { LINK_TOLERANCE };
        let is_near = |(found, expected): (&&f64, &f64)| {
            (*found - expected).abs() <= tolerance * expected.abs()
        };
        let agree = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
        assert!(agree, "{}: {found:?}, not {expected:?}", self.place(row));
    }

    /// Checks each target's class, given as its index.
    pub(super) fn check_classes(&self, row: usize, classes: &[usize]) {
        let Some(expected) = self.classes.get(row) else { return };
        let names = self.model.targets.iter().zip(classes).map(|(target, &k)| &target.classes[k]);
        assert!(
            names.clone().eq(expected),
            "{}: {:?}, not {expected:?}",
            self.place(row),
            Vec::from_iter(names)
        );
    }

    pub(super) fn place(&self, row: usize) -> String {
        format!("{}, row {:?}", self.path.display(), self.texts[row])
    }
}
