//! The code that reads a string of bits.
//!
//! A read joins a few bytes into a word, and shifts out the bits before the position. Up to seven
//! are lost in that way, so `span` bytes give at least `8 * span - 7`.

use crate::choose::compact::bits::{BitWriter, Pool};
use crate::ir::{Block, Expr, Helper, Program};
use crate::types::Type;

pub(super) struct Reader {
    window: Helper<1>,
    capacity: usize,
    /// The type of a position.
    pub(super) position: Type,
}

impl Reader {
    /// Makes the table, and a reader that takes at least `width` bits at a time.
    pub(super) fn new(program: &mut Program, stream: &BitWriter, width: usize) -> Self {
        let span = (width + 7).div_ceil(8);
        let word = Type::unsigned(8 * span.max(2));
        // An index has at least 16 bits, and is the cheapest type that does.
        let position = if stream.position() <= 0xffff {
            Type::Index
        } else {
            Type::narrowest(stream.position() as u64)
        };
        let mut bytes: Vec<_> = stream.bytes.iter().copied().map(u64::from).collect();
        bytes.resize(stream.position() / 8 + span, 0);
        let table = program.table("nodes", Type::U8, &[], bytes);

        let capacity = 8 * span - 7;
        let name = format!("bits_of_{}", table.whole.name);
        let doc = format!("At least {capacity} bits of the table, from any bit on.");
        let window = program.routine(&name, &doc, [("at", position)], |_, block, [at]| {
            let first = block.bind("first", (&at >> 3).cast(Type::Index));
            let bytes = (0..span).map(|byte| table.at(&first + byte).cast(word) << (8 * byte));
            bytes.reduce(|low, high| low | high).expect("there is a byte")
                >> (at & 7).cast(Type::U8)
        });
        Self { window, capacity, position }
    }

    /// The position of the pool's record whose number is at `at`.
    pub(super) fn locate<T: Ord + Clone>(&self, pool: &Pool<T>, at: &Expr) -> Expr {
        self.field(at, pool.number_width(), self.position) * pool.width + pool.start
    }

    /// A variable that starts at this position.
    pub(super) fn cursor(&self, block: &mut Block, name: &'static str, at: usize) -> Expr {
        block.variable(name, Expr::literal(self.position, at as u64))
    }

    /// The bits from `at` on. Only the low ones count, so the caller masks them.
    pub(super) fn peek(&self, at: &Expr, ty: Type) -> Expr {
        self.window.call([at.clone()]).cast(ty)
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
    /// [`Reader::peek`], from this bit of the record.
    pub(super) fn peek(&self, start: usize, ty: Type) -> Expr {
        match &self.window {
            Some(window) => (window >> start).cast(ty),
            None => self.reader.peek(&(self.at + start), ty),
        }
    }

    /// [`Reader::field`], from this bit of the record.
    pub(super) fn field(&self, start: usize, width: usize, ty: Type) -> Expr {
        let capacity = self.reader.capacity;
        let piece = |done: usize| {
            let mask = Expr::literal(ty, (1 << capacity.min(width - done)) - 1);
            (self.peek(start + done, ty) & mask) << done
        };
        let pieces = (0..width).step_by(capacity).map(piece);
        pieces.reduce(|low, high| low | high).unwrap_or(Expr::literal(ty, 0))
    }
}
