//! `date_time` and `time_of_day`, which make inputs as [`treeforge_model::date::seconds`] does.

use treeforge_model::date::{DAY, DAYS_BEFORE_1970};
use treeforge_model::{Kind, Model};

use crate::ir::{Block, Expr, Function, Helper, Linkage, Program, Shape, Statement};
use crate::lower::inputs::Inputs;
use crate::types::Type;

pub(super) fn emit(program: &mut Program, model: &Model, inputs: Inputs) {
    // No split tests a feature that the input type is too small for.
    let has = |kind| model.features.iter().any(|feature| feature.kind == kind);
    if has(Kind::Date) && matches!(inputs.ty, Type::F64 | Type::I32) {
        let function = date_time(program, inputs);
        program.functions.push(function);
    }
    if has(Kind::Time) && inputs.ty != Type::I16 {
        program.functions.push(time_of_day(inputs));
    }
}

fn date_time(program: &mut Program, inputs: Inputs) -> Function {
    let doc = "The input for a date and time on the training table's clock: its seconds since \
               1970. Months and days count from 1. A date that does not exist is outside the \
               training range.";
    let mut function = input_function("date_time", doc, inputs);
    let [year, month, day] = ["year", "month", "day"].map(|name| function.scalar(name, Type::U32));
    let second = second_of_day(&mut function, inputs);
    let block = &mut function.body;
    let is_beyond = |number: &Expr, most: usize| number.lt(1).or(number.gt(most));
    refuse(block, is_beyond(&year, 9999).or(is_beyond(&month, 12)), inputs);

    let days_before = days_before(program);
    let start = block.bind("start", days_before.call([year.clone(), month.clone()]));
    let length = days_before.call([year, month + 1]) - &start;
    refuse(block, day.lt(1).or(day.gt(length)), inputs);

    let days = (start + day).cast(Type::I64) - (DAYS_BEFORE_1970 + 1) as f64;
    let seconds = block.bind("seconds", days * DAY as f64 + second.cast(Type::I64));
    if !inputs.ty.is_float() {
        let greatest = inputs.ty.range()[1];
        refuse(block, seconds.lt(-greatest).or(seconds.gt(greatest)), inputs);
    }
    function.returns(seconds.cast(inputs.ty));
    function
}

fn time_of_day(inputs: Inputs) -> Function {
    let doc = "The input for a time of day: its seconds since midnight. A time that does not \
               exist is outside the training range.";
    let mut function = input_function("time_of_day", doc, inputs);
    let second = second_of_day(&mut function, inputs);
    function.returns(second.cast(inputs.ty));
    function
}

fn input_function(name: &str, doc: &str, inputs: Inputs) -> Function {
    let result = Shape { ty: inputs.ty, alias: Some("Input"), dims: Vec::new() };
    Function { result: Some(result), ..Function::new(name, Linkage::Public, doc) }
}

/// Adds the parameters for a time, and their check.
fn second_of_day(function: &mut Function, inputs: Inputs) -> Expr {
    let [hour, minute, second] =
        ["hour", "minute", "second"].map(|name| function.scalar(name, Type::U32));
    refuse(&mut function.body, hour.gt(23).or(minute.gt(59)).or(second.gt(59)), inputs);
    hour * 3600 + minute * 60 + second
}

/// Returns the input of an unseen category, or the least integer.
fn refuse(block: &mut Block, condition: Expr, inputs: Inputs) {
    let input = match inputs.ty.is_float() {
        true => Expr::literal(Type::unsigned(inputs.ty.bits()), inputs.unseen_bits()).reinterpret(),
        false => inputs.missing_number(),
    };
    block.when(condition, |block| block.push(Statement::Return(input)));
}

fn days_before(program: &mut Program) -> Helper<2> {
    let doc = "The days from 1 March of the year 0 to the start of a month, from 1 to 13.";
    let parameters = [("year", Type::U32), ("month", Type::U32)];
    program.routine("days_before", doc, parameters, |_, block, [year, month]| {
        let years = block.bind("years", month.lt(3).select(&year - 1, &year));
        let months = block.bind("months", (month + 9) % 12);
        &years * 365 + &years / 4 - &years / 100 + &years / 400 + (months * 153 + 2) / 5
    })
}
