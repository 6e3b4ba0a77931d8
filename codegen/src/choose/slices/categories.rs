//! Categories as numbers: an input's rank among the edges of the codes that sets hold.
//!
//! So one search serves every column, and a huge code costs no more than a small one.
//!
//! ```text
//! sets {2} and {2, 3} of 9 codes     edges       0      2   3   4      9
//!                                    rank     0     1     2   3    4      5       6 and up
//!                                    input  below  0, 1   2   3  4 to 8  above    missing
//! ```

use crate::choose::ranks::Ranks;
use crate::lower::forest::{Categories, Column, View};
use crate::lower::inputs::Inputs;
use crate::target::Target;

/// The ranks of a categorical column, given the category indexes that its sets hold.
pub(super) struct CategoryRanks {
    categories: Categories,
    /// The code at which each rank from 1 on starts.
    edges: Vec<u32>,
}

impl CategoryRanks {
    pub(super) fn new(categories: Categories, members: impl Iterator<Item = u32>) -> Self {
        let codes = members.filter(|index| *index < categories.codes);
        let mut edges: Vec<_> = codes.flat_map(|code| [code, code + 1]).collect();
        edges.extend([0, categories.codes]);
        edges.sort_unstable();
        edges.dedup();
        Self { categories, edges }
    }

    pub(super) fn ranks(&self, feature: usize, inputs: Inputs, target: Target) -> Option<Ranks> {
        let below = |&edge: &u32| match edge {
            0 if self.categories.negative_fractions_are_zero => -1.0,
            _ => -inputs.next_up(-f64::from(edge)) + 0.0,
        };
        let cuts = self.edges.iter().map(below).chain([f64::INFINITY]);
        Ranks::new(Column { feature, view: View::Number }, cuts.collect(), inputs, target)
    }

    /// The ranks below `count` that a set holds.
    pub(super) fn held(&self, members: &[u32], count: usize) -> Vec<usize> {
        let Categories { codes, others_are_missing, .. } = self.categories;
        let (mut held, above) = (Vec::new(), self.edges.len());
        for &index in members {
            if index < codes {
                held.push(1 + self.edges.partition_point(|edge| *edge < index));
            }
            if index == codes {
                held.extend(above + 1..count);
            }
            if index == codes + u32::from(!others_are_missing) {
                held.extend([0, above]);
            }
        }
        held
    }
}
