//! A column as a chain of steps from one raw column.

use std::collections::HashMap;
use std::rc::Rc;

use super::Value;
use crate::Precision;

/// The least number that is too large for an `i64`.
const INTEGER_END: f64 = -(i64::MIN as f64);

#[derive(Debug, Clone, PartialEq)]
pub(in crate::import) struct Column {
    /// The raw column's position among the [`Inputs`](super::Inputs).
    pub(in crate::import) source: usize,
    pub(in crate::import) steps: Vec<Step>,
}

/// Steps on numbers pass any other value on as it is. Arithmetic is that of `f64`; with a
/// [`Step::Narrow`] after it, it is that of `f32` too, since rounding twice does no harm there.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::import) enum Step {
    Add(f64),
    Multiply(f64),
    Divide(f64),
    /// Rounds to the nearest `f32`.
    Narrow,
    #[cfg_attr(not(feature = "onnx"), expect(dead_code))]
    /// Converts to an `i64` as x86 does: toward zero, and to the least for NaN or on overflow.
    Truncate,
    Clamp([f64; 2]),
    /// Counts the ascending edges that are at most the number. NaN stays.
    Bin(Rc<[f64]>),
    /// Gives the second value for the first.
    Replace(Value, Value),
    LookUp(Rc<Table>),
    /// Gives the second number for the first, in the rows for which this other column is NaN.
    #[cfg(feature = "onnx")]
    Guarded(Rc<Column>, [f64; 2]),
}

#[derive(Debug, PartialEq)]
pub(in crate::import) struct Table {
    pub(in crate::import) entries: HashMap<Value, Value>,
    pub(in crate::import) default: Value,
}

impl Column {
    pub(in crate::import) fn raw(source: usize) -> Self {
        Self { source, steps: Vec::new() }
    }

    #[must_use]
    pub(in crate::import) fn then(mut self, step: Step) -> Self {
        if !(step == Step::Narrow && self.steps.last() == Some(&Step::Narrow)) {
            self.steps.push(step);
        }
        self
    }

    #[must_use]
    pub(in crate::import) fn rounded(self, precision: Precision) -> Self {
        if precision == Precision::F32 { self.then(Step::Narrow) } else { self }
    }

    pub(in crate::import) fn is_raw(&self) -> bool {
        self.steps.is_empty()
    }

    /// What the column gives for each value that a step puts in or counts.
    pub(super) fn results(&self) -> Vec<Value> {
        let mut results = Vec::new();
        for (at, step) in self.steps.iter().enumerate() {
            let made = match step {
                Step::Replace(_, to) => vec![to.clone()],
                Step::LookUp(table) => {
                    table.entries.values().chain([&table.default]).cloned().collect()
                }
                Step::Bin(edges) => (0..=edges.len()).map(|bin| Value::from(bin as f64)).collect(),
                _ => continue,
            };
            results.extend(made.into_iter().map(|value| apply(&self.steps[at + 1..], value)));
        }
        results
    }

    /// The steps through which a category still is itself, and the others.
    pub(super) fn at_first_change(&self) -> (&[Step], &[Step]) {
        let keeps = |step: &&Step| matches!(step, Step::Replace(..) | Step::Narrow);
        self.steps.split_at(self.steps.iter().take_while(keeps).count())
    }
}

/// What some steps make of a value.
pub(in crate::import) fn apply(steps: &[Step], value: Value) -> Value {
    steps.iter().fold(value, |value, step| step.apply(value))
}

impl Step {
    pub(in crate::import) fn look_up(
        entries: impl IntoIterator<Item = (Value, Value)>,
        default: Value,
    ) -> Self {
        Self::LookUp(Rc::new(Table { entries: entries.into_iter().collect(), default }))
    }

    /// Gives 1 for these values, and 0 for any other.
    pub(in crate::import) fn is_one_of(values: impl IntoIterator<Item = Value>) -> Self {
        Self::look_up(values.into_iter().map(|value| (value, Value::ONE)), Value::ZERO)
    }

    fn apply(&self, value: Value) -> Value {
        Value::Number(match (self, &value) {
            (Self::Replace(from, to), _) if *from == value => return to.clone(),
            (Self::LookUp(table), _) => {
                return table.entries.get(&value).unwrap_or(&table.default).clone();
            }
            (Self::Add(term), Value::Number(x)) => x + term,
            (Self::Multiply(factor), Value::Number(x)) => x * factor,
            (Self::Divide(divisor), Value::Number(x)) => x / divisor,
            (Self::Narrow, Value::Number(x)) => Precision::F32.round(*x),
            (Self::Truncate, Value::Number(x)) if x.abs() < INTEGER_END => x.trunc(),
            (Self::Truncate, Value::Number(_)) => -INTEGER_END,
            (Self::Clamp([low, high]), Value::Number(x)) if !x.is_nan() => x.max(*low).min(*high),
            (Self::Bin(edges), Value::Number(x)) if !x.is_nan() => {
                edges.partition_point(|edge| edge <= x) as f64
            }
            _ => return value,
        })
    }

    /// Ascending numbers that cut this step's inputs into runs, each of which ends at one. Within a
    /// run the step is monotone, and gives only numbers or only one other value.
    pub(super) fn cuts(&self) -> Vec<f64> {
        let extremes = || around([f64::NEG_INFINITY, 0.0, f64::INFINITY]);
        match self {
            Self::Add(term) if term.is_infinite() => extremes(),
            Self::Multiply(by) | Self::Divide(by) if *by == 0.0 || by.is_infinite() => extremes(),
            Self::Truncate => vec![INTEGER_END.next_down()],
            Self::Replace(from, _) => around(from.number()),
            Self::LookUp(table) => around(table.entries.keys().filter_map(Value::number)),
            _ => Vec::new(),
        }
    }

    /// Roughly, the input at which the output passes `y`. It only shortens a search.
    pub(super) fn guess_input(&self, y: f64) -> f64 {
        match self {
            Self::Add(term) => y - term,
            Self::Multiply(factor) => y / factor,
            Self::Divide(divisor) => y * divisor,
            Self::Narrow => {
                let below = Precision::F32.round_down(y);
                below.midpoint(Precision::F32.next_up(below))
            }
            Self::Bin(edges) => edges.get(y as usize).copied().unwrap_or(y),
            _ => y,
        }
    }
}

/// The cuts that give each of these numbers a run of its own.
pub(super) fn around(points: impl IntoIterator<Item = f64>) -> Vec<f64> {
    ascending(points.into_iter().flat_map(|x| [x.next_down(), x]))
}

pub(super) fn ascending(numbers: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable_by(f64::total_cmp);
    numbers.dedup();
    numbers
}
