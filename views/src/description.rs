//! What a model takes, what it predicts, and how large it is.

use std::fmt;

use treeforge_model::prose::{counted, excerpt, percent};
use treeforge_model::{Feature, Json, Kind, Model, Precision, date};

use crate::plain::{interval_levels, kind, row, size, target_phrase, thresholds, write_table};
use crate::words::numbers::exact;

/// A model's size, targets, options and features, to be [displayed](fmt::Display).
#[derive(Clone, Copy)]
pub struct Description<'m> {
    model: &'m Model,
}

impl<'m> Description<'m> {
    /// Describes this model.
    pub fn new(model: &'m Model) -> Self {
        Self { model }
    }
}

impl fmt::Display for Description<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = self.model;
        let nodes = counted(model.n_nodes(), "node", "nodes");
        let mut facts =
            vec![row!["kind", kind(model)], row!["size", format!("{}, {nodes}", size(model))]];
        facts.extend(model.targets.iter().map(|target| row!["target", target_phrase(target)]));
        facts.push(row!["inputs", model.input_precision]);
        if !model.missing_marks.is_empty() {
            let marks = Vec::from_iter(model.missing_marks.iter().map(|mark| excerpt(mark)));
            facts.push(row!["also missing", marks.join(", ")]);
        }
        facts.push(row!["link", Json::from(model.link).plain()]);
        if let Some(curve) = model.calibration.first() {
            let members = counted(model.n_members(), "member", "members");
            facts.push(row!["calibration", format!("{}, {members}", curve.kind())]);
        }
        facts.extend(thresholds(model).map(|rule| row!["threshold", rule]));
        facts.extend(interval_levels(model).map(|levels| row!["intervals", levels]));
        if !model.training.source.is_empty() {
            facts.push(row!["source", model.training.source]);
        }
        let parameters = model.training.parameters.iter();
        facts.extend(parameters.map(|(name, value)| row![format!("  {name}"), value.plain()]));
        write_table(out, &facts, 2)?;

        let mut features = vec![row!["feature", "holds", "importance"]];
        for (feature, share) in model.features.iter().zip(model.importances()) {
            features.push(row![
                feature.name,
                feature_phrase(feature, model.input_precision),
                percent(share)
            ]);
        }
        writeln!(out)?;
        write_table(out, &features, 2)
    }
}

fn feature_phrase(feature: &Feature, precision: Precision) -> String {
    let values = match (feature.kind, feature.n_categories(), feature.range) {
        (_, 0, _) if feature.takes_text() => return "categories".to_owned(),
        (_, count, _) if !feature.unnamed().is_empty() => {
            return counted(count, "category", "categories") + ", known by hash";
        }
        (Kind::Categorical, 0, _) => "category codes".to_owned(),
        (kind @ (Kind::Date | Kind::Time), _, range) => {
            let ends = range.into_iter().flatten().filter_map(|end| date::text(kind, end));
            let what = if kind == Kind::Date { "dates" } else { "times of day" };
            match &Vec::from_iter(ends)[..] {
                [first, last] => format!("{what}, {first} to {last}"),
                _ => what.to_owned(),
            }
        }
        (_, 0, Some([low, high])) => {
            let [low, high] = [low, high].map(|end| exact(end, precision));
            format!("numbers, {low} to {high}")
        }
        (_, 0, None) => return "numbers".to_owned(),
        (_, categories, _) => counted(categories, "category", "categories"),
    };
    if feature.has_missing { values + ", with gaps" } else { values }
}
