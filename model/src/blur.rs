//! The noise in the last digits of thresholds that have been folded through arithmetic.

/// How far rounding may have moved a feature's thresholds from the numbers that training chose, as
/// when 37.5 is scaled, rounded to an `f32`, and found again as 37.49999970. No prediction depends
/// on it; it only tells which digits are worth showing.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Blur {
    /// The input that the steps turn into zero, where floats lie closest.
    pub centre: f64,
    /// The distance there.
    pub least: f64,
    /// What it grows by for each unit away from there.
    pub growth: f64,
}

impl Blur {
    /// The distance at a threshold.
    pub fn at(self, threshold: f64) -> f64 {
        self.least + self.growth * (threshold - self.centre).abs()
    }

    pub(crate) fn is_sound(self) -> bool {
        self.centre.is_finite()
            && [self.least, self.growth].iter().all(|x| (0.0..f64::INFINITY).contains(x))
    }
}
