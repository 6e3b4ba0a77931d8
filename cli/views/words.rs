//! Names, lists and numbers as people read them.

use treeforge_model::{Model, Precision};

use crate::prose::count;
use crate::terminal;

/// How much of a long name or list a view has room for, in characters.
#[derive(Clone, Copy)]
pub(super) struct Room {
    name: usize,
    list: usize,
}

impl Room {
    /// The label of a tick on an axis.
    pub(super) const TICK: Self = Self { name: 14, list: 14 };
    /// A box in a picture, or the title of an axis.
    pub(super) const CARD: Self = Self { name: 32, list: 26 };
    /// A line of text.
    pub(super) const LINE: Self = Self { name: 80, list: 60 };
    /// A tooltip.
    pub(super) const FULL: Self = Self { name: 400, list: 2000 };

    /// A user's name, made harmless and short enough.
    pub(super) fn name(self, name: &str) -> String {
        // XML has no way at all to spell these two.
        let name = terminal::safe(name).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        shortened(&name, self.name)
    }

    /// A name that is to stand beside numbers, in quotes if it could be taken for one.
    pub(super) fn label(self, name: &str) -> String {
        let is_a_word = name.contains(char::is_alphabetic);
        if is_a_word { self.name(name) } else { format!("\"{}\"", self.name(name)) }
    }

    /// `a, b or c`, or `a, b or 7 others`, given `length` items.
    pub(super) fn any_of(self, items: impl Iterator<Item = String>, length: usize) -> String {
        self.list(items, length, "or")
    }

    /// `a, b and c`, or `a, b and 7 others`, given `length` items.
    pub(super) fn all_of(self, items: impl Iterator<Item = String>, length: usize) -> String {
        self.list(items, length, "and")
    }

    fn list(self, items: impl Iterator<Item = String>, length: usize, joiner: &str) -> String {
        let (mut shown, mut used) = (Vec::new(), 0);
        for item in items {
            used += item.chars().count() + 2;
            let is_last = shown.len() + 1 == length;
            if used > self.list && !shown.is_empty() && !is_last {
                shown.push(format!("{} others", count(length - shown.len())));
                break;
            }
            shown.push(item);
        }
        let last = shown.pop().unwrap_or_default();
        if shown.is_empty() { last } else { format!("{} {joiner} {last}", shown.join(", ")) }
    }
}

/// At most this many characters. The middle goes, as names that start alike often end apart.
pub(super) fn shortened(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let tail = most / 3;
    let head = text.chars().take(most - tail - 1);
    head.chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// What each of a model's raw scores stands for: a target, or a target's class.
pub(super) fn score_names(model: &Model) -> impl Iterator<Item = String> {
    model.targets.iter().flat_map(|target| {
        let classes = target.classes.iter().skip(target.n_outputs() - target.n_scores());
        let value = target.classes.is_empty().then(|| target.name.clone());
        classes.map(|class| format!("{} = {class}", target.name)).chain(value)
    })
}

/// The shortest text that reads back as `x` in this precision.
pub(super) fn exact(x: f64, precision: Precision) -> String {
    let is_plain = x == 0.0 || (1e-4..1e16).contains(&x.abs());
    match (precision, is_plain) {
        (Precision::F32, true) => format!("{}", x as f32),
        (Precision::F32, false) => format!("{:e}", x as f32),
        (Precision::F64, true) => format!("{x}"),
        (Precision::F64, false) => format!("{x:e}"),
    }
}

/// `x` to four significant digits, or all of its whole part: `0.1235`, `206,856`, `1.2e-9`.
pub(super) fn number(x: f64) -> String {
    number_within(x, x)
}

/// Like [`number`], with more digits if the numbers around `x` differ by only `spread`.
pub(super) fn number_within(x: f64, spread: f64) -> String {
    let magnitude = |x: f64| x.abs().log10().floor();
    let needed = 3.0 + magnitude(x) - magnitude(spread);
    let digits = if needed.is_finite() { needed.clamp(4.0, 15.0) as usize } else { 4 };
    let rounded = format!("{x:.*e}", digits - 1).parse().unwrap_or(x) + 0.0;
    let whole_part_is_longer = (digits as f64..15.0).contains(&magnitude(x));
    let text = exact(if whole_part_is_longer { x.round() } else { rounded }, Precision::F64);
    // Four digits stay together, as they may be a year.
    if (1e4..1e16).contains(&x.abs()) { grouped(&text) } else { text }
}

/// `x` with the decimals that give `largest` four digits, so that a column of terms lines up.
pub(super) fn to_match(x: f64, largest: f64) -> String {
    if !(1e-5..1e15).contains(&largest) || x.abs() >= 1e15 {
        return number_within(x, largest);
    }
    let decimals = (3.0 - largest.log10().floor()).max(0.0) as usize;
    grouped(&format!("{x:.decimals$}"))
}

/// Marks a number that is not negative with a plus.
pub(super) fn signed(number: String) -> String {
    if number.starts_with('-') || number == "0" { number } else { format!("+{number}") }
}

/// A share in whole percent. Only none and all read as 0% and 100%.
pub(super) fn percent(share: f64) -> String {
    match 100.0 * share {
        x if x > 0.0 && x <= 0.5 => "<1%".to_owned(),
        x if (99.5..100.0 - 1e-9).contains(&x) => ">99%".to_owned(),
        x => format!("{x:.0}%"),
    }
}

/// Puts commas between the thousands of a number's whole part.
fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let first_digit = usize::from(number.starts_with('-'));
    let mut at = number.find('.').unwrap_or(number.len());
    while at > first_digit + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_the_digits_that_matter() {
        let texts = [0.123_456, -206_855.8, 1.234_56e-9, 1e300, -0.0, 999.99].map(number);
        assert_eq!(texts, ["0.1235", "-206,856", "1.235e-9", "1e300", "0", "1000"]);
        assert_eq!(number_within(1998.4321, 2.0), "1998.43");
    }

    #[test]
    fn long_names_and_lists_are_shortened() {
        let room = Room { name: 9, list: 8 };
        assert_eq!(room.name("measurement_17"), "measu…_17");
        let list = |n: usize| room.any_of((0..n).map(|item| item.to_string()), n);
        assert_eq!([1, 3, 900].map(list), ["0", "0, 1 or 2", "0, 1 or 898 others"]);
    }
}
