//! Serde's traits for `Features` and the enums.
//!
//! A derive would know only exact names, so the reading is written out, in the files beside this
//! one. They need neither `std` nor a heap. What is printed here is the model's own part.

use std::collections::{BTreeMap, BTreeSet};

use treeforge_model::date::Clock;
use treeforge_model::text::{BLANKS, MISSING_MARKS, Names, trim};
use treeforge_model::{Feature, Kind, Naming};

use super::Rust;
use super::enums::strangers;
use crate::emit::MISSING_TEXT;
use crate::names::FeatureNames;
use crate::print::Text;

/// The expression for a feature's `Reader`, and the sources that define it.
fn reader(feature: &Feature) -> (String, &'static [&'static str]) {
    const CLOCK: &str = include_str!("clock.rs.in");
    const CATEGORY: &str = include_str!("category.rs.in");
    const NUMBER: &str = include_str!("number.rs.in");
    let clock = match feature.clock {
        None => "ANY_CLOCK",
        Some(Clock::Utc) => "UTC",
        Some(Clock::Local) => "LOCAL",
    };
    match feature.kind {
        Kind::Date => (format!("date::<{clock}>()"), &[CLOCK, include_str!("date.rs.in")]),
        Kind::Time => (format!("time::<{clock}>()"), &[CLOCK, include_str!("time.rs.in")]),
        _ if !feature.takes_text() => ("NUMBER".into(), &[NUMBER]),
        _ => match feature.naming {
            Naming::Guessed => {
                ("GUESSED".into(), &[CATEGORY, NUMBER, include_str!("guessed.rs.in")])
            }
            Naming::Partial => ("PARTIAL".into(), &[CATEGORY, include_str!("partial.rs.in")]),
            _ => ("CATEGORY".into(), &[CATEGORY]),
        },
    }
}

pub(super) fn print(rust: &Rust, text: &mut Text) {
    let (model, names) = (rust.unit.model, &rust.unit.names);
    text.line("\n#[allow(clippy::unnecessary_cast, clippy::invisible_characters)]");
    text.open("mod serde_traits {");
    text.lines(include_str!("row.rs.in"));
    let sources = BTreeSet::from_iter(model.features.iter().flat_map(|feature| reader(feature).1));
    sources.into_iter().for_each(|source| text.lines(source));
    tables(rust, text);

    read_features(rust, text);
    let can_be_written = |(feature, names): (&Feature, &FeatureNames)| {
        !feature.takes_text() || names.categories.is_some()
    };
    if model.features.iter().zip(&names.features).all(can_be_written) {
        write_features(rust, text);
    }
    (0..model.features.len()).for_each(|at| category(rust, text, at));
    if !names.classes.is_empty() {
        text.lines(include_str!("class.rs.in"));
        serialize(text, "Class", "serializer.serialize_str(self.name())");
    }
    text.close("}");
}

fn tables(rust: &Rust, text: &mut Text) {
    let (model, used) = (rust.unit.model, rust.unit.model.used_features());
    text.lines(format!("\nconst BLANKS: &[char] = &{BLANKS:?};"));
    text.line(format!("const MISSING_TEXT: u32 = {MISSING_TEXT:#x};"));
    let marks = MISSING_MARKS.into_iter().chain(model.missing_marks.iter().map(|mark| trim(mark)));
    text.list("const MISSING_MARKS: &[&str] = &[", marks.map(|mark| format!("{mark:?}")), "];");
    let is_guess = |feature: &Feature| feature.naming == Naming::Guessed && feature.takes_text();
    let guesses = Vec::from_iter((0..used.len()).filter(|at| is_guess(&model.features[*at])));
    if !guesses.is_empty() {
        text.list("const GUESSES: &[usize] = &[", guesses, "];");
    }
    let columns = model.features.iter().enumerate().map(|(at, feature)| {
        let absent = match (used[at], rust.unit.is_optional(at)) {
            (false, _) => "Unused",
            (true, true) => "Missing",
            (true, false) => "Refused",
        };
        format!("({}, Absent::{absent})", reader(feature).0)
    });
    text.list("static COLUMNS: [(Reader, Absent); N_FEATURES] = [", columns, "];");

    // A later entry wins, so a feature's own name comes before another's field.
    let own = || model.features.iter().map(|feature| feature.name.clone());
    let fields = rust.unit.names.features.iter().map(|names| names.field.clone());
    let exact = fields.zip(0..).chain(own().zip(0..)).collect();
    let bare = Names::new(own()).bare_names().collect();
    let lists: [(_, BTreeMap<String, usize>); 2] = [("NAMES", exact), ("BARE_NAMES", bare)];
    for (name, list) in lists {
        let mut entries = Vec::from_iter(list);
        entries.sort_by_key(|(key, _)| key.len());
        let entries = entries.iter().map(|entry| format!("{entry:?}"));
        text.list(&format!("const {name}: &[(&str, usize)] = &["), entries, "];");
    }
}

fn deserialize(text: &mut Text, ty: &str, body: &str) {
    text.line("");
    text.open(format!("impl<'de> Deserialize<'de> for super::{ty} {{"));
    text.open("fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {");
    text.lines(body);
    text.close("}");
    text.close("}");
}

fn serialize(text: &mut Text, ty: &str, body: &str) {
    text.line("");
    text.open(format!("impl ::serde::Serialize for super::{ty} {{"));
    text.open(
        "fn serialize<S: ::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {",
    );
    text.lines(body);
    text.close("}");
    text.close("}");
}

/// A function from a present cell to the feature's type, unless it has that already; and the
/// value for a missing cell, unless that is `None`.
fn conversion(rust: &Rust, at: usize) -> (Option<String>, Option<String>) {
    let (model, names) = (rust.unit.model, &rust.unit.names.features[at]);
    let unless_unseen = |unseen: &str, seen: &str| {
        format!("|code| if code == UNSEEN {{ {unseen} }} else {{ {seen} }}")
    };
    let Some(ty) = names.own_type() else {
        let unseen =
            || format!("super::category_code({at}, {:?})", model.vocabulary(at).unseen_text());
        let present = model.features[at].takes_text().then(|| unless_unseen(&unseen(), "code"));
        return (present, (!rust.unit.is_optional(at)).then(|| "Input::NAN".to_owned()));
    };
    let seen = match names.categories {
        Some(_) => format!("super::{ty}::ALL[code as usize]"),
        None => format!("super::{ty}(code as u32)"),
    };
    let mut strangers =
        strangers(rust, at).into_iter().map(|stranger| format!("super::{ty}::{}", stranger.name));
    (strangers.next().map(|unseen| unless_unseen(&unseen, &seen)), strangers.next())
}

/// A cell as its field's value.
fn field_value(rust: &Rust, at: usize, cell: &str) -> String {
    match conversion(rust, at) {
        (None, None) => cell.to_owned(),
        (None, Some(missing)) => format!("{cell}.unwrap_or({missing})"),
        (Some(present), None) => format!("{cell}.map({present})"),
        (Some(present), Some(missing)) => format!("{cell}.map_or({missing}, {present})"),
    }
}

fn read_features(rust: &Rust, text: &mut Text) {
    let fields = rust.unit.names.features.iter().enumerate().map(|(at, names)| {
        format!("    {}: {},\n", names.field, field_value(rust, at, &format!("cells[{at}]")))
    });
    let fields = String::from_iter(fields);
    let body = format!("let cells = deserializer.deserialize_map(Row)?;\nOk(Self {{\n{fields}}})");
    deserialize(text, "Features", &body);
}

fn write_features(rust: &Rust, text: &mut Text) {
    let mut body = "use ::serde::ser::SerializeMap as _;\n".to_owned();
    body += "let mut row = serializer.serialize_map(Some(N_FEATURES))?;\n";
    for (at, names) in rust.unit.names.features.iter().enumerate() {
        let (kind, mut value) =
            (rust.unit.model.features[at].kind, format!("self.{}", names.field));
        if kind.is_date_or_time() {
            let seconds = if rust.unit.is_optional(at) { value } else { format!("Some({value})") };
            value = format!("Iso {{ seconds: {seconds}, is_date: {} }}", kind == Kind::Date);
        }
        body += &format!("row.serialize_entry(FEATURE_NAMES[{at}], &{value})?;\n");
    }
    serialize(text, "Features", &(body + "row.end()"));
}

/// A category on its own, as in a user's struct.
fn category(rust: &Rust, text: &mut Text, at: usize) {
    let names = &rust.unit.names.features[at];
    let Some(ty) = names.own_type() else { return };
    let (value, (_, missing)) = (field_value(rust, at, "cell"), conversion(rust, at));
    let result = match missing {
        Some(_) => format!("Ok({value})"),
        None => format!("{value}.ok_or_else(|| D::Error::custom(super::NameError::Missing))"),
    };
    deserialize(text, ty, &format!("let cell = Value({at}).deserialize(deserializer)?;\n{result}"));
    if names.categories.is_some() {
        let null = missing.map(|missing| {
            format!("if *self == {missing} {{\n    return serializer.serialize_none();\n}}\n")
        });
        serialize(text, ty, &(null.unwrap_or_default() + "serializer.serialize_str(self.name())"));
    }
}
