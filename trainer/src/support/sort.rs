//! Radix sorting of positions by their values.

use crate::support::buffer::staged;
use crate::support::route::Numbers;

const DIGIT_BITS: u32 = 11;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Below this length, clearing the digit counts costs more than comparing.
const SHORTEST_RADIX: usize = 384;

/// Buffers that are kept from one sort to the next.
#[derive(Debug, Default)]
pub(crate) struct Sorter {
    /// A key in the high half, and a position in the low half.
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

impl Sorter {
    /// The `(key, position)` pairs, in ascending order.
    pub(crate) fn by_key(
        &mut self,
        keys: impl Iterator<Item = u32>,
    ) -> impl Iterator<Item = (u32, u32)> + Clone {
        self.sort(keys);
        self.pairs.iter().map(|&pair| ((pair >> 32) as u32, pair as u32))
    }

    /// The positions in `rows`, or else all the rows, in ascending order of value with NaN last.
    pub(crate) fn by_value(&mut self, numbers: Numbers, rows: Option<&[u32]>) -> Vec<u32> {
        let values = numbers.unrounded();
        let value = |at: u32| values[rows.map_or(at, |rows| rows[at as usize]) as usize];
        match rows {
            Some(rows) => self.sort(rows.iter().map(|&row| key(values[row as usize] as f32))),
            None => self.sort(values.iter().map(|&x| key(x as f32))),
        }
        let mut order: Vec<u32> = self.pairs.iter().map(|&pair| pair as u32).collect();
        if !numbers.is_rounded() {
            self.refine(&mut order, value);
        }
        order
    }

    /// Orders the runs that share an `f32` by their full values. Those are all looked up in one
    /// loop, so that the cache misses overlap.
    fn refine(&mut self, order: &mut [u32], value: impl Fn(u32) -> f64) {
        let is_tied = |rank: usize| self.pairs[rank - 1] >> 32 == self.pairs[rank] >> 32;
        let mut tied = Vec::new();
        for rank in (1..order.len()).filter(|&rank| is_tied(rank)).map(|rank| rank as u32) {
            if tied.last() != Some(&(rank - 1)) {
                tied.push(rank - 1);
            }
            tied.push(rank);
        }
        let ats = tied.iter().map(|&rank| order[rank as usize]);
        let exact = &mut self.spare;
        exact.clear();
        exact.extend(ats.map(|at| value(at).to_bits()));
        let mut run = Vec::new();
        let mut ranks = tied.as_slice();
        for bits in exact.chunk_by(|&a, &b| f64::from_bits(a) as f32 == f64::from_bits(b) as f32) {
            let (values, start) =
                (bits.iter().map(|&bits| f64::from_bits(bits)), ranks[0] as usize);
            ranks = &ranks[bits.len()..];
            if !values.clone().is_sorted() {
                let order = &mut order[start..][..bits.len()];
                run.clear();
                run.extend(values.zip(order.iter().copied()));
                run.sort_by(|a, b| a.0.total_cmp(&b.0));
                order.iter_mut().zip(&run).for_each(|(at, sorted)| *at = sorted.1);
            }
        }
    }

    fn sort(&mut self, keys: impl Iterator<Item = u32>) {
        self.pairs.clear();
        self.pairs.extend(keys.enumerate().map(|(at, key)| u64::from(key) << 32 | at as u64));
        if self.pairs.len() < SHORTEST_RADIX {
            return self.pairs.sort_unstable();
        }
        let digit =
            |pair: u64, pass: usize| (pair >> (32 + DIGIT_BITS * pass as u32)) as usize % DIGITS;
        let mut counts = [[0u32; DIGITS]; 3];
        staged(
            self.pairs.len(),
            |at| self.pairs[at],
            |pair| (0..3).for_each(|pass| counts[pass][digit(pair, pass)] += 1),
        );
        self.spare.resize(self.pairs.len(), 0);
        for (pass, starts) in counts.iter_mut().enumerate() {
            if starts[digit(self.pairs[0], pass)] as usize == self.pairs.len() {
                continue;
            }
            starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            let sorted = self.spare.as_mut_slice();
            let mut take_place = |pair| {
                let start = &mut starts[digit(pair, pass)];
                *start += 1;
                *start as usize - 1
            };
            // Finding several places before storing to any lets the loads run ahead.
            let (fours, rest) = self.pairs.as_chunks::<4>();
            for &four in fours {
                four.map(&mut take_place)
                    .into_iter()
                    .zip(four)
                    .for_each(|(at, pair)| sorted[at] = pair);
            }
            rest.iter().for_each(|&pair| sorted[take_place(pair)] = pair);
            std::mem::swap(&mut self.pairs, &mut self.spare);
        }
    }
}

/// An integer that orders as `x` does, with both zeros equal and NaN greatest.
#[inline]
pub(crate) fn key(x: f32) -> u32 {
    let bits = (x + 0.0).to_bits();
    let flipped = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
    if x.is_nan() { u32::MAX } else { flipped }
}
