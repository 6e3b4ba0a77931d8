//! `treeforge compile`: a model as Rust or C source.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use treeforge_codegen::{
    Entry, Error, Form, Generated, InputType, Language, Layout, Options, OutputType, Scales,
    check_generated, generate_c, generate_rust, name_from,
};

use crate::exit::usage_error;
use crate::import::ImportArgs;
use crate::input::{ModelArg, is_standard_stream, load_model};
use crate::output::Output;
use crate::terminal::{note, say};

/// Compile a model to dependency-free Rust or C
#[derive(clap::Args)]
#[command(after_help = "Example:
  treeforge compile model.json -o src/model.rs
  treeforge compile model.json -o model.c        (also writes model.h)
  treeforge compile model.json -o model.h        (one header holds everything)
  treeforge compile model.json -o model.h --layout compact --input i16 --scale auto")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArg,
    /// The file to write: .rs, .c or .h; - is stdout
    #[arg(short = 'o', long = "out", value_name = "FILE")]
    file: PathBuf,
    /// The language [default: from the file's extension]
    #[arg(long, value_parser = choices::<Language>(Language::NAMES))]
    lang: Option<Language>,
    /// The prefix of every C symbol [default: from the file's name]
    #[arg(long)]
    name: Option<String>,
    /// Write nothing, and fail if the file is not what would be written
    #[arg(long)]
    check: bool,
    /// How the code finds leaves; every layout gives the same bits [default: auto, or as trained]
    #[arg(long, value_parser = choices::<Layout>(Layout::NAMES))]
    layout: Option<Layout>,
    #[command(flatten)]
    numbers: NumberArgs,
    /// Let each tree of a forest cast one vote; far smaller, but it can change the class
    #[arg(long, help_heading = FIRMWARE)]
    vote: bool,
    /// Round the leaves to integers of at most N bits; far smaller, but it can change the answers
    #[arg(long, value_name = "N", help_heading = FIRMWARE)]
    leaf_bits: Option<u32>,
    /// Compare floats and find classes with integer instructions, to the same bits
    #[arg(long, help_heading = FIRMWARE)]
    no_fpu: bool,
    /// Add self_test(), which counts wrong answers on rows at the edges of splits
    #[arg(long, help_heading = FIRMWARE)]
    self_test: bool,
    /// Add contributions(x), which gives the numbers of `treeforge explain` for a row
    #[arg(long, help_heading = SERVICES)]
    contributions: bool,
    /// Let serde read Features from a request, by the model's column and category names
    #[arg(long, help_heading = SERVICES)]
    serde: bool,
    /// Add predict_interval(x), whose ends hold the truth of this share of rows, such as 0.9
    #[arg(long, value_name = "LEVEL", help_heading = SERVICES)]
    interval: Option<f64>,
    /// Generate just this function
    #[arg(long, value_name = "FUNCTION", value_parser = choices::<Entry>(Entry::NAMES))]
    only: Option<Entry>,
    /// Add a copy for AVX2 that is chosen at run time; Rust code then needs std
    #[arg(long)]
    runtime_avx2: bool,
    /// As --runtime-avx2, with a copy for AVX-512 too
    #[arg(long)]
    runtime_avx512: bool,
    /// Force a form whatever it costs, for tests and benchmarks
    #[arg(long, hide = true, value_parser = choices::<Form>(Form::NAMES))]
    form: Option<Form>,
    #[command(flatten)]
    import: ImportArgs,
}

const SERVICES: &str = "Services";
pub(crate) const FIRMWARE: &str = "Microcontrollers";

/// The types of a model's inputs and outputs.
#[derive(clap::Args)]
pub(crate) struct NumberArgs {
    /// The type of the inputs [default: the model's precision]
    #[arg(long, value_name = "TYPE", value_parser = choices::<InputType>(InputType::NAMES))]
    input: Option<InputType>,
    /// The type of values and probabilities; an integer is in fixed point [default: f64]
    #[arg(id = "output_type", long = "output", value_name = "TYPE", value_parser = OutputTypeParser)]
    output: Option<OutputType>,
    /// What features are multiplied by to give integer inputs: auto, 100 or depth=10,mass=0.5
    #[arg(long, value_name = "SCALES", help_heading = FIRMWARE)]
    scale: Option<Scales>,
    /// Let the least integer input mean a missing value
    #[arg(long, help_heading = FIRMWARE)]
    missing: bool,
    /// What values are multiplied by to give integer outputs [default: the most that fits]
    #[arg(long, value_name = "SCALE", help_heading = FIRMWARE)]
    output_scale: Option<f64>,
}

impl NumberArgs {
    pub(crate) fn options(&self, layout: Layout) -> Options {
        let mut options = Options::default();
        options.layout = layout;
        options.input = self.input;
        options.output = self.output.unwrap_or(options.output);
        options.scale = self.scale.clone().unwrap_or_default();
        options.missing = self.missing;
        options.output_scale = self.output_scale;
        options
    }

    fn gives(&self, option: &str) -> bool {
        match option {
            "input" => self.input.is_some(),
            "output" => self.output.is_some(),
            "scale" => self.scale.is_some(),
            "missing" => self.missing,
            "output_scale" => self.output_scale.is_some(),
            _ => false,
        }
    }
}

fn choices<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

/// Other compilers take a file after `--output`, so one that is given here gets a tip.
#[derive(Clone)]
struct OutputTypeParser;

impl TypedValueParser for OutputTypeParser {
    type Value = OutputType;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<OutputType, clap::Error> {
        choices(OutputType::NAMES).parse_ref(command, arg, value).map_err(|mut error| {
            let value = value.to_string_lossy();
            if value == "-" || value.contains(['.', '/', '\\']) {
                let tip = format!("this is a type of number; to name the file, use '-o {value}'");
                error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
            }
            error
        })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(OutputType::NAMES.iter().map(PossibleValue::new)))
    }
}

impl Args {
    fn extension(&self) -> Option<String> {
        self.file.extension().map(|extension| extension.to_string_lossy().to_lowercase())
    }

    fn language(&self) -> Result<Language> {
        match (self.lang, self.extension().as_deref()) {
            (Some(language), _) => Ok(language),
            (None, Some("rs")) => Ok(Language::Rust),
            (None, Some("c" | "cc" | "cpp" | "h" | "hpp")) => Ok(Language::C),
            _ => Err(usage_error(format_args!(
                "cannot tell the language from {:?}; add --lang rust or --lang c",
                self.file
            ))),
        }
    }

    /// The header that goes beside a C source file.
    fn header(&self, language: Language) -> Option<PathBuf> {
        let is_source = matches!(self.extension().as_deref(), Some("c" | "cc" | "cpp"));
        (language == Language::C && is_source).then(|| self.file.with_extension("h"))
    }

    fn name(&self) -> String {
        let stem = self.file.file_stem().filter(|_| !is_standard_stream(&self.file));
        self.name.clone().unwrap_or_else(|| {
            stem.map_or("model".to_owned(), |stem| name_from(&stem.to_string_lossy()))
        })
    }

    fn options(&self) -> Options {
        let mut options = self.numbers.options(self.layout.unwrap_or(Layout::Auto));
        options.vote = self.vote;
        options.leaf_bits = self.leaf_bits;
        options.no_fpu = self.no_fpu;
        options.self_test = self.self_test;
        options.contributions = self.contributions;
        options.serde = self.serde;
        options.interval = self.interval;
        options.only = self.only;
        options.runtime_avx2 = self.runtime_avx2;
        options.runtime_avx512 = self.runtime_avx512;
        options.form = self.form;
        options
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.check && is_standard_stream(&args.file) {
        return Err(usage_error("--check compares with a file, so -o must name one"));
    }
    let language = args.language()?;
    let header = args.header(language);
    let paths = || [&args.file].into_iter().chain(&header);
    let mut outputs = Vec::new();
    for path in paths().filter(|_| !args.check) {
        outputs.push(Output::new(path, [&args.model.path])?);
    }
    header.as_deref().map(check_generated).transpose()?;

    let model = load_model(&args.model.path, args.import.importer()?)?;
    let mut options = args.options();
    let given =
        |option: &str| args.numbers.gives(option) || option == "layout" && args.layout.is_some();
    let recalled = options.recall(&model, given)?;
    let generated = if language == Language::Rust {
        generate_rust(&model, &options)?
    } else {
        let header_name =
            header.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy());
        generate_c(&model, &options, &args.name(), header_name.as_deref())?
    };

    let texts: Vec<_> = [&generated.source].into_iter().chain(&generated.header).collect();
    if args.check {
        return paths().zip(texts).try_for_each(|(path, text)| check(path, text));
    }
    write_together(&outputs, &texts)?;
    report(&generated, args.only.unwrap_or(Entry::Predict));
    if !recalled.is_empty() {
        let recalled = recalled.iter().map(|(option, value)| format!("{option} = {value}"));
        say(format_args!("as trained: {}", Vec::from_iter(recalled).join(", ")));
    }
    Ok(())
}

fn report(generated: &Generated, entry: Entry) {
    let Generated { table_bytes, all_table_bytes, most_comparisons, .. } = generated;
    let others = match all_table_bytes - table_bytes {
        0 => String::new(),
        more => format!(" (the other functions add {more}, if they are called)"),
    };
    say(format_args!("table bytes: {table_bytes} for {entry}{others}"));
    if let Some(code) = generated.cortex_m0_code_bytes {
        let all = code + table_bytes;
        say(format_args!("code bytes: at most {code} on a Cortex-M0, so at most {all} of flash"));
    }
    say(format_args!("comparisons: at most {most_comparisons} for a row"));
    say(format_args!("forms: {}", forms(generated)));
    generated.notes.iter().for_each(note);
}

/// Such as `masks for predict, predict_raw; slices for predict_batch`.
fn forms(generated: &Generated) -> String {
    let mut functions = generated.forms.clone();
    functions.sort_by_key(|(_, form)| generated.forms.iter().position(|(_, first)| first == form));
    let groups = functions.chunk_by(|a, b| a.1 == b.1).map(|group| {
        let names = Vec::from_iter(group.iter().map(|(name, _)| name.as_str()));
        format!("{} for {}", group[0].1, names.join(", "))
    });
    Vec::from_iter(groups).join("; ")
}

/// Replaces no file until all are written, so that a source never meets an older header.
fn write_together(outputs: &[Output], texts: &[&String]) -> Result<()> {
    let Some((output, others)) = outputs.split_first() else { return Ok(()) };
    output.write(|out| {
        out.write_all(texts[0].as_bytes())?;
        out.flush()?;
        write_together(others, &texts[1..])
    })
}

/// Line ends are ignored, since Git may convert them.
fn check(path: &Path, expected: &str) -> Result<()> {
    let found = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    ensure!(
        found.lines().eq(expected.lines()),
        "{}: is stale; run again without --check",
        path.display()
    );
    Ok(())
}
