//! The code that finds a number's [rank](Ranks).

use treeforge_model::Side;

use crate::choose::ranks::Ranks;
use crate::ir::{Array, Block, Expr, Helper, Kind, Lookup, Program};
use crate::lower::inputs::Inputs;
use crate::types::Type;

/// Finds a number's *position*: its rank, plus the ranks of the columns before its own.
pub(super) struct Search {
    /// The bits of each column's low, high and offset.
    spans: [Lookup; 3],
    shift: Lookup,
    /// What brings the top bits of a column's sum to its place among the buckets.
    first_bucket: Lookup,
    starts: Array,
    /// Keys, or the bits of floats, since C has no literal for infinity.
    cuts: Array,
    /// What makes a number's key, if floats cannot be compared.
    key: Option<Helper<1>>,
    /// The type of what the buckets divide: the numbers themselves, or their keys.
    pub(super) ty: Type,
}

/// One column's spacing of buckets.
pub(super) struct SpacingCode {
    spans: [Expr; 3],
    shift: Expr,
    first_bucket: Expr,
}

impl Search {
    /// There are `spacings` spacings; those past the columns' own are only padding.
    pub(super) fn new(
        program: &mut Program,
        inputs: Inputs,
        columns: &[&Ranks],
        spacings: usize,
    ) -> Self {
        let (ty, word) = (columns[0].buckets.spacing.ty, inputs.key_type());
        let compares_keys = !ty.is_float() || columns.iter().any(|ranks| ranks.has_subnormal_cut());
        let (mut first_bucket, mut starts, mut cuts) = (Vec::new(), Vec::new(), Vec::new());
        for ranks in columns {
            let buckets = &ranks.buckets;
            let lowest = buckets.spacing.bucket(buckets.spacing.low);
            first_bucket.push((starts.len() as u64).wrapping_sub(lowest) & Type::U32.ones());
            starts.extend(buckets.starts.iter().map(|start| (cuts.len() + start) as u64));
            let bits = |cut: &f64| {
                if compares_keys { inputs.key_of(*cut, Side::Right) } else { ty.encode(*cut) }
            };
            // One entry for each rank, though the last is never read.
            cuts.extend(
                ranks.cuts.iter().chain(std::iter::repeat(&0.0)).take(ranks.count()).map(bits),
            );
        }

        first_bucket.resize(spacings, 0);
        let spacings = || columns.iter().cycle().take(spacings).map(|ranks| ranks.buckets.spacing);
        let spans = [0, 1, 2].map(|at| {
            let bits = spacings()
                .map(|spacing| ty.encode([spacing.low, spacing.high, spacing.offset][at]));
            program.typed_lookup("bucket_spans", ty, bits.collect())
        });
        Self {
            spans,
            shift: program.typed_lookup(
                "bucket_shifts",
                word,
                spacings().map(|spacing| spacing.shift as u64).collect(),
            ),
            first_bucket: program.typed_lookup("first_buckets", Type::U32, first_bucket),
            starts: program.index_table("buckets", &[], starts),
            cuts: program.table("cuts", word, &[], cuts),
            key: compares_keys.then(|| inputs.key(program)),
            ty,
        }
    }

    /// What the search takes for a number.
    pub(super) fn operand(&self, number: Expr) -> Expr {
        match &self.key {
            Some(key) if !self.ty.is_float() => key.call([number]),
            _ => number,
        }
    }

    pub(super) fn spacing(&self, block: &mut Block, column: &Expr) -> SpacingCode {
        SpacingCode {
            spans: [("low", 0), ("high", 1), ("offset", 2)]
                .map(|(name, at)| block.bind(name, self.spans[at].at(column))),
            shift: block.bind("shift", self.shift.at(column)),
            first_bucket: block.bind("first_bucket", self.first_bucket.at(column)),
        }
    }

    /// The position of a number in this bucket.
    pub(super) fn position(
        &self,
        block: &mut Block,
        number: &Expr,
        bucket: Expr,
        steps: usize,
    ) -> Expr {
        let key = self.key.as_ref().map(|key| match self.ty.is_float() {
            true => block.bind("key", key.call([number.clone()])),
            false => number.clone(),
        });
        let position = block.variable("position", self.starts.at(bucket).cast(Type::Index));
        for step in (0..steps).rev() {
            let cut = self.cuts.at(&position + ((1 << step) - 1));
            let is_above = match &key {
                Some(key) => key.gt(cut).cast(Type::Index),
                // NaN fails the comparison, and so counts as above.
                None => number.le(cut.reinterpret()).cast(Type::Index) ^ 1,
            };
            block.add_to(&position, is_above << step);
        }
        position
    }
}

impl SpacingCode {
    /// NaN goes in the last bucket.
    pub(super) fn bucket(&self, block: &mut Block, number: &Expr) -> Expr {
        let [low, high, offset] = &self.spans;
        let capped = block.bind("capped", number.lt(high).select(number, high));
        let clamped = block.bind("clamped", low.lt(&capped).select(&capped, low));
        let sum = if matches!(*offset.kind, Kind::Literal(0)) { clamped } else { clamped + offset };
        let bits = if sum.ty.is_float() { sum.reinterpret() } else { sum };
        (bits >> &self.shift).cast(Type::U32).wrapping_add(&self.first_bucket)
    }
}
