//! Finding the column that each list of pandas categories belongs to.
//!
//! LightGBM saves one list for each category-typed column, in column order, without the columns'
//! names. A column is listed even if it is split as a number, because it is ordered or was left out
//! of `categorical_feature`. A plain integer column can be categorical without a list.

use std::collections::HashSet;

use super::alignment::alignments;
use super::features::{Seen, make_categorical};
use super::text::PANDAS;
use crate::import::declared::{Cells, check_same_order};
use crate::import::reading::Note;
use crate::import::signature::{label, label_value};
use crate::prose::{excerpt, listed};
use crate::{Error, Feature, Json, Kind, Naming, Test, Tree, ensure, error};

/// The largest table of columns against lists that the search may fill.
const MOST_PAIRS: usize = 1 << 23;

/// One column's categories, in the order of their codes.
struct List(Vec<String>);

/// The columns that a list could belong to.
struct Owners {
    /// If as many categorical columns as possible have lists.
    likely: Vec<usize>,
    /// In any way that fits the file.
    possible: Vec<usize>,
}

pub(super) fn name_categories(
    json: &str,
    seen: &[Seen],
    trees: &[Tree],
    declared: &[Option<Cells<'_>>],
    features: &mut [Feature],
) -> Result<Vec<Note>, Error> {
    let place = |e: Error| e.at(PANDAS.trim_end_matches(':'));
    let json: Json = json.parse().map_err(place)?;
    let list = |list: &Json| List(list.items().iter().map(label).collect());
    let lists = Vec::from_iter(json.items().iter().map(list));
    if lists.is_empty() {
        return Ok(Vec::new());
    }
    let needed = codes_needed(seen, trees);
    let owners = owners(&lists, &needed, declared, features).map_err(place)?;

    let (mut notes, mut unplaced) = (Vec::new(), Vec::new());
    for (list, Owners { likely, possible }) in lists.iter().zip(owners) {
        let is_sure = possible.len() == 1 || list.is_its_own_codes();
        let may_guess = |column: usize| match declared[column] {
            Some(cells) => cells == Cells::Names(&list.0),
            None => !list.names_every_code(&seen[column]) || !has_rival(column, &possible, &needed),
        };
        match likely[..] {
            [column] if is_sure || may_guess(column) => {
                let feature = &mut features[column];
                make_categorical(feature);
                feature.categories.clone_from(&list.0);
                feature.naming = if is_sure { Naming::Known } else { Naming::Guessed };
                if !is_sure {
                    notes.extend(list.guess_note(column, &possible, &needed, features));
                    possible.iter().for_each(|&rival| doubt(&mut features[rival], Naming::Guessed));
                }
            }
            _ if is_sure => {}
            [_] => unplaced.push((list, possible)),
            _ => unplaced.push((list, likely)),
        }
    }
    for (list, mut columns) in unplaced {
        // Text in place of a code shows itself, but a number would pass for one.
        let naming = if list.has_numbers() { Naming::Unknown } else { Naming::Guessed };
        columns.retain(|&column| declared[column].is_none());
        columns.iter().for_each(|&column| doubt(&mut features[column], naming));
        notes.extend(list.unplaced_note(columns, features));
    }
    Ok(notes)
}

/// Whether another column that varies could own the list.
fn has_rival(column: usize, possible: &[usize], needed: &[usize]) -> bool {
    possible.iter().any(|&other| other != column && needed[other] > 0)
}

fn doubt(feature: &mut Feature, naming: Naming) {
    if feature.categories.is_empty() && feature.naming != Naming::Unknown {
        feature.naming = naming;
    }
}

impl List {
    /// Whether a cell means the same as a name and as a code.
    fn is_its_own_codes(&self) -> bool {
        self.0.iter().zip(0..).all(|(name, code)| label_value(name) == Some(f64::from(code)))
    }

    /// Whether each code that a column had is also a name. If it held plain integers, no cell could
    /// then show that this list is not its own.
    fn names_every_code(&self, seen: &Seen) -> bool {
        let Seen::Codes(codes) = seen else { return false };
        let values = self.0.iter().filter_map(|name| label_value(name));
        let values: HashSet<_> = values.map(f64::to_bits).collect();
        codes.iter().all(|&code| code < 0 || values.contains(&(code as f64).to_bits()))
    }

    fn has_numbers(&self) -> bool {
        self.0.iter().any(|name| label_value(name).is_some())
    }

    fn describe(&self) -> String {
        listed(self.0.iter().map(|name| excerpt(name)), 8)
    }

    /// A guess is worth a note if the names are numbers, and a rival fits the list as well.
    fn guess_note(
        &self,
        column: usize,
        possible: &[usize],
        needed: &[usize],
        features: &[Feature],
    ) -> Option<Note> {
        let is_rival = |&&other: &&usize| {
            features[other].kind == Kind::Numeric && needed[other] >= needed[column]
        };
        let rival = *possible.iter().find(is_rival).filter(|_| self.has_numbers())?;
        let [name, rival] = [column, rival].map(|at| excerpt(&features[at].name));
        let text = format!(
            "the categories {} are taken for those of {name}, though they would fit {rival} too; \
             import it with `categories` to settle that",
            self.describe()
        );
        Some(Note { features: vec![column], text })
    }

    fn unplaced_note(&self, columns: Vec<usize>, features: &[Feature]) -> Option<Note> {
        let names = listed(columns.iter().map(|&at| excerpt(&features[at].name)), 5);
        let text = format!(
            "the file does not say which of {names} has the categories {}; import it with \
             `categories` to give them to their column, or with `codes` if you will give codes",
            self.describe()
        );
        (!columns.is_empty()).then_some(Note { features: columns, text })
    }
}

/// For each column, the fewest categories that it could have had, if it held codes.
fn codes_needed(seen: &[Seen], trees: &[Tree]) -> Vec<usize> {
    const NOT_CODES: usize = usize::MAX;
    let needed = |seen: &Seen| match *seen {
        Seen::Nothing => 0,
        Seen::Codes(ref codes) => {
            codes.iter().fold(0, |end, code| end.max(code.saturating_add(1))) as usize
        }
        Seen::Numbers([low, high]) if low >= 0.0 && low.fract() == 0.0 && high.fract() == 0.0 => {
            (high + 1.0) as usize
        }
        Seen::Numbers(_) => NOT_CODES,
    };
    let mut needed = Vec::from_iter(seen.iter().map(needed));
    // A threshold lies halfway between two values, so between codes it is a whole number of halves.
    for split in trees.iter().flat_map(Tree::nodes).flat_map(|node| &node.split) {
        if let Test::AtMost(threshold) | Test::AtMostNonzero(threshold) = split.test
            && (2.0 * threshold - (2.0 * threshold).round()).abs() > 1e-6
        {
            needed[split.feature] = NOT_CODES;
        }
    }
    needed
}

fn owners(
    lists: &[List],
    needed: &[usize],
    declared: &[Option<Cells<'_>>],
    features: &[Feature],
) -> Result<Vec<Owners>, Error> {
    let is_categorical = |column: usize| features[column].kind == Kind::Categorical;
    let fits_file = |column: usize, list: usize| needed[column] <= lists[list].0.len();
    if features.len().saturating_mul(lists.len()) > MOST_PAIRS {
        let columns = Vec::from_iter((0..features.len()).filter(|&at| is_categorical(at)));
        let is_usual = columns.len() == lists.len()
            && columns.iter().enumerate().all(|(list, &column)| fits_file(column, list));
        ensure!(is_usual, Limit, "there are too many ordered columns to tell them apart");
        let sole = |column| Owners { likely: vec![column], possible: vec![column] };
        return Ok(columns.into_iter().map(sole).collect());
    }

    let pins = pins(lists, declared, features)?;
    let has_codes = |column: usize| declared[column] == Some(Cells::Codes);
    let search = |needs_list: &dyn Fn(usize) -> bool, skips_codes: bool| {
        let fits = |column: usize, list: usize| {
            fits_file(column, list)
                && pins[column].is_none_or(|names| names == lists[list].0)
                && !(skips_codes && has_codes(column) && !is_categorical(column))
        };
        alignments(features.len(), lists.len(), fits, |at| pins[at].is_some() || needs_list(at))
    };
    // `codes` on a numeric column most likely says that it never had names.
    for skips_codes in [true, false] {
        let Some(possible) = search(&|_| false, skips_codes) else { continue };
        let likely = search(&is_categorical, skips_codes)
            .or_else(|| search(&|at| is_categorical(at) && !has_codes(at), skips_codes))
            .unwrap_or_else(|| possible.clone());
        let owners = likely.into_iter().zip(possible);
        return Ok(owners.map(|(likely, possible)| Owners { likely, possible }).collect());
    }
    Err(match pins.iter().any(Option::is_some) {
        true => error!(Options, "the lists do not fit the columns that `categories` gives them to"),
        false => error!(Model, "the lists do not fit the model's features"),
    })
}

/// For each column, the list that the user has given it, if that is one of the file's.
fn pins<'a>(
    lists: &[List],
    declared: &[Option<Cells<'a>>],
    features: &[Feature],
) -> Result<Vec<Option<&'a [String]>>, Error> {
    let mut pins = vec![None; features.len()];
    for (column, cells) in declared.iter().enumerate() {
        let Some(Cells::Names(names)) = *cells else { continue };
        let count = lists.iter().filter(|list| list.0 == names).count();
        // Once each copy of a list has its column, the names are those of plain integers.
        if pins.iter().filter(|pin| **pin == Some(names)).count() < count {
            pins[column] = Some(names);
        } else if count == 0
            && let Some(list) = lists.iter().find(|list| sorted(&list.0) == sorted(names))
        {
            check_same_order(&features[column], names, &list.0)?;
        }
    }
    Ok(pins)
}

fn sorted(names: &[String]) -> Vec<&String> {
    let mut sorted = Vec::from_iter(names);
    sorted.sort_unstable();
    sorted
}
