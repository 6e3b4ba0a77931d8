//! How a row's derived columns are computed, in terms of the inputs that generated code takes.

use std::collections::BTreeMap;

use treeforge_model::{self as model, Derived, Error, Factor, error};

use super::forest::{Column, Split};
pub(crate) use super::recoding::Recoding;
use super::trees::Lowering;

/// One step, which fills consecutive columns.
pub(crate) enum Derivation<'a> {
    /// Neighbouring crosses go together, since they share their digits and their loops.
    Crosses(Crosses<'a>),
    Recoding(Recoding),
}

pub(crate) struct Crosses<'a> {
    pub(crate) first_column: usize,
    /// Each different factor of any cross.
    pub(crate) digits: Vec<Digit>,
    pub(crate) crosses: Vec<Cross<'a>>,
}

pub(crate) enum Digit {
    /// A category index. Missing has one too, so that a key needs no test for it.
    Category(Column),
    /// The children of this split are the digits.
    Side(Split),
}

/// A key is the sum of some digits times their strides, from 0 up to `n_keys`.
pub(crate) struct Cross<'a> {
    /// The position of each digit, and its stride.
    pub(crate) factors: Vec<(usize, u64)>,
    pub(crate) n_keys: u64,
    pub(crate) entries: Vec<(u64, &'a [u8])>,
    pub(crate) unlisted: &'a [u8],
}

pub(super) fn derivations<'a>(
    model: &'a model::Model,
    lowering: &Lowering,
) -> Result<Vec<Derivation<'a>>, Error> {
    let (mut steps, mut column) = (Vec::new(), model.features.len());
    let are_crosses = |a: &_, b: &_| matches!((a, b), (&Derived::Cross(_), &Derived::Cross(_)));
    for run in model.derived.chunk_by(are_crosses) {
        steps.push(match &run[0] {
            Derived::Cross(_) => Derivation::Crosses(Crosses::new(model, lowering, run, column)?),
            Derived::Recode(recode) => {
                Derivation::Recoding(Recoding::new(model, lowering.domain, recode, column)?)
            }
            _ => return Err(error!(Unsupported, "this kind of derived column cannot be compiled")),
        });
        column += run.iter().map(Derived::width).sum::<usize>();
    }
    Ok(steps)
}

impl<'a> Crosses<'a> {
    fn new(
        model: &model::Model,
        lowering: &Lowering,
        run: &'a [Derived],
        first_column: usize,
    ) -> Result<Self, Error> {
        let too_many = || error!(Limit, "the derived columns have 2^64 combinations or more");
        let mut all = Self { first_column, digits: Vec::new(), crosses: Vec::new() };
        let (mut positions, mut total) = (BTreeMap::new(), 1_u64);
        for derived in run {
            let Derived::Cross(cross) = derived else { continue };
            let (mut factors, mut n_keys) = (Vec::new(), 1_u64);
            for factor in &cross.factors {
                let digit = match factor {
                    Factor::Category(feature) => Digit::Category(lowering.category(*feature)),
                    Factor::Side(split) => Digit::Side(lowering.split(split, [0, 1])),
                };
                let radix = digit.radix();
                let position = positions.entry(digit.identity()).or_insert_with(|| {
                    all.digits.push(digit);
                    all.digits.len() - 1
                });
                factors.push((*position, n_keys));
                n_keys = n_keys.checked_mul(radix).ok_or_else(too_many)?;
            }
            total = total.checked_add(n_keys).ok_or_else(too_many)?;
            let entries = cross.entries().map(|(key, values)| {
                let digits = cross.digits(&model.features, key).into_iter().zip(&factors);
                (digits.map(|(digit, (_, stride))| u64::from(digit) * stride).sum(), values)
            });
            let entries = entries.collect();
            all.crosses.push(Cross { factors, n_keys, entries, unlisted: &cross.unlisted });
        }
        Ok(all)
    }
}

impl Digit {
    fn radix(&self) -> u64 {
        match self {
            Self::Category(column) => column.categories().map_or(0, |all| all.n_indexes() as u64),
            Self::Side(_) => 2,
        }
    }

    fn identity(&self) -> impl Ord + use<> {
        match self {
            Self::Category(column) => (*column, None),
            Self::Side(split) => (split.column, Some((split.test.identity(), split.children))),
        }
    }
}
