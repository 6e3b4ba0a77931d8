//! What a column is ranked by.
//!
//! A recoded column is never computed: its feature is ranked among the recoding's edges. One of a
//! few categories is its own rank. One of many is ranked as a number, among the codes at which some
//! set begins or ends, so a huge code costs no more than a small one:
//!
//! ```text
//! sets {2} and {2, 3, 4} of 9 codes   edges       0      2   3      5      9
//!                                     rank     0     1     2    3      4      5      6 and up
//!                                     input  below  0, 1   2   3, 4  5 to 8  above   missing
//! ```

use crate::choose::problem::Problem;
use crate::choose::ranks::Ranks;
use crate::lower::derived::Recoding;
use crate::lower::forest::{Categories, Column, View};

/// With more, a rank would take two bytes.
const MAX_OWN_INDEXES: usize = 256;

pub(super) struct Source {
    pub(super) ranks: Ranks,
    /// For each of those ranks, the column's own rank or category index. Empty if they are the same.
    pub(super) own: Vec<u32>,
}

impl Source {
    /// For the column that has these ranks, and is tested for these sets.
    pub(super) fn new<'a>(
        problem: &Problem,
        ranks: &Ranks,
        sets: impl IntoIterator<Item = &'a [u32]>,
    ) -> Option<Self> {
        let (column, recodings) = (ranks.column, problem.recodings);
        if let Ok(at) = recodings.binary_search_by_key(&column.feature, |own| own.column) {
            return Self::of_recoding(problem, &recodings[at], ranks);
        }
        let Some(categories) = column.categories() else {
            return Some(Self { ranks: ranks.clone(), own: Vec::new() });
        };
        let runs = sets.into_iter().flat_map(|members| members.chunk_by(|a, b| a + 1 == *b));
        let edges = runs.flat_map(|run| [run[0], run[run.len() - 1] + 1]);
        Self::of_codes(problem, column.feature, categories, edges)
    }

    /// Whether a set holds each rank.
    pub(super) fn held(&self, members: &[u32]) -> impl Iterator<Item = bool> {
        self.own.iter().map(|index| members.binary_search(index).is_ok())
    }

    /// The codes from one edge up to the next are alike, and the first stands for them all.
    fn of_codes(
        problem: &Problem,
        feature: usize,
        categories: Categories,
        edges: impl Iterator<Item = u32>,
    ) -> Option<Self> {
        let Problem { inputs, target, .. } = *problem;
        if categories.n_indexes() <= MAX_OWN_INDEXES && inputs.ty.is_float() && target.has_fpu {
            let column = Column { feature, view: View::Category(categories) };
            let ranks = Ranks::new(column, vec![f64::INFINITY], inputs, target)?;
            return Some(Self { own: (0..ranks.count() as u32).collect(), ranks });
        }
        let Categories { codes, others_are_missing, negative_fractions_are_zero } = categories;
        let mut edges = Vec::from_iter(edges.filter(|edge| *edge < codes).chain([0, codes]));
        edges.sort_unstable();
        edges.dedup();
        let below = |&edge: &u32| match edge {
            0 if negative_fractions_are_zero => -1.0,
            _ => -inputs.next_up(-f64::from(edge)) + 0.0,
        };
        let ranks = ranks_among(problem, feature, edges.iter().map(below).chain([f64::INFINITY]))?;
        let other = codes + u32::from(!others_are_missing);
        let mut own = [&[other], &edges[..edges.len() - 1], &[other]].concat();
        own.resize(ranks.count(), codes);
        Some(Self { ranks, own })
    }

    fn of_recoding(problem: &Problem, recoding: &Recoding, tested: &Ranks) -> Option<Self> {
        let Recoding { source, edges, values, .. } = recoding;
        let Self { ranks, own: places } = match source.categories() {
            Some(categories) => {
                let changes = (1..categories.codes)
                    .filter(|&code| values[code as usize - 1] != values[code as usize]);
                Self::of_codes(problem, source.feature, categories, changes)?
            }
            None => {
                let ranks = ranks_among(problem, source.feature, edges.iter().copied())?;
                let present = &ranks.cuts[..=ranks.last_at_most(f64::INFINITY)];
                let place = |cut: &f64| edges.partition_point(|edge| edge < cut) as u32;
                let mut own = Vec::from_iter(present.iter().map(place));
                own.resize(ranks.count(), edges.len() as u32);
                Self { ranks, own }
            }
        };
        let rank = |place: u32| match (tested.column.view, values[place as usize]) {
            (View::Category(all), None) => all.codes,
            (View::Category(all), Some(code)) if code < all.codes => code,
            (View::Category(all), Some(_)) => all.n_indexes() as u32 - 1,
            (_, None) | (View::Nonzero, Some(0)) => tested.missing() as u32,
            (_, Some(value)) => tested.last_at_most(value.into()) as u32,
        };
        Some(Self { ranks, own: places.into_iter().map(rank).collect() })
    }
}

fn ranks_among(
    problem: &Problem,
    feature: usize,
    cuts: impl Iterator<Item = f64>,
) -> Option<Ranks> {
    let column = Column { feature, view: View::Number };
    Ranks::new(column, cuts.collect(), problem.inputs, problem.target)
}
