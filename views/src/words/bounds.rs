//! A threshold as the short number that a person would write.

use treeforge_model::{Blur, Model, Precision, ZERO_BAND};

use crate::words::numbers::exact;

/// What decides how one feature's thresholds are written.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) precision: Precision,
    blur: Option<Blur>,
    /// A value that is shown beside them, and so must lie on the side that they say.
    shown: Option<f64>,
}

impl Bounds {
    pub(crate) fn new(model: &Model, feature: usize, row: Option<&[f64]>) -> Self {
        let (own, precision) = (model.column(feature), model.input_precision);
        let shown = row.and_then(|row| row.get(feature)).map(|x| own.input(*x, precision));
        Self { precision, blur: own.blur, shown: shown.filter(|x| !x.is_nan()) }
    }

    /// A short number that divides inputs as `threshold` does, and whether it goes left itself.
    /// XGBoost's `x < 0.3` is stored as `x <= 0.29999998`, and should not be read out that way.
    pub(crate) fn of(self, threshold: f64) -> (String, bool) {
        let precision = self.precision;
        let below = precision.round_down(threshold);
        let tidy = match precision {
            _ if threshold.abs() == ZERO_BAND => 0.0,
            // The digits past the fifteenth are left over from taking a midpoint.
            Precision::F64 if threshold.abs() < 1e15 => rounded(threshold, 15),
            _ => precision.next_up(below),
        };
        let agrees = |bound: &f64| {
            let is_left = |x: f64| if *bound <= threshold { x <= *bound } else { x < *bound };
            bound.is_finite() && self.shown.is_none_or(|x| is_left(x) == (x <= threshold))
        };
        let others = [tidy].into_iter().chain(self.unblurred(threshold)).filter(agrees);
        let written =
            [below].into_iter().chain(others).map(|x| (exact(x, precision), x <= threshold));
        written.min_by_key(|(text, _)| text.len()).expect("the threshold itself will do")
    }

    /// The shortest number within the blur that leaves every whole number on its own side.
    fn unblurred(self, threshold: f64) -> Option<f64> {
        let (reach, floor) = (self.blur?.at(threshold), threshold.floor());
        let shortest_first =
            [0.0].into_iter().chain((1..=15).map(|digits| rounded(threshold, digits)));
        let mut numbers = shortest_first.map(|x| self.precision.round(x));
        numbers.find(|x| (x - threshold).abs() <= reach && (floor..=floor + 1.0).contains(x))
    }
}

fn rounded(x: f64, digits: usize) -> f64 {
    format!("{x:.*e}", digits - 1).parse().unwrap_or(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_short_and_keep_their_side() {
        let cases = [
            (f64::from(0.3_f32.next_down()), Precision::F32, "0.3", false),
            (f64::from(43.35_f32), Precision::F32, "43.35", true),
            (1.500_000_000_000_000_2, Precision::F64, "1.5", true),
            (1.499_999_999_999_999_8, Precision::F64, "1.5", false),
            (16_777_216.5, Precision::F64, "16777216.5", true),
            (2e-7, Precision::F64, "2e-7", true),
            (-ZERO_BAND, Precision::F64, "0", false),
        ];
        for (threshold, precision, text, goes_left) in cases {
            let bounds = Bounds { precision, blur: None, shown: None };
            assert_eq!(bounds.of(threshold), (text.to_owned(), goes_left));
        }
    }

    #[test]
    fn a_blur_is_left_out_unless_a_whole_or_shown_number_lies_in_it() {
        let cases = [
            (37.499_999_701, 40.0, None, "37.5", false),
            (37.500_000_2, 40.0, Some(37.5), "37.5", true),
            (37.500_000_2, 40.0, Some(37.500_000_1), "37.5000002", true),
            (-0.000_021_3, 1000.0, None, "0", false),
            (47.370_009_500_1, 47.3, None, "47.3700095", true),
            (1_700_000_201.3, 1.6e9, None, "1700000201", true),
        ];
        for (threshold, centre, shown, text, goes_left) in cases {
            let blur = Some(Blur { centre, least: 0.0, growth: 2.4e-7 });
            let bounds = Bounds { precision: Precision::F64, blur, shown };
            assert_eq!(bounds.of(threshold), (text.to_owned(), goes_left));
        }
    }
}
