//! Numbers in a range that is safe for least squares.

/// A numeric column, moved and scaled so that its squares neither overflow nor cancel.
#[derive(Clone, Copy)]
pub(super) struct Scaled<'a> {
    pub(super) values: &'a [f64],
    centre: f64,
    factor: f64,
    pub(super) has_gaps: bool,
}

impl<'a> Scaled<'a> {
    pub(super) fn new(values: &'a [f64]) -> Self {
        let sample = values.iter().copied().filter(|x| x.is_finite()).take(101);
        let mut sample: Vec<f64> = sample.collect();
        sample.sort_unstable_by(f64::total_cmp);
        let centre = sample.get(sample.len() / 2).map_or(0.0, |x| x / 2.0);
        let (mut reach, mut has_gaps) = (f64::MIN_POSITIVE, false);
        for x in values {
            let distance = if x.is_finite() { (x / 2.0 - centre).abs() } else { 0.0 };
            reach = if distance > reach { distance } else { reach };
            has_gaps |= !x.is_finite();
        }
        Self { values, centre, factor: 1.0 / reach, has_gaps }
    }

    /// A row's value, from -1 to 1. It is zero where it is missing or infinite.
    #[inline]
    pub(super) fn get(&self, row: usize) -> f64 {
        let x = self.values[row];
        if x.is_finite() { (x / 2.0 - self.centre) * self.factor } else { 0.0 }
    }

    /// A difference between scaled values, in the column's own units.
    pub(super) fn unscale(&self, difference: f64) -> f64 {
        difference / self.factor * 2.0
    }

    /// The variance that a line through this column explains in `y`, which has a mean of zero.
    pub(super) fn explains(&self, rows: &[usize], y: &[f64]) -> f64 {
        let [sum, squares, products] = rows.iter().zip(y).fold([0.0; 3], |[a, b, c], (&row, y)| {
            let x = self.get(row);
            [a + x, b + x * x, c + x * y]
        });
        (products * products / (squares - sum * sum / rows.len() as f64)).max(0.0)
    }
}
