//! The third stage: the chosen kernels, and the functions that users call, as a [`Program`].

mod batch;
mod calibration;
mod dates;
mod entries;
mod finish;
mod inputs;
mod interval;
mod kernels;
mod link;
mod math;
mod missing_values;
mod passes;
mod range;
mod scale;
mod self_test;
mod soft_float;
mod sums;
mod text;
mod text_hash;
mod whole;

use crate::choose::Choice;
use crate::choose::contributions::Schedule;
use crate::choose::derived::Step;
use crate::ir::Program;
use crate::lower::Lowered;
use crate::options::{Language, Options};
use crate::target::Target;
use entries::Entries;
pub(crate) use text::MISSING as MISSING_TEXT;

/// A call is slow on a microcontroller, and a model of this size is quick to optimise in one piece.
const MAX_INLINED_NODES: usize = 4096;

/// All the code for a model. There is a choice for each job.
pub(crate) fn emit(
    lowered: &Lowered,
    choices: &[Choice],
    derived: &[Step],
    contributions: Option<&Schedule>,
    options: &Options,
    target: Target,
    language: Language,
) -> Program {
    let (model, domain) = (&*lowered.rewritten.model, &lowered.domain);
    let (mut program, mut vectorisable) = (Program::new(target), Vec::new());
    missing_values::emit(&mut program, domain);
    let crosses = kernels::derived::define(&mut program, domain, derived);
    for (job, choice) in lowered.jobs.iter().zip(choices) {
        vectorisable.extend(Entries::emit(&mut program, lowered, job, choice, crosses.as_ref()));
    }
    if options.only.is_none() {
        range::emit(&mut program, model, domain, lowered.output);
    }
    // The macro asks for one function, and still takes categories as text, and dates by their fields.
    if options.only.is_none() || language == Language::Rust {
        text::emit(&mut program, model, domain);
        dates::emit(&mut program, model, domain.inputs);
    }
    scale::emit(&mut program, lowered, options.missing);
    if options.self_test {
        let entry = options.first_entry();
        let result = entries::result(model, lowered.output, entry);
        self_test::emit(&mut program, model, domain, entry, &result);
    }
    if let Some(level) = options.interval {
        interval::emit(&mut program, lowered, level);
    }
    if let Some(schedule) = contributions {
        kernels::contributions::emit(&mut program, domain, schedule);
    }

    if target.has_small_flash && model.n_nodes() <= MAX_INLINED_NODES {
        passes::allow_inlining(&mut program);
    }
    match language {
        Language::Rust => passes::avoid_bounds_checks(&mut program, model.n_outputs()),
        Language::C if target.has_small_flash => passes::keep_loops(&mut program),
        Language::C => {}
    }
    passes::dispatch(&mut program, &vectorisable);
    program
}
