//! A string of bits, least significant first, and the code that reads it.

use crate::ir::{Block, Expr, Helper, Program, Type};

/// A field that starts anywhere in a byte and is no wider than this fits a 32-bit word.
pub(super) const MAX_NARROW_WIDTH: usize = 25;

/// The number of bits that `x` needs.
pub(super) fn width_of(x: u64) -> usize {
    (u64::BITS - x.leading_zeros()) as usize
}

#[derive(Default)]
pub(super) struct Writer {
    bytes: Vec<u8>,
    length: usize,
}

impl Writer {
    /// The position of the next bit.
    pub(super) fn position(&self) -> usize {
        self.length
    }

    pub(super) fn put(&mut self, value: u64, width: usize) {
        let first = self.length / 8;
        let shifted = u128::from(value) << (self.length % 8);
        self.length += width;
        self.bytes.resize(self.length.div_ceil(8), 0);
        self.bytes[first..]
            .iter_mut()
            .zip(shifted.to_le_bytes())
            .for_each(|(old, new)| *old |= new);
    }

    /// Makes the table, and a reader that takes at least `width` bits at a time.
    pub(super) fn finish(mut self, program: &mut Program, width: usize) -> Reader {
        let span = (width + 7).div_ceil(8);
        let word = Type::unsigned(8 * span.max(2));
        // An index has at least 16 bits, and is the cheapest type that does.
        let position =
            if self.length <= 0xffff { Type::Index } else { Type::narrowest(self.length as u64) };
        self.bytes.resize(self.length / 8 + span, 0);
        let table =
            program.table("nodes", Type::U8, &[], self.bytes.into_iter().map(u64::from).collect());

        let capacity = 8 * span - 7;
        let name = format!("bits_of_{}", table.whole.name);
        let doc = format!("At least {capacity} bits of the table, from any bit on.");
        let window = program.routine(&name, &doc, [("at", position)], |_, block, [at]| {
            let first = block.bind("first", (&at >> 3).cast(Type::Index));
            let bytes = (0..span).map(|byte| table.at(&first + byte).cast(word) << (8 * byte));
            bytes.reduce(|low, high| low | high).expect("there is a byte")
                >> (at & 7).cast(Type::U8)
        });
        Reader { window, capacity, position }
    }
}

pub(super) struct Reader {
    window: Helper<1>,
    capacity: usize,
    /// The type of a position.
    pub(super) position: Type,
}

impl Reader {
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

/// Records of one width that are each stored once, so that nodes hold only their numbers.
pub(super) struct Pool<T> {
    pub(super) records: Vec<T>,
    pub(super) width: usize,
    pub(super) start: usize,
}

impl<T: Ord + Clone> Pool<T> {
    pub(super) fn new(records: &[T], width: usize) -> Self {
        let mut records = records.to_vec();
        records.sort_unstable();
        records.dedup();
        Self { records, width, start: 0 }
    }

    pub(super) fn bits(&self) -> usize {
        self.records.len() * self.width
    }

    pub(super) fn number_width(&self) -> usize {
        width_of(self.records.len() as u64 - 1)
    }

    pub(super) fn put_number(&self, stream: &mut Writer, record: &T) {
        let number = self.records.partition_point(|other| other < record);
        stream.put(number as u64, self.number_width());
    }

    /// The position of the record whose number is at `at`.
    pub(super) fn locate(&self, reader: &Reader, at: &Expr) -> Expr {
        reader.field(at, self.number_width(), reader.position) * self.width + self.start
    }
}
