//! The Rust items that carry a model's names: constants and the `Features` struct.

use treeforge_model::Feature;

use super::{Rust, enums, serde, shape_name, type_name};
use crate::names::FeatureNames;
use crate::print::{SCALES_DOC, Syntax, Text};

pub(super) fn constants(rust: &Rust, text: &mut Text) {
    let unit = rust.unit;
    text.lines(format!("\n/// One input.\npub type Input = {};", type_name(unit.domain.inputs.ty)));
    text.lines(format!("/// A predicted number.\npub type Output = {};", type_name(unit.output)));
    for (name, doc, length) in unit.lengths() {
        text.lines(format!("/// {doc}\npub const {name}: usize = {length};"));
    }
    for constant in &unit.program.constants {
        let (name, value) = (constant.name, rust.expr(&constant.value));
        let ty = constant.alias.unwrap_or(type_name(constant.value.ty));
        text.lines(format!("/// {}\npub const {name}: {ty} = {value};", constant.doc));
    }
    if !unit.domain.scales.is_empty() {
        text.line(format!("\n/// {SCALES_DOC}"));
        let scales = unit.domain.scales.iter().map(|scale| format!("{scale:?}"));
        text.list("pub const SCALES: [f64; N_FEATURES] = [", scales, "];");
        text.line("\n/// [`SCALES`] by name.");
        text.open("pub mod scale {");
        for (field, scale) in unit.scales() {
            text.lines(format!(
                "/// `{field}`\npub const {}: f64 = {scale:?};",
                field.to_uppercase()
            ));
        }
        text.close("}");
    }
}

/// The input that stands for a missing value.
fn missing(rust: &Rust) -> &'static str {
    if rust.unit.domain.inputs.ty.is_float() { "Input::NAN" } else { "Input::MIN" }
}

pub(super) fn types(rust: &Rust, text: &mut Text, whole: bool) {
    let (model, names) = (rust.unit.model, &rust.unit.names);
    if !names.features.is_empty() {
        text.line("\n/// Each feature's position in a row.");
        text.open("pub mod feature {");
        for (index, FeatureNames { field, .. }) in names.features.iter().enumerate() {
            text.lines(format!(
                "/// `{field}`\npub const {}: usize = {index};",
                field.to_uppercase()
            ));
        }
        text.close("}");
    }
    if model.is_classifier() {
        text.line("\n/// The name of each class, in the order of the probabilities.");
        text.list(
            "pub const CLASS_NAMES: [&str; N_CLASSES] = [",
            quoted(rust.unit.class_names()),
            "];",
        );
    }
    if !names.classes.is_empty() {
        enums::class(text, &names.classes);
    }
    if model.features.iter().any(|feature| !feature.categories.is_empty()) {
        category_names(text, &model.features);
    }
    if whole {
        text.line("\n/// The name of each feature, in the order of a row.");
        let feature_names = quoted(model.features.iter().map(|feature| &feature.name));
        text.list("pub const FEATURE_NAMES: [&str; N_FEATURES] = [", feature_names, "];");
        if !names.features.is_empty() {
            features(rust, text);
        }
        enums::categories(rust, text);
    }
    if rust.unit.has_serde {
        serde::print(rust, text);
    }
}

fn quoted<'a>(names: impl IntoIterator<Item = &'a String>) -> impl Iterator<Item = String> {
    names.into_iter().map(|name| format!("{name:?}"))
}

fn category_names(text: &mut Text, features: &[Feature]) {
    text.line("\n/// Each feature's categories, where a name's position is its code.");
    text.open("pub static CATEGORY_NAMES: [&[&str]; N_FEATURES] = [");
    features.iter().for_each(|feature| text.list("&[", quoted(&feature.categories), "],"));
    text.close("];");
}

fn features(rust: &Rust, text: &mut Text) {
    let named = &rust.unit.names.features;
    let fields = || named.iter().enumerate().map(|(at, names)| (rust.unit.is_optional(at), names));
    let missing = missing(rust);
    text.lines(
        "\n/// A row, by name.\n#[derive(Debug, Clone, Copy, PartialEq)]\n#[allow(missing_docs)]",
    );
    text.open("pub struct Features {");
    for (is_optional, names @ FeatureNames { field, .. }) in fields() {
        let ty = names.own_type().unwrap_or("Input");
        text.line(if is_optional {
            format!("pub {field}: Option<{ty}>,")
        } else {
            format!("pub {field}: {ty},")
        });
    }
    text.close("}");

    text.line("");
    text.open("impl Features {");
    text.line("/// The row that the functions take.");
    text.open("pub const fn to_array(self) -> [Input; N_FEATURES] {");
    let inputs = fields().map(|(is_optional, names @ FeatureNames { field, .. })| {
        let code = if names.own_type().is_some() { ".code()" } else { "" };
        match is_optional {
            true => format!("match self.{field} {{ Some(x) => x{code}, None => {missing} }}"),
            false => format!("self.{field}{code}"),
        }
    });
    text.list("[", inputs, "]");
    text.close("}");
    for function in rust.unit.program.public_functions() {
        if let (name, Some(result), [row]) =
            (&function.name, &function.result, &function.parameters[..])
            && row.name() == "x"
        {
            text.lines(format!("\n/// [`{name}`] for this row."));
            text.open(format!(
                "pub {} {name}(&self) -> {} {{",
                rust.keyword(name),
                shape_name(result)
            ));
            text.line(format!("{name}(&self.to_array())"));
            text.close("}");
        }
    }
    text.close("}");
}
