//! What a column holds, as a person would judge from its name and its values.

use foldhash::HashMap;

use crate::cell::date::{self, Form, from_digits};
use crate::cell::notation::{Notation, Unreadable, is_number};
use crate::scan::dictionary::Entry;

/// Text with no more distinct values than this is never taken for names or ids.
const FEW: usize = 10;
const NEARLY_ALL: f64 = 0.8;

/// What a column with some text in it holds.
pub(super) enum Guess<'e> {
    Categories,
    /// Dates or times in a form that is not read, such as `Mar-21` or `35:20`.
    Dates,
    /// Names, ids or free text.
    NearlyUnique,
    /// Numbers, apart from cells such as this one.
    Numbers(&'e Entry, Unreadable),
    /// Numbers that carry a unit or a currency, as this one does.
    Amounts(&'e Entry),
}

pub(super) fn guess<'e>(name: &str, entries: &'e [Entry], notation: &Notation) -> Guess<'e> {
    if look_like_dates(entries) {
        return Guess::Dates;
    }
    let (numbers, words): (Vec<_>, Vec<_>) = entries.iter().partition(|e| is_number(&e.text));
    if let Some(entry) = amount(&words, entries.len()) {
        return Guess::Amounts(entry);
    }
    let is_named_so = is_named_as_id(name) || name.eq_ignore_ascii_case("name");
    let is_unique = is_nearly_unique(&Vec::from_iter(entries))
        || is_named_so && entries.len() > 2 && entries.iter().all(|entry| entry.rows == 1);
    // Ids such as ticket numbers may be mostly digits, but then their words are many and varied.
    let are_tickets = is_unique
        && is_nearly_unique(&words)
        && 10 * rows(&words) > rows(&numbers)
        && numbers.iter().all(|entry| entry.text.bytes().all(|b| b.is_ascii_digit()));
    let is_numeric = numbers.len() >= words.len().max(2) || rows(&numbers) > rows(&words);
    let unreadable = entries.iter().find_map(|e| Some((e, notation.parse(&e.text).err()?)));
    match unreadable {
        Some((entry, cause)) if is_numeric && !are_tickets => Guess::Numbers(entry, cause),
        _ if is_unique => Guess::NearlyUnique,
        _ => Guess::Categories,
    }
}

fn rows(entries: &[&Entry]) -> usize {
    entries.iter().map(|entry| entry.rows).sum()
}

fn is_nearly_unique(entries: &[&Entry]) -> bool {
    let copies = copies(entries.iter().map(|entry| entry.rows));
    entries.len() > FEW && 5 * entries.len() * copies > 3 * rows(entries)
}

/// How many times over a table seems to have been saved, given the rows that hold each value of a
/// column. If there are many values and all come in pairs, say, then an id is still an id.
fn copies(counts: impl Iterator<Item = usize> + Clone) -> usize {
    const MOST: usize = 4;
    let divides_all = |&copies: &usize| counts.clone().all(|count| count % copies == 0);
    let are_many = counts.clone().count() > FEW * FEW;
    (2..=MOST).rfind(divides_all).filter(|_| are_many).unwrap_or(1)
}

/// The first of the `words` that are a number with one same unit, if most of the column is so.
fn amount<'e>(words: &[&'e Entry], distinct: usize) -> Option<&'e Entry> {
    let mut by_unit = HashMap::<_, Vec<_>>::default();
    for &entry in words {
        if let Some(unit) = unit(&entry.text) {
            by_unit.entry(unit).or_default().push(entry);
        }
    }
    let (unit, amounts) = by_unit.into_iter().find(|(_, amounts)| 2 * amounts.len() > distinct)?;
    // `3G`, `4G` and `5G` are labels, but `3 kg`, `3.5kg` and `3%` are not.
    let is_label = unit.1.starts_with(char::is_alphabetic)
        && !amounts.iter().any(|entry| entry.text.contains(['.', ',']));
    (amounts.len() > if is_label { FEW } else { 2 }).then(|| amounts[0])
}

/// What stands before and after the number in text such as `$12`, `(12.5)` or `12 kg`.
fn unit(text: &str) -> Option<(&str, &str)> {
    // The last two are how spreadsheets force a number to be text.
    const PREFIXES: [&str; 8] = ["R$", "US$", "USD", "EUR", "GBP", "CHF", "=\"", "'"];
    let start = text.find(|c: char| c.is_ascii_digit())?;
    // The digit of `m2` or `m3` is part of the unit.
    let without_power = text.strip_suffix("m2").or(text.strip_suffix("m3")).unwrap_or(text);
    let end = without_power.rfind(|c: char| c.is_ascii_digit())? + 1;
    let (before, after) = (text[..start].trim_matches(['-', '+', ' ']), &text[end..]);
    let has_prefix = before.chars().all(|c| "$€£¥₹(".contains(c)) || PREFIXES.contains(&before);
    let is_amount = has_prefix && after.chars().count() <= 8 && is_number(&text[start..end]);
    is_amount.then_some((before, after))
}

/// Whether the texts are dates or times that can be read, but for some bad cells. Nearly all must
/// be if the rest may be of a kind with them, as the duration `35:20` is with `12:20`.
pub(super) fn are_dates(entries: &[Entry]) -> bool {
    let form = |text: &str| Some(date::parse(text.as_bytes()).filter(|_| !is_number(text))?.form);
    let has_day = |text: &str| form(text).is_some_and(|form| form != Form::Time);
    share(entries, |text| form(text).is_some()) > NEARLY_ALL
        || share(entries, has_day) > 0.5 && !look_like_dates(entries)
}

/// Whether nearly every distinct text resembles a date or a time.
pub(super) fn look_like_dates(entries: &[Entry]) -> bool {
    share(entries, looks_like_a_date) > NEARLY_ALL
}

/// The share of the first distinct texts for which this holds.
fn share(entries: &[Entry], holds: impl Fn(&str) -> bool) -> f64 {
    let sample = &entries[..entries.len().min(200)];
    sample.iter().filter(|entry| holds(&entry.text)).count() as f64 / sample.len() as f64
}

fn looks_like_a_date(text: &str) -> bool {
    let parts = text.split(|c: char| !c.is_alphanumeric() || c == 'T' && text.contains(':'));
    let parts = Vec::from_iter(parts.filter(|part| !part.is_empty()).take(4));
    let within = |part: &str, digits: &[usize], most: u32| {
        digits.contains(&part.len()) && part.parse().is_ok_and(|n: u32| n <= most)
    };
    let is_year = |part: &str| within(part, &[4], 2999) && part >= "1000";
    let is_day = |part: &str| within(part, &[1, 2], 31) && part != "0";
    let is_month_name = |part: &str| date::month_named(part.as_bytes()).is_some();
    let is_month = |part: &str| is_day(part) && within(part, &[1, 2], 12) || is_month_name(part);
    let are_day_and_month = |a: &str, b: &str| is_day(a) && is_month(b) || is_month(a) && is_day(b);
    let is_date = |parts: &[&str]| match *parts {
        [a, b, c, ..] if is_year(a) => is_month(b) && is_day(c),
        [a, b, c, ..] => are_day_and_month(a, b) && (is_year(c) || within(c, &[2], 99)),
        [a, b] if is_month_name(a) || is_month_name(b) => {
            [a, b].iter().any(|n| within(n, &[2, 4], 2999))
        }
        [a, b] => is_year(a) && is_month(b) && b.len() > 1 || is_month(a) && is_year(b),
        _ => false,
    };
    let is_time = text.split_once(':').is_some_and(|(hours, rest)| {
        within(hours, &[1, 2], 24) && rest.get(..2).is_some_and(|rest| within(rest, &[2], 59))
    });
    // A weekday may come first.
    let after_weekday =
        parts.get(1..).filter(|rest| rest.len() == 3 && rest[..2].iter().any(|p| is_month_name(p)));
    !is_number(text) && (is_time || is_date(&parts) || after_weekday.is_some_and(is_date))
}

/// What a column of numbers holds, if that is of no use as a feature.
pub(super) fn useless_numbers(name: &str, numbers: &[f64]) -> Option<&'static str> {
    if numbers.iter().all(|x| x.is_nan()) {
        Some("no values")
    } else if are_numbered_dates(name, numbers) {
        Some("dates, as numbers")
    } else {
        is_row_id(name, numbers).then_some("a row counter or id")
    }
}

/// Whether a column named as a date holds a spreadsheet's day numbers, or numbers like 20240131.
fn are_numbered_dates(name: &str, numbers: &[f64]) -> bool {
    let is_date = |x: &f64| (20_000.0..70_000.0).contains(x) || (19e6..22e6).contains(x);
    is_named_as_date(name) && numbers.iter().all(|x| x.is_nan() || is_date(x))
}

/// The seconds of each day, if a column named as a date holds only days such as 20240131.
pub(super) fn days_in_digits(name: &str, numbers: &[f64]) -> Option<Vec<f64>> {
    let seconds = |&x: &f64| if x.is_nan() { Some(x) } else { from_digits(x).filter(|_| x >= 1e7) };
    let may_be_days = is_named_as_date(name) && numbers.iter().any(|x| !x.is_nan());
    may_be_days.then(|| numbers.iter().map(seconds).collect())?
}

fn is_named_as_date(name: &str) -> bool {
    name.ends_with("Date") || words(name).iter().any(|word| word == "date")
}

/// Whether a column of numbers only tells the rows apart: it is named as an id, and its values
/// are whole numbers that hardly repeat.
fn is_row_id(name: &str, numbers: &[f64]) -> bool {
    if !is_named_as_id(name) || numbers.iter().any(|x| !x.is_nan() && x.fract() != 0.0) {
        return false;
    }
    let mut ids = Vec::from_iter(numbers.iter().copied().filter(|x| !x.is_nan()));
    let present = ids.len();
    ids.sort_unstable_by(f64::total_cmp);
    let counts = ids.chunk_by(|a, b| a == b).map(<[f64]>::len);
    present > 1 && 10 * counts.clone().count() * copies(counts) > 9 * present
}

fn is_named_as_id(name: &str) -> bool {
    const COUNTERS: &str = "index idx row rowname rownames rownum rownumber rowno rowindex level0 \
                            no nr sno slno serial serialno serialnumber key uid pk";
    // Run together in one case, `id` is told from the end of `acid` only by what precedes it.
    const OWNERS: &str = "account case client customer employee item member order passenger \
                          patient person product record row sample student subject transaction user";
    let words = words(name);
    let joined = words.concat();
    let camel_stem = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    name == "#"
        || [words.first(), words.last()].into_iter().flatten().any(|word| word == "id")
        || camel_stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || COUNTERS.split(' ').any(|counter| counter == joined)
        || OWNERS.split(' ').any(|owner| joined.strip_suffix("id") == Some(owner))
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}
