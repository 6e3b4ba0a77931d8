//! The code that makes a row's [keys](crate::choose::sweep::keys).

use treeforge_model::Side;

use crate::choose::sweep::Sweep;
use crate::choose::sweep::keys::{Keys, Slot};
use crate::emit::kernels::chains::ChainsCode;
use crate::ir::{Array, Block, Expr, Lookup, Program};
use crate::types::Type;

pub(super) struct KeysCode<'a> {
    keys: &'a Keys,
    /// What lines a key up with the cuts.
    shift: usize,
    groups: Vec<Group<'a>>,
    cuts: Array,
    chains: Option<ChainsCode>,
}

/// Slots that one loop fills.
struct Group<'a> {
    slots: &'a [Slot],
    features: Lookup,
    /// Where each slot's cuts start, and how many it has.
    starts: Lookup,
    counts: Lookup,
}

impl<'a> KeysCode<'a> {
    pub(super) fn new(program: &mut Program, Sweep { keys, fields, .. }: &'a Sweep) -> Self {
        let (mut groups, mut cuts) = (Vec::new(), Vec::new());
        let are_alike =
            |a: &Slot, b: &Slot| (a.column.view, a.missing) == (b.column.view, b.missing);
        for slots in keys.slots.chunk_by(are_alike) {
            let mut starts = Vec::new();
            for slot in slots {
                starts.push(cuts.len() as u64);
                cuts.extend_from_slice(&slot.cuts);
            }
            let each =
                |get: fn(&Slot) -> usize| slots.iter().map(|slot| get(slot) as u64).collect();
            groups.push(Group {
                slots,
                features: program.lookup("used", each(|slot| slot.column.feature)),
                starts: program.lookup("cut_starts", starts),
                counts: program.lookup("cut_counts", each(|slot| slot.cuts.len())),
            });
        }
        let cuts = program.table("cuts", keys.inputs.key_type(), &[], cuts);
        let chains = keys.chains.as_ref().map(|own| ChainsCode::new(program, keys.inputs, own));
        Self { keys, shift: fields.slot_bits, groups, cuts, chains }
    }

    /// `place` gives the element for a slot.
    pub(super) fn fill(
        &self,
        program: &mut Program,
        block: &mut Block,
        x: &Array,
        place: impl Fn(Expr) -> Expr,
    ) {
        let (inputs, mut first) = (self.keys.inputs, 1);
        block.set(&place(Expr::index(0)), 0);
        for group in &self.groups {
            let Slot { column, missing, .. } = group.slots[0];
            let route = if missing == Side::Left { inputs.missing_left_shift() } else { 0 };
            block.each("k", group.slots.len(), |block, k| {
                let number = inputs.number(x, group.features.at(k));
                let number = inputs.view(program, &number, column.view);
                let key = inputs.key(program).call([number]);
                let key = key.wrapping_add(Expr::literal(key.ty, route));
                let key = if self.keys.are_ranks { self.rank(block, group, k, key) } else { key };
                let place = place(k + first);
                block.set(&place, key.cast(place.ty) << self.shift);
            });
            first += group.slots.len();
        }
        if let Some(chains) = &self.chains {
            chains.fill(program, block, x, |chain| place(chain + first), self.shift);
        }
    }

    /// Every search takes the same steps, so that none has a branch to mispredict.
    fn rank(&self, block: &mut Block, group: &Group, k: &Expr, key: Expr) -> Expr {
        let (key, start) = (block.bind("key", key), block.bind("start", group.starts.at(k)));
        let is_below = |at: &Expr| key.gt(self.cuts.at(&start + at)).cast(Type::Index);
        let mut at = Expr::index(0);
        if self.keys.search_steps() > 0 {
            at = block.variable("at", at);
            let count = block.variable("count", group.counts.at(k));
            // A spare step changes nothing, and without a loop the last count would go unread.
            block.each("step", self.keys.search_steps().max(2), |block, _| {
                let half = block.bind("half", &count / 2);
                block.add_to(&at, &half * is_below(&(&at + &half)));
                block.set(&count, &count - half);
            });
        }
        &at + is_below(&at)
    }
}
