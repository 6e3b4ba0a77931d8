//! How a row's derived columns are computed, in terms of the inputs that generated code takes.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use treeforge_model::{self as model, DateParts, Derived, Error, Factor, Side, error};

use super::domain::Domain;
use super::forest::{Column, Split, Test};
use super::inputs::Inputs;
pub(crate) use super::recoding::Recoding;
use super::trees::Lowering;
use crate::types::Type;

/// One step, which fills consecutive columns.
pub(crate) enum Derivation<'a> {
    /// Neighbouring crosses go together, since they share their digits and their loops.
    Crosses(Crosses<'a>),
    Recoding(Rc<Recoding>),
    /// With the first column that it fills.
    DateParts(usize, &'a DateParts),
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
                Derivation::Recoding(Recoding::new(model, lowering.domain, recode, column)?.into())
            }
            Derived::DateParts(date) => Derivation::DateParts(column, date),
            _ => return Err(error!(Unsupported, "this kind of derived column cannot be compiled")),
        });
        column += run.iter().map(Derived::width).sum::<usize>();
    }
    Ok(steps)
}

/// See [`Job::crossing_bytes`](super::Job::crossing_bytes). A row has its sources and a key, or
/// its copy.
pub(super) fn crossing_bytes(derivations: &[Derivation], domain: &Domain) -> Option<usize> {
    let inputs = domain.inputs;
    if slices_copy_rows(derivations) {
        return Some(domain.columns().features * inputs.ty.bytes());
    }
    let others = derivations.iter().filter(|step| !matches!(step, Derivation::Recoding(_)));
    match Vec::from_iter(others)[..] {
        [] => Some(0),
        [Derivation::Crosses(crosses)] => {
            Some(crosses.sources(inputs)?.len() * Type::U32.bytes() + Type::U64.bytes())
        }
        _ => None,
    }
}

/// Whether slices read extended copies of a tile's rows. The parts of dates are few, so those fit.
pub(crate) fn slices_copy_rows(derivations: &[Derivation]) -> bool {
    let is_of_a_date = |step: &Derivation| matches!(step, Derivation::DateParts(..));
    !derivations.is_empty() && derivations.iter().all(is_of_a_date)
}

pub(super) fn recodings(derivations: &[Derivation]) -> Vec<Rc<Recoding>> {
    let recoding = |step: &Derivation| match step {
        Derivation::Recoding(recoding) => Some(recoding.clone()),
        _ => None,
    };
    derivations.iter().filter_map(recoding).collect()
}

impl<'a> Crosses<'a> {
    /// The columns that the digits read, ascending, if every test is a [comparison](Digit::comparison).
    pub(crate) fn sources(&self, inputs: Inputs) -> Option<Vec<Column>> {
        let source = |digit: &Digit| match digit {
            Digit::Category(column) => Some(*column),
            Digit::Side(split) => digit.comparison(inputs).map(|_| split.column),
        };
        let sources: BTreeSet<_> = self.digits.iter().map(source).collect::<Option<_>>()?;
        Some(sources.into_iter().collect())
    }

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
    pub(crate) fn column(&self) -> Column {
        match self {
            Self::Category(column) | Self::Side(Split { column, .. }) => *column,
        }
    }

    /// A shift and a cut, if this is 1 just when a key or category index of 32 bits, plus the
    /// shift, wraps to above the cut. All of CatBoost's tests are.
    pub(crate) fn comparison(&self, inputs: Inputs) -> Option<[u64; 2]> {
        let Self::Side(Split { test, children: [0, 1], .. }) = self else { return None };
        match test {
            &Test::AtMost { threshold, missing } => {
                let shift = u64::from(missing == Side::Left) * inputs.missing_left_shift();
                (inputs.key_type() == Type::U32).then(|| [shift, inputs.key_of(threshold, missing)])
            }
            Test::OneOf(members) => {
                (members.len() == 1).then(|| [members[0].wrapping_neg().into(), 0])
            }
        }
    }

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
