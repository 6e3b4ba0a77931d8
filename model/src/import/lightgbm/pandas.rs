//! Finding the column that each list of pandas categories belongs to.
//!
//! LightGBM saves one list for each category-typed column, in column order, without the columns'
//! names. Ordered columns are listed too, though they are split as numbers, and a plain integer
//! column can be categorical without a list.

use super::features::{Seen, make_categorical};
use crate::import::signature::label;
use crate::{Error, Feature, Json, Kind, ensure, error};

/// The largest table of columns against lists that the search may fill.
const MOST_PAIRS: usize = 1 << 23;

pub(super) fn name_categories(
    json: &str,
    seen: &[Seen],
    features: &mut [Feature],
    notes: &mut Vec<String>,
) -> Result<(), Error> {
    let lists: Json = json.parse()?;
    let lists = Vec::from_iter(lists.items().iter().map(Json::items));
    for (list, columns) in lists.iter().zip(candidates(&lists, seen, features)?) {
        if let [column] = columns[..] {
            make_categorical(&mut features[column]);
            features[column].categories = list.iter().map(label).collect();
            continue;
        }
        let is_own_code =
            list.iter().zip(0..).all(|(category, code)| *category == Json::Integer(code));
        if is_own_code || columns.iter().all(|&column| matches!(seen[column], Seen::Nothing)) {
            continue;
        }
        let names: Vec<_> = columns.iter().take(5).map(|&column| &features[column].name).collect();
        let first: Vec<_> = list.iter().take(5).map(label).collect();
        let doubt =
            format!("the file does not say which of {names:?} has the categories {first:?}");
        // Text given for a code is an error later on, but a number would pass for one.
        ensure!(
            list.iter().any(|category| category.as_f64().is_none()),
            Model,
            "{doubt}, whose values would be mistaken for codes; train with that column as plain \
             numbers or as unordered categories"
        );
        notes.push(format!("{doubt}, so that feature takes category codes, not names"));
    }
    Ok(())
}

/// For each list, the columns that it can belong to.
fn candidates(
    lists: &[&[Json]],
    seen: &[Seen],
    features: &[Feature],
) -> Result<Vec<Vec<usize>>, Error> {
    let fits = |column: usize, list: usize| {
        let codes = lists[list].len() as f64;
        match seen[column] {
            Seen::Nothing => true,
            Seen::Codes(last) => (last as f64) < codes,
            Seen::Numbers(ends) => {
                ends.iter().all(|x| x.fract() == 0.0 && (0.0..codes).contains(x))
            }
        }
    };
    let is_categorical = |column: usize| features[column].kind == Kind::Categorical;
    let categorical: Vec<_> = (0..seen.len()).filter(|&column| is_categorical(column)).collect();
    let is_usual = categorical.len() == lists.len()
        && categorical.iter().enumerate().all(|(list, &column)| fits(column, list));
    if is_usual || lists.is_empty() {
        return Ok(categorical.into_iter().map(|column| vec![column]).collect());
    }
    let pairs = seen.len().saturating_mul(lists.len());
    ensure!(pairs <= MOST_PAIRS, Model, "there are too many ordered columns to tell them apart");
    alignments(seen.len(), lists.len(), fits, is_categorical)
        .or_else(|| alignments(seen.len(), lists.len(), fits, |_| false))
        .ok_or_else(|| error!(Model, "the lists do not fit the model's features"))
}

/// The columns that each list has in any assignment that keeps the order, and gives a list to
/// every column that `needs_list`.
fn alignments(
    columns: usize,
    lists: usize,
    fits: impl Fn(usize, usize) -> bool,
    needs_list: impl Fn(usize) -> bool,
) -> Option<Vec<Vec<usize>>> {
    // Whether the columns from one on can take exactly the lists from one on.
    let mut can_finish = vec![vec![false; lists + 1]; columns + 1];
    can_finish[columns][lists] = true;
    let moves = |can_finish: &[Vec<bool>], column: usize, list: usize| {
        let next = &can_finish[column + 1];
        (!needs_list(column) && next[list], list < lists && next[list + 1] && fits(column, list))
    };
    for column in (0..columns).rev() {
        for list in 0..=lists {
            let (skips, takes) = moves(&can_finish, column, list);
            can_finish[column][list] = skips || takes;
        }
    }

    let mut candidates = vec![Vec::new(); lists];
    let mut reached = vec![0];
    for column in 0..columns {
        for list in std::mem::take(&mut reached) {
            let (skips, takes) = moves(&can_finish, column, list);
            reached.extend(skips.then_some(list));
            if takes {
                reached.push(list + 1);
                candidates[list].push(column);
            }
        }
        reached.dedup();
    }
    can_finish[0][0].then_some(candidates)
}
