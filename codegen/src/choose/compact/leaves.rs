//! How leaves are stored: without the bits that all of them share, or as numbers in a pool.
//!
//! Whole-numbered terms can instead have a width and a shift for each tree, in its *head*. The first
//! boosted trees take long steps and the later ones short steps, but each needs only a few bits.

use super::bits::{BitWriter, MAX_READ_WIDTH, Numbers, Pool};
use crate::choose::cost::compact::LOOKUP_BITS;
use crate::lower::forest::{Forest, Payload, Tree};
use crate::types::{Type, width_of};

/// A payload is `base + (field << shift)`, wrapping around.
pub(crate) struct LeafFormat {
    pub(crate) ty: Type,
    pub(crate) base: u64,
    pub(crate) span: Span,
    pub(crate) storage: Storage,
}

pub(crate) enum Storage {
    InPlace,
    /// Of fields.
    Pooled(Pool<u64>),
    /// Each tree's part of the fields, and the bits of its head that hold that part's width and shift.
    ByTree {
        spans: Vec<Span>,
        head: [usize; 2],
    },
}

/// The bits in which some numbers differ from zero.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub(crate) shift: usize,
    pub(crate) width: usize,
}

impl Span {
    fn of(numbers: impl Iterator<Item = u64>) -> Self {
        let any = numbers.fold(0, |any, number| any | number);
        let shift = if any == 0 { 0 } else { any.trailing_zeros() as usize };
        Self { shift, width: width_of(any >> shift) }
    }
}

impl LeafFormat {
    pub(crate) fn new(forest: &Forest) -> Self {
        let ty = forest.payload_type();
        let payloads = || forest.trees.iter().flat_map(Tree::leaves).map(|leaf| leaf.payload);
        // With the sign bit flipped, the bits of signed numbers sort as the numbers do.
        let sign = if ty.is_signed() { 1 << (ty.bits() - 1) } else { 0 };
        let least = payloads().min_by_key(|payload| payload ^ sign).unwrap_or(0);
        let base = if matches!(ty, Type::Class | Type::Index) { 0 } else { least };
        let span = Span::of(payloads().map(|payload| payload.wrapping_sub(base) & ty.ones()));
        let plain = Self { ty, base, span, storage: Storage::InPlace };

        let fields = Vec::from_iter(payloads().map(|payload| plain.field(payload)));
        let span_of = |tree: &Tree| Span::of(tree.leaves().map(|leaf| plain.field(leaf.payload)));
        let spans = Vec::from_iter(forest.trees.iter().map(span_of));
        let all = spans.iter().fold([0, 0], |[a, b], span| [a | span.width, b | span.shift]);
        let may_vary = matches!(forest.payload, Payload::Term(ty) if !ty.is_float())
            && spans.iter().all(|span| span.width < MAX_READ_WIDTH);
        let by_tree =
            may_vary.then(|| Storage::ByTree { spans, head: all.map(|all| width_of(all as u64)) });

        let storages =
            [Storage::InPlace, Storage::Pooled(Pool::new(&fields))].into_iter().chain(by_tree);
        let formats = storages.map(|storage| Self { storage, ..plain });
        formats.min_by_key(|format| format.bits(forest)).expect("there are formats")
    }

    fn field(&self, payload: u64) -> u64 {
        (payload.wrapping_sub(self.base) & self.ty.ones()) >> self.span.shift
    }

    /// The size of everything that depends on the format.
    fn bits(&self, forest: &Forest) -> usize {
        let trees = forest.trees.iter().enumerate();
        let leaves: usize = trees.map(|(at, tree)| tree.n_leaves() * self.width(at)).sum();
        leaves
            + match &self.storage {
                Storage::InPlace => 0,
                Storage::Pooled(pool) => Numbers::bits(&pool.records),
                Storage::ByTree { spans, head } => {
                    spans.len() * (head[0] + head[1]) + 2 * LOOKUP_BITS
                }
            }
    }

    /// The bits that a leaf takes in a tree.
    pub(crate) fn width(&self, tree: usize) -> usize {
        match &self.storage {
            Storage::InPlace => self.span.width,
            Storage::Pooled(pool) => pool.number_width(),
            Storage::ByTree { spans, .. } => spans[tree].width,
        }
    }

    /// The bits that one read has to give, to take a leaf or a head.
    pub(crate) fn widest_in_tree(&self) -> usize {
        match &self.storage {
            Storage::ByTree { spans, head } => {
                spans.iter().map(|span| span.width).fold(head[0] + head[1], usize::max)
            }
            _ => self.width(0),
        }
    }

    pub(crate) fn put_head(&self, stream: &mut BitWriter, tree: usize) {
        if let Storage::ByTree { spans, head } = &self.storage {
            stream.put(spans[tree].width as u64, head[0]);
            stream.put(spans[tree].shift as u64, head[1]);
        }
    }

    pub(crate) fn put(&self, stream: &mut BitWriter, tree: usize, payload: u64) {
        let field = self.field(payload);
        match &self.storage {
            Storage::InPlace => stream.put(field, self.span.width),
            Storage::Pooled(pool) => pool.put_number(stream, &field),
            Storage::ByTree { spans, .. } => {
                stream.put(field >> spans[tree].shift, spans[tree].width)
            }
        }
    }
}
