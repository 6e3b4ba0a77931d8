//! How leaves are stored: in place or in a pool, without the bits that all of them share.

use super::CODE_BITS;
use super::stream::{Pool, Reader, Writer, width_of};
use crate::forest::{Forest, Tree};
use crate::ir::{Block, Expr, Type};

/// A payload is `base + (field << shift)`, wrapping around.
pub(super) struct Leaves {
    ty: Type,
    base: u64,
    shift: usize,
    pub(super) field_width: usize,
    pool: Option<Pool<u64>>,
}

impl Leaves {
    pub(super) fn new(forest: &Forest) -> Self {
        let ty = forest.payload_type();
        let leaves = forest.trees.iter().flat_map(Tree::leaves);
        let payloads: Vec<_> = leaves.map(|leaf| leaf.payload).collect();
        let sign = if ty.is_signed() { 1 << (ty.bits() - 1) } else { 0 };
        let least = payloads.iter().copied().min_by_key(|payload| payload ^ sign).unwrap_or(0);
        let base = if matches!(ty, Type::Class | Type::Index) { 0 } else { least };
        let any =
            payloads.iter().fold(0, |any, payload| any | payload.wrapping_sub(base) & ty.ones());
        let shift = if any == 0 { 0 } else { any.trailing_zeros() as usize };
        let field_width = width_of(any >> shift);

        let pool = Pool::new(&payloads, field_width);
        let pooled_bits = payloads.len() * pool.number_width() + pool.bits() + CODE_BITS;
        let pool = (pooled_bits < payloads.len() * field_width).then_some(pool);
        Self { ty, base, shift, field_width, pool }
    }

    /// The bits that a leaf takes in its tree.
    pub(super) fn width(&self) -> usize {
        self.pool.as_ref().map_or(self.field_width, Pool::number_width)
    }

    pub(super) fn put_pool(&mut self, stream: &mut Writer) {
        if let Some(mut pool) = self.pool.take() {
            pool.start = stream.position();
            pool.records.iter().for_each(|payload| self.put(stream, *payload));
            self.pool = Some(pool);
        }
    }

    pub(super) fn put(&self, stream: &mut Writer, payload: u64) {
        match &self.pool {
            Some(pool) => pool.put_number(stream, &payload),
            None => {
                let field = (payload.wrapping_sub(self.base) & self.ty.ones()) >> self.shift;
                stream.put(field, self.field_width);
            }
        }
    }

    /// The payload of the leaf at `at`.
    pub(super) fn read(&self, block: &mut Block, reader: &Reader, at: &Expr) -> Expr {
        let at = self
            .pool
            .as_ref()
            .map_or(at.clone(), |pool| block.bind("record", pool.locate(reader, at)));
        let word = match self.ty {
            Type::Class | Type::Index => Type::Index,
            ty => Type::unsigned(ty.bits()),
        };
        let field = reader.field(&at, self.field_width, word) << self.shift;
        let bits = block.bind("payload", field.wrapping_add(Expr::literal(word, self.base)));
        if self.ty.is_float() { bits.reinterpret() } else { bits.cast(self.ty) }
    }
}
