//! The one random threshold that an extremely randomised tree tries for a feature.

use treeforge_model::Side;
use treeforge_model::column::range;

use super::{Cut, FeatureSearch, Scratch};
use crate::cart::score::Scorer;
use crate::support::buffer::at_least;
use crate::support::route::Numbers;

impl<S: Scorer> FeatureSearch<'_, S> {
    /// Draws a threshold evenly from the node's range, and a side for missing values.
    pub(super) fn random_threshold(
        &mut self,
        numbers: Numbers,
        Scratch { tally, values, positions, .. }: &mut Scratch<S::Tally>,
    ) -> Option<Cut> {
        let search = self.search;
        let mut random = search.random?.branch(self.feature as u64);
        values.clear();
        values.extend(search.rows.iter().map(|&row| numbers.get(row as usize)));
        let [least, greatest] = range(values);
        let has_missing = values.iter().fold(false, |any, x| any | x.is_nan());
        if least > greatest || (least == greatest && !has_missing) {
            self.is_constant = true;
            return None;
        }

        let (fraction, is_constant) = (random.fraction(), least == greatest);
        let drawn = least.max(f64::MIN) * (1.0 - fraction) + greatest.min(f64::MAX) * fraction;
        let drawn = drawn.min(greatest.next_down()).max(least);
        let missing_left = !is_constant && random.below(2) == 0;
        let (left, mut rows) = (at_least(positions, values.len()), 0);
        for (at, &x) in (0..).zip(&*values) {
            left[rows] = at;
            rows += usize::from((x <= drawn) | (x.is_nan() & missing_left));
        }
        search.scorer.clear(tally);
        search.scorer.add_block(tally, &left[..rows]);
        if !(self.leaves_enough_rows(rows) && self.offer(tally, search.scorer.gain(tally).value()))
        {
            return None;
        }

        let low = values.iter().fold(least, |low, &x| if x <= drawn { low.max(x) } else { low });
        let high =
            values.iter().fold(greatest, |high, &x| if x > drawn { high.min(x) } else { high });
        let high = if is_constant { f64::NAN } else { high };
        let missing =
            if has_missing { Side::left_if(missing_left) } else { search.larger_side(rows) };
        Some(Cut::Between { values: [low, high], drawn: Some(drawn), missing, listed: None })
    }
}
