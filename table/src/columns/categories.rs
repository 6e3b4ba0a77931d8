//! Giving a column's distinct texts their category names.

use treeforge_model::prose::excerpt;
use treeforge_model::text::{Vocabulary, join_spellings};

use crate::cell::category::{find, usual_name};
use crate::cell::notation::Notation;
use crate::scan::dictionary::{Dictionary, Entry, translate};
use crate::{MISSING_CODE, Values};

/// The column as categories in sorted order. With `joins_words`, the ways of typing one word are
/// one category under the commonest spelling, and an example is returned.
pub(super) fn categories(
    texts: &Dictionary,
    notation: &Notation,
    joins_words: bool,
) -> (Values, Option<String>) {
    let entries = &texts.entries;
    let mut spellings =
        Vec::from_iter(entries.iter().map(|entry| usual_name(&entry.text, notation)));
    if joins_words {
        join_words(&mut spellings, entries);
    }
    let (names, codes) = loop {
        let (names, codes) = sorted(&spellings);
        if !restore_unfound(&mut spellings, entries, (&names, &codes), notation) {
            break (names, codes);
        }
    };
    let is_joined = |(entry, name): &(&Entry, &String)| {
        entry.text != **name && usual_name(&entry.text, notation) != **name
    };
    let example = entries.iter().zip(&spellings).find(is_joined).map(|(entry, name)| {
        format!("took {} on {} as {}", excerpt(&entry.text), entry.first, excerpt(name))
    });
    let codes = translate(&texts.codes, &codes, MISSING_CODE).collect();
    (Values::Categories { codes, names }, example)
}

fn join_words(spellings: &mut [String], entries: &[Entry]) {
    let counted = Vec::from_iter(
        spellings.iter().zip(entries).map(|(name, entry)| (name.as_str(), entry.rows)),
    );
    for (at, owner) in join_spellings(&counted).into_iter().enumerate() {
        if owner != at {
            spellings[at] = spellings[owner].clone();
        }
    }
}

/// The distinct spellings in order, by value if all are numbers, and each spelling's position.
fn sorted(spellings: &[String]) -> (Vec<String>, Vec<u32>) {
    let numbers: Option<Vec<f64>> = spellings.iter().map(|name| name.parse().ok()).collect();
    let mut order = Vec::from_iter(0..spellings.len());
    order.sort_unstable_by_key(|&at| &spellings[at]);
    if let Some(numbers) = numbers {
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    }
    let (mut names, mut codes) = (Vec::new(), vec![0; order.len()]);
    for at in order {
        if names.last() != Some(&spellings[at]) {
            names.push(spellings[at].clone());
        }
        codes[at] = names.len() as u32 - 1;
    }
    (names, codes)
}

/// Gives a text its own spelling back if a model would not find it under its new name, as `3.0`
/// is not found beside both `3` and `03`. Says whether there was any.
fn restore_unfound(
    spellings: &mut [String],
    entries: &[Entry],
    (names, codes): (&[String], &[u32]),
    notation: &Notation,
) -> bool {
    let (mut vocabulary, mut has_any) = (None, false);
    for ((spelling, entry), &code) in spellings.iter_mut().zip(entries).zip(codes) {
        if *spelling != entry.text {
            let vocabulary = vocabulary.get_or_insert_with(|| Vocabulary::new(names));
            if find(vocabulary, &entry.text, notation).code() != Some(code) {
                spelling.clone_from(&entry.text);
                has_any = true;
            }
        }
    }
    has_any
}
