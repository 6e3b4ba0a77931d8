//! Conformal quantiles of the held-out scores, at the levels that a model lists.

use rayon::prelude::*;

use super::shortened;

/// The listed levels, in ten-thousandths.
fn levels() -> impl Iterator<Item = usize> {
    let coarse = (500..5_000).step_by(500).chain((5_000..=9_700).step_by(100));
    coarse.chain([9_750, 9_800, 9_900, 9_950, 9_980, 9_990, 9_995, 9_999])
}

/// Each level that `rows` independent rows support, with the least score that covers it. `scores`
/// holds a score and a weight for each row.
///
/// A new row is one more among the held-out ones, and its score might be the greatest. So a level
/// takes `level * (rows + 1) / rows` of the weight, and none above `rows / (rows + 1)` is supported.
pub(super) fn by_level(mut scores: Vec<[f64; 2]>, rows: usize) -> Vec<[f64; 2]> {
    scores.par_sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut total = 0.0;
    for [_, weight] in &mut scores {
        total += *weight;
        *weight = total;
    }
    let highest = 10_000 * rows / (rows + 1);
    let mut factors = Vec::<[f64; 2]>::new();
    for level in levels().take_while(|&level| level < highest).chain([highest]) {
        let needed = (level * (rows + 1)) as f64 * total / (10_000 * rows) as f64;
        let at = scores.partition_point(|&[_, covered]| covered < needed).min(scores.len() - 1);
        let factor = shortened(scores[at][0]);
        factors.pop_if(|[_, last]| *last == factor);
        factors.push([level as f64 / 10_000.0, factor]);
    }
    factors
}

#[cfg(test)]
mod tests {
    use super::by_level;

    fn factor(factors: &[[f64; 2]], level: f64) -> Option<f64> {
        factors.iter().find(|[listed, _]| *listed >= level).map(|[_, factor]| factor.floor())
    }

    #[test]
    fn a_level_takes_the_corrected_rank() {
        for rows in [1, 8, 9, 19, 30, 99, 500] {
            let factors = by_level((1..=rows).rev().map(|n| [n as f64, 1.0]).collect(), rows);
            for percent in [50, 80, 90, 95, 99] {
                let rank = (percent * (rows + 1)).div_ceil(100);
                let expected = (rank <= rows).then_some(rank as f64);
                assert_eq!(factor(&factors, percent as f64 / 100.0), expected, "{percent} {rows}");
            }
        }
    }

    #[test]
    fn rows_count_by_their_weight() {
        let scores = (1..=100).map(|n| [f64::from(n), if n <= 50 { 9.0 } else { 1.0 }]).collect();
        // 0.8 * 62 / 61 of the weight is 406.6, which 46 rows of 9 reach.
        assert_eq!(factor(&by_level(scores, 61), 0.8), Some(46.0));
    }
}
