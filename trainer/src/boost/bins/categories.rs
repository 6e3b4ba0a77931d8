//! A bin for each category that has enough rows to learn from.

use std::cmp::Reverse;

use super::{Binned, Column, MAX_BINS, Meaning};
use crate::problem::Problem;

/// With more categories than this, the rare ones count as missing.
const MANY_CATEGORIES: usize = 16;
const FEWEST_ROWS: u32 = 3;

pub(super) fn bin(codes: &[u32], categories: usize, problem: &Problem) -> Binned {
    let mut rows = vec![0u32; categories];
    for (row, &code) in codes.iter().enumerate() {
        if let Some(rows) = rows.get_mut(code as usize) {
            *rows += u32::from(problem.weight(row) > 0.0);
        }
    }
    let fewest = if categories > MANY_CATEGORIES { FEWEST_ROWS } else { 1 };
    let mut kept = Vec::from_iter((0..categories as u32).filter(|&c| rows[c as usize] >= fewest));
    kept.sort_by_key(|&code| Reverse(rows[code as usize]));
    kept.truncate(usize::from(u16::MAX));
    kept.sort_unstable();

    let mut bin_of = vec![0; categories];
    kept.iter().zip(1..=u16::MAX).for_each(|(&code, bin)| bin_of[code as usize] = bin);
    let bins = codes.iter().map(|&code| bin_of.get(code as usize).copied().unwrap_or(0));
    let column = if kept.len() <= MAX_BINS {
        Column::Bytes(bins.map(|bin| bin as u8).collect())
    } else {
        Column::Words(bins.collect())
    };
    // A cut can send the missing values left, where a category that has no bin could not follow.
    let is_ordered = categories <= 2 && kept.len() == categories;
    Binned { column, meaning: Meaning::Categories(kept), is_ordered }
}
