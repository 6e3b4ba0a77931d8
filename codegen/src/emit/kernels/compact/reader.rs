//! The code that reads a string of bits.
//!
//! A read joins two bytes, and shifts out up to seven bits before the position, which leaves at least
//! nine. A third byte makes that sixteen. No read gives more, so that an 8-bit processor unpacks
//! fields in two registers.

use crate::choose::compact::bits::{BitWriter, MAX_READ_WIDTH};
use crate::ir::{BitsOf, Block, Expr, Helper, Program};
use crate::types::Type;

const BITS_OF_TWO_BYTES: usize = 9;

pub(super) struct Reader {
    window: Helper<1>,
    capacity: usize,
    /// The type of a position.
    pub(super) position: Type,
}

/// The cheapest type that holds this number.
pub(super) fn counting_to(greatest: usize) -> Type {
    if greatest >> MAX_READ_WIDTH == 0 { Type::Index } else { Type::narrowest(greatest as u64) }
}

/// Moves a position on.
pub(super) fn advance(block: &mut Block, at: &Expr, bits: &Expr) {
    if bits.known() != Some(0) {
        block.add_to(at, bits.cast(at.ty));
    }
}

impl Reader {
    /// Makes the table, and a reader that takes at least `width` bits at a time.
    pub(super) fn new(program: &mut Program, stream: &BitWriter, width: usize) -> Self {
        let (span, capacity) =
            if width <= BITS_OF_TWO_BYTES { (2, BITS_OF_TWO_BYTES) } else { (3, MAX_READ_WIDTH) };
        // The pieces of a wide link may lie past the end.
        let end = stream.position()
            + if stream.position() >> MAX_READ_WIDTH == 0 { 0 } else { 3 * MAX_READ_WIDTH };
        let position = counting_to(end);
        let mut bytes: Vec<_> = stream.bytes.iter().copied().map(u64::from).collect();
        bytes.resize(end / 8 + span, 0);
        let table = program.table("nodes", Type::U8, &[], bytes);

        let name = format!("bits_of_{}", table.whole.name);
        let doc = format!("At least {capacity} bits of the table, from any bit on.");
        let window = program.routine(&name, &doc, [("at", position)], |_, block, [at]| {
            let first = block.bind("first", (&at >> 3).cast(Type::Index));
            let word = if span == 2 { Type::Index } else { Type::U32 };
            let bytes = (0..span).map(|byte| table.at(&first + byte).cast(word) << (8 * byte));
            let joined = bytes.reduce(|low, high| low | high).expect("there is a byte");
            (joined >> (at & 7).cast(Type::U8)).cast(Type::Index)
        });
        if let Some(routine) = program.functions.last_mut() {
            routine.reads_bits = Some(BitsOf { table, bytes: span, position });
        }
        Self { window, capacity, position }
    }

    /// At least `width` bits from `at` on, as an unsigned `ty`. The caller masks them.
    pub(super) fn peek(&self, at: &Expr, width: usize, ty: Type) -> Expr {
        if width > self.capacity {
            self.field(at, width, ty)
        } else {
            self.window.call([at.clone()]).cast(ty)
        }
    }

    /// The field of this width at `at`, as an unsigned `ty`.
    pub(super) fn field(&self, at: &Expr, width: usize, ty: Type) -> Expr {
        Record { reader: self, at, window: None }.field(0, width, ty)
    }

    /// The fields at `at`, which take one read if they are narrow enough.
    pub(super) fn record<'a>(
        &'a self,
        block: &mut Block,
        at: &'a Expr,
        width: usize,
    ) -> Record<'a> {
        let fits = (1..=self.capacity).contains(&width);
        Record {
            reader: self,
            at,
            window: fits.then(|| block.bind("bits", self.window.call([at.clone()]))),
        }
    }
}

pub(super) struct Record<'a> {
    reader: &'a Reader,
    at: &'a Expr,
    window: Option<Expr>,
}

impl Record<'_> {
    /// One read's bits, from this bit of the record.
    pub(super) fn peek(&self, start: usize) -> Expr {
        match &self.window {
            Some(window) => window >> start,
            None => self.reader.window.call([self.at + start]),
        }
    }

    /// [`Reader::field`], from this bit of the record.
    pub(super) fn field(&self, start: usize, width: usize, ty: Type) -> Expr {
        let capacity = self.reader.capacity;
        let piece = |done: usize| {
            let mask = (1 << capacity.min(width - done)) - 1;
            (self.peek(start + done) & mask).cast(ty) << done
        };
        let pieces = (0..width).step_by(capacity).map(piece);
        pieces.reduce(|low, high| low | high).unwrap_or(Expr::literal(ty, 0))
    }
}
