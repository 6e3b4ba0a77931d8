//! The rank of an input: how many of a column's cuts lie below it.

use std::hint::select_unpredictable;

use crate::evaluate::vectors::Vectors;

/// The rows whose ranks are counted together, in registers.
pub(super) const ABREAST: usize = 32;
/// Comparing an input with every cut beats a search, up to this many for each byte of a vector.
const COUNTED_CUTS_PER_BYTE: f64 = 0.5;
const BUCKETS_PER_CUT: usize = 4;

#[derive(Debug)]
pub(super) enum Ranks {
    /// Each input is compared with all these cuts.
    Counted(Vec<f64>),
    /// An input's bucket gives the rank of the least number in that, and a few halvings do the rest.
    Searched {
        scale: Scale,
        firsts: Vec<u32>,
        halvings: u32,
        /// Padded with infinities, so that no search leaves them.
        cuts: Vec<f64>,
    },
}

/// Buckets of equal width. The first and last take all that lies beyond them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scale {
    low: f64,
    factor: f64,
    last: f64,
}

impl Scale {
    /// It never falls as `x` rises, which is all that a search relies on.
    #[inline(always)]
    fn bucket(self, x: f64) -> u32 {
        let place = (x - self.low) * self.factor;
        let place = if place > 0.0 { place } else { 0.0 };
        let place = if place < self.last { place } else { self.last };
        // The sum's low bits are the nearest whole number. A cast would not become vector code.
        (place + (1_u64 << 52) as f64).to_bits() as u32
    }
}

impl Ranks {
    /// `cuts` ascend.
    pub(super) fn new(cuts: &[f64], vectors: Vectors) -> Self {
        if cuts.len() as f64 <= COUNTED_CUTS_PER_BYTE * vectors.bytes() as f64 {
            return Self::Counted(cuts.to_vec());
        }
        let buckets = BUCKETS_PER_CUT * cuts.len();
        let mut halvings = 1;
        loop {
            // The end buckets take as many outlying cuts as they can, so that the rest are narrow.
            let room = (1 << halvings) - 1;
            let outliers = usize::min(room, cuts.len() / 2) - 1;
            let (low, high) = (cuts[outliers], cuts[cuts.len() - 1 - outliers]);
            let last = (buckets - 1) as f64;
            let factor = Some(last / (high - low)).filter(|factor| factor.is_normal());
            let scale = factor.map_or(Scale { low: 0.0, factor: 1.0, last }, |factor| Scale {
                low,
                factor,
                last,
            });
            let mut firsts = vec![0; buckets];
            cuts.iter().for_each(|&cut| firsts[scale.bucket(cut) as usize] += 1);
            if firsts.iter().all(|&count| count as usize <= room) {
                firsts.iter_mut().fold(0, |below, count| below + std::mem::replace(count, below));
                let cuts = cuts.iter().copied().chain(std::iter::repeat_n(f64::INFINITY, room));
                return Self::Searched { scale, firsts, halvings, cuts: cuts.collect() };
            }
            halvings += 1;
        }
    }

    /// Both slices are a multiple of [`ABREAST`] long, and only the first `rows` matter.
    pub(super) fn find(&self, inputs: &[f64], rows: usize, vectors: Vectors, ranks: &mut [u32]) {
        match self {
            Self::Counted(cuts) => vectors.run(
                #[inline(always)]
                || count(cuts, inputs, ranks),
            ),
            &Self::Searched { scale, ref firsts, halvings, ref cuts } => {
                vectors.run(
                    #[inline(always)]
                    || ranks.iter_mut().zip(inputs).for_each(|(rank, &x)| *rank = scale.bucket(x)),
                );
                let ranks = &mut ranks[..rows];
                // Constants unroll the usual searches.
                match halvings {
                    1 => search(firsts, cuts, 1, inputs, ranks),
                    2 => search(firsts, cuts, 2, inputs, ranks),
                    3 => search(firsts, cuts, 3, inputs, ranks),
                    4 => search(firsts, cuts, 4, inputs, ranks),
                    _ => search(firsts, cuts, halvings, inputs, ranks),
                }
            }
        }
    }
}

#[inline(always)]
fn count(cuts: &[f64], inputs: &[f64], ranks: &mut [u32]) {
    let ranks = ranks.as_chunks_mut::<ABREAST>().0;
    for (inputs, ranks) in inputs.as_chunks::<ABREAST>().0.iter().zip(ranks) {
        let mut counts = [0_u64; ABREAST];
        for &cut in cuts {
            for row in 0..ABREAST {
                counts[row] += u64::from(inputs[row] > cut);
            }
        }
        for row in 0..ABREAST {
            ranks[row] = counts[row] as u32;
        }
    }
}

/// Turns buckets into ranks.
#[inline(always)]
fn search(firsts: &[u32], cuts: &[f64], halvings: u32, inputs: &[f64], ranks: &mut [u32]) {
    for (rank, &x) in ranks.iter_mut().zip(inputs) {
        let first = firsts[*rank as usize] as usize;
        let near = &cuts[first..first + (1 << halvings) - 1];
        let mut below = 0;
        for half in (0..halvings).rev().map(|bit| 1 << bit) {
            below += select_unpredictable(near[below + half - 1] < x, half, 0);
        }
        *rank = (first + below) as u32;
    }
}
