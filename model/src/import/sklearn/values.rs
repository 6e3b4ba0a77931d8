//! The `value` array of a `tree_`, in full or as its nonzero entries.

use crate::document::{Value, numbers};
use crate::{Error, ensure};

pub(super) struct Values {
    entries: Vec<f64>,
    layout: Layout,
}

enum Layout {
    /// This many entries for each node.
    Full(usize),
    /// Where each node's entries start, and each entry's position among its node's.
    Nonzero { starts: Vec<usize>, positions: Vec<usize> },
}

impl Values {
    /// Reads `stride` numbers for each of `count` nodes.
    pub(super) fn read(arrays: &Value<'_>, count: usize, stride: usize) -> Result<Self, Error> {
        if arrays.get("value_counts").is_none() {
            let entries = arrays.column("value", count.saturating_mul(stride))?;
            return Ok(Self { entries, layout: Layout::Full(stride) });
        }
        let mut starts = vec![0_usize];
        for entries in arrays.column::<usize>("value_counts", count)? {
            starts.push(starts[starts.len() - 1].saturating_add(entries));
        }
        let entries =
            numbers::sized("value", arrays.read("value", Value::numbers)?, starts[count])?;
        let positions: Vec<usize> = arrays.column("value_positions", entries.len())?;
        let fits = positions.iter().all(|&position| position < stride);
        ensure!(fits, Model, "value_positions must lie below {stride}");
        Ok(Self { entries, layout: Layout::Nonzero { starts, positions } })
    }

    /// A node's entries, and the position of each.
    pub(super) fn of(&self, node: usize) -> (&[f64], impl Iterator<Item = usize>) {
        let (range, positions) = match &self.layout {
            Layout::Full(stride) => (node * stride..(node + 1) * stride, None),
            Layout::Nonzero { starts, positions } => {
                (starts[node]..starts[node + 1], Some(positions))
            }
        };
        let start = range.start;
        (
            &self.entries[range.clone()],
            range.map(move |at| positions.map_or(at - start, |all| all[at])),
        )
    }
}
