//! A slot of its own for each of a fixed set of keys, found without a branch.
//!
//! A key picks a bucket, and the bucket holds a *pilot* that was searched for so that all its keys
//! land on free slots (Pibiri and Trani's PTHash, with multiplications for hashes):
//!
//! ```text
//! bucket = spread(key * BUCKET_FACTOR, buckets)
//! slot   = spread(key * SLOT_FACTOR * (2 * pilots[bucket] + 1), slots)
//! spread(x, n) = (x >> 32) * n >> 32
//! ```

use std::cmp::Reverse;

/// Odd, so that different keys stay different.
pub(crate) const BUCKET_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
pub(crate) const SLOT_FACTOR: u64 = 0xd1b5_4a32_d192_ed03;
const KEYS_PER_BUCKET: usize = 2;
/// Past this the search starts again with more room, which keeps pilots to 16 bits.
const MAX_PILOT: u64 = u16::MAX as u64;

pub(crate) struct PerfectHash {
    pub(crate) pilots: Vec<u64>,
    /// The position among the keys of the one in each slot.
    pub(crate) slots: Vec<Option<usize>>,
}

fn spread(x: u64, count: usize) -> usize {
    (((x >> 32) * count as u64) >> 32) as usize
}

fn slot(key: u64, pilot: u64, slots: usize) -> usize {
    spread(key.wrapping_mul(SLOT_FACTOR).wrapping_mul(2 * pilot + 1), slots)
}

impl PerfectHash {
    /// The keys are distinct, and none is 0, which no pilot could move.
    pub(super) fn new(keys: &[u64]) -> Self {
        let mut room = keys.len() + 2;
        loop {
            room += room.div_ceil(4);
            if let Some(found) = Self::search(keys, room) {
                return found;
            }
        }
    }

    fn search(keys: &[u64], room: usize) -> Option<Self> {
        let mut buckets = vec![Vec::new(); room.div_ceil(KEYS_PER_BUCKET)];
        let count = buckets.len();
        for (at, key) in keys.iter().enumerate() {
            buckets[spread(key.wrapping_mul(BUCKET_FACTOR), count)].push(at);
        }
        // The large buckets are the hard ones, so they go while most slots are free.
        let mut order = Vec::from_iter(0..count);
        order.sort_by_key(|&bucket| Reverse(buckets[bucket].len()));

        let (mut hash, mut taken) =
            (Self { pilots: vec![0; count], slots: vec![None; room] }, Vec::new());
        for bucket in order {
            hash.pilots[bucket] = (0..=MAX_PILOT).find(|&pilot| {
                taken.clear();
                buckets[bucket].iter().all(|&at| {
                    let slot = slot(keys[at], pilot, room);
                    let is_free = hash.slots[slot].is_none() && !taken.contains(&slot);
                    taken.push(slot);
                    is_free
                })
            })?;
            taken.iter().zip(&buckets[bucket]).for_each(|(&slot, &at)| hash.slots[slot] = Some(at));
        }
        Some(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_finds_its_own_slot_in_little_room() {
        for (count, stride) in
            [(0, 1), (1, 1), (3000, 1), (3000, 1 << 16), (3000, 1 << 52), (500, 4181)]
        {
            let keys = Vec::from_iter((1..=count).map(|k: u64| k * stride));
            let PerfectHash { pilots, slots } = PerfectHash::new(&keys);
            assert!(slots.len() <= 2 * keys.len() + 4, "{} slots for {count} keys", slots.len());
            for (at, &key) in keys.iter().enumerate() {
                let pilot = pilots[spread(key.wrapping_mul(BUCKET_FACTOR), pilots.len())];
                assert_eq!(slots[slot(key, pilot, slots.len())], Some(at));
            }
        }
    }
}
