//! Category sets as thresholds, for sets that nest or are disjoint, as an encoder's are.
//!
//! A *chain* is sets that each hold the next. Its key is how many of them hold a row's category,
//! so a test of any one is a comparison. Chains that share no category form a *bundle*, of which
//! a row sets one key and leaves the others zero. An ordinal encoding is one chain, and a one-hot
//! encoding is one bundle of short chains.
//!
//! ```text
//!            category   0  1  2  3  4
//! chain 0    {1, 2, 3}     x  x  x         key > 0
//!            {2, 3}           x  x         key > 1
//! chain 1    {4}                    x      key > 0
//! the chain to set      0  0  0  0  1
//! its key               0  1  2  2  1
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::cost::chains::{BUNDLE, CHAIN};
use crate::lower::forest::{Column, Forest, Split, Test};

/// Each has code of its own.
const MAX_BUNDLES: usize = 128;
/// Each has a key on the stack.
const MAX_CHAINS: usize = 2048;
/// The category indexes of all bundles, which are the entries of their tables.
const MAX_PLACES: usize = 1 << 16;

/// A place in a chain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) chain: usize,
    /// How many of its sets are around that place.
    pub(crate) depth: u64,
}

pub(crate) struct Bundle {
    pub(crate) column: Column,
    /// For each category index. One that no set holds has no depth, in the bundle's first chain.
    pub(crate) places: Vec<Place>,
}

#[derive(Default)]
pub(crate) struct Chains {
    /// Those of one column are adjacent.
    pub(crate) bundles: Vec<Bundle>,
    /// The number of sets in each chain.
    lengths: Vec<u64>,
    sets: BTreeMap<(Column, Rc<[u32]>), Place>,
}

impl Chains {
    /// `None` if there are no sets, or they overlap too freely.
    pub(super) fn new(forest: &Forest) -> Option<Self> {
        let mut sets = BTreeMap::new();
        for split in forest.splits() {
            if let Test::OneOf(members) = &split.test {
                sets.insert((split.column, Reverse(members.len()), members), ());
                if sets.len() > MAX_PLACES {
                    return None;
                }
            }
        }
        let mut chains = Self::default();
        for (column, _, members) in sets.into_keys() {
            let place = chains.add(column, members)?;
            chains.sets.insert((column, members.clone()), place);
        }
        (!chains.bundles.is_empty()).then_some(chains)
    }

    /// Puts a set, which is no larger than those of its column before it, in the first bundle that
    /// it fits.
    fn add(&mut self, column: Column, members: &[u32]) -> Option<Place> {
        let fits = |(at, bundle): (usize, &Bundle)| {
            let mut places = members.iter().map(|index| bundle.places[*index as usize]);
            let place = places.next().unwrap_or(Place { chain: 0, depth: 0 });
            let is_open = place.depth == 0 || place.depth == self.lengths[place.chain];
            (is_open && places.all(|other| other == place)).then_some((at, place))
        };
        let own = self.bundles.iter().enumerate().filter(|(_, bundle)| bundle.column == column);
        let fresh = Place { chain: self.lengths.len(), depth: 0 };
        let (at, place) = match own.filter_map(fits).next() {
            Some((at, place)) => (at, if place.depth == 0 { fresh } else { place }),
            None => {
                let indexes = column.categories()?.n_indexes();
                let taken: usize = self.bundles.iter().map(|bundle| bundle.places.len()).sum();
                if self.bundles.len() == MAX_BUNDLES || taken + indexes > MAX_PLACES {
                    return None;
                }
                self.bundles.push(Bundle { column, places: vec![fresh; indexes] });
                (self.bundles.len() - 1, fresh)
            }
        };
        self.lengths.extend((place == fresh).then_some(0));
        self.lengths[place.chain] += 1;
        let within = Place { depth: place.depth + 1, ..place };
        members.iter().for_each(|index| self.bundles[at].places[*index as usize] = within);
        (self.count() <= MAX_CHAINS).then_some(place)
    }

    pub(crate) fn count(&self) -> usize {
        self.lengths.len()
    }

    /// The most that a key can be.
    pub(super) fn greatest(&self) -> u64 {
        self.lengths.iter().copied().max().unwrap_or(0)
    }

    /// A category is in the split's set if this chain's key is above this depth.
    pub(crate) fn test(&self, split: &Split) -> Place {
        let Test::OneOf(members) = &split.test else { unreachable!("chains are of sets") };
        self.sets[&(split.column, members.clone())]
    }

    /// To make one row's keys.
    pub(super) fn cycles(&self) -> f64 {
        BUNDLE * self.bundles.len() as f64 + CHAIN * self.count() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::forest::Payload;
    use crate::lower::samples::tree;

    /// The bundles and chains that these sets make, once each set has been checked.
    fn counts(sets: &[&str]) -> [usize; 2] {
        let trees = sets.iter().map(|set| tree(&format!("x0={set} 1 2"))).collect();
        let forest = Forest { trees, payload: Payload::Vector(Vec::new()), columns: Vec::new() };
        let chains = Chains::new(&forest).unwrap();
        for index in 0..5 {
            let mut keys = vec![0; chains.count()];
            for place in chains.bundles.iter().map(|bundle| bundle.places[index as usize]) {
                keys[place.chain] = place.depth;
            }
            for split in forest.splits() {
                let (Test::OneOf(members), place) = (&split.test, chains.test(split)) else {
                    unreachable!()
                };
                assert_eq!(keys[place.chain] > place.depth, members.contains(&index));
            }
        }
        [chains.bundles.len(), chains.count()]
    }

    #[test]
    fn an_encoding_takes_one_bundle_and_overlapping_sets_take_more() {
        assert_eq!(counts(&["3", "1,2,3", "2,3", "3"]), [1, 1]);
        assert_eq!(counts(&["0", "2,4", "1", "3"]), [1, 4]);
        assert_eq!(counts(&["0,1,2", "0", "1", "2,3"]), [2, 3]);
    }
}
