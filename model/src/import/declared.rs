//! What the user says of a model, where its file cannot tell.

use std::collections::{BTreeMap, HashSet};

use super::hashed;
use super::signature::label;
use crate::prose::{counted, excerpt};
use crate::text::{Names, category_hash};
use crate::{Codes, Error, Feature, Json, Kind, Model, ModelParts, Naming, Test, ensure, error};

#[derive(Debug, Clone, Default)]
pub(super) struct Declared {
    /// Columns, each with its categories in the order of their codes.
    pub(super) categories: Vec<(String, Vec<String>)>,
    /// Lists of the columns whose cells hold codes.
    pub(super) codes: Vec<String>,
    pub(super) classes: Option<Vec<String>>,
    pub(super) missing_values: Vec<f64>,
    pub(super) threshold: Option<f64>,
}

/// What a feature's cells are said to hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cells<'a> {
    Names(&'a [String]),
    Codes,
}

/// Reads `a,b,c`, or a JSON list, which can hold any name.
pub(super) fn parse_names(text: &str) -> Result<Vec<String>, Error> {
    const FORMS: &str = r#"write a,b,c or, for names with commas, a JSON list: ["a,b","c"]"#;
    let not_a_list = || error!(Options, "{} is not a list of names; {FORMS}", excerpt(text));
    if text.trim_start().starts_with('[') {
        let list: Json = text.parse().map_err(|_| not_a_list())?;
        let is_name = |item: &Json| !matches!(item, Json::Null | Json::List(_) | Json::Object(_));
        let names = list.items().iter().map(|item| is_name(item).then(|| label(item)));
        return names.collect::<Option<_>>().ok_or_else(not_a_list);
    }
    let names = Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()));
    // Quotes would become part of a name, and the commas of `(0, 1],(1, 2]` would cut two in four.
    let is_cut = |name: &String| {
        name.is_empty()
            || name.starts_with('"')
            || name.matches(['(', '[']).count() > name.matches([')', ']']).count()
    };
    if names.iter().any(is_cut) { Err(not_a_list()) } else { Ok(names) }
}

impl Declared {
    /// What is said of each feature.
    pub(super) fn cells(&self, features: &[Feature]) -> Result<Vec<Option<Cells<'_>>>, Error> {
        let mut cells = vec![None; features.len()];
        if self.categories.is_empty() && self.codes.is_empty() {
            return Ok(cells);
        }
        let names = Names::new(features.iter().map(|feature| &feature.name));
        let mut declare = |at: usize, said| {
            let earlier = cells[at].replace(said);
            ensure!(
                earlier.is_none_or(|earlier| earlier == said),
                Options,
                "{} is given twice to `categories` or `codes`",
                excerpt(&features[at].name)
            );
            Ok(())
        };
        for (column, categories) in &self.categories {
            let at = names.find(column, "feature").map_err(|e| e.at("`categories`"))?;
            declare(at, Cells::Names(categories))?;
        }
        for at in names.find_all(&self.codes, "feature").map_err(|e| e.at("`codes`"))? {
            declare(at, Cells::Codes)?;
        }
        Ok(cells)
    }

    /// Refuses to move a category that the library's own file has named.
    pub(super) fn check_order(&self, features: &[Feature]) -> Result<(), Error> {
        for (feature, cells) in features.iter().zip(self.cells(features)?) {
            if let (Some(Cells::Names(names)), Naming::Known) = (cells, feature.naming)
                && feature.hashes.is_none()
            {
                check_same_order(feature, names, &feature.categories)?;
            }
        }
        Ok(())
    }

    /// The model with all of this written into it.
    pub(super) fn apply(&self, model: Model) -> Result<Model, Error> {
        let model = match self.threshold {
            Some(probability) => model.with_threshold(probability)?,
            None => model,
        };
        let cells = self.cells(&model.features)?;
        let has_cells = cells.iter().any(Option::is_some);
        if !has_cells && self.classes.is_none() && self.missing_values.is_empty() {
            return Ok(model);
        }
        let mut parts = model.into_parts();
        let needed = codes_in_sets(&parts);
        let mut hashed_names = BTreeMap::new();
        for (at, (feature, cells)) in parts.features.iter_mut().zip(cells).enumerate() {
            match cells {
                Some(cells) if feature.hashes.is_some() => {
                    let names = names_for_hashes(feature, cells)
                        .map_err(|e| e.at(excerpt(&feature.name)))?;
                    hashed_names.insert(at, names);
                }
                Some(Cells::Names(names)) => {
                    name_categories(feature, names, needed[at]).map_err(|e| {
                        e.at(format_args!("`categories` of {}", excerpt(&feature.name)))
                    })?
                }
                Some(Cells::Codes) => take_codes(feature),
                None => {}
            }
        }
        hashed::name(&mut parts, hashed_names)?;
        if let Some(classes) = &self.classes {
            name_classes(&mut parts, classes).map_err(|e| e.at("`classes`"))?;
        }
        if !self.missing_values.is_empty() {
            set_missing_values(&mut parts, &self.missing_values);
        }
        Model::new(parts)
    }
}

/// Checks that `names` gives none of the `saved` names another code.
pub(super) fn check_same_order(
    feature: &Feature,
    names: &[String],
    saved: &[String],
) -> Result<(), Error> {
    let is_saved: HashSet<_> = saved.iter().collect();
    for (code, name) in names.iter().enumerate() {
        ensure!(
            !is_saved.contains(name) || saved.get(code) == Some(name),
            Options,
            "`categories` gives {} of {} the code {code}, but the file gives it {}",
            excerpt(name),
            excerpt(&feature.name),
            saved.iter().take_while(|other| *other != name).count()
        );
    }
    Ok(())
}

/// For each feature, how many names it takes to reach the last code that a split lists.
fn codes_in_sets(parts: &ModelParts) -> Vec<usize> {
    let mut counts = vec![0; parts.features.len()];
    for split in parts.trees.iter().flat_map(|tree| tree.nodes()).flat_map(|node| &node.split) {
        if let Test::OneOf(codes) = &split.test
            && let Some(&last) = codes.last()
            && let Some(count) = counts.get_mut(split.feature)
        {
            *count = (*count).max(last as usize + 1);
        }
    }
    counts
}

fn name_categories(feature: &mut Feature, names: &[String], needed: usize) -> Result<(), Error> {
    check_distinct(names)?;
    let given = counted(names.len(), "name", "names");
    ensure!(needed <= names.len(), Options, "{given}, but the trees test code {}", needed - 1);
    if let Some([low, high]) = feature.range {
        let fits = 0.0 <= low && high < names.len() as f64;
        ensure!(fits, Options, "{given}, coded from 0, but training saw {low} to {high}");
    }
    if feature.kind == Kind::Numeric {
        feature.kind = Kind::Categorical;
        feature.codes = Codes::NonNegative;
    } else if feature.codes == Codes::Listed || feature.unseen_code.is_some() {
        // The first code past these names already has a meaning.
        let count = feature.categories.len();
        ensure!(names.len() == count, Options, "{given}, but it has {count} categories");
    }
    feature.categories = names.to_vec();
    feature.naming = Naming::Known;
    (feature.range, feature.whole_numbers) = (None, None);
    Ok(())
}

/// Checks what is said of a feature that knows its categories by their hashes.
fn names_for_hashes(feature: &mut Feature, cells: Cells) -> Result<Vec<String>, Error> {
    let Cells::Names(names) = cells else {
        return Err(error!(Options, "CatBoost takes its categories as text, so it has no `codes`"));
    };
    check_distinct(names).map_err(|e| e.at("`categories`"))?;
    let given = HashSet::<_>::from_iter(names.iter().map(|name| category_hash(name)));
    let own = feature.categories.iter().map(|name| category_hash(name));
    let matched = own.chain(feature.unnamed().to_vec()).filter(|hash| given.contains(hash)).count();
    let fits = matched > 0 || feature.n_categories() == 0;
    ensure!(fits, Options, "none of the `categories` is one that the model knows for it");
    if matched == feature.n_categories() {
        feature.naming = Naming::Known;
    }
    Ok(names.to_vec())
}

fn take_codes(feature: &mut Feature) {
    // Listed codes end where the names do, so those need names still.
    let count = if feature.codes == Codes::Listed { feature.categories.len() } else { 0 };
    feature.categories = (0..count).map(|code| code.to_string()).collect();
    feature.naming = Naming::Known;
    feature.unseen_code.take_if(|_| count == 0);
}

fn name_classes(parts: &mut ModelParts, names: &[String]) -> Result<(), Error> {
    check_distinct(names)?;
    for target in &mut parts.targets {
        let (given, count) = (counted(names.len(), "name", "names"), target.classes.len());
        ensure!(count > 0, Options, "this model predicts numbers, not classes");
        ensure!(names.len() == count, Options, "{given}, but the model has {count} classes");
        target.classes = names.to_vec();
        target.unlabelled = false;
    }
    Ok(())
}

fn check_distinct(names: &[String]) -> Result<(), Error> {
    ensure!(!names.is_empty(), Options, "the list is empty");
    let mut seen = HashSet::new();
    for name in names {
        ensure!(seen.insert(name), Options, "{} is listed twice", excerpt(name));
    }
    Ok(())
}

/// Makes these the numbers that are missing, besides NaN.
pub(super) fn set_missing_values(parts: &mut ModelParts, values: &[f64]) {
    // XGBoost alone compares its `missing` with a named category's code too.
    let reaches_codes = parts.training.source.starts_with("xgboost");
    for feature in &mut parts.features {
        let codes = 0.0..feature.n_categories() as f64;
        let applies = |x: &f64| codes.is_empty() || (reaches_codes && codes.contains(x));
        feature.missing_values =
            values.iter().copied().filter(|x| !x.is_nan()).filter(applies).collect();
        feature.has_missing |= !feature.missing_values.is_empty();
    }
}
