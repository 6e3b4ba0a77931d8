//! How closely a written number can be expected to match.
//!
//! One cell says little: `0.5` may be exact. A column was written either to some decimals or to
//! some significant digits, so its longest cells give a bound under each of those two rules, and a
//! cell is held to the looser one.

use treeforge_model::prose::counted;
use treeforge_model::{Curve, Link, Model, Precision};

/// An `f32` is never written with more significant digits than it needs.
const F32_DIGITS: i32 = 9;
/// With this many, a number is as good as exact.
const F64_DIGITS: i32 = 16;

/// The precision of some cells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Written {
    decimals: i32,
    digits: i32,
    /// Whether every number may be an `f32`, in its shortest form or widened.
    may_be_f32: bool,
}

impl Written {
    /// The precision of cells, given as text with their values.
    pub(super) fn of<'c>(cells: impl IntoIterator<Item = (&'c str, f64)>) -> Self {
        let mut written = Self { decimals: i32::MIN, digits: 1, may_be_f32: true };
        for (text, x) in cells.into_iter().filter(|(_, x)| x.is_finite()) {
            let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
            let digits = || mantissa.bytes().filter(u8::is_ascii_digit);
            let significant = digits().skip_while(|&digit| digit == b'0').count() as i32;
            // This holds in any notation, since it needs no decimal mark.
            let decimals = match x {
                0.0 => digits().count() as i32 - 1,
                _ => significant - 1 - exponent(x),
            };
            written.decimals = written.decimals.max(decimals);
            written.digits = written.digits.max(significant);
            written.may_be_f32 &= significant <= F32_DIGITS || Precision::F32.round(x) == x;
        }
        // `1e+06` is as likely exact as `1000000` is.
        written.decimals = written.decimals.max(0);
        written
    }

    /// The same cells, taken as exact if they show no fraction.
    pub(super) fn exact_if_whole(self) -> Self {
        match self.decimals {
            0 => Self { decimals: F64_DIGITS, digits: F64_DIGITS, may_be_f32: false },
            _ => self,
        }
    }

    /// Whether `expected` may be how a number within `error` of `found` was written.
    pub(super) fn admits(self, expected: f64, found: f64, error: f64) -> bool {
        let gap = (expected - found).abs();
        if expected == found || gap <= error {
            return true;
        }
        if !gap.is_finite() {
            return false;
        }
        let places = match expected {
            0.0 => self.decimals,
            _ => self.decimals.min(self.digits - 1 - exponent(expected)),
        };
        // Reading a rounded number rounds it once more. A full one is read back exactly.
        let reading =
            if self.digits < F64_DIGITS { spacing(expected, Precision::F64) } else { 0.0 };
        let [low, high] = [found - error, found + error].map(|x| x as f32);
        gap <= error + 0.5 * 10_f64.powi(-places) + reading
            || (self.may_be_f32 && (low..=high).contains(&(expected as f32)))
    }

    /// `to 4 decimals`, or nothing for numbers that were written in full.
    pub(super) fn describe(self) -> String {
        match self.digits >= F32_DIGITS - 1 {
            true => String::new(),
            false => format!(" to {}", counted(self.decimals as usize, "decimal", "decimals")),
        }
    }
}

/// The power of ten of a number's first digit.
fn exponent(x: f64) -> i32 {
    let estimate = x.abs().log10().floor() as i32;
    // The logarithm of a number just below a power of ten rounds up to it.
    let is_close = (x.abs().log10() - f64::from(estimate)).abs() < 1e-9;
    let exact = || format!("{x:e}").split_once('e')?.1.parse().ok();
    is_close.then(exact).flatten().unwrap_or(estimate)
}

/// The distance from `x` to the next number of this precision.
fn spacing(x: f64, precision: Precision) -> f64 {
    let x = precision.round(x.abs());
    precision.next_up(x) - x
}

/// How far the model's link and calibration may leave an output of this size from the source
/// library's.
pub(super) fn link_error(model: &Model, size: f64) -> f64 {
    let unit = spacing(size.abs().max(1.0), model.score_precision);
    match model.calibration.first() {
        Some(Curve::Line { .. }) => {
            plain_link_error(model, size) + spacing(size, model.score_precision)
        }
        // A steep curve magnifies the link's own error.
        Some(Curve::Points(_)) if model.link.is_exact() => 4.0 * unit,
        Some(_) => 16.0 * unit * model.calibration.iter().map(steepness).fold(1.0, f64::max),
        // onnxruntime's sigmoid is a polynomial, which is close in absolute terms only.
        None if model.training.source == "onnx" && matches!(model.link, Link::Sigmoid { .. }) => {
            2.0 * f64::from(f32::EPSILON)
        }
        None => plain_link_error(model, size),
    }
}

fn steepness(curve: &Curve) -> f64 {
    match curve {
        Curve::Line { slope, .. } | Curve::Sigmoid { slope, .. } => slope.abs(),
        Curve::Power { exponent, .. } => *exponent,
        Curve::Points(points) => {
            let slopes =
                points.windows(2).map(|ends| (ends[1][1] - ends[0][1]) / (ends[1][0] - ends[0][0]));
            slopes.fold(0.0, f64::max)
        }
    }
}

fn plain_link_error(model: &Model, size: f64) -> f64 {
    let ulps = match model.link {
        Link::Exp | Link::ExpM1 | Link::Exp2 { .. } | Link::Sigmoid { .. } | Link::Softplus => 4,
        // From eight classes on, scikit-learn adds up their total in another order.
        Link::Softmax if model.n_scores() >= 8 => 4 + model.n_scores(),
        Link::Softmax => 4,
        _ => return 0.0,
    };
    // XGBoost's sigmoid stops falling just below the least normal `f32`.
    let floor = match model.score_precision {
        Precision::F32 => f32::MIN_POSITIVE.into(),
        Precision::F64 => 0.0,
    };
    (ulps as f64 * spacing(size, model.score_precision)).max(floor)
}

#[cfg(test)]
mod tests {
    use super::Written;

    fn admits(column: &[&str], found: f64) -> bool {
        let cells = Vec::from_iter(column.iter().map(|text| (*text, text.parse().unwrap())));
        Written::of(cells.iter().copied()).admits(cells[0].1, found, 0.0)
    }

    #[test]
    fn a_cell_is_held_to_the_precision_of_its_column() {
        for (column, within, beyond) in [
            (&["0.5", "0.1234"][..], 0.50004, 0.50006),
            (&["0.001", "123.456"], 0.0014, 0.0016),
            (&["123.5", "0.0001235"], 123.54, 123.56),
            (&["1.5e-07", "2.125e+03", "3.125e-09"], 1.5004e-7, 1.5006e-7),
            (&["0.000", "0.000"], 0.0004, 0.0006),
            (&["12", "1200"], 12.4, 12.6),
            (&["0.1", "0.30000000000000004"], 0.1, 0.1_f64.next_up()),
            (
                &["0.7158647775650023", "0.30000000000000004"],
                0.7158647775650023,
                0.7158647775650024,
            ),
            (&["0.7158648", "0.24003027"], 0.715864777, 0.7158649),
            (&["0.10000000149011612"], 0.1, 0.1000001),
        ] {
            assert!(admits(column, within) && !admits(column, beyond), "{column:?}");
        }
    }
}
