//! Counts, measurements and lists as people read them, for every crate's messages.

use std::fmt::Display;

/// A whole number with commas between its thousands.
pub fn count(n: usize) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", count(n / 1000), n % 1000),
    }
}

/// `1 leaf` or `1,200 leaves`.
pub fn counted(n: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(n), if n == 1 { one } else { many })
}

/// A measurement to four significant digits, or to its last whole digit.
pub fn rounded(x: f64) -> String {
    match x.abs() {
        0.0 => "0".to_owned(),
        size if (1e-4..1e12).contains(&size) => {
            format!("{x:.*}", (3.0 - size.log10().floor()).max(0.0) as usize)
        }
        _ => format!("{x:.3e}"),
    }
}

/// A share, such as `97.5%`, or `-` if it is undefined.
pub fn percent(share: f64) -> String {
    if share.is_nan() { "-".to_owned() } else { format!("{:.1}%", 100.0 * share) }
}

/// The first `most` items and how many follow them: `a, b and 3 more`.
pub fn listed(items: impl IntoIterator<Item: Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = Vec::from_iter(items.by_ref().take(most).map(|item| item.to_string())).join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {} more", count(more)),
    }
}

/// The start of a user's text, quoted and escaped.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_and_lists_read_well() {
        assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
        assert_eq!(listed(1..=2, 2), "1, 2");
        assert_eq!(listed(1..=1_002, 2), "1, 2 and 1,000 more");
    }
}
