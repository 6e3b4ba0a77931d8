//! Numbers with the digits that a reader needs.

use treeforge_model::Precision;
use treeforge_model::prose::count;

/// The shortest text that reads back as `x` in this precision.
pub(crate) fn exact(x: f64, precision: Precision) -> String {
    let is_plain = x == 0.0 || (1e-4..1e16).contains(&x.abs());
    match (precision, is_plain) {
        (Precision::F32, true) => format!("{}", x as f32),
        (Precision::F32, false) => format!("{:e}", x as f32),
        (Precision::F64, true) => format!("{x}"),
        (Precision::F64, false) => format!("{x:e}"),
    }
}

/// `x` to four significant digits, or all of its whole part: `0.1235`, `206,856`, `1.2e-9`.
pub(crate) fn number(x: f64) -> String {
    number_within(x, x)
}

/// Like [`number`], with more digits if the numbers around `x` differ by only `spread`.
pub(crate) fn number_within(x: f64, spread: f64) -> String {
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
pub(crate) fn to_match(x: f64, largest: f64) -> String {
    if !(1e-5..1e15).contains(&largest) || x.abs() >= 1e15 {
        return number_within(x, largest);
    }
    let decimals = (3.0 - largest.log10().floor()).max(0.0) as usize;
    grouped(&format!("{x:.decimals$}"))
}

/// A total weight, in full when it is a count.
pub(crate) fn total(weight: f64) -> String {
    if weight.fract() == 0.0 && weight < 1e15 { count(weight as usize) } else { number(weight) }
}

/// Marks a number that is not negative with a plus.
pub(crate) fn signed(number: String) -> String {
    if number.starts_with('-') || number == "0" { number } else { format!("+{number}") }
}

/// A share in whole percent. Only none and all read as 0% and 100%.
pub(crate) fn whole_percent(share: f64) -> String {
    match 100.0 * share {
        x if x > 0.0 && x <= 0.5 => "<1%".to_owned(),
        x if (99.5..100.0 - 1e-9).contains(&x) => ">99%".to_owned(),
        x => format!("{x:.0}%"),
    }
}

/// A figure as the terminal shows it, with commas if it is a long whole number.
pub(crate) fn with_commas(figure: &str) -> String {
    let is_long = figure.parse().is_ok_and(|whole: i64| whole.abs() >= 10_000);
    if is_long { grouped(figure) } else { figure.to_owned() }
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
}
