//! Leaf numbers: from left to right, each differs from the one before in a single bit.
//!
//! The first is 0. A Gray code would do, but would spread 5 leaves over a table of 8. So the
//! greatest power of two is numbered by a Gray code backwards, which ends on 1. The rest follow
//! above that power, numbered likewise but with the lowest bit flipped:
//!
//! ```text
//! 7 leaves     0 2 3 1     5 4     6
//!              4 leaves    4 + (0 1, flipped)    4 + 2 + (0, flipped twice)
//! ```

/// The number of each leaf, from left to right.
pub(crate) fn numbers(leaves: usize) -> Vec<usize> {
    let mut numbers = Vec::with_capacity(leaves);
    let mut flipped = 0;
    while numbers.len() < leaves {
        let (base, run) = (numbers.len(), 1 << (leaves - numbers.len()).ilog2());
        for at in 0..run {
            let backwards = (run - at) % run;
            numbers.push(base | (backwards ^ (backwards >> 1) ^ flipped));
        }
        flipped ^= 1;
    }
    numbers
}

/// The length of a table that these numbers can index.
pub(crate) fn span(leaves: usize) -> usize {
    leaves.next_multiple_of(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_distinct_and_dense_and_neighbours_differ_in_one_bit() {
        assert_eq!(numbers(7), [0, 2, 3, 1, 5, 4, 6]);
        for leaves in 1..600 {
            let mut numbers = numbers(leaves);
            assert_eq!((numbers[0], numbers.len()), (0, leaves));
            assert!(numbers.windows(2).all(|pair| (pair[0] ^ pair[1]).is_power_of_two()));
            numbers.sort_unstable();
            assert!(numbers.is_sorted_by(|a, b| a < b) && numbers[leaves - 1] < span(leaves));
        }
    }
}
