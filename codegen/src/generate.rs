//! The driver, which runs the stages: lower, choose, emit, print.

use treeforge_model::{Error, Model, ensure, error};

use crate::choose::contributions::Schedule;
use crate::choose::{Choice, choose, derived};
use crate::code_size::cortex_m0_bound;
use crate::emit::emit;
use crate::fixed_point::check_varies;
use crate::ir::{Program, Vectors};
use crate::lower::{Lowered, lower};
use crate::names::{self, Identifiers};
use crate::notes::{notes, on_budget};
use crate::options::{Entry, Form, Language, Options};
use crate::print::{self, Unit};
use crate::target::Target;

/// Generated source, and facts about it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Generated {
    /// The Rust file, the C file, or the C header that holds everything.
    pub source: String,
    /// The header that a C file includes.
    pub header: Option<String>,
    /// Whether the functions are `const fn` in Rust.
    pub is_const: bool,
    /// The name of each function that predicts, and the form in which it finds leaves.
    pub forms: Vec<(String, Form)>,
    /// The size of the tables that `predict` reads, or the [only](Options::only) function.
    pub table_bytes: usize,
    /// The size of all the tables, of which a linker keeps those that are used.
    pub all_table_bytes: usize,
    /// For firmware in C, the most that the same function's code takes on a Cortex-M0, with the
    /// library routines that it links, from gcc at `-Os`.
    pub cortex_m0_code_bytes: Option<usize>,
    /// The most splits that a row can pass on its way down all the trees.
    pub most_comparisons: usize,
    /// What an output is divided by to give the value: 1 unless it is an integer.
    pub output_scale: f64,
    /// The furthest that the [output type](Options::output) can move a raw score.
    pub error_bound: f64,
    /// What the options cost in accuracy, for the user to read.
    pub notes: Vec<String>,
}

/// Generates Rust that works as a module's file and through `include!`.
///
/// # Errors
/// If the options do not suit the model.
pub fn generate_rust(model: &Model, options: &Options) -> Result<Generated, Error> {
    generate(model, options, Language::Rust, |unit| {
        (print::rust(unit, options.only.is_none() || options.serde), None)
    })
}

/// Generates C in which every symbol starts with `name`: a source file and a header that will be
/// saved as `header_name`, or without that, one header that holds everything.
///
/// # Errors
/// If a name cannot be used in C, or the options do not suit the model.
pub fn generate_c(
    model: &Model,
    options: &Options,
    name: &str,
    header_name: Option<&str>,
) -> Result<Generated, Error> {
    check_name(name)?;
    ensure!(!options.serde, Options, "`serde` is for Rust; in C, `category_code` reads a category");
    let is_unquotable = |c: char| c.is_control() || "\"\\?".contains(c);
    if let Some(header) = header_name.filter(|header| header.contains(is_unquotable)) {
        return Err(error!(Options, "C cannot include a header named {header:?}"));
    }
    generate(model, options, Language::C, |unit| print::c(unit, name, header_name))
}

/// [`Generated::table_bytes`], without generating any source.
///
/// # Errors
/// If the options do not suit the model.
pub fn table_bytes(model: &Model, options: &Options) -> Result<usize, Error> {
    let only = Some(options.first_entry());
    let options = &Options {
        only,
        self_test: false,
        contributions: false,
        interval: None,
        ..options.clone()
    };
    Ok(Compiled::new(model, options, Language::C)?.table_bytes(options))
}

/// A name for generated code, from text such as a file's stem: `My Model` gives `my_model`.
pub fn name_from(text: &str) -> String {
    names::identifier(text, "model", 0)
}

pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_word && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Ok(());
    }
    let rule = "must start with a letter, and hold only ASCII letters, digits and underscores";
    Err(error!(Options, "the name {name:?} {rule}; {:?} would do", name_from(name)))
}

/// What each stage before printing gave.
struct Compiled<'a> {
    lowered: Lowered<'a>,
    choices: Vec<Choice>,
    program: Program,
}

impl<'a> Compiled<'a> {
    fn new(model: &'a Model, options: &Options, language: Language) -> Result<Self, Error> {
        options.check(model)?;
        let target = Target::new(options, language);
        let lowered = lower(model, options, target)?;
        let choose =
            |job| choose(job, lowered.domain.columns(), target, options.layout, options.form);
        let choices = lowered.jobs.iter().map(choose).collect::<Result<Vec<_>, _>>()?;
        let schedule = lowered.contributions.as_ref().map(|all| Schedule::new(all, target));
        let program = emit(
            &lowered,
            &choices,
            &derived::steps(&lowered.derivations, target),
            schedule.as_ref(),
            options,
            target,
            language,
        );
        Ok(Self { lowered, choices, program })
    }

    fn table_bytes(&self, options: &Options) -> usize {
        self.program.reach([options.first_entry().name()], Vectors::Present).table_bytes()
    }

    fn forms(&self) -> Vec<(String, Form)> {
        let jobs = || self.lowered.jobs.iter().zip(&self.choices);
        let rows = jobs().flat_map(|(job, choice)| {
            job.entries.iter().map(|entry| (entry.to_string(), choice.row_form()))
        });
        let batches = jobs().flat_map(|(job, choice)| {
            job.batches.iter().map(|entry| (entry.batch_name(), choice.batch_form()))
        });
        rows.chain(batches).collect()
    }
}

fn generate(
    model: &Model,
    options: &Options,
    language: Language,
    print: impl FnOnce(&Unit) -> (String, Option<String>),
) -> Result<Generated, Error> {
    let compiled = Compiled::new(model, options, language)?;
    let (Lowered { domain, rewritten, output, jobs, .. }, program) =
        (&compiled.lowered, &compiled.program);
    if options.output.is_integer() {
        check_varies(model, rewritten)?;
    }
    let names = Identifiers::new(model);
    let (output, has_serde) = (*output, options.serde);
    let (source, header) = print(&Unit { model, program, names, domain, output, has_serde });
    let (table_bytes, entry) = (compiled.table_bytes(options), options.first_entry());
    let mut notes = notes(model, options, domain, rewritten);
    notes.extend(on_budget(model, table_bytes).filter(|_| entry == Entry::Predict));
    let is_firmware = language == Language::C && program.target.has_small_flash;
    Ok(Generated {
        source,
        header,
        is_const: program.is_const(),
        forms: compiled.forms(),
        table_bytes,
        cortex_m0_code_bytes: is_firmware.then(|| cortex_m0_bound(program, entry.name())),
        all_table_bytes: program.table_bytes(),
        most_comparisons: jobs[0].forest.most_tests(),
        output_scale: rewritten.scale,
        error_bound: rewritten.error_bound,
        notes,
    })
}
