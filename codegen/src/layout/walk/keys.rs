//! Turning every kind of test into one integer comparison: `keys[slot] > cut`.

use treeforge_model::Side;

use crate::forest::{Column, Forest, Split, Test, View};
use crate::ir::{Array, Block, Expr, Helper, Program, Shape, Type};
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
        let compare = if self.carries() { 0.0 } else { 0.8 };
        compare
            + match self.sets {
                Sets::None if self.numbers == Numbers::OnDemand => 2.0,
                Sets::None => 0.0,
                Sets::Narrow => 0.4,
                Sets::Wide => 1.7,
            }
    }

    /// The number of keys that are stored for a row.
    pub(super) fn stored(&self) -> usize {
        if self.numbers == Numbers::OnDemand { 0 } else { self.count().next_power_of_two().max(2) }
    }

    /// Whether a node's cut and link can share a word; see [`Keys::next`].
    pub(super) fn carries(&self) -> bool {
        self.key_type() == Type::U32 && self.sets != Sets::Wide
    }

    pub(super) fn has_masks(&self) -> bool {
        self.sets != Sets::None
    }

    pub(super) fn key_type(&self) -> Type {
        self.inputs.key_type()
    }

    pub(super) fn count(&self) -> usize {
        match self.numbers {
            Numbers::OnDemand => 2 * self.inputs.features,
            _ => self.first_special() + 2 * self.special.len(),
        }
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
    key: Option<Helper<1>>,
    wide_sets: Option<SetTable>,
}

/// Where one row's keys are.
#[derive(Clone)]
pub(super) struct Source {
    pub(super) x: Array,
    /// A buffer of [`Keys::buffer`], and the row's number within it.
    pub(super) stored: Option<(Array, Expr)>,
}

/// The fields of a node, in code. With [`Slots::carries`], `cut` holds the child too.
pub(super) struct Fields {
    pub(super) slot: Expr,
    pub(super) cut: Expr,
    pub(super) child: Option<Expr>,
    pub(super) mask: Option<Expr>,
}

impl Keys {
    pub(super) fn new(program: &mut Program, forest: &Forest, slots: Slots) -> Self {
        let key = (slots.numbers == Numbers::OnDemand).then(|| slots.inputs.key(program));
        let wide_sets =
            SetTable::new(program, forest.splits().filter(|_| slots.sets == Sets::Wide));
        Self { slots, key, wide_sets }
    }

    /// Room for the keys of some rows, unless they are made on demand. `spare` room for any byte
    /// as a slot saves Rust a bounds check at each step, but takes time to clear.
    pub(super) fn buffer(&self, block: &mut Block, rows: usize, spare: bool) -> Option<Array> {
        let stored = self.slots.stored();
        let length = (rows - 1) * stored + if spare { stored.max(256) } else { stored };
        (stored > 0).then(|| block.buffer("keys", Shape::array(self.slots.key_type(), &[length])))
    }

    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        Source { x, stored }: &Source,
    ) {
        let Some((keys, row)) = stored else { return };
        let (slots, inputs, ty) = (&self.slots, self.slots.inputs, self.slots.key_type());
        let place = |slot: Expr| keys.at(row * slots.stored() + slot);
        let store = |program: &mut Program, block: &mut Block, number, [right, left]: [Expr; 2]| {
            let key = block.bind("key", inputs.key(program).call([number]));
            block.set(&place(right), &key);
            if slots.missing_left {
                block.set(
                    &place(left),
                    key.wrapping_add(Expr::literal(ty, inputs.missing_left_shift())),
                );
            }
        };
        block.each("k", slots.n_numbers(), |block, k| {
            let feature = match &slots.numbers {
                Numbers::Listed(features) => program
                    .lookup("used", features.iter().map(|feature| *feature as u64).collect())
                    .at(k),
                _ => k.clone(),
            };
            store(program, block, inputs.number(x, feature), [k.clone(), k + slots.n_numbers()]);
        });
        for &column in &slots.special {
            let value = inputs.read(program, x, column);
            let [right, left] =
                [Side::Right, Side::Left].map(|side| Expr::index(slots.slot(column, side)));
            match (column.view, slots.sets) {
                (View::Category(_), Sets::Narrow) => {
                    block.set(&place(right), Expr::literal(ty, 1) << value)
                }
                (View::Category(_), _) => block.set(&place(right), value.cast(ty)),
                _ => store(program, block, value, [right, left]),
            }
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

    /// The child that a row takes from a node.
    pub(super) fn next(&self, block: &mut Block, source: &Source, node: Fields) -> Expr {
        let Fields { slot, cut, child, mask } = node;
        let key = self.read(block, source, slot.cast(Type::Index));
        let (Some(mask), Some(sets), Some(child)) = (&mask, &self.wide_sets, &child) else {
            let key = mask.map_or(key.clone(), |mask| &key & mask);
            return match child {
                Some(child) => child.cast(Type::Index) + key.gt(cut).cast(Type::Index),
                // The cut is stored inverted below the child, so a greater key carries into it.
                None => ((cut + key.cast(Type::U64)) >> 32).cast(Type::Index),
            };
        };
        let (key, cut) = (block.bind("key", key), block.bind("cut", cut));
        let above = key.gt(&cut).cast(Type::U32);
        let second = match &sets.membership {
            Membership::Bitmap(bit) => above | bit.call([key.wrapping_add(&cut) & mask]),
            Membership::Search(_) => mask.ne(0).select(sets.contains(cut, key), above),
        };
        child.cast(Type::Index) + second.cast(Type::Index)
    }

    fn read(&self, block: &mut Block, source: &Source, slot: Expr) -> Expr {
        let inputs = self.slots.inputs;
        match (&source.stored, &self.key) {
            (Some((keys, row)), _) => {
                let stored = self.slots.stored();
                let is_spare = stored <= 256 && keys.length() >= 256;
                keys.at(row * stored + if is_spare { slot } else { slot.below(stored) })
            }
            (None, key) => {
                let slot = block.bind("slot", slot);
                let key = key
                    .as_ref()
                    .expect("keys are stored or made")
                    .call([inputs.number(&source.x, &slot >> 1)]);
                let shift = Expr::literal(key.ty, inputs.missing_left_shift());
                if self.slots.missing_left {
                    key.wrapping_add((slot & 1).cast(key.ty) * shift)
                } else {
                    key
                }
            }
        }
    }
}
