//! How the terms that a leaf adds to the scores are stored.

use crate::lower::Job;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::forest::Payload;
use crate::target::Target;
use crate::types::Type;

/// Where flash is plentiful, zeros are left out only if that saves this factor.
const SPARSE_SAVING: usize = 8;

#[derive(Debug, PartialEq)]
pub(crate) enum Terms {
    /// The payload is the answer, or the term for the one score that its tree has.
    Single,
    /// The payload is the score that gains one.
    Votes,
    /// The payload selects a term for every score.
    Dense,
    /// The payload selects a run of scores and terms. Where flash is scarce and many terms repeat,
    /// their bits are stored once, in an ascending pool.
    Sparse { pool: Option<Vec<u64>> },
}

impl Terms {
    pub(super) fn new(job: &Job, target: Target) -> Self {
        let (Payload::Vector(vectors), Some(summation)) = (&job.forest.payload, &job.summation)
        else {
            return Self::Single;
        };
        let arithmetic = summation.arithmetic;
        let are_votes = vectors.iter().enumerate().all(|(at, vector)| vector[..] == [(at, 1.0)]);
        if are_votes && matches!(arithmetic, Arithmetic::Integers(_)) {
            return Self::Votes;
        }

        let count = vectors.iter().map(Vec::len).sum::<usize>();
        let saving = if target.has_small_flash { 1 } else { SPARSE_SAVING };
        if vectors.len() * summation.n_scores <= saving * (count + vectors.len()) || count == 0 {
            return Self::Dense;
        }
        if !target.has_small_flash {
            return Self::Sparse { pool: None };
        }
        let mut pool: Vec<_> =
            vectors.iter().flatten().map(|(_, term)| arithmetic.encode(*term)).collect();
        pool.sort_unstable();
        pool.dedup();
        let positions_bytes = count * Type::narrowest(pool.len() as u64).bytes();
        let saves = positions_bytes < (count - pool.len()) * arithmetic.ty().bytes();
        Self::Sparse { pool: saves.then_some(pool) }
    }
}
