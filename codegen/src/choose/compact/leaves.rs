//! How leaves are stored: in place or in a pool, without the bits that all of them share.

use super::bits::{BitWriter, Pool};
use crate::choose::cost::compact::LOOKUP_BITS;
use crate::lower::forest::{Forest, Tree};
use crate::types::{Type, width_of};

/// A payload is `base + (field << shift)`, wrapping around.
pub(crate) struct LeafFormat {
    pub(crate) ty: Type,
    pub(crate) base: u64,
    pub(crate) shift: usize,
    pub(crate) field_width: usize,
    pub(crate) pool: Option<Pool<u64>>,
}

impl LeafFormat {
    pub(crate) fn new(forest: &Forest) -> Self {
        let ty = forest.payload_type();
        let leaves = forest.trees.iter().flat_map(Tree::leaves);
        let payloads: Vec<_> = leaves.map(|leaf| leaf.payload).collect();
        // With the sign bit flipped, the bits of signed numbers sort as the numbers do.
        let sign = if ty.is_signed() { 1 << (ty.bits() - 1) } else { 0 };
        let least = payloads.iter().copied().min_by_key(|payload| payload ^ sign).unwrap_or(0);
        let base = if matches!(ty, Type::Class | Type::Index) { 0 } else { least };
        let any =
            payloads.iter().fold(0, |any, payload| any | payload.wrapping_sub(base) & ty.ones());
        let shift = if any == 0 { 0 } else { any.trailing_zeros() as usize };
        let field_width = width_of(any >> shift);

        let pool = Pool::new(&payloads, field_width);
        let pooled_bits = payloads.len() * pool.number_width() + pool.bits() + LOOKUP_BITS;
        let pool = (pooled_bits < payloads.len() * field_width).then_some(pool);
        Self { ty, base, shift, field_width, pool }
    }

    /// The bits that a leaf takes in its tree.
    pub(crate) fn width(&self) -> usize {
        self.pool.as_ref().map_or(self.field_width, Pool::number_width)
    }

    pub(crate) fn put_pool(&mut self, stream: &mut BitWriter) {
        if let Some(mut pool) = self.pool.take() {
            pool.start = stream.position();
            pool.records.iter().for_each(|payload| self.put(stream, *payload));
            self.pool = Some(pool);
        }
    }

    pub(crate) fn put(&self, stream: &mut BitWriter, payload: u64) {
        match &self.pool {
            Some(pool) => pool.put_number(stream, &payload),
            None => {
                let field = (payload.wrapping_sub(self.base) & self.ty.ones()) >> self.shift;
                stream.put(field, self.field_width);
            }
        }
    }
}
