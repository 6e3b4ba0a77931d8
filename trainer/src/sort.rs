//! Radix sorting of positions by their values.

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

    /// The positions below `length` in ascending order of `value`, with NaN last.
    pub(crate) fn by_value(&mut self, length: usize, value: impl Fn(usize) -> f64) -> Vec<u32> {
        let mut fits_f32 = true;
        self.sort((0..length).map(&value).map(|x| {
            fits_f32 &= (f64::from(x as f32) == x) | x.is_nan();
            key(x as f32)
        }));
        if !fits_f32 {
            let mut exact = Vec::new();
            for run in self.pairs.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|r| r.len() > 1) {
                exact.clear();
                exact.extend(run.iter().map(|&pair| (value(pair as u32 as usize), pair)));
                exact.sort_by(|a, b| a.0.total_cmp(&b.0));
                run.iter_mut().zip(&exact).for_each(|(pair, sorted)| *pair = sorted.1);
            }
        }
        self.pairs.iter().map(|&pair| pair as u32).collect()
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
        for &pair in &self.pairs {
            (0..3).for_each(|pass| counts[pass][digit(pair, pass)] += 1);
        }
        self.spare.resize(self.pairs.len(), 0);
        for (pass, starts) in counts.iter_mut().enumerate() {
            if starts[digit(self.pairs[0], pass)] as usize == self.pairs.len() {
                continue;
            }
            starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            let sorted = self.spare.as_mut_slice();
            for &pair in &self.pairs {
                let start = &mut starts[digit(pair, pass)];
                sorted[*start as usize] = pair;
                *start += 1;
            }
            std::mem::swap(&mut self.pairs, &mut self.spare);
        }
    }
}

/// An integer that orders as `x` does, with both zeros equal and NaN greatest.
#[inline]
fn key(x: f32) -> u32 {
    let bits = (x + 0.0).to_bits();
    let flipped = bits ^ ((bits as i32 >> 31) as u32 | 1 << 31);
    if x.is_nan() { u32::MAX } else { flipped }
}
