//! Finding the categories and test results behind each key of a CTR's table.
//!
//! A row holds a category's code, not its hash, so the model must list every category that matters.
//! The file has only one number for each combination `v`, but that is linear in its `n` parts:
//!
//! ```text
//! key = M^(n+1) v[0] + M^n v[1] + ... + M^2 v[n-1]        (mod 2^64)
//! ```
//!
//! `M` is odd, so it can be divided by. Given all the parts but one category, the key gives that
//! one, and a wrong guess at the others shows because the result does not fit 32 bits. Good guesses
//! are at hand: CatBoost forms a combination by adding one category to another that the model uses.
//! Whatever is found has the key, so CatBoost would take it to the same entry.

use std::collections::{BTreeMap, BTreeSet};

use super::saved::{Allowance, Part};
use crate::{Error, ensure, error};

const M: u64 = 0x4906_ba49_4954_cb65;
const M_INVERSE: u64 = inverse(M);

/// One guess in 2^32 fits a key by chance, so this many must be contrived.
const MOST_SOLUTIONS: usize = 8;

/// Newton's method, in which each step doubles the number of correct bits.
const fn inverse(odd: u64) -> u64 {
    let mut inverse = odd;
    while odd.wrapping_mul(inverse) != 1 {
        inverse = inverse.wrapping_mul(2_u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    inverse
}

/// A category's hash or a test's 0 or 1, for each part.
type Combination = Vec<u32>;

/// What has been found so far.
#[derive(Default)]
pub(super) struct Combinations<'a> {
    /// For each list of parts: its combinations, each with the position of its key.
    pub(super) solved: BTreeMap<&'a [Part], Vec<(usize, Combination)>>,
    /// The hashes of each categorical feature.
    pub(super) hashes: BTreeMap<usize, BTreeSet<u32>>,
}

/// A way to guess at all the parts but one.
struct Guesses<'a> {
    /// The position of the category that is not guessed.
    free: usize,
    /// The solved list whose combinations give some of the parts. The others take every value.
    basis: &'a [Part],
    count: usize,
}

impl<'a> Combinations<'a> {
    /// Solves the keys of each list of parts. `describe` names one for a message.
    pub(super) fn solve(
        keys: &BTreeMap<&'a [Part], Vec<u64>>,
        allowance: &Allowance,
        describe: impl Fn(&[Part]) -> String,
    ) -> Result<Self, Error> {
        let mut known = Self::default();
        let mut pending = Vec::from_iter(keys.keys().copied());
        pending.sort_by_key(|parts| (categories(parts).count(), parts.len()));
        while let Some(&first) = pending.first() {
            let before = pending.len();
            for parts in std::mem::take(&mut pending) {
                match known.solve_keys(parts, &keys[parts], allowance)? {
                    Some(solutions) => known.learn(parts, solutions),
                    None => pending.push(parts),
                }
            }
            if pending.len() == before {
                return Err(error!(
                    Unsupported,
                    "the file does not tell which categories are in the CTR of {}, as can happen \
                     with ctr_leaf_count_limit; train without that, or with max_ctr_complexity=1",
                    describe(first)
                ));
            }
        }
        Ok(known)
    }

    fn learn(&mut self, parts: &'a [Part], solutions: Vec<(usize, Combination)>) {
        for (at, feature) in categories(parts) {
            let hashes = solutions.iter().map(|(_, combination)| combination[at]);
            self.hashes.entry(feature).or_default().extend(hashes);
        }
        self.solved.insert(parts, solutions);
    }

    /// `None` unless every key is solved.
    fn solve_keys(
        &self,
        parts: &[Part],
        keys: &[u64],
        allowance: &Allowance,
    ) -> Result<Option<Vec<(usize, Combination)>>, Error> {
        let (mut solutions, mut unsolved) = (Vec::new(), Vec::from_iter(0..keys.len()));
        for search_widely in [false, true] {
            if unsolved.is_empty() {
                break;
            }
            for guesses in self.ways_to_guess(parts, search_widely, allowance)? {
                let work = guesses.count.saturating_add(unsolved.len()).saturating_mul(parts.len());
                if !unsolved.is_empty() && allowance.covers(work) {
                    allowance.spend(work)?;
                    unsolved = self.try_guesses(parts, &guesses, keys, unsolved, &mut solutions)?;
                }
            }
        }
        Ok(unsolved.is_empty().then_some(solutions))
    }

    /// The fewest guesses first. Looking only for the list that was extended is nearly always enough.
    fn ways_to_guess(
        &self,
        parts: &[Part],
        search_widely: bool,
        allowance: &Allowance,
    ) -> Result<Vec<Guesses<'a>>, Error> {
        let mut ways = Vec::new();
        for (free, _) in categories(parts) {
            let others = [&parts[..free], &parts[free + 1..]].concat();
            let from = |basis: &'a [Part]| {
                let rest = others.iter().filter(|part| !basis.contains(part));
                let given = self.solved.get(basis).map_or(1, Vec::len);
                let count =
                    rest.fold(given, |count, part| count.saturating_mul(self.n_values(part)));
                Guesses { free, basis, count }
            };
            if search_widely {
                allowance.spend(self.solved.len())?;
                let all = self.solved.keys().map(|basis| from(basis)).filter(|way| way.count > 0);
                ways.extend(all.min_by_key(|way| way.count).into_iter().chain([from(&[])]));
            } else if let Some((basis, _)) = self.solved.get_key_value(&others[..]) {
                ways.push(from(basis));
            } else if categories(&others).next().is_none() {
                ways.push(from(&[]));
            }
        }
        ways.sort_by_key(|way| way.count);
        Ok(ways)
    }

    fn n_values(&self, part: &Part) -> usize {
        match part {
            Part::Category(feature) => self.hashes.get(feature).map_or(0, BTreeSet::len),
            Part::Above(..) | Part::Is(..) => 2,
        }
    }

    /// Each guess, with zero for the free part.
    fn spell_out(&self, parts: &[Part], guesses: &Guesses) -> Vec<Combination> {
        if guesses.count == 0 {
            return Vec::new();
        }
        let mut all =
            vec![vec![0; parts.len()]; self.solved.get(guesses.basis).map_or(1, Vec::len)];
        let mut rest = Vec::new();
        for (at, part) in parts.iter().enumerate().filter(|(at, _)| *at != guesses.free) {
            match guesses.basis.iter().position(|known| known == part) {
                Some(from) => {
                    let known = self.solved[guesses.basis].iter().map(|(_, known)| known[from]);
                    all.iter_mut().zip(known).for_each(|(guess, value)| guess[at] = value);
                }
                None => rest.push((at, part)),
            }
        }
        all.sort_unstable();
        all.dedup();
        for (at, part) in rest {
            let values = match part {
                Part::Category(feature) => self.hashes[feature].iter().copied().collect(),
                Part::Above(..) | Part::Is(..) => vec![0, 1],
            };
            let pairs =
                all.iter().flat_map(|guess| values.iter().map(move |&value| (guess, value)));
            all = pairs.map(|(guess, value)| with(guess, at, value)).collect();
        }
        all
    }

    /// Adds what these guesses solve to `solutions`, and gives the keys that are left.
    fn try_guesses(
        &self,
        parts: &[Part],
        guesses: &Guesses,
        keys: &[u64],
        unsolved: Vec<usize>,
        solutions: &mut Vec<(usize, Combination)>,
    ) -> Result<Vec<usize>, Error> {
        let free = guesses.free;
        // Times this, a key is the free part plus what the guess contributes.
        let factor = M_INVERSE.wrapping_pow((parts.len() - free + 1) as u32);
        let guesses = self.spell_out(parts, guesses).into_iter();
        let mut guesses =
            Vec::from_iter(guesses.map(|guess| (key(&guess).wrapping_mul(factor), guess)));
        guesses.sort_unstable_by_key(|(contribution, _)| *contribution);
        let known = if let Part::Category(feature) = &parts[free] {
            self.hashes.get(feature)
        } else {
            None
        };
        let is_known =
            |found: &Combination| known.is_some_and(|known| known.contains(&found[free]));

        let mut left = Vec::new();
        for at in unsolved {
            let total = keys[at].wrapping_mul(factor);
            let least = total.wrapping_sub(i32::MAX as u64);
            let (below, above) = guesses.split_at(guesses.partition_point(|(x, _)| *x < least));
            let fits = above.iter().chain(below).map_while(|(contribution, guess)| {
                let hash = i32::try_from(total.wrapping_sub(*contribution).cast_signed()).ok()?;
                Some(with(guess, free, hash.cast_unsigned()))
            });
            let mut found = Vec::from_iter(fits.take(MOST_SOLUTIONS + 1));
            ensure!(
                found.len() <= MOST_SOLUTIONS,
                Model,
                "too many combinations share a CTR's key"
            );
            if found.iter().any(is_known) {
                found.retain(is_known);
            }
            left.extend(found.is_empty().then_some(at));
            solutions.extend(found.into_iter().map(|combination| (at, combination)));
        }
        Ok(left)
    }
}

/// The position and feature of each category among the parts.
fn categories(parts: &[Part]) -> impl Iterator<Item = (usize, usize)> {
    parts.iter().enumerate().filter_map(|(at, part)| match part {
        Part::Category(feature) => Some((at, *feature)),
        Part::Above(..) | Part::Is(..) => None,
    })
}

fn with(combination: &[u32], at: usize, value: u32) -> Combination {
    let mut changed = combination.to_vec();
    changed[at] = value;
    changed
}

/// A hash counts as signed.
fn key(combination: &[u32]) -> u64 {
    let values = combination.iter().map(|value| i64::from(value.cast_signed()).cast_unsigned());
    values.fold(0, |key, value| M.wrapping_mul(key.wrapping_add(M.wrapping_mul(value))))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Solves the tables that these rows give, and checks that just the rows' own values are found.
    fn solve(rows: &[[u32; 4]], lists: &[&[usize]]) -> Result<(), Error> {
        let part = |&at: &usize| if at == 3 { Part::Above(0, 0) } else { Part::Category(at) };
        let seen = |list: &[usize]| {
            BTreeSet::from_iter(
                rows.iter().map(|row| Vec::from_iter(list.iter().map(|&at| row[at]))),
            )
        };
        let parts = Vec::from_iter(lists.iter().map(|list| Vec::from_iter(list.iter().map(part))));
        let keys = parts.iter().zip(lists).map(|(parts, list)| {
            (&parts[..], seen(list).iter().map(|combination| key(combination)).collect())
        });
        let found = Combinations::solve(&keys.collect(), &Allowance::for_file(0), |_| "it".into())?;
        for (parts, list) in parts.iter().zip(lists) {
            let expected = Vec::from_iter(seen(list).into_iter().enumerate());
            assert_eq!(found.solved[&parts[..]], expected);
        }
        Ok(())
    }

    #[test]
    fn keys_are_solved_from_whatever_the_other_tables_tell() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut hashes = Vec::from_iter((0..20).map(|_| rng.u32(..)));
        hashes.extend([0, u32::MAX, 1 << 31, (1 << 31) - 1]);
        let rows = Vec::from_iter((0..300).map(|_| {
            let [a, b, c] = [(); 3].map(|()| hashes[rng.usize(..hashes.len())]);
            [a, b, c, rng.u32(..2)]
        }));
        solve(&rows, &[&[1], &[0, 1], &[0, 1, 2], &[0, 1, 2, 3]]).unwrap();
        solve(&rows, &[&[2, 3], &[1, 2], &[0, 1]]).unwrap();
        solve(&rows, &[&[0], &[2], &[0, 1, 2, 3]]).unwrap();
        let error = solve(&rows, &[&[0], &[0, 1, 2]]).unwrap_err();
        assert!(error.to_string().contains("does not tell which categories"), "{error}");
    }
}
