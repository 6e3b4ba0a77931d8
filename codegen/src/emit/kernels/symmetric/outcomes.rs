//! The code that fills one row's [`Outcomes`].

use treeforge_model::Side;

use crate::choose::symmetric::outcomes::{Cuts, Outcomes, RUN, Sets};
use crate::ir::{Array, Block, Expr, Program, Shape};
use crate::lower::forest::View;
use crate::lower::inputs::Inputs;
use crate::types::Type;

/// Gives the buffer that holds them.
pub(super) fn fill(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    plan: &Outcomes,
    x: &Array,
) -> Array {
    let outcomes = block.buffer("outcomes", Shape::array(Type::U8, &[plan.never() + 1]));
    let first_single = plan.never() - plan.single_cuts.len();
    if !plan.runs_of_cuts.is_empty() || !plan.single_cuts.is_empty() {
        let keys = block.buffer("keys", Shape::array(inputs.key_type(), &[inputs.features]));
        block.each("k", inputs.features, |block, k| {
            block.set(&keys.at(k), inputs.key(program).call([inputs.number(x, k.clone())]));
        });
        for (runs, width, first) in
            [(&plan.runs_of_cuts, RUN, 0), (&plan.single_cuts, 1, first_single)]
        {
            let outcome = |run: &Expr, k: &Expr| outcomes.at(run * width + k + first);
            compare(program, block, inputs, (runs, width), &keys, outcome);
        }
    }
    let mut first = plan.runs_of_cuts.len() * RUN;
    let kind = |sets: &Sets| View::Category(sets.categories).kind();
    for runs in plan.runs_of_sets.chunk_by(|a, b| kind(a) == kind(b)) {
        look_up(program, block, inputs, runs, x, |run, k| outcomes.at(run * RUN + k + first));
        first += runs.len() * RUN;
    }
    block.set(&outcomes.at(plan.never()), 0);
    outcomes
}

/// SSE2 compares only signed integers, so half the range is added to keys and cuts alike.
fn compare(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    (runs, width): (&[Cuts], usize),
    keys: &Array,
    outcome: impl Fn(&Expr, &Expr) -> Expr,
) {
    if runs.is_empty() {
        return;
    }
    let (ty, half) = (keys.ty(), 1 << (keys.ty().bits() - 1));
    let signed = if ty == Type::U32 { Type::I32 } else { Type::I64 };
    let features =
        program.lookup("cut_features", runs.iter().map(|run| run.feature as u64).collect());
    let shift =
        |run: &Cuts| half + u64::from(run.missing == Side::Left) * inputs.missing_left_shift();
    let shifts = program.typed_lookup("key_shifts", ty, runs.iter().map(shift).collect());
    let padded = |run: &Cuts| {
        let keys = run.keys.iter().chain(run.keys.last().into_iter().cycle());
        Vec::from_iter(keys.take(width).map(|key| key ^ half))
    };
    let cuts = program.table("cuts", signed, &[width], runs.iter().flat_map(padded).collect());
    block.each("run", runs.len(), |block, run| {
        let key = keys.at(features.at(run)).wrapping_add(shifts.at(run));
        let key = block.bind("key", key.cast(signed));
        block.each("k", width, |block, k| {
            block.set(&outcome(run, k), key.gt(cuts.row(run).at(k)).cast(Type::U8));
        });
    });
}

/// The runs' features have one kind of view.
fn look_up(
    program: &mut Program,
    block: &mut Block,
    inputs: Inputs,
    runs: &[Sets],
    x: &Array,
    outcome: impl Fn(&Expr, &Expr) -> Expr,
) {
    let (mut starts, mut bytes) = (Vec::new(), Vec::new());
    for Sets { categories, members, .. } in runs {
        let start = bytes.len();
        starts.push((start / RUN) as u64);
        bytes.resize(start + categories.n_indexes() * RUN, 1);
        for (k, members) in members.iter().enumerate() {
            members.iter().for_each(|&index| bytes[start + index as usize * RUN + k] = 0);
        }
    }
    let features =
        program.lookup("set_features", runs.iter().map(|run| run.feature as u64).collect());
    let codes = runs.iter().map(|run| run.categories.codes.into());
    let codes = program.typed_lookup("set_codes", Type::U32, codes.collect());
    let starts = program.lookup("set_starts", starts);
    let table = program.table("set_outcomes", Type::U8, &[RUN], bytes);
    block.each("run", runs.len(), |block, run| {
        let number = inputs.number(x, features.at(run));
        let index = inputs.category(program, &number, runs[0].categories, codes.at(run));
        let entry = block.bind("entry", starts.at(run) + index.cast(Type::Index));
        block.each("k", RUN, |block, k| block.set(&outcome(run, k), table.row(&entry).at(k)));
    });
}
