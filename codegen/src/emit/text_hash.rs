//! The search for a category that is known by its hash, with [`category_hash`] in code.
//!
//! [`category_hash`]: treeforge_model::text::category_hash

use std::ops::{Add, BitXor, Mul};

use treeforge_model::Model;

use crate::ir::{
    Argument, Array, Block, Call, Expr, Function, Helper, Linkage, Program, Shape, Statement,
};
use crate::types::Type;

pub(super) const SEARCH_HASHES: &str = "search_hashes";

const K0: u64 = 0xc3a5_c85c_97cb_3127;
const K1: u64 = 0xb492_b66f_be98_f273;
const K2: u64 = 0x9ae1_6a3b_2f90_404f;
const K3: u64 = 0xc949_d7c7_509e_6557;
const PAIR: u64 = 0x9ddf_ea08_eb38_2d69;

/// Adds [`SEARCH_HASHES`], which takes a text of this shape, the start and end of a part of it and
/// a feature, and gives a code or else `unseen`.
pub(super) fn emit(program: &mut Program, model: &Model, text: &Shape, unseen: Expr) {
    let functions = [load(text), hash(program, text), search(program, model, text, unseen)];
    program.functions.extend(functions);
}

/// A 64-bit word, whose arithmetic wraps.
#[derive(Clone)]
struct Word(Expr);

impl From<u64> for Word {
    fn from(bits: u64) -> Self {
        Self(Expr::literal(Type::U64, bits))
    }
}

impl From<&Word> for Word {
    fn from(word: &Word) -> Self {
        word.clone()
    }
}

macro_rules! wrapping {
    ($($op:ident $method:ident $as:ident),*) => {$(
        wrapping!(@for Word, $op $method $as);
        wrapping!(@for &Word, $op $method $as);
    )*};
    (@for $left:ty, $op:ident $method:ident $as:ident) => {
        impl<Right: Into<Word>> $op<Right> for $left {
            type Output = Word;

            fn $method(self, right: Right) -> Word {
                Word((&self.0).$as(right.into().0))
            }
        }
    };
}
wrapping!(Add add wrapping_add, Mul mul wrapping_mul, BitXor bitxor bitxor);

impl Word {
    fn negated(&self) -> Self {
        self * u64::MAX
    }
}

fn load(text: &Shape) -> Function {
    let doc = "The little-endian number in some bytes of a text.";
    let mut function = Function::new("load_bytes", Linkage::Inline, doc);
    let text = function.reads("text", text.clone());
    let [at, width] = ["at", "width"].map(|name| function.scalar(name, Type::Index));
    let word = function.body.variable("word", Expr::literal(Type::U64, 0));
    function.body.each("k", width, |block, k| {
        block.set(&word, &word | (text.at(&at + k).cast(Type::U64) << (k * 8)));
    });
    function.returns(word);
    function
}

/// The hash of the texts in one range of lengths.
type Hasher = fn(&Steps, &mut Block) -> Word;

/// The steps of the hash, on a part of a text.
struct Steps {
    text: Array,
    start: Expr,
    end: Expr,
    length: Expr,
    turn: Helper<2>,
    fold: Helper<1>,
    pair: Helper<2>,
}

fn hash(program: &mut Program, text: &Shape) -> Function {
    let word = |name| (name, Type::U64);
    let turn = program.helper(
        "turn",
        "Rotates to the right.",
        [word("x"), word("bits")],
        |_, block, [x, bits]| {
            // With a name, Clippy does not ask for `rotate_right`, which C lacks.
            let wrapped = block.bind("wrapped", &x << (Expr::literal(Type::U64, 64) - &bits));
            (&x >> &bits) | wrapped
        },
    );
    let fold =
        program.helper("fold", "Mixes the high bits into the low.", [word("x")], |_, _, [x]| {
            &x ^ (&x >> 47)
        });
    let pair = program.routine(
        "pair",
        "Mixes two words into one.",
        [word("low"), word("high")],
        |_, _, [low, high]| {
            let mixed = |x: Word| Word(fold.call([(x * PAIR).0]));
            (mixed(Word(high.clone()) ^ mixed(Word(low ^ high))) * PAIR).0
        },
    );

    let doc = "CityHash64, version 1.0, of a part of a text.";
    let mut function = Function::new("hash_text", Linkage::Private, doc);
    let text = function.reads("text", text.clone());
    let [start, end] = ["start", "end"].map(|name| function.scalar(name, Type::Index));
    let length = function.body.bind("length", &end - &start);
    let steps = Steps { text, start, end, length, turn, fold, pair };
    let by_length: [(usize, Hasher); 6] = [
        (1, |_, _| K2.into()),
        (4, Steps::tiny),
        (9, Steps::small),
        (17, Steps::short),
        (33, Steps::medium),
        (65, Steps::long),
    ];
    for (limit, hash) in by_length {
        let is_shorter = if limit == 1 { steps.length.eq(0) } else { steps.length.lt(limit) };
        function.body.when(is_shorter, |block| {
            let hash = hash(&steps, block);
            block.push(Statement::Return(hash.0));
        });
    }
    let hash = steps.in_blocks(&mut function.body);
    function.returns(hash.0);
    function
}

fn bind(block: &mut Block, name: &'static str, word: Word) -> Word {
    Word(block.bind(name, word.0))
}

impl Steps {
    fn load(&self, at: Expr, width: usize) -> Word {
        let arguments =
            [self.text.lend(), Argument::Value(at), Argument::Value(Expr::index(width))];
        Word(Call::new("load_bytes", arguments).returning(Type::U64))
    }

    /// The word that starts this far into the text, or this far before its end.
    fn front(&self, offset: usize) -> Word {
        self.load(&self.start + offset, 8)
    }

    fn back(&self, offset: usize) -> Word {
        self.load(&self.end - offset, 8)
    }

    fn length(&self) -> Word {
        Word(self.length.cast(Type::U64))
    }

    fn turn(&self, word: impl Into<Word>, bits: impl Into<Word>) -> Word {
        Word(self.turn.call([word.into().0, bits.into().0]))
    }

    fn fold(&self, word: impl Into<Word>) -> Word {
        Word(self.fold.call([word.into().0]))
    }

    fn pair(&self, low: impl Into<Word>, high: impl Into<Word>) -> Word {
        Word(self.pair.call([low.into().0, high.into().0]))
    }

    fn tiny(&self, block: &mut Block) -> Word {
        let middle = self.load(&self.start + &self.length / 2, 1);
        let head = bind(block, "head", self.load(self.start.clone(), 1) + middle * 256);
        let tail = bind(block, "tail", self.length() + self.load(&self.end - 1, 1) * 4);
        self.fold((head * K2) ^ (tail * K3)) * K2
    }

    fn small(&self, block: &mut Block) -> Word {
        let head = bind(block, "head", self.length() + self.load(self.start.clone(), 4) * 8);
        self.pair(head, self.load(&self.end - 4, 4))
    }

    fn short(&self, block: &mut Block) -> Word {
        let last = bind(block, "last", self.back(8));
        self.pair(self.front(0), self.turn(&last + self.length(), self.length())) ^ last
    }

    fn medium(&self, block: &mut Block) -> Word {
        let first = bind(block, "first", self.front(0) * K1);
        let second = bind(block, "second", self.front(8));
        let last = bind(block, "last", self.back(8) * K2);
        let low =
            self.turn(&first + second.negated(), 43) + self.turn(&last, 30) + self.back(16) * K0;
        let low = bind(block, "low", low);
        self.pair(low, first + self.turn(second ^ K3, 20) + last.negated() + self.length())
    }

    fn long(&self, block: &mut Block) -> Word {
        let mut half = |at: Expr, seed: Word| {
            let seed = bind(block, "seed", seed);
            let partial = bind(block, "partial", &seed + self.load(&at + 8, 8));
            let total = bind(block, "total", &partial + self.load(&at + 16, 8));
            let last = bind(block, "last", self.load(&at + 24, 8));
            let turned = self.turn(&seed + &last, 52) + self.turn(&total, 31);
            let turned = turned + self.turn(seed, 37) + self.turn(partial, 7);
            (total + last, bind(block, "turned", turned))
        };
        let front = half(self.start.clone(), self.front(0) + (self.length() + self.back(16)) * K0);
        let back = half(&self.end - 32, self.front(16) + self.back(32));
        let mixed = bind(block, "mixed", (front.0 + back.1) * K2 + (back.0 + &front.1) * K0);
        self.fold(self.fold(mixed) * K0 + front.1) * K2
    }

    /// Mixes the four words from `at` into two seeds.
    fn half(&self, block: &mut Block, at: Expr, seed: Word, other: Word) -> [Word; 2] {
        let first = bind(block, "first", seed + self.load(at.clone(), 8));
        let total = bind(block, "total", &first + self.load(&at + 8, 8) + self.load(&at + 16, 8));
        let last = bind(block, "last", self.load(&at + 24, 8));
        let turned = self.turn(other + &first + &last, 21) + self.turn(&total, 44) + first;
        [total + last, bind(block, "turned", turned)]
    }

    fn in_blocks(&self, block: &mut Block) -> Word {
        let variable = |block: &mut Block, name, word: Word| Word(block.variable(name, word.0));
        let seed = bind(block, "seed", self.back(16) ^ K1);
        let front = self.half(block, &self.end - 64, self.length(), seed.clone());
        let front = front.map(|word| variable(block, "front", word));
        let back = self.half(block, &self.end - 32, self.length() * K1, K0.into());
        let back = back.map(|word| variable(block, "back", word));
        let z = variable(block, "z", (self.back(56) ^ K0) + self.fold(&front[1]) * K1);
        let x = variable(block, "x", self.turn(&z + self.front(0), 39) * K1);
        let y = variable(block, "y", self.turn(seed, 33) * K1);
        let at = block.variable("at", self.start.clone());
        block.repeat_while((&self.end - &at).gt(64), |block| {
            let mixed = self.turn(&x + &y + &front[0] + self.load(&at + 16, 8), 37);
            let mixed = bind(block, "mixed", (mixed * K1) ^ &back[1]);
            let turned = self.turn(&y + &front[1] + self.load(&at + 48, 8), 42);
            block.set(&y.0, ((turned * K1) ^ &front[0]).0);
            block.set(&x.0, self.turn(&z ^ &back[0], 33).0);
            block.set(&z.0, mixed.0);
            let halves = [
                self.half(block, at.clone(), &front[1] * K1, &z + &back[0]),
                self.half(block, &at + 32, &x + &back[1], y.clone()),
            ];
            for (state, next) in front.iter().chain(&back).zip(halves.concat()) {
                block.set(&state.0, next.0);
            }
            block.add_to(&at, 64);
        });
        let low = bind(block, "low", self.pair(&front[0], &back[0]) + self.fold(y) * K1 + z);
        self.pair(low, self.pair(&front[1], &back[1]) + x)
    }
}

fn search(program: &mut Program, model: &Model, text: &Shape, unseen: Expr) -> Function {
    let (mut firsts, mut hashes) = (vec![0], Vec::new());
    for feature in &model.features {
        hashes.extend(feature.unnamed().iter().map(|&hash| u64::from(hash)));
        firsts.push(hashes.len() as u64);
    }
    let firsts = program.index_table("hash_lists", &[], firsts);
    let hashes = program.table("category_hashes", Type::U32, &[], hashes);
    let named = model.features.iter().map(|feature| feature.categories.len() as u64);
    let named = program.lookup("named_categories", named.collect());

    let doc = "The code of the category that has the hash of a part of a text, and no name.";
    let mut function = Function::new(SEARCH_HASHES, Linkage::Private, doc);
    let text = function.reads("text", text.clone());
    let [start, end, feature] =
        ["start", "end", "feature"].map(|name| function.scalar(name, Type::Index));
    let block = &mut function.body;
    let first = block.bind("first", firsts.at(&feature).cast(Type::Index));
    let count = block.variable("count", firsts.at(&feature + 1).cast(Type::Index) - &first);
    block.when(count.eq(0), |block| block.push(Statement::Return(unseen.clone())));
    let hash = Call::new("hash_text", [text.lend(), Argument::Value(start), Argument::Value(end)]);
    let hash = block.bind("hash", hash.returning(Type::U64).cast(Type::U32));
    let at = block.variable("at", first.clone());
    block.repeat_while(count.gt(1), |block| {
        let half = block.bind("half", &count / 2);
        block.add_to(&at, &half * hashes.at(&at + &half).le(&hash).cast(Type::Index));
        block.set(&count, &count - half);
    });
    let code = (&at - first + named.at(&feature)).cast(Type::U32);
    function.returns(hashes.at(&at).eq(hash).select(code, unseen));
    function
}
