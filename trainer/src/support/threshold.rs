//! Where a threshold goes between two neighbouring values.

use treeforge_model::Precision;

/// A threshold with `low <= threshold < high`: the midpoint, or `drawn`. It also parts the two
/// once they are rounded to `f32`, unless they round to the same value; the flag says so then.
pub(crate) fn between(low: f64, high: f64, drawn: Option<f64>) -> (f64, bool) {
    if high.is_nan() {
        return (f64::INFINITY, false);
    }
    let [narrow_low, narrow_high] = [low, high].map(|x| Precision::F32.round(x));
    let needs_f64 = narrow_low == narrow_high;
    let (least, above) =
        if needs_f64 { (low, high) } else { (low.max(narrow_low), high.min(narrow_high)) };
    // `max` drops the NaN that lies midway between the two infinities.
    let threshold = drawn.unwrap_or(low.midpoint(high)).max(least).min(above.next_down());
    (threshold + 0.0, needs_f64)
}
