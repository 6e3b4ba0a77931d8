//! The hash by which CatBoost knows a category: the low half of CityHash64, version 1.0.
//!
//! Later releases of CityHash changed the function, and the crates that offer it follow those.
//! Generated code repeats these steps.

use std::num::Wrapping;

type Word = Wrapping<u64>;

const K0: Word = Wrapping(0xc3a5_c85c_97cb_3127);
const K1: Word = Wrapping(0xb492_b66f_be98_f273);
const K2: Word = Wrapping(0x9ae1_6a3b_2f90_404f);
const K3: Word = Wrapping(0xc949_d7c7_509e_6557);
const PAIR: Word = Wrapping(0x9ddf_ea08_eb38_2d69);

/// What stands for a category's text in [`Feature::hashes`](crate::Feature::hashes).
pub fn category_hash(text: &str) -> u32 {
    let bytes = text.as_bytes();
    let hash = match bytes.len() {
        0..=16 => short(bytes),
        17..=32 => medium(bytes),
        33..=64 => long(bytes),
        _ => in_blocks(bytes),
    };
    hash.0 as u32
}

/// The little-endian number in `width` bytes.
fn load(bytes: &[u8], at: usize, width: usize) -> Word {
    let mut word = [0; 8];
    word[..width].copy_from_slice(&bytes[at..at + width]);
    Wrapping(u64::from_le_bytes(word))
}

fn length(bytes: &[u8]) -> Word {
    Wrapping(bytes.len() as u64)
}

fn turn(word: Word, bits: usize) -> Word {
    Wrapping(word.0.rotate_right(bits as u32))
}

fn fold(word: Word) -> Word {
    word ^ (word >> 47)
}

fn pair(low: Word, high: Word) -> Word {
    fold((high ^ fold((low ^ high) * PAIR)) * PAIR) * PAIR
}

fn short(bytes: &[u8]) -> Word {
    let (end, length) = (bytes.len(), length(bytes));
    match end {
        0 => K2,
        1..=3 => {
            let [first, middle, last] = [0, end / 2, end - 1].map(|at| load(bytes, at, 1));
            fold(((first + (middle << 8)) * K2) ^ ((length + (last << 2)) * K3)) * K2
        }
        4..=8 => pair(length + (load(bytes, 0, 4) << 3), load(bytes, end - 4, 4)),
        _ => {
            let last = load(bytes, end - 8, 8);
            pair(load(bytes, 0, 8), turn(last + length, end)) ^ last
        }
    }
}

fn medium(bytes: &[u8]) -> Word {
    let (end, word) = (bytes.len(), |at| load(bytes, at, 8));
    let (first, second, last) = (word(0) * K1, word(8), word(end - 8) * K2);
    pair(
        turn(first - second, 43) + turn(last, 30) + word(end - 16) * K0,
        first + turn(second ^ K3, 20) - last + length(bytes),
    )
}

fn long(bytes: &[u8]) -> Word {
    let (end, word) = (bytes.len(), |at| load(bytes, at, 8));
    // Mixes the last three of the four words from `at` into a seed.
    let half = |at: usize, seed: Word| {
        let (partial, last) = (seed + word(at + 8), word(at + 24));
        let total = partial + word(at + 16);
        (total + last, turn(seed + last, 52) + turn(total, 31) + turn(seed, 37) + turn(partial, 7))
    };
    let front = half(0, word(0) + (length(bytes) + word(end - 16)) * K0);
    let back = half(end - 32, word(16) + word(end - 32));
    fold(fold((front.0 + back.1) * K2 + (back.0 + front.1) * K0) * K0 + front.1) * K2
}

fn in_blocks(bytes: &[u8]) -> Word {
    let (end, word) = (bytes.len(), |at| load(bytes, at, 8));
    // Mixes the four words from `at` into two seeds.
    let half = |at: usize, seed: Word, other: Word| {
        let (start, last) = (seed + word(at), word(at + 24));
        let total = start + word(at + 8) + word(at + 16);
        (total + last, turn(other + start + last, 21) + turn(total, 44) + start)
    };
    let mut y = word(end - 16) ^ K1;
    let (mut front, mut back) =
        (half(end - 64, length(bytes), y), half(end - 32, length(bytes) * K1, K0));
    let mut z = (word(end - 56) ^ K0) + fold(front.1) * K1;
    let mut x = turn(z + word(0), 39) * K1;
    y = turn(y, 33) * K1;
    for at in (0..end - 64).step_by(64) {
        let mixed = (turn(x + y + front.0 + word(at + 16), 37) * K1) ^ back.1;
        y = (turn(y + front.1 + word(at + 48), 42) * K1) ^ front.0;
        (x, z) = (turn(z ^ back.0, 33), mixed);
        (front, back) = (half(at, front.1 * K1, z + back.0), half(at + 32, x + back.1, y));
    }
    pair(pair(front.0, back.0) + fold(y) * K1 + z, pair(front.1, back.1) + x)
}
