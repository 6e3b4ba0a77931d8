//! The Rust types for a model's classes and categories.

use treeforge_model::limits::MAX_CATEGORIES;

use super::Rust;
use crate::emit::MISSING_TEXT;
use crate::names::{FeatureNames, Name};
use crate::print::{Syntax, Text};

const NAME_ERROR: &str = r#"
/// Why a text names no category or class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum NameError {
    /// It marks a missing value, as `""` and `"NA"` do.
    Missing,
    /// Training never saw it.
    Unseen,
}

impl ::core::fmt::Display for NameError {
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        f.write_str(match self {
            Self::Missing => "the text marks a missing value",
            Self::Unseen => "training never saw this name",
        })
    }
}

impl ::core::error::Error for NameError {}"#;

/// A value of a category's type that is none of training's. Only a request can bring one.
pub(super) struct Stranger {
    /// Its variant or constant.
    pub(super) name: String,
    doc: &'static str,
    text: String,
    input: String,
}

/// An unseen category, then a missing one unless the field is an `Option`.
pub(super) fn strangers(rust: &Rust, feature: usize) -> Vec<Stranger> {
    if !rust.unit.has_serde {
        return Vec::new();
    }
    let names = &rust.unit.names.features[feature];
    // No other variant ends in an underscore.
    let name = |name: &str| match &names.categories {
        Some((_, all)) if all.iter().any(|variant| variant.camel == name) => format!("{name}_"),
        Some(_) => name.to_owned(),
        None => name.to_uppercase(),
    };
    let text = rust.unit.model.vocabulary(feature).unseen_text();
    let input = format!("const {{ category_code({}, {text:?}) }}", rust.feature(&names.field));
    let unseen = Stranger { name: name("Unseen"), doc: "Training never saw it.", text, input };
    let missing = (!rust.unit.is_optional(feature)).then(|| Stranger {
        name: name("Missing"),
        doc: "It is missing, which it never was in training.",
        text: String::new(),
        input: "Input::NAN".to_owned(),
    });
    [unseen].into_iter().chain(missing).collect()
}

/// An enum, and the start of its `impl`.
fn open_enum(text: &mut Text, doc: &str, name: &str, variants: &[Name], others: &[Stranger]) {
    text.lines(format!(
        "\n/// {doc}\n#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]\n#[allow(missing_docs)]"
    ));
    text.open(format!("pub enum {name} {{"));
    variants.iter().for_each(|variant| text.line(format!("{},", variant.camel)));
    others.iter().for_each(|other| text.lines(format!("/// {}\n{},", other.doc, other.name)));
    text.close("}");
    text.line("");
    text.open(format!("impl {name} {{"));
    text.line("/// All that training saw, in order.");
    let all = variants.iter().map(|variant| format!("Self::{}", variant.camel));
    text.list(&format!("pub const ALL: [Self; {}] = [", variants.len()), all, "];");
    text.line("");
}

pub(super) fn class(text: &mut Text, classes: &[Name]) {
    open_enum(text, "What the model predicts. `as usize` gives its index.", "Class", classes, &[]);
    text.lines("/// The name that it had in training.\npub const fn name(self) -> &'static str {\n    CLASS_NAMES[self as usize]\n}");
    text.close("}");
    text.line("\nconst CLASSES: &[Class; N_CLASSES] = &Class::ALL;");
}

/// The type of each categorical feature, and what turns those and `Class` into text and back.
pub(super) fn categories(rust: &Rust, text: &mut Text) {
    let names = &rust.unit.names;
    for (at, own @ FeatureNames { field, categories, .. }) in names.features.iter().enumerate() {
        let Some(name) = own.own_type() else { continue };
        let (feature, strangers) = (rust.feature(field), strangers(rust, at));
        if let Some((_, variants)) = categories {
            open_enum(text, &format!("The categories of `{field}`."), name, variants, &strangers);
            text.lines(enum_methods(&feature, &strangers));
            text.close("}");
            text.lines(display(name));
        } else {
            text.lines(hashed_category(field, &feature, name, &strangers));
        }
        text.lines(from_str(
            name,
            &format!(
                "Self::from_name(name).ok_or_else(|| {{
            let found = find_category(name.as_bytes(), name.len(), {feature});
            if found == {MISSING_TEXT:#x} {{ NameError::Missing }} else {{ NameError::Unseen }}
        }})"
            ),
        ));
    }
    if !names.classes.is_empty() {
        text.lines(display("Class"));
        let found = "Self::ALL.into_iter().find(|class| class.name() == name)";
        text.lines(from_str("Class", &format!("{found}.ok_or(NameError::Unseen)")));
    }
    if !names.classes.is_empty() || names.features.iter().any(|own| own.own_type().is_some()) {
        text.lines(NAME_ERROR);
    }
}

fn display(name: &str) -> String {
    format!(
        "
impl ::core::fmt::Display for {name} {{
    fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        f.pad(self.name())
    }}
}}"
    )
}

fn from_str(name: &str, body: &str) -> String {
    format!(
        "
impl ::core::str::FromStr for {name} {{
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {{
        {body}
    }}
}}"
    )
}

/// The body of a method that gives `usual` for all but strangers.
fn unless_stranger(strangers: &[Stranger], of: fn(&Stranger) -> String, usual: &str) -> String {
    if strangers.is_empty() {
        return usual.to_owned();
    }
    let arm = |stranger: &Stranger| format!("Self::{} => {}, ", stranger.name, of(stranger));
    format!("match self {{ {}_ => {usual} }}", String::from_iter(strangers.iter().map(arm)))
}

fn enum_methods(feature: &str, strangers: &[Stranger]) -> String {
    let listed = format!("CATEGORY_NAMES[{feature}][self as usize]");
    let name = unless_stranger(strangers, |stranger| format!("{:?}", stranger.text), &listed);
    let code =
        unless_stranger(strangers, |stranger| stranger.input.clone(), "self as u32 as Input");
    format!(
        "/// The category that a text names, as for [`category_code`], if training saw it.
pub const fn from_name(name: &str) -> Option<Self> {{
    let code = find_category(name.as_bytes(), name.len(), {feature});
    if code < Self::ALL.len() as u32 {{ Some(Self::ALL[code as usize]) }} else {{ None }}
}}

/// The name that it had in training.
pub const fn name(self) -> &'static str {{
    {name}
}}

/// Its input in a row.
pub const fn code(self) -> Input {{
    {code}
}}"
    )
}

fn hashed_category(field: &str, feature: &str, name: &str, strangers: &[Stranger]) -> String {
    let constants =
        strangers.iter().zip(MAX_CATEGORIES..).map(|(Stranger { name, doc, .. }, code)| {
            format!("    /// {doc}\n    pub const {name}: Self = Self({code});\n\n")
        });
    let constants = String::from_iter(constants);
    let code = unless_stranger(strangers, |stranger| stranger.input.clone(), "self.0 as Input");
    format!(
        "
/// A category of `{field}`, which the model knows by the hash of its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct {name}(u32);

impl {name} {{
{constants}    /// The category that a text names, as for [`category_code`], if the model knows it.
    pub const fn from_name(name: &str) -> Option<Self> {{
        let code = find_category(name.as_bytes(), name.len(), {feature});
        if code < {MAX_CATEGORIES} {{ Some(Self(code)) }} else {{ None }}
    }}

    /// Its input in a row.
    pub const fn code(self) -> Input {{
        {code}
    }}
}}"
    )
}
