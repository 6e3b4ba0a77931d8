//! The code that fills one row's [`Outcomes`].

use treeforge_model::Side;

use crate::choose::symmetric::outcomes::{Cuts, Outcomes, RUN, Sets};
use crate::ir::{Array, Block, Lookup, Program, Shape, Statement};
use crate::lower::forest::{Categories, View};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(super) struct OutcomesCode {
    inputs: Inputs,
    count: usize,
    cuts: Vec<CutTables>,
    sets: Vec<SetTables>,
}

/// Runs of cuts of one length. SSE2 compares only signed integers, so half the range is added to
/// keys and cuts alike.
struct CutTables {
    first: usize,
    features: Lookup,
    shifts: Lookup,
    cuts: Array,
}

/// Runs of sets whose features have one kind of view.
struct SetTables {
    first: usize,
    runs: usize,
    kind: Categories,
    features: Lookup,
    codes: Lookup,
    /// Where each run's entries start. An entry has the outcomes for one category index.
    starts: Lookup,
    entries: Array,
}

impl OutcomesCode {
    pub(super) fn new(program: &mut Program, inputs: Inputs, plan: &Outcomes) -> Self {
        let count = plan.count();
        let cuts =
            [(&plan.runs_of_cuts, RUN, 0), (&plan.single_cuts, 1, count - plan.single_cuts.len())];
        let cuts = cuts.into_iter().filter(|(runs, ..)| !runs.is_empty());
        let cuts =
            cuts.map(|(runs, length, first)| CutTables::new(program, inputs, runs, length, first));
        let cuts = cuts.collect();

        let (mut sets, mut first) = (Vec::new(), plan.runs_of_cuts.len() * RUN);
        let kind = |sets: &Sets| View::Category(sets.categories).kind();
        for runs in plan.runs_of_sets.chunk_by(|a, b| kind(a) == kind(b)) {
            sets.push(SetTables::new(program, runs, first));
            first += runs.len() * RUN;
        }
        Self { inputs, count, cuts, sets }
    }

    /// Gives the buffer that holds them.
    pub(super) fn fill(&self, program: &mut Program, block: &mut Block, x: &Array) -> Array {
        let inputs = self.inputs;
        let outcomes = block.buffer("outcomes", Shape::array(Type::U8, &[self.count]));
        if !self.cuts.is_empty() {
            let keys = block.buffer("keys", Shape::array(inputs.key_type(), &[inputs.features]));
            block.each("k", inputs.features, |block, k| {
                block.set(&keys.at(k), inputs.key(program).call([inputs.number(x, k.clone())]));
            });
            self.cuts.iter().for_each(|tables| tables.compare(block, &keys, &outcomes));
        }
        self.sets.iter().for_each(|tables| tables.look_up(program, block, inputs, x, &outcomes));
        outcomes
    }
}

impl CutTables {
    fn new(
        program: &mut Program,
        inputs: Inputs,
        runs: &[Cuts],
        length: usize,
        first: usize,
    ) -> Self {
        let (ty, half) = (inputs.key_type(), 1 << (inputs.key_type().bits() - 1));
        let signed = if ty == Type::U32 { Type::I32 } else { Type::I64 };
        let shift =
            |run: &Cuts| half + u64::from(run.missing == Side::Left) * inputs.missing_left_shift();
        let padded =
            |run: &Cuts| Vec::from_iter(run.keys.iter().cycle().take(length).map(|key| key ^ half));
        Self {
            first,
            features: program
                .lookup("cut_features", runs.iter().map(|run| run.feature as u64).collect()),
            shifts: program.typed_lookup("key_shifts", ty, runs.iter().map(shift).collect()),
            cuts: program.table("cuts", signed, &[length], runs.iter().flat_map(padded).collect()),
        }
    }

    fn compare(&self, block: &mut Block, keys: &Array, outcomes: &Array) {
        block.each("run", self.cuts.length(), |block, run| {
            // It is the inner loop that gains from vectors.
            block.push(Statement::KeepLoop);
            let key = keys.at(self.features.at(run)).wrapping_add(self.shifts.at(run));
            let (key, cuts) = (block.bind("key", key.cast(self.cuts.ty())), self.cuts.row(run));
            block.each("k", cuts.length(), |block, k| {
                let outcome = outcomes.at(run * cuts.length() + k + self.first);
                block.set(&outcome, key.gt(cuts.at(k)).cast(Type::U8));
            });
        });
    }
}

impl SetTables {
    fn new(program: &mut Program, runs: &[Sets], first: usize) -> Self {
        let (mut starts, mut bytes) = (Vec::new(), Vec::new());
        for Sets { categories, members, .. } in runs {
            let start = bytes.len();
            starts.push((start / RUN) as u64);
            bytes.resize(start + categories.n_indexes() * RUN, 1);
            for (k, members) in members.iter().enumerate() {
                members.iter().for_each(|&index| bytes[start + index as usize * RUN + k] = 0);
            }
        }
        let codes = runs.iter().map(|run| run.categories.codes.into());
        Self {
            first,
            runs: runs.len(),
            kind: runs[0].categories,
            features: program
                .lookup("set_features", runs.iter().map(|run| run.feature as u64).collect()),
            codes: program.typed_lookup("set_codes", Type::U32, codes.collect()),
            starts: program.lookup("set_starts", starts),
            entries: program.table("set_outcomes", Type::U8, &[RUN], bytes),
        }
    }

    fn look_up(
        &self,
        program: &mut Program,
        block: &mut Block,
        inputs: Inputs,
        x: &Array,
        outcomes: &Array,
    ) {
        block.each("run", self.runs, |block, run| {
            let number = inputs.number(x, self.features.at(run));
            let index = inputs.category(program, &number, self.kind, self.codes.at(run));
            let entry = self
                .entries
                .row(block.bind("entry", self.starts.at(run) + index.cast(Type::Index)));
            block.each("k", RUN, |block, k| {
                block.set(&outcomes.at(run * RUN + k + self.first), entry.at(k))
            });
        });
    }
}
