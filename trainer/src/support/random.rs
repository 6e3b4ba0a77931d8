//! Random numbers that never change, so that a seed gives the same model in every release.

/// The SplitMix64 generator.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Random(u64);

impl Random {
    pub(crate) fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// An independent generator that depends only on this one's state and `index`.
    pub(crate) fn branch(self, index: u64) -> Self {
        Self(Self(Self(self.0).next() ^ index).next())
    }

    /// A cheaper [`Random::branch`], for the two children of a node.
    #[inline]
    pub(crate) fn child(self, side: usize) -> Self {
        Self(Self(!self.0.wrapping_add(side as u64)).next())
    }

    #[inline]
    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    #[inline]
    pub(crate) fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.next()) * end as u128) >> 64) as usize
    }

    /// A number from 0 up to, but not including, 1.
    pub(crate) fn fraction(&mut self) -> f64 {
        (self.next() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// At most `most` rows, one from each of equal runs, so that they keep their order.
    pub(crate) fn spread_sample(mut self, rows: &[u32], most: usize) -> Vec<u32> {
        rows.chunks(rows.len().div_ceil(most)).map(|run| run[self.below(run.len())]).collect()
    }

    pub(crate) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
