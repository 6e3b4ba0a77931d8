//! A function with which users prove their own compiler and processor.

use treeforge_model::Model;

use super::range::LINK_SLACK;
use crate::ir::{Array, Call, Expr, Function, Linkage, Program, Shape};
use crate::lower::domain::Domain;
use crate::lower::probes::Probes;
use crate::options::Entry;
use crate::types::Type;

/// As many rows as take this much flash, within [`ROWS`].
const BYTES: usize = 2048;
const ROWS: [usize; 2] = [8, 64];

/// `self_test`, which checks `entry`, whose result has this shape.
pub(super) fn emit(
    program: &mut Program,
    model: &Model,
    domain: &Domain,
    entry: Entry,
    result: &Shape,
) {
    let (inputs, rows) = (domain.inputs, rows(model, domain));
    // Literals cannot be infinite or NaN, so floats are stored as their bits.
    let stored = if inputs.ty.is_float() { Type::unsigned(inputs.ty.bits()) } else { inputs.ty };
    let cells = rows.iter().flatten().map(|input| inputs.ty.encode(*input));
    let table = program.table("test_rows", stored, &[inputs.features], cells.collect());
    let answers = rows.iter().flat_map(|row| answers(model, entry, &domain.values(row)));
    let expected = Expected::new(program, model, entry, result, answers.collect());

    let doc = format!(
        "Runs `{}` on {} rows at the edges of splits, and counts the wrong answers. Expect 0.",
        entry.name(),
        rows.len()
    );
    let mut function = Function::new("self_test", Linkage::Public, doc);
    let wrong = function.body.variable("wrong", Expr::index(0));
    function.body.each("row", rows.len(), |block, row| {
        let x = block.buffer("x", inputs.shape());
        block.each("k", inputs.features, |block, k| {
            let cell = table.row(row).at(k);
            block.set(&x.at(k), if inputs.ty.is_float() { cell.reinterpret() } else { cell });
        });
        let call = Call::new(entry.name(), [x.lend()]);
        let found =
            (!result.dims.is_empty()).then(|| block.receive("found", result.clone(), &call));
        block.each("k", result.size(), |block, k| {
            let found = found.map_or(call.returning(result.ty), |found| found.at(k));
            let found = block.bind("answer", comparable(found));
            block.add_to(&wrong, expected.differs(row, k, &found).cast(Type::Index));
        });
    });
    function.returns(wrong);
    program.functions.push(function);
}

/// The extremes of the input type, then rows from the model's splits.
fn rows(model: &Model, domain: &Domain) -> Vec<Vec<f64>> {
    let inputs = domain.inputs;
    let [least, greatest] = inputs.ty.range();
    let extremes = [0.0, -1.0, greatest, least, inputs.missing()];
    let extremes = &extremes[..extremes.len() - usize::from(!inputs.ty.is_float())];
    let mut rows: Vec<_> = extremes.iter().map(|input| vec![*input; inputs.features]).collect();
    let mut probes = Probes::new(model, domain);
    rows.resize_with((BYTES / inputs.shape().bytes()).clamp(ROWS[0], ROWS[1]), || {
        probes.at_boundaries()
    });
    rows
}

fn answers(model: &Model, entry: Entry, row: &[f64]) -> Vec<f64> {
    match entry {
        Entry::Predict if model.is_classifier() => {
            model.predict_classes(row).into_iter().map(|class| class as f64).collect()
        }
        Entry::Predict | Entry::PredictProba => model.predict(row),
        Entry::PredictRaw => model.predict_raw(row),
    }
}

/// An answer as an integer, so that the test trusts none of the arithmetic that it checks.
fn comparable(answer: Expr) -> Expr {
    match answer.ty {
        Type::F32 | Type::F64 => answer.reinterpret(),
        Type::Class => answer.cast(Type::Index),
        _ => answer,
    }
}

/// The bits of each answer, or the least and greatest where a link may differ in its last digits.
struct Expected {
    low: Array,
    high: Option<Array>,
}

impl Expected {
    fn new(
        program: &mut Program,
        model: &Model,
        entry: Entry,
        result: &Shape,
        answers: Vec<f64>,
    ) -> Self {
        let (ty, row) = (result.ty, &[result.size()]);
        let mut table = |change: &dyn Fn(f64) -> f64| {
            let bits = answers.iter().map(|answer| ty.encode(change(*answer))).collect();
            match ty {
                Type::Class | Type::Index => program.index_table("test_answers", row, bits),
                Type::F32 | Type::F64 => {
                    program.table("test_answers", Type::unsigned(ty.bits()), row, bits)
                }
                _ => program.table("test_answers", ty, row, bits),
            }
        };
        // Curves are computed in the output's type, and by the interpreter in `f64`.
        let is_exact =
            model.has_exact_outputs() && (model.calibration.is_empty() || ty == Type::F64);
        if !ty.is_float() || entry == Entry::PredictRaw || is_exact {
            return Self { low: table(&|answer| answer), high: None };
        }
        // Floats of one sign sort as their bits do, by size. The complement of a probability has the
        // absolute error of that probability, and a steep curve magnifies any error.
        let precision = model.score_precision;
        let ulp = precision.next_up(1.0) - 1.0;
        let (step, floor) = match ulp * (LINK_SLACK + model.n_scores()) as f64 {
            _ if !model.calibration.is_empty() => (ulp.sqrt(), ulp.sqrt()),
            step if model.is_classifier() => (step, step),
            step => (step, precision.next_up(0.0) * 4.0),
        };
        let low = table(&|answer| (answer.abs() * (1.0 - step) - floor).max(0.0).copysign(answer));
        let high = table(&|answer| (answer.abs() * (1.0 + step) + floor).copysign(answer));
        Self { low, high: Some(high) }
    }

    fn differs(&self, row: &Expr, k: &Expr, found: &Expr) -> Expr {
        let at = |table: &Array| table.row(row).at(k).cast(found.ty);
        match &self.high {
            None => found.ne(at(&self.low)),
            Some(high) => found.lt(at(&self.low)).or(found.gt(at(high))),
        }
    }
}
