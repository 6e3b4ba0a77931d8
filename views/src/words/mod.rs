//! Names and lists as people read them.

mod bounds;
pub(crate) mod condition;
pub(crate) mod dates;
pub(crate) mod numbers;

use treeforge_model::Model;
use treeforge_model::prose::count;

use crate::plain::safe;

/// How much of a long name or list a view has room for, in characters.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    name: usize,
    list: usize,
}

impl Room {
    /// The label of a tick on an axis.
    pub(crate) const TICK: Self = Self { name: 14, list: 14 };
    /// A box in a picture, or the title of an axis.
    pub(crate) const CARD: Self = Self { name: 32, list: 26 };
    /// A line of text.
    pub(crate) const LINE: Self = Self { name: 80, list: 60 };
    /// A tooltip.
    pub(crate) const FULL: Self = Self { name: 400, list: 2000 };

    /// A user's name, made harmless and short enough.
    pub(crate) fn name(self, name: &str) -> String {
        // XML has no way at all to spell these two.
        let name = safe(name).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        shortened(&name, self.name)
    }

    /// A name that is to stand beside numbers, in quotes if it could be taken for one.
    pub(crate) fn label(self, name: &str) -> String {
        let is_a_word = name.contains(char::is_alphabetic);
        if is_a_word { self.name(name) } else { format!("\"{}\"", self.name(name)) }
    }

    /// `a, b or c`, or `a, b or 7 others`, given `length` items.
    pub(crate) fn any_of(self, items: impl Iterator<Item = String>, length: usize) -> String {
        self.list(items, length, "or")
    }

    /// `a, b and c`, or `a, b and 7 others`, given `length` items.
    pub(crate) fn all_of(self, items: impl Iterator<Item = String>, length: usize) -> String {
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
pub(crate) fn shortened(text: &str, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.to_owned();
    }
    let tail = most / 3;
    let head = text.chars().take(most - tail - 1);
    head.chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// What each of a model's raw scores stands for: a target, or a target's class.
pub(crate) fn score_names(model: &Model) -> impl Iterator<Item = String> {
    let members = model.n_members();
    (1..=members).flat_map(move |member| {
        let place = if members > 1 { format!(" in member {member}") } else { String::new() };
        member_score_names(model).map(move |name| name + &place)
    })
}

/// The same for one member of a calibrated model, which is all of any other.
pub(crate) fn member_score_names(model: &Model) -> impl Iterator<Item = String> {
    model.targets.iter().flat_map(|target| {
        let classes = target.classes.iter().skip(target.n_outputs() - target.n_scores());
        let value = target.classes.is_empty().then(|| target.name.clone());
        classes.map(|class| format!("{} = {class}", target.name)).chain(value)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_names_and_lists_are_shortened() {
        let room = Room { name: 9, list: 8 };
        assert_eq!(room.name("measurement_17"), "measu…_17");
        let list = |n: usize| room.any_of((0..n).map(|item| item.to_string()), n);
        assert_eq!([1, 3, 900].map(list), ["0", "0, 1 or 2", "0, 1 or 898 others"]);
    }
}
