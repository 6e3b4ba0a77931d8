//! Models with the answers that they must give. `oracle/answers.py` describes the files.

use std::fs;
use std::path::{Path, PathBuf};

use treeforge_model::text::Match;
use treeforge_model::{Importer, Link, Model, Precision};

use crate::support::repository;

pub(super) struct Case {
    pub(super) path: PathBuf,
    /// What the importer must be told, as each option's name and text.
    pub(super) options: Vec<(String, String)>,
    pub(super) model: Model,
    pub(super) answers: Vec<Answer>,
}

/// What the source library gave for a row. All but the first three may be empty.
pub(super) struct Answer {
    /// The inputs as a table holds them.
    pub(super) cells: Vec<String>,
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
    let is_model = |path: &PathBuf| {
        !["answers", "csv"].map(Into::into).contains(&path.extension().unwrap().to_owned())
    };
    let mut models: Vec<_> = files.filter(is_model).collect();
    models.sort();
    assert!(!models.is_empty(), "{} holds no models", folder.display());
    models.into_iter().map(Case::load).collect()
}

impl Case {
    pub(super) fn fixture(name: &str) -> Self {
        Self::load(repository("tests/imports/fixtures").join(name))
    }

    fn load(path: PathBuf) -> Self {
        let text = fs::read_to_string(path.with_added_extension("answers")).unwrap();
        let options = text.lines().map_while(|line| line.strip_prefix("# ")?.split_once(' '));
        let options =
            Vec::from_iter(options.map(|(name, text)| (name.to_owned(), text.to_owned())));
        let mut importer = Importer::new();
        options.iter().for_each(|(name, text)| importer.set(name, text).unwrap());
        let model = importer.load(&path).unwrap_or_else(|error| panic!("{error}")).model;
        let lines = text.lines().skip(options.len());
        let answers: Vec<_> = lines.map(|line| Answer::parse(line, &model)).collect();
        assert!(!answers.is_empty(), "{} has no answers", path.display());
        Self { path, options, model, answers }
    }

    /// The options as flags.
    pub(super) fn flags(&self) -> String {
        let flag = |(name, text): &(String, String)| match name.as_str() {
            "all_trees" => "--all-trees".to_owned(),
            _ => format!("--{} {text}", name.replace('_', "-")),
        };
        Vec::from_iter(self.options.iter().map(flag)).join(" ")
    }

    /// The answers that a table can hold, which are those with no code in place of a name.
    pub(super) fn tabular(&self) -> impl Iterator<Item = &Answer> + Clone {
        self.answers.iter().filter(|answer| {
            let mut cells = answer.cells.iter().zip(&self.model.features);
            cells.all(|(cell, f)| f.categories.is_empty() || cell != "-0" && !cell.contains('.'))
        })
    }

    /// Those rows as CSV, each followed by `predictions` in the columns `y0`, `y1` and so on.
    /// Returns the table, and the list of those columns.
    pub(super) fn table(&self, predictions: impl Fn(&Answer) -> Vec<String>) -> (String, String) {
        let count = predictions(&self.answers[0]).len();
        let columns = Vec::from_iter((0..count).map(|k| format!("y{k}"))).join(",");
        let names = Vec::from_iter(self.model.features.iter().map(|feature| feature.name.as_str()));
        let mut table = format!("{},{columns}\n", names.join(","));
        for answer in self.tabular() {
            table += &format!("{},{}\n", answer.cells.join(","), predictions(answer).join(","));
        }
        (table, columns)
    }

    /// Numbers as Python writes those of the library's type.
    pub(super) fn written(&self, numbers: &[f64]) -> Vec<String> {
        let write = |&x: &f64| match self.model.score_precision {
            Precision::F32 => format!("{:?}", x as f32),
            Precision::F64 => format!("{x:?}"),
        };
        numbers.iter().map(write).collect()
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
            let is_near = (found - expected).abs() <= self.absolute_slack();
            assert!(
                apart <= ulps || is_near,
                "{}: {found} is {apart} ulps from {expected}",
                place()
            );
        }
    }

    /// Calibrated probabilities, and those of onnxruntime's sigmoid, are close in absolute terms.
    fn absolute_slack(&self) -> f64 {
        let model = &self.model;
        let is_onnx_sigmoid =
            model.training.source == "onnx" && matches!(model.link, Link::Sigmoid { .. });
        let is_calibrated = model.is_classifier() && !model.calibration.is_empty();
        let ulp = model.score_precision.next_up(1.0) - 1.0;
        ulp * if is_calibrated { 8.0 } else { 2.0 * f64::from(is_onnx_sigmoid) }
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
        let inputs = Vec::from_iter(words());
        let cell = |word: &&str| {
            if *word == "nan" { "" } else { word.trim_start_matches('\'') }.to_owned()
        };
        Self {
            cells: inputs.iter().map(cell).collect(),
            row: inputs.iter().enumerate().map(|(at, word)| input(word, model, at)).collect(),
            raw: words().map(score).collect(),
            linked: words().map(score).collect(),
            classes: words().map(str::to_owned).collect(),
            contributions: words().map(score).collect(),
        }
    }
}

fn input(word: &str, model: &Model, feature: usize) -> f64 {
    let Some(name) = word.strip_prefix('\'') else {
        return word.parse().unwrap();
    };
    let code = match model.vocabulary(feature).find(name) {
        Match::Unseen => model.features[feature].unseen_code,
        found => found.code(),
    };
    code.map_or(f64::NAN, f64::from)
}
