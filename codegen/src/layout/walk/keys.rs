//! Turning every kind of test into one integer comparison: `keys[slot] > cut`.

use treeforge_model::Side;

use crate::forest::{Column, Forest, Split, Test, View};
use crate::ir::{Array, Block, Call, Expr, Function, Helper, Linkage, Program, Shape, Type};
use crate::layout::Inputs;
use crate::layout::sets::{self, Membership, SetTable};

/// Cycles to make the key of one input byte with vector instructions.
const CYCLES_PER_BYTE: f64 = 0.09;
/// Cycles to make one key with scalar instructions.
const CYCLES_PER_KEY: f64 = 3.0;

/// Where the key that each split reads is kept.
#[derive(Clone)]
pub(super) struct Slots {
    inputs: Inputs,
    numbers: Numbers,
    /// Whether numbers need a second key, in which missing values are least.
    missing_left: bool,
    /// The columns that are not plain numbers, after those. Each has two slots.
    special: Vec<Column>,
    sets: Sets,
}

#[derive(Clone, PartialEq)]
enum Numbers {
    /// Each key is made when a split needs it, since a row is wide and few of its inputs are read.
    OnDemand,
    /// The whole row is converted.
    All,
    /// Only these features are.
    Listed(Vec<usize>),
}

#[derive(Clone, Copy, PartialEq)]
enum Sets {
    None,
    /// A category's key has one bit set, and a split keeps the bits of its members.
    Narrow,
    /// A category's key is its index, and a split's cut is the handle of its set.
    Wide,
}

/// What a node stores about its test. When the test holds, a row takes the second child.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub(super) slot: u64,
    pub(super) cut: u64,
    /// Stored only if [`Slots::has_masks`].
    pub(super) mask: u64,
}

impl Slots {
    pub(super) fn new(forest: &Forest, inputs: Inputs) -> Self {
        let (plain, special): (Vec<Column>, Vec<Column>) =
            forest.columns.iter().partition(|column| column.view == View::Number);
        let missing_left = forest.splits().any(|split| route(split) == Side::Left);
        let sets = if forest.splits().any(|split| sets::is_wide(split, inputs.key_type())) {
            Sets::Wide
        } else if special.iter().any(|column| column.categories().is_some()) {
            Sets::Narrow
        } else {
            Sets::None
        };

        let listed = Numbers::Listed(plain.iter().map(|column| column.feature).collect());
        let on_demand = special.is_empty().then_some(Numbers::OnDemand);
        let with = |numbers| Self { inputs, numbers, missing_left, special: special.clone(), sets };
        let tests: f64 =
            forest.trees.iter().flat_map(|tree| &tree.nodes[1..]).map(|node| node.share).sum();
        let cycles = |slots: &Self| slots.cycles_to_fill() + tests * slots.cycles_per_step();
        let choices = [Numbers::All, listed].into_iter().chain(on_demand).map(with);
        choices.min_by(|a, b| cycles(a).total_cmp(&cycles(b))).expect("there are choices")
    }

    pub(super) fn cycles_to_fill(&self) -> f64 {
        let numbers = match &self.numbers {
            Numbers::OnDemand => 0.0,
            Numbers::All => {
                (self.inputs.features * self.inputs.key_type().bytes()) as f64 * CYCLES_PER_BYTE
            }
            Numbers::Listed(features) => features.len() as f64 * CYCLES_PER_KEY,
        };
        numbers + 2.0 * CYCLES_PER_KEY * self.special.len() as f64
    }

    /// What a step costs beyond a plain comparison.
    pub(super) fn cycles_per_step(&self) -> f64 {
        match self.sets {
            Sets::None if self.numbers == Numbers::OnDemand => 2.0,
            Sets::None => 0.0,
            Sets::Narrow => 0.4,
            Sets::Wide => 2.5,
        }
    }

    /// The size of a row's keys.
    pub(super) fn bytes(&self) -> usize {
        if self.numbers == Numbers::OnDemand { 0 } else { keys_shape(self).bytes() }
    }

    pub(super) fn has_masks(&self) -> bool {
        self.sets != Sets::None
    }

    pub(super) fn key_type(&self) -> Type {
        self.inputs.key_type()
    }

    /// The number of bits in a slot.
    pub(super) fn bits(&self) -> usize {
        let slots = match self.numbers {
            Numbers::OnDemand => 2 * self.inputs.features,
            _ => self.first_special() + 2 * self.special.len(),
        };
        slots.next_power_of_two().ilog2().max(1) as usize
    }

    fn n_numbers(&self) -> usize {
        match &self.numbers {
            Numbers::Listed(features) => features.len(),
            Numbers::All | Numbers::OnDemand => self.inputs.features,
        }
    }

    fn first_special(&self) -> usize {
        self.n_numbers() * if self.missing_left { 2 } else { 1 }
    }

    fn slot(&self, column: Column, missing: Side) -> usize {
        let second = usize::from(missing == Side::Left);
        if let Ok(position) = self.special.binary_search(&column) {
            return self.first_special() + 2 * position + second;
        }
        match &self.numbers {
            Numbers::OnDemand => 2 * column.feature + second,
            Numbers::All => column.feature + second * self.inputs.features,
            Numbers::Listed(features) => {
                features.partition_point(|feature| *feature < column.feature)
                    + second * features.len()
            }
        }
    }
}

/// Which of its two keys a split reads.
fn route(split: &Split) -> Side {
    match split.test {
        Test::AtMost { missing, .. } => missing,
        Test::OneOf(_) => Side::Right,
    }
}

/// The code that makes and compares keys.
pub(super) struct Keys {
    pub(super) slots: Slots,
    source: Source,
    wide_sets: Option<SetTable>,
}

enum Source {
    /// The function that makes one key.
    OnDemand(Helper<1>),
    /// The name of the function that makes them all.
    Filled(String),
}

impl Keys {
    pub(super) fn new(program: &mut Program, forest: &Forest, slots: Slots) -> Self {
        let source = match slots.numbers {
            Numbers::OnDemand => Source::OnDemand(slots.inputs.key(program)),
            _ => Source::Filled(define_fill(program, &slots)),
        };
        let wide_sets =
            SetTable::new(program, forest.splits().filter(|_| slots.sets == Sets::Wide));
        Self { slots, source, wide_sets }
    }

    /// The array that holds a row's keys, or `None` if the row itself serves.
    pub(super) fn shape(&self) -> Option<Shape> {
        matches!(self.source, Source::Filled(_)).then(|| keys_shape(&self.slots))
    }

    pub(super) fn fill(&self, block: &mut Block, x: &Array, keys: &Array) {
        if let Source::Filled(function) = &self.source {
            block.call(Call::new(function, [x.lend(), keys.lend_mut()]));
        }
    }

    /// The test of a split, and its first and second child.
    pub(super) fn question(&self, split: &Split) -> (Question, [usize; 2]) {
        let slot = self.slots.slot(split.column, route(split)) as u64;
        let [left, right] = split.children;
        match (&split.test, &self.wide_sets) {
            (&Test::AtMost { threshold, missing }, _) => {
                let cut = self.slots.inputs.key_of(threshold, missing);
                (Question { slot, cut, ..self.never() }, [left, right])
            }
            (Test::OneOf(members), None) => {
                (Question { slot, cut: 0, mask: sets::as_word(members) }, [right, left])
            }
            (Test::OneOf(_), Some(sets)) => {
                let mask = self.slots.key_type().ones();
                (Question { slot, cut: sets.handle(split), mask }, [right, left])
            }
        }
    }

    /// A test that never holds. No split has its cut.
    pub(super) fn never(&self) -> Question {
        let ones = self.slots.key_type().ones();
        Question { slot: 0, cut: ones, mask: if self.wide_sets.is_some() { 0 } else { ones } }
    }

    /// 1 if a node's test holds, else 0. Higher bits of `slot` are ignored, which also shows
    /// the Rust compiler that it is in bounds.
    pub(super) fn goes_second(
        &self,
        block: &mut Block,
        keys: &Array,
        slot: Expr,
        cut: Expr,
        mask: Option<Expr>,
    ) -> Expr {
        let slot = (slot & ((1 << self.slots.bits()) - 1)).cast(Type::Index);
        let key = match &self.source {
            Source::Filled(_) => keys.at(slot),
            Source::OnDemand(key) => {
                let (slot, inputs) = (block.bind("slot", slot), self.slots.inputs);
                let key = key.call([inputs.number(keys, &slot >> 1)]);
                let shift = Expr::literal(key.ty, inputs.missing_left_shift());
                if self.slots.missing_left {
                    key.wrapping_add((slot & 1).cast(key.ty) * shift)
                } else {
                    key
                }
            }
        };
        let key = key.cast(cut.ty);
        let (Some(mask), Some(sets)) = (&mask, &self.wide_sets) else {
            return mask.map_or(key.clone(), |mask| &key & mask).gt(cut).cast(Type::Index);
        };
        let (key, cut) = (block.bind("key", key), block.bind("cut", cut));
        let above = key.gt(&cut).cast(Type::U32);
        match &sets.membership {
            Membership::Bitmap(bit) => above | bit.call([key.wrapping_add(&cut) & mask]),
            Membership::Search(_) => mask.ne(0).select(sets.contains(cut, key), above),
        }
        .cast(Type::Index)
    }
}

fn keys_shape(slots: &Slots) -> Shape {
    Shape::array(slots.key_type(), &[1 << slots.bits()])
}

fn define_fill(program: &mut Program, slots: &Slots) -> String {
    let (inputs, ty) = (slots.inputs, slots.key_type());
    let doc = "Turns a row into integers that the nodes compare, one for each missing-value route.";
    let mut function = Function::new(program.fresh_name("fill_keys"), Linkage::Inline, doc);
    let x = function.reads("x", inputs.shape());
    let keys = function.writes("keys", keys_shape(slots));
    let store = |program: &mut Program, block: &mut Block, number, [right, left]: [Expr; 2]| {
        let key = block.bind("key", inputs.key(program).call([number]));
        block.set(&keys.at(right), &key);
        if slots.missing_left {
            block.set(
                &keys.at(left),
                key.wrapping_add(Expr::literal(ty, inputs.missing_left_shift())),
            );
        }
    };

    let block = &mut function.body;
    block.each("k", slots.n_numbers(), |block, k| {
        let feature = match &slots.numbers {
            Numbers::Listed(features) => program
                .lookup("used", features.iter().map(|feature| *feature as u64).collect())
                .at(k),
            _ => k.clone(),
        };
        store(program, block, inputs.number(&x, feature), [k.clone(), k + slots.n_numbers()]);
    });
    for &column in &slots.special {
        let value = inputs.read(program, &x, column);
        let places = [Side::Right, Side::Left].map(|side| Expr::index(slots.slot(column, side)));
        match (column.view, slots.sets) {
            (View::Category(_), Sets::Narrow) => {
                block.set(&keys.at(&places[0]), Expr::literal(ty, 1) << value)
            }
            (View::Category(_), _) => block.set(&keys.at(&places[0]), value.cast(ty)),
            _ => store(program, block, value, places),
        }
    }
    let name = function.name.clone();
    program.functions.push(function);
    name
}
