//! The driver: from a model to a program to source text.

use treeforge_model::Model;

use crate::names::{self, Names};
use crate::print::{self, Unit};
use crate::{Entry, Error, Options, emit};

/// Generated source, and facts about it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Generated {
    /// The Rust file, the C file, or the C header that holds everything.
    pub source: String,
    /// The header that a C file includes.
    pub header: Option<String>,
    /// Whether the functions are `const fn` in Rust.
    pub is_const: bool,
    /// The size of all the tables, of which a linker keeps those that are used.
    pub table_bytes: usize,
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
        return Err(Error::new(format_args!("C cannot include a header named {header:?}")));
    }
    generate(model, options, |unit| print::c(unit, name, header_name))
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
    Err(Error::new(format_args!("the name {name:?} {rule}; {:?} would do", name_from(name))))
}

fn generate(
    model: &Model,
    options: &Options,
    print: impl FnOnce(&Unit) -> (String, Option<String>),
) -> Result<Generated, Error> {
    if options.only == Some(Entry::PredictProba) && !model.is_classifier() {
        return Err(Error::new("a regression model has no probabilities"));
    }
    let program = emit::program(model, options);
    let (input, output) = (options.inputs(model).ty, options.output_type());
    let (source, header) =
        print(&Unit { model, program: &program, names: Names::new(model), input, output });
    Ok(Generated {
        source,
        header,
        is_const: program.is_const(),
        table_bytes: program.table_bytes(),
    })
}
