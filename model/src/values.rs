//! The value of each node of a tree: a short vector, or the nonzero entries of a long one.

/// Wider values are stored sparsely, since a node of a many-class tree holds few of the classes.
const WIDEST_DENSE: usize = 4;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Values {
    width: usize,
    pub(crate) entries: Vec<f64>,
    /// Sparse only: each entry's position within its node's vector.
    pub(crate) positions: Vec<u32>,
    /// Sparse only: where each node's entries start, and where the last node's end.
    pub(crate) starts: Vec<usize>,
}

impl Values {
    pub(crate) fn new(width: usize) -> Self {
        let starts = if width > WIDEST_DENSE { vec![0] } else { Vec::new() };
        Self { width, entries: Vec::new(), positions: Vec::new(), starts }
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.width > WIDEST_DENSE
    }

    /// Appends a node's value, given as `(position, entry)` pairs. Absent positions are zero.
    pub(crate) fn push(&mut self, value: impl IntoIterator<Item = (usize, f64)>) {
        if self.is_sparse() {
            for (position, entry) in value.into_iter().filter(|(_, entry)| *entry != 0.0) {
                self.positions.push(position as u32);
                self.entries.push(entry);
            }
            self.starts.push(self.entries.len());
        } else {
            let start = self.entries.len();
            self.entries.resize(start + self.width, 0.0);
            for (position, entry) in value {
                self.entries[start + position] = entry;
            }
        }
    }

    /// Appends the values of several nodes, given in full one after another.
    pub(crate) fn extend(&mut self, values: &[f64]) {
        if self.is_sparse() {
            values
                .chunks(self.width)
                .for_each(|value| self.push(value.iter().copied().enumerate()));
        } else {
            self.entries.extend_from_slice(values);
        }
    }

    #[inline]
    pub(crate) fn of(&self, node: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let sparse = self.is_sparse();
        let (start, end) = if sparse {
            (self.starts[node], self.starts[node + 1])
        } else {
            (node * self.width, (node + 1) * self.width)
        };
        (start..end).map(move |at| {
            let position = if sparse { self.positions[at] as usize } else { at - start };
            (position, self.entries[at])
        })
    }
}
