//! Identifiers for users' names. Whatever the text, the result is plain ASCII, valid and distinct.

use std::collections::{HashMap, HashSet};

use treeforge_model::Model;

/// Beyond this many features, or categories of one feature, they go by number alone.
pub(crate) const MAX_NAMED: usize = 1024;
const MAX_IDENTIFIER_LENGTH: usize = 60;

const RUST_KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn \
    else enum extern false final fn for gen if impl in let loop macro match mod move mut override \
    priv pub ref return self static struct super trait true try type typeof unsafe unsized use \
    virtual where while yield";

/// What an enum must not shadow, here or in the module that includes the generated code.
const TAKEN_TYPES: &str = "Aligned Box Class Clone Copy Debug Default Drop Eq Err Features Fn From \
    Hash Input Into Iterator NameError None Ok Option Ord Output Result Self Send Sized Some \
    String Sync Vec";

/// The identifiers of one model, in Rust's styles. C spells the same words in capitals.
pub(crate) struct Identifiers {
    /// Empty when the features go by number.
    pub(crate) features: Vec<FeatureNames>,
    /// Empty unless the model has a single target with classes.
    pub(crate) classes: Vec<Name>,
}

pub(crate) struct FeatureNames {
    pub(crate) field: String,
    /// The enum of a categorical feature, and its variants.
    pub(crate) categories: Option<(String, Vec<Name>)>,
    /// Or the type of a feature whose categories are known only by their hashes, or are too many.
    pub(crate) hashed: Option<String>,
}

impl FeatureNames {
    /// The type that Rust has for this feature's categories, if any.
    pub(crate) fn own_type(&self) -> Option<&str> {
        self.categories.as_ref().map(|(name, _)| name).or(self.hashed.as_ref()).map(String::as_str)
    }
}

pub(crate) struct Name {
    pub(crate) snake: String,
    pub(crate) camel: String,
}

impl Identifiers {
    pub(crate) fn new(model: &Model) -> Self {
        let fields =
            if model.features.len() <= MAX_NAMED { field_names(model) } else { Vec::new() };
        let types = fields.iter().map(|field| match camel(field) {
            name if TAKEN_TYPES.split_whitespace().any(|taken| taken == name) => name + "Category",
            name => name,
        });
        let types = distinct(types.collect(), "");
        let features =
            model.features.iter().zip(fields).zip(types).map(|((feature, field), ty)| {
                let is_named = (1..=MAX_NAMED).contains(&feature.categories.len())
                    && feature.unnamed().is_empty();
                FeatureNames {
                    field,
                    hashed: (!is_named && feature.hashes.is_some()).then(|| ty.clone()),
                    categories: is_named.then(|| (ty, variants(&feature.categories, "value"))),
                }
            });
        let classes = match &model.targets[..] {
            [target] => variants(&target.classes, "class"),
            _ => Vec::new(),
        };
        Self { features: features.collect(), classes }
    }
}

/// Each feature's name as a snake-case Rust identifier: the fields of the generated `Features`.
///
/// `Bill Length (mm)` becomes `bill_length_mm`, `type` becomes `type_`, `7` becomes `feature_7`,
/// and names that would clash get a number.
pub fn field_names(model: &Model) -> Vec<String> {
    let fields = model.features.iter().enumerate().map(|(index, feature)| {
        let field = identifier(&feature.name, "feature", index);
        if RUST_KEYWORDS.split_whitespace().any(|keyword| keyword == field) {
            field + "_"
        } else {
            field
        }
    });
    let mut fields: Vec<_> = fields.enumerate().collect();
    // A name that is already an identifier keeps it.
    fields.sort_by_key(|(index, field)| *field != model.features[*index].name);
    let (order, fields): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
    let mut fields: Vec<_> = order.into_iter().zip(distinct(fields, "_")).collect();
    fields.sort();
    fields.into_iter().map(|(_, field)| field).collect()
}

fn variants(texts: &[String], noun: &str) -> Vec<Name> {
    let words = texts.iter().enumerate().map(|(index, text)| identifier(text, noun, index));
    let snakes = distinct(words.collect(), "_");
    let camels = snakes
        .iter()
        .map(|snake| if snake == "self" { "SelfValue".to_owned() } else { camel(snake) });
    let camels = distinct(camels.collect(), "");
    snakes.into_iter().zip(camels).map(|(snake, camel)| Name { snake, camel }).collect()
}

/// Snake case that starts with a letter. `noun` goes before a digit, or stands in for no text.
pub(crate) fn identifier(text: &str, noun: &str, index: usize) -> String {
    let spelled = spell(text);
    let words: Vec<_> = spelled.split_whitespace().collect();
    let mut name = words.join("_");
    name.truncate(MAX_IDENTIFIER_LENGTH);
    match name.trim_end_matches('_') {
        "" => format!("{noun}_{index}"),
        name if name.as_bytes()[0].is_ascii_digit() => format!("{noun}_{name}"),
        name => name.to_owned(),
    }
}

/// Lower-case ASCII words between spaces. Signs that tell names apart, as in `<=50K`, are words.
fn spell(text: &str) -> String {
    const ACCENTED: &str = "àáâãäåçèéêëìíîïñòóôõöøùúûüýÿ";
    const PLAIN: &[u8] = b"aaaaaaceeeeiiiinoooooouuuuyy";
    let mut spelled = String::new();
    let (mut previous, mut characters) = (' ', text.chars().peekable());
    while let Some(character) = characters.next() {
        if previous.is_lowercase() && character.is_uppercase() {
            spelled.push(' ');
        }
        match character.to_lowercase().next().unwrap_or(character) {
            plain if plain.is_ascii_alphanumeric() => spelled.push(plain),
            '<' if characters.next_if_eq(&'=').is_some() => spelled += " le ",
            '>' if characters.next_if_eq(&'=').is_some() => spelled += " ge ",
            '<' => spelled += " lt ",
            '>' => spelled += " gt ",
            '+' => spelled += " plus ",
            '%' => spelled += " percent ",
            '-' if previous == ' ' && characters.peek().is_some_and(char::is_ascii_digit) => {
                spelled += " minus "
            }
            'ß' => spelled += "ss",
            other => spelled
                .push(ACCENTED.chars().position(|c| c == other).map_or(' ', |at| PLAIN[at].into())),
        }
        previous = character;
    }
    spelled
}

fn camel(snake: &str) -> String {
    let mut name = String::new();
    for word in snake.split('_').filter(|word| !word.is_empty()) {
        if name.ends_with(|c: char| c.is_ascii_digit()) && word.as_bytes()[0].is_ascii_digit() {
            name.push('_');
        }
        name += &word[..1].to_ascii_uppercase();
        name += &word[1..];
    }
    name
}

/// Numbers each repeat of a name, without taking a name that appears in the list.
pub(crate) fn distinct(mut names: Vec<String>, separator: &str) -> Vec<String> {
    let mut taken: HashSet<String> = names.iter().cloned().collect();
    let mut uses: HashMap<String, usize> = HashMap::new();
    for name in &mut names {
        let count = uses.entry(name.clone()).or_default();
        *count += 1;
        while *count > 1 {
            let numbered = format!("{}{separator}{count}", name.trim_end_matches('_'));
            if taken.insert(numbered.clone()) {
                *name = numbered;
                break;
            }
            *count += 1;
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_becomes_readable_identifiers() {
        let cases = [
            ("Bill Length (mm)", "bill_length_mm"),
            ("PassengerId", "passenger_id"),
            ("größe", "grosse"),
            ("<=50K", "le_50k"),
            ("-1", "minus_1"),
            ("7", "feature_7"),
            ("年齢", "feature_3"),
        ];
        for (text, expected) in cases {
            assert_eq!(identifier(text, "feature", 3), expected);
        }
    }

    #[test]
    fn repeats_get_numbers_that_nothing_else_has() {
        let names = ["a", "a", "a_2", "a"].map(String::from).to_vec();
        assert_eq!(distinct(names, "_"), ["a", "a_3", "a_2", "a_4"]);
    }
}
