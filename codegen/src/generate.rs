//! The driver: from a model to a program to source text.

use treeforge_model::{Model, error};

use crate::domain::Domain;
use crate::emit::Emitted;
use crate::names::{self, Names};
use crate::print::{self, Unit};
use crate::rewrite::Rewritten;
use crate::{Entry, Error, Options, emit, notes};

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
    /// The size of the tables that `predict` reads, or the [only](Options::only) function.
    pub table_bytes: usize,
    /// The size of all the tables, of which a linker keeps those that are used.
    pub all_table_bytes: usize,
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
    generate(model, options, |unit| (print::rust(unit, options.only.is_none()), None))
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
    let is_unquotable = |c: char| c.is_control() || "\"\\?".contains(c);
    if let Some(header) = header_name.filter(|header| header.contains(is_unquotable)) {
        return Err(error!(Options, "C cannot include a header named {header:?}"));
    }
    generate(model, options, |unit| print::c(unit, name, header_name))
}

/// [`Generated::table_bytes`], without generating any source.
///
/// # Errors
/// If the options do not suit the model.
pub fn table_bytes(model: &Model, options: &Options) -> Result<usize, Error> {
    let only = Some(options.first_entry());
    let options = &Options { only, self_test: false, ..options.clone() };
    Ok(Compiled::new(model, options)?.table_bytes(options))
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

/// A program, and what it was made from.
struct Compiled<'a> {
    domain: Domain,
    rewritten: Rewritten<'a>,
    emitted: Emitted,
}

impl<'a> Compiled<'a> {
    fn new(model: &'a Model, options: &Options) -> Result<Self, Error> {
        if options.only == Some(Entry::PredictProba) && !model.is_classifier() {
            return Err(error!(Options, "a regression model has no probabilities"));
        }
        let (domain, rewritten) = (Domain::new(model, options)?, Rewritten::new(model, options)?);
        let emitted = emit::program(&rewritten, &domain, options);
        Ok(Self { domain, rewritten, emitted })
    }

    fn table_bytes(&self, options: &Options) -> usize {
        self.emitted.program.reach(options.first_entry().name()).table_bytes()
    }
}

fn generate(
    model: &Model,
    options: &Options,
    print: impl FnOnce(&Unit) -> (String, Option<String>),
) -> Result<Generated, Error> {
    let compiled = Compiled::new(model, options)?;
    let Compiled { domain, rewritten, emitted: Emitted { program, most_tests } } = &compiled;
    let (names, output) = (Names::new(model), options.output_type());
    let (source, header) = print(&Unit { model, program, names, domain, output });
    Ok(Generated {
        source,
        header,
        is_const: program.is_const(),
        table_bytes: compiled.table_bytes(options),
        all_table_bytes: program.table_bytes(),
        most_comparisons: *most_tests,
        output_scale: rewritten.scale,
        error_bound: rewritten.error_bound,
        notes: notes::notes(model, options, domain, rewritten),
    })
}
