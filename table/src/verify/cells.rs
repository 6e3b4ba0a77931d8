//! Finding how the cells of categorical columns were turned into codes.

use std::collections::HashSet;
use std::rc::Rc;

use treeforge_model::prose::excerpt;
use treeforge_model::text::MISSING_MARKS;
use treeforge_model::{Json, Naming};

use super::trial::{Coding, Trial};

/// The trial with the codings that bring it nearest, found one feature at a time.
pub(super) fn best_codings<'s>(trial: &Trial<'s>, rows: &[usize]) -> Trial<'s> {
    let choices = Vec::from_iter((0..trial.codings.len()).map(|k| codings(trial, k)));
    let mut best = (trial.run(rows).distance, trial.clone());
    let mut consider = |change: &dyn Fn(&mut [Coding])| {
        let mut other = best.1.clone();
        change(&mut other.codings);
        if best.0 > 0.0 && other.codings != best.1.codings {
            let distance = other.run(rows).distance;
            if distance < best.0 {
                best = (distance, other);
            }
        }
    };
    // Columns were most likely all treated alike, and mending one alone may not help.
    consider(&|codings| {
        let likeliest = codings.iter_mut().zip(&choices).filter(|(_, choices)| choices.len() > 2);
        likeliest.for_each(|(coding, choices)| *coding = choices[0].clone());
    });
    for (k, choices) in choices.iter().enumerate() {
        choices.iter().for_each(|choice| consider(&|codings| codings[k] = choice.clone()));
    }
    best.1
}

/// The codings that the `k`th categorical feature may have had, with the likeliest first.
fn codings(trial: &Trial<'_>, k: usize) -> Vec<Coding> {
    let sample = trial.sample;
    let feature = &trial.model().features[sample.categorical[k]];
    if feature.takes_text() && feature.naming != Naming::Guessed {
        return vec![Coding::AsRead, Coding::Codes];
    }
    let mut seen = HashSet::new();
    let cells = (0..sample.len()).map(|row| sample.category(row, k));
    let in_order = Vec::from_iter(
        cells.filter(|(text, _)| !MISSING_MARKS.contains(text) && seen.insert(*text)),
    );
    let mut sorted = in_order.clone();
    let are_numbers = sorted.iter().all(|(_, x)| !x.is_nan());
    sorted.sort_by(|a, b| if are_numbers { a.1.total_cmp(&b.1) } else { a.0.cmp(b.0) });
    let names = |cells: Vec<(&str, f64)>| {
        Coding::Names(Rc::new(cells.iter().map(|(text, _)| (*text).to_owned()).zip(0..).collect()))
    };
    let plain = if feature.naming == Naming::Known { Coding::AsRead } else { Coding::Codes };
    // Cells that count from zero are their own codes, which is the simpler thing to say.
    let are_codes = sorted.iter().zip(0..).all(|((_, x), code)| *x == f64::from(code));
    vec![if are_codes { plain.clone() } else { names(sorted) }, names(in_order), plain]
}

/// What a trial's codings say, with the options that save it.
pub(super) fn sentences(trial: &Trial<'_>) -> Vec<String> {
    let sentence = |(&at, coding): (&usize, &Coding)| {
        let name = &trial.model().features[at].name;
        match coding {
            Coding::AsRead => None,
            Coding::Codes => Some(format!(
                "the cells of {} are codes; import the model with `codes = {}`",
                excerpt(name),
                quoted(name)
            )),
            Coding::Names(codes) => {
                let mut names = Vec::from_iter(codes.keys().cloned());
                names.sort_by_key(|name| codes[name]);
                Some(format!(
                    "the cells of {} are the names of categories, not their codes; import the \
                     model with `categories = {}`, and any that the table lacks",
                    excerpt(name),
                    option_text(&format!("{name}="), &names)
                ))
            }
        }
    };
    trial.sample.categorical.iter().zip(&trial.codings).filter_map(sentence).collect()
}

/// A list of names as an option takes it, after `prefix`.
pub(super) fn option_text(prefix: &str, names: &[String]) -> String {
    let list = match names.iter().all(|name| is_plain(name)) {
        true => names.join(","),
        false => Json::from_iter(names).to_string(),
    };
    quoted(&format!("{prefix}{list}"))
}

fn is_plain(name: &str) -> bool {
    name.chars().all(|c| c.is_alphanumeric() || "_-+./:".contains(c))
}

/// Text that stays one word, and stays text, if it is pasted into a shell.
fn quoted(text: &str) -> String {
    match text.split([',', '=']).all(is_plain) {
        true => text.to_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
