//! `interval` and `predict_interval`, in the same steps as [`Interval::around`].

use treeforge_model::{Interval, Model};

use super::calibration::Curves;
use super::entries::result;
use crate::ir::{
    Argument, Array, Block, Call, Constant, Dim, Expr, Function, Linkage, Program, Shape,
};
use crate::lower::Lowered;
use crate::options::Entry;
use crate::types::Type;

const FIND_ENDS: &str = "find_ends";
const INTERVAL: &str = "interval";
/// Every `f64` of this size or more is a whole number.
const ALL_WHOLE: f64 = (1_u64 << 52) as f64;

pub(super) fn emit(program: &mut Program, lowered: &Lowered, level: f64) {
    let (model, output): (&Model, _) = (&lowered.rewritten.model, lowered.output);
    let prediction = result(model, output, Entry::Predict);
    let pair = Shape { dims: vec![Dim::Fixed(2)], ..prediction };
    let pairs = prediction.dims.first().map_or(pair.clone(), |targets| pair.repeated(*targets));
    let out = Array::result(pairs.clone());
    find_ends(program, &lowered.intervals, pair);
    program.constants.push(Constant {
        name: "INTERVAL_LEVEL",
        doc: "The share of rows whose truth an interval should hold.",
        alias: None,
        value: Expr::float(Type::F64, level),
    });

    let doc = "The lower and upper end of the interval around a prediction.";
    let mut around = Function::new(INTERVAL, Linkage::Public, doc);
    let doc = "The `interval` around a row's prediction.";
    let mut of_row = Function::new("predict_interval", Linkage::Public, doc);
    let x = of_row.reads("x", lowered.domain.inputs.shape());
    let predict = Call::new(Entry::Predict.name(), [x.lend()]);
    let find = |block: &mut Block, value: Expr, target: &Expr, out: &Array| {
        let numbers = [value.cast(Type::F64), target.clone()].map(Argument::Value);
        block.call(Call::new(FIND_ENDS, numbers.into_iter().chain([out.lend_mut()])));
    };
    if prediction.dims.is_empty() {
        let given = around.scalar("prediction", output);
        find(&mut around.body, given, &Expr::index(0), &out);
        find(&mut of_row.body, predict.returning(output), &Expr::index(0), &out);
    } else {
        let given = around.reads("predictions", prediction.clone());
        let found = of_row.body.receive("predictions", prediction, &predict);
        for (block, values) in [(&mut around.body, given), (&mut of_row.body, found)] {
            block.each("target", values.length(), |block, target| {
                find(block, values.at(target), target, &out.row(target))
            });
        }
    }
    (around.result, of_row.result) = (Some(pairs.clone()), Some(pairs));
    program.functions.extend([of_row, around]);
}

fn find_ends(program: &mut Program, intervals: &[Interval], pair: Shape) {
    let doc = "Finds the ends of one target's interval.";
    let mut function = Function::new(FIND_ENDS, Linkage::Outlined, doc);
    function.rounds_products = true;
    let prediction = function.scalar("prediction", Type::F64);
    let target = function.scalar("target", Type::Index);
    let out = function.writes("out", pair);
    let block = &mut function.body;

    let sides = intervals.iter().flat_map(|own| [own.below.clone(), own.above.clone()]);
    let sides = Vec::from_iter(sides);
    let curves = Curves::new(program, &sides, Type::F64);
    let are_whole = intervals.iter().map(|own| own.whole_numbers.into()).collect();
    let is_whole = program.lookup("whole_targets", are_whole).at(&target);
    for side in [0, 1] {
        // Whether one number is further from the middle than another.
        let is_beyond = |a: &Expr, b: &Expr| if side == 0 { a.lt(b) } else { a.gt(b) };
        let outwards = |from: &Expr, by: Expr| if side == 0 { from - by } else { from + by };
        let distance = curves.at(program, block, &(&target * 2 + side), &prediction, false);
        let end = block.variable("end", outwards(&prediction, distance));
        if is_whole.known() != Some(0) {
            let has_fraction = end.gt(-ALL_WHOLE).and(end.lt(ALL_WHOLE));
            let rounds = match is_whole.known() {
                Some(_) => has_fraction,
                None => is_whole.eq(1).and(has_fraction),
            };
            block.when(rounds, |block| {
                let whole = block.bind("whole", end.cast(Type::I64).cast(Type::F64));
                let next = outwards(&whole, Expr::float(Type::F64, 1.0));
                block.set(&end, is_beyond(&end, &whole).select(next, &whole));
            });
        }
        if intervals.iter().any(|own| own.range[side].is_finite()) {
            // C has no constant for infinity.
            let limits =
                intervals.iter().map(|own| own.range[side].clamp(f64::MIN, f64::MAX).to_bits());
            let limit =
                program.typed_lookup("target_limits", Type::F64, limits.collect()).at(&target);
            block.when(is_beyond(&end, &limit), |block| block.set(&end, &limit));
        }
        block.when(is_beyond(&prediction, &end), |block| block.set(&end, &prediction));
        block.set(&out.at(side), (&end + 0.0).cast(intervals[0].precision.into()).cast(out.ty()));
    }
    program.functions.push(function);
}
