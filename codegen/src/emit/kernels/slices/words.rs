//! Slices in code: arrays of 64-bit words, taken a word or a vector at a time.

use crate::choose::slices::circuit::{ALL, NONE};
use crate::ir::{Array, Block, Expr, Shape};
use crate::target::Extension;
use crate::types::Type;

/// How one copy of the kernel works on slices.
#[derive(Clone, Copy)]
pub(super) struct Words {
    pub(super) extension: Option<Extension>,
    /// The rows of a tile.
    pub(super) rows: usize,
    /// A word, or a vector of them.
    ty: Type,
}

impl Words {
    pub(super) fn new(rows: usize, extension: Option<Extension>) -> Self {
        Self { extension, rows, ty: Type::U64.in_vectors(extension, rows / 64) }
    }

    fn per_slice(self) -> usize {
        self.rows / 64
    }

    pub(super) fn buffer(self, block: &mut Block, name: &'static str, slices: usize) -> Array {
        block.buffer(name, Shape::array(Type::U64, &[slices, self.per_slice()]))
    }

    /// A buffer that starts with the slices of no rows and of all.
    pub(super) fn with_constants(
        self,
        block: &mut Block,
        name: &'static str,
        slices: usize,
    ) -> Array {
        let buffer = self.buffer(block, name, slices);
        self.fill(block, &buffer.row(NONE), 0);
        self.fill(block, &buffer.row(ALL), u64::MAX);
        buffer
    }

    pub(super) fn fill(self, block: &mut Block, slice: &Array, word: u64) {
        let word = Expr::literal(Type::U64, word);
        block.each("w", self.per_slice(), |block, w| block.set(&slice.at(w), &word));
    }

    /// Names `combine` of the same part of each slice, for every part. All are read before any is
    /// written, and with no loop, since compilers then vectorise without fear of overlap.
    pub(super) fn combine(
        self,
        block: &mut Block,
        name: &'static str,
        slices: &[Array],
        combine: impl Fn(&[Expr]) -> Expr,
    ) -> Vec<Expr> {
        let parts = |at| slices.iter().map(|slice| slice.load(self.ty, at)).collect::<Vec<_>>();
        self.starts().map(|at| block.bind(name, combine(&parts(at)))).collect()
    }

    /// The parts of a slice, in the order of [`Words::combine`].
    pub(super) fn parts(self, slice: &Array) -> impl Iterator<Item = Expr> {
        self.starts().map(move |at| slice.load(self.ty, at))
    }

    pub(super) fn store(self, block: &mut Block, slice: &Array, parts: Vec<Expr>) {
        self.parts(slice).zip(parts).for_each(|(place, part)| block.set(&place, part));
    }

    /// Writes the [`choice`] of three slices to another.
    pub(super) fn choose(self, block: &mut Block, inputs: [Array; 3], output: &Array) {
        let parts =
            self.combine(block, "part", &inputs, |parts| choice(&parts[0], &parts[1], &parts[2]));
        self.store(block, output, parts);
    }

    fn starts(self) -> impl Iterator<Item = usize> {
        (0..self.per_slice()).step_by(self.ty.lanes())
    }

    /// Makes the eight planes of a byte for each row, in the slices from `first` on.
    pub(super) fn bytes_to_planes(
        self,
        block: &mut Block,
        bytes: &Array,
        slices: &Array,
        first: &Expr,
    ) {
        self.each_part(block, |block, at| {
            let words = transpose(block, (0..8).map(|k| self.eighth(bytes, k, at)).collect());
            for (bit, word) in words.into_iter().enumerate() {
                block.set(&slices.row(first + bit).load(self.ty, at), word);
            }
        });
    }

    /// The reverse, from up to eight planes. Each is one slice, or the [slices of a test](test_slices).
    pub(super) fn planes_to_bytes(self, block: &mut Block, planes: &[Vec<Array>], bytes: &Array) {
        self.each_part(block, |block, at| {
            let word = |slices: &Vec<Array>| {
                goes_right(&Vec::from_iter(slices.iter().map(|slice| slice.load(self.ty, at))))
            };
            let words = planes.iter().map(word).collect();
            for (k, word) in transpose(block, words).into_iter().enumerate() {
                block.set(&self.eighth(bytes, k, at), word);
            }
        });
    }

    fn each_part(self, block: &mut Block, body: impl FnOnce(&mut Block, &Expr)) {
        let lanes = self.ty.lanes();
        block.each("w", self.per_slice() / lanes, |block, part| body(block, &(part * lanes)));
    }

    /// The words from `at` on, in one eighth of a tile's bytes. Those rows are bit `k` of each byte
    /// of a slice, an order that only the two transpositions need know.
    fn eighth(self, bytes: &Array, k: usize, at: &Expr) -> Expr {
        bytes.load(self.ty, at * 8 + k * self.rows / 8)
    }
}

/// The bits of `yes` where `select` has a one, and else those of `no`.
pub(super) fn choice(select: &Expr, yes: &Expr, no: &Expr) -> Expr {
    no ^ (select & (yes ^ no))
}

/// The slices that a [test](crate::choose::slices::circuit::Test) reads. A direct one has no `low`.
pub(super) fn test_slices(
    block: &mut Block,
    slices: &Array,
    high: Expr,
    low: Option<Expr>,
) -> Vec<Array> {
    let high = bounded(block, "high", high, slices.length() - 1);
    let rest = low.map(|low| [high.clone(), bounded(block, "low", low, slices.length() - 1)]);
    [high + 1].into_iter().chain(rest.into_iter().flatten()).map(|at| slices.row(at)).collect()
}

/// The rows that go right, from parts of those slices.
pub(super) fn goes_right(parts: &[Expr]) -> Expr {
    match parts {
        [above, level, low] => above | (level & low),
        _ => parts[0].clone(),
    }
}

/// Indexes side by side in one word, lowest first. Loads are scarcer than shifts.
pub(super) fn packed<const N: usize>(indexes: [usize; N], widths: [usize; N]) -> u64 {
    let (mut word, mut at) = (0, N);
    while at > 0 {
        at -= 1;
        assert!(indexes[at] >> widths[at] == 0, "an index fits its field");
        word = word << widths[at] | indexes[at] as u64;
    }
    word
}

/// The indexes that were [`packed`] into a word.
pub(super) fn fields<const N: usize>(word: &Expr, widths: [usize; N]) -> [Expr; N] {
    let mut shift = 0;
    widths.map(|width| {
        shift += width;
        (word >> (shift - width)).cast(Type::unsigned(width)).cast(Type::Index)
    })
}

/// Names an index that is below `bound`. A bounds check among the loads would stop vectorisation.
pub(super) fn bounded(block: &mut Block, name: &'static str, index: Expr, bound: usize) -> Expr {
    let index = if bound.is_power_of_two() { index } else { block.bind(name, index) };
    block.bind(name, index.below(bound))
}

/// Makes bit `i` of each byte of word `j` into bit `j` of that byte of word `i`, by swapping
/// blocks of four bits, then of two, then of one. Words that are not given are zero.
fn transpose(block: &mut Block, words: Vec<Expr>) -> Vec<Expr> {
    let ty = words[0].ty;
    let mut words: Vec<_> = words.into_iter().map(|word| Some(block.bind("word", word))).collect();
    words.resize(8, None);
    for (width, lows) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
        let lows = Expr::literal(ty, lows * 0x0101_0101_0101_0101);
        for at in (0..8).filter(|at| at & width == 0) {
            let Some(first) = words[at].take() else { continue };
            let swapped = match words[at + width].take() {
                None => [&first & &lows, (first >> width) & &lows],
                Some(second) => {
                    let change = block.bind("change", ((&first >> width) ^ &second) & &lows);
                    [first ^ (&change << width), second ^ change]
                }
            };
            [words[at], words[at + width]] = swapped.map(|word| Some(block.bind("word", word)));
        }
    }
    words.into_iter().flatten().collect()
}
