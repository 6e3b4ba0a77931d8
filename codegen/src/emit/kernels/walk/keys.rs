//! Making a row's keys, and the step from a node to one of its children.
//!
//! Children are adjacent, so a step is `child + (key > cut)`. With keys of 32 bits that is a single
//! addition. `!cut` is `2^32 - 1 - cut`, so `!cut + key` overflows exactly when `key > cut`:
//!
//! ```text
//!            63            32 31             0
//! node      |     child      |      !cut      |
//! + key     |       0        |      key       |
//!           | child + carry  |      ....      |      >> 32 is the next node
//! ```
//!
//! Where bounds are checked, the child moves up to the very top, above ones that pass the carry on.
//! What the shift leaves is then in bounds without a mask.
//!
//! Sets that are not [chains](crate::choose::chains) take the same step, with their children
//! swapped, and every node then has a mask:
//!
//! | Node | Key | Mask | Cut | Second child if |
//! |---|---|---|---|---|
//! | Threshold, among narrow sets | the number's | all ones | the threshold's key | `key & mask > cut` |
//! | Narrow set | `1 << index` | the members | 0 | `key & mask > cut` |
//! | Threshold, among wide sets | the number's | 0 | the threshold's key | `key > cut`, since bit 0 is clear |
//! | Wide set | the index | all ones | the handle | bit `(key + cut) & mask` is set, since `key < cut` |

use treeforge_model::Side;

use crate::choose::sets::{self, WideSets};
use crate::choose::walk::Walk;
use crate::choose::walk::slots::{BYTE_SLOTS, LANES, Numbers, Sets, Slots, route};
use crate::emit::kernels::chains::ChainsCode;
use crate::emit::kernels::masks::Ranker;
use crate::emit::kernels::sets::SetCode;
use crate::ir::{Array, Block, Expr, Helper, Program, Shape};
use crate::lower::forest::{Split, Test, View};
use crate::types::Type;

const HOW_IT_WORKS: &str = "\
A walk without branches. Inputs become keys: integers that sort as they do. A node names the
slot of a key, a cut and the first of two adjacent children, and a key above the cut takes
the second. A leaf leads to itself, so several trees or rows can take their steps together.";
const HOW_IT_CARRIES: &str = "\
A node's word is its child above its inverted cut, so adding a greater key carries into it.";

/// What a node stores about its test. When the test holds, a row takes the second child.
#[derive(Clone, Copy)]
pub(super) struct KeyTest {
    pub(super) slot: u64,
    pub(super) cut: u64,
    /// Stored only if [`Slots::has_masks`].
    pub(super) mask: u64,
}

/// The code that makes and compares keys.
pub(super) struct Keys<'a> {
    pub(super) slots: &'a Slots,
    key: Option<Helper<1>>,
    wide_sets: Option<(&'a WideSets, SetCode)>,
    chains: Option<ChainsCode>,
    ranker: Option<Ranker>,
}

/// Where one row's keys are.
#[derive(Clone)]
pub(super) struct RowKeys {
    pub(super) x: Array,
    /// A buffer of [`Keys::buffer`], and the row's number within it.
    pub(super) stored: Option<(Array, Expr)>,
}

/// The fields of a node, in code.
pub(super) struct Fields {
    pub(super) slot: Expr,
    pub(super) cut: Expr,
    pub(super) child: Child,
    pub(super) mask: Option<Expr>,
}

pub(super) enum Child {
    Field(Expr),
    /// With [`Slots::carries`], it is in the cut's word, from this bit up.
    AboveCut(usize),
}

impl<'a> Keys<'a> {
    pub(super) fn new(program: &mut Program, Walk { slots, wide_sets, .. }: &'a Walk) -> Self {
        let key = slots.is_on_demand().then(|| slots.inputs.key(program));
        let wide_sets = wide_sets.as_ref().map(|sets| (sets, SetCode::new(program, sets)));
        let chains = slots.chains.as_ref().map(|own| ChainsCode::new(program, slots.inputs, own));
        let ranker = match &slots.numbers {
            Numbers::Ranked(ranks) if !ranks.is_empty() => {
                Some(Ranker::new(program, slots.inputs, ranks))
            }
            _ => None,
        };
        Self { slots, key, wide_sets, chains, ranker }
    }

    pub(super) fn explain(&self, block: &mut Block) {
        block.comment(HOW_IT_WORKS);
        if self.slots.carries() {
            block.comment(HOW_IT_CARRIES);
        }
    }

    /// Room for the keys of some rows, unless they are made on demand. `spare` room for any byte
    /// as a slot saves Rust a bounds check at each step, but takes time to clear.
    pub(super) fn buffer(&self, block: &mut Block, rows: usize, spare: bool) -> Option<Array> {
        let stored = self.slots.stored();
        let length = (rows - 1) * stored + if spare { stored.max(BYTE_SLOTS) } else { stored };
        (stored > 0).then(|| block.buffer("keys", Shape::array(self.slots.key_type(), &[length])))
    }

    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        RowKeys { x, stored }: &RowKeys,
    ) {
        let Some((keys, row)) = stored else { return };
        let (slots, inputs, ty) = (self.slots, self.slots.inputs, self.slots.key_type());
        let place = |slot: Expr| keys.at(row * slots.stored() + slot);
        let key = |program: &mut Program, number| inputs.key(program).call([number]);
        let second_key = |block: &mut Block, [right, left]: [Expr; 2]| {
            let shift = Expr::literal(ty, inputs.missing_left_shift());
            block.set(&place(left), place(right).wrapping_add(shift));
        };
        if let (Numbers::Ranked(columns), Some(ranker)) = (&slots.numbers, &self.ranker) {
            let mut end = 0;
            for (at, rank) in ranker.ranks(program, block, x).into_iter().enumerate() {
                end += columns[at].count();
                block.set(&place(Expr::index(at)), rank.cast(ty));
                if slots.missing_left {
                    // A column's last rank is that of missing values.
                    let key = &rank * rank.lt(end - 1).cast(Type::Index);
                    block.set(&place(Expr::index(slots.first_left() + at)), key.cast(ty));
                }
            }
        }
        let converted = if self.ranker.is_some() { 0 } else { slots.n_numbers() };
        let features = match &slots.numbers {
            Numbers::Listed(features) => {
                Some(program.lookup("used", features.iter().map(|at| *at as u64).collect()))
            }
            _ => None,
        };
        // gcc makes no vectors of a short loop that leaves a remainder. With one, it needs a loop
        // for each kind of key too, though otherwise that slows it.
        let in_vectors = converted / LANES * LANES;
        let is_apart = in_vectors < converted;
        for [start, end] in [[0, in_vectors], [in_vectors, converted]] {
            block.count("k", start, end, |block, k| {
                let feature = match (&features, &slots.numbers) {
                    (Some(features), _) => features.at(k),
                    (_, Numbers::Span(span)) => k + span.start,
                    _ => k.clone(),
                };
                block.set(&place(k.clone()), key(program, inputs.number(x, feature)));
                if slots.missing_left && !is_apart {
                    second_key(block, [k.clone(), k + slots.first_left()]);
                }
            });
            if slots.missing_left && is_apart {
                block.count("k", start, end, |block, k| {
                    second_key(block, [k.clone(), k + slots.first_left()])
                });
            }
        }
        for &column in &slots.special {
            let value = inputs.read(program, x, column);
            let [right, left] =
                [Side::Right, Side::Left].map(|side| Expr::index(slots.slot(column, side)));
            match (column.view, slots.sets) {
                (View::Category(_), Sets::Narrow) => {
                    block.set(&place(right), Expr::literal(ty, 1) << value)
                }
                (View::Category(_), _) => block.set(&place(right), value.cast(ty)),
                _ => {
                    block.set(&place(right.clone()), key(program, value));
                    if slots.missing_left {
                        second_key(block, [right, left]);
                    }
                }
            }
        }
        if let Some(chains) = &self.chains {
            chains.fill(program, block, x, |chain| place(chain + slots.first_chain()), 0);
        }
    }

    /// The test of a split, and its first and second child.
    pub(super) fn test(&self, split: &Split) -> (KeyTest, [usize; 2]) {
        let [left, right] = split.children;
        if let (Test::OneOf(_), Some(chains)) = (&split.test, &self.slots.chains) {
            let place = chains.test(split);
            let slot = (self.slots.first_chain() + place.chain) as u64;
            return (KeyTest { slot, cut: place.depth, ..self.never() }, [right, left]);
        }
        let slot = self.slots.slot(split.column, route(split)) as u64;
        match (&split.test, &self.wide_sets) {
            (&Test::AtMost { threshold, missing }, _) => {
                let cut = self.slots.cut(split.column, threshold, missing);
                (KeyTest { slot, cut, ..self.never() }, [left, right])
            }
            (Test::OneOf(members), None) => {
                (KeyTest { slot, cut: 0, mask: sets::as_word(members) }, [right, left])
            }
            (Test::OneOf(_), Some((sets, _))) => {
                let mask = self.slots.key_type().ones();
                (KeyTest { slot, cut: sets.handle(split), mask }, [right, left])
            }
        }
    }

    /// A test that never holds. No split has its cut.
    pub(super) fn never(&self) -> KeyTest {
        let ones = self.slots.key_type().ones();
        KeyTest { slot: 0, cut: ones, mask: if self.wide_sets.is_some() { 0 } else { ones } }
    }

    /// The child that a row takes from a node.
    pub(super) fn next(&self, block: &mut Block, row: &RowKeys, node: Fields) -> Expr {
        let Fields { slot, cut, child, mask } = node;
        let key = self.read(block, row, slot.cast(Type::Index));
        let (Some(mask), Some((_, sets)), Child::Field(child)) = (&mask, &self.wide_sets, &child)
        else {
            let key = mask.map_or(key.clone(), |mask| &key & mask);
            return match child {
                Child::Field(child) => child.cast(Type::Index) + key.gt(cut).cast(Type::Index),
                // The cut is stored inverted below the child, so a greater key carries into it.
                Child::AboveCut(shift) => ((cut + key.cast(Type::U64)) >> shift).cast(Type::Index),
            };
        };
        let (key, cut) = (block.bind("key", key), block.bind("cut", cut));
        let above = key.gt(&cut).cast(Type::U32);
        let second = match sets {
            SetCode::Bitmap(bit) => above | bit.call([key.wrapping_add(&cut) & mask]),
            SetCode::Search(_) => mask.ne(0).select(sets.contains(cut, key), above),
        };
        child.cast(Type::Index) + second.cast(Type::Index)
    }

    fn read(&self, block: &mut Block, row: &RowKeys, slot: Expr) -> Expr {
        let inputs = self.slots.inputs;
        match (&row.stored, &self.key) {
            (Some((keys, row)), _) => {
                let stored = self.slots.stored();
                let is_masked = stored <= BYTE_SLOTS && keys.length() < BYTE_SLOTS;
                keys.at(row * stored + if is_masked { slot.below(stored) } else { slot })
            }
            (None, key) => {
                let slot = block.bind("slot", slot);
                let key = key
                    .as_ref()
                    .expect("keys are stored or made")
                    .call([inputs.number(&row.x, &slot >> 1)]);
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
