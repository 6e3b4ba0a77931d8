//! The choices that every front end offers.

use std::fmt;
use std::str::FromStr;

use treeforge_model::{Error, Feature, Kind, Model, Naming, Precision, ensure, error};

use crate::names::MAX_NAMED;
use crate::scales::{Scales, parse_scale};
use crate::types::Type;

/// An enum whose variants have names, by which it is parsed and displayed.
macro_rules! choice {
    ($(#[$meta:meta])* $what:literal $ty:ident { $($(#[$doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $ty {
            $($(#[$doc])* $variant,)*
        }

        impl $ty {
            /// The name of each choice.
            pub const NAMES: &[&str] = &[$($name),*];

            /// The name of this choice.
            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }
        }

        impl FromStr for $ty {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(unknown($what, name, Self::NAMES)),
                }
            }
        }

        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}

fn unknown(what: &str, name: &str, names: &[&str]) -> Error {
    error!(Options, "unknown {what} `{name}`; expected one of: {}", names.join(", "))
}

choice! {
    /// The language of generated code.
    "language" Language {
        /// Safe `no_std` Rust.
        Rust = "rust",
        /// C99 that is also valid C++.
        C = "c",
    }
}

choice! {
    /// How generated code finds a row's leaves. Every layout gives the same bits.
    "layout" Layout {
        /// Readable `if` and `else` for one tree's `predict`, and the fastest form for the rest.
        Auto = "auto",
        /// Nested `if` and `else` throughout.
        IfElse = "if-else",
        /// Tables throughout, read without branching on the inputs.
        Branchless = "branchless",
        /// The smallest code and tables, for microcontrollers.
        Compact = "compact",
    }
}

choice! {
    /// One way to find leaves. A [`Layout`] allows some of these, and the cheapest is chosen.
    "form" Form {
        /// Nested `if` and `else`.
        IfElse = "if-else",
        /// Steps down tables of nodes, after converting the whole row.
        Walk = "walk",
        /// A walk that converts only the features that are tested.
        WalkListed = "walk-listed",
        /// A walk that converts an input each time that it is tested.
        WalkOnDemand = "walk-on-demand",
        /// A walk that compares ranks, which are narrower than `f64` inputs.
        WalkRanked = "walk-ranked",
        /// A bit for each row of a batch goes through every split.
        Slices = "slices",
        /// Small nodes, and hundreds of trees or rows that take their steps in turn.
        Sweep = "sweep",
        /// Each input's rank selects bit masks of the leaves that remain possible.
        Masks = "masks",
        /// Masks in two tiers, for one tree of many leaves.
        TieredMasks = "tiered-masks",
        /// For symmetric trees, whose levels each give a bit of the leaf's number.
        Symmetric = "symmetric",
        /// One string of bits, read by a short loop.
        Compact = "compact",
    }
}

choice! {
    /// The type of a row's inputs.
    "input type" InputType {
        /// `f32` or `float`.
        F32 = "f32",
        /// `f64` or `double`.
        F64 = "f64",
        /// `i32` or `int32_t`: a number times its feature's [scale](Options::scale).
        I32 = "i32",
        /// `i16` or `int16_t`, likewise.
        I16 = "i16",
    }
}

choice! {
    /// The type of values and probabilities.
    "output type" OutputType {
        /// `f64` or `double`.
        F64 = "f64",
        /// `f32` or `float`, in which the trees are then added up too.
        F32 = "f32",
        /// `i32` or `int32_t`: a regression value times [a scale](Options::output_scale).
        I32 = "i32",
        /// `i16` or `int16_t`, likewise.
        I16 = "i16",
    }
}

choice! {
    /// A generated function that predicts for one row.
    "function" Entry {
        /// The value or class.
        Predict = "predict",
        /// A classifier's probabilities.
        PredictProba = "predict_proba",
        /// The scores before the link function.
        PredictRaw = "predict_raw",
    }
}

impl Entry {
    /// The name of the function that does this for many rows.
    pub(crate) fn batch_name(self) -> String {
        format!("{self}_batch")
    }
}

impl InputType {
    /// Whether this is `i16` or `i32`.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I16 | Self::I32)
    }
}

impl OutputType {
    /// Whether this is `i16` or `i32`.
    pub fn is_integer(self) -> bool {
        matches!(self, Self::I16 | Self::I32)
    }
}

/// How code is generated. Start from [`Options::default`], and [`recall`](Options::recall) what the
/// model remembers.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The layout; [`Layout::Auto`] by default.
    pub layout: Layout,
    /// The input type; the model's own precision by default.
    pub input: Option<InputType>,
    /// The output type; `f64` by default.
    pub output: OutputType,
    /// What each feature is multiplied by to give its integer input. Whole numbers need none.
    pub scale: Scales,
    /// Whether the least integer input means a missing value.
    pub missing: bool,
    /// What a value is multiplied by to give its integer output. By default it is the greatest
    /// power of two that cannot overflow.
    pub output_scale: Option<f64>,
    /// Whether each tree of a forest casts one vote in place of its probabilities. This can change
    /// the class, and makes the tables far smaller.
    pub vote: bool,
    /// Rounds the leaves to multiples of one power of two, so that each takes at most this many bits,
    /// from 1 to 15. Firmware then adds them as integers. This can change the answers.
    pub leaf_bits: Option<u32>,
    /// Whether comparisons and classes are computed with integer instructions, to the same bits.
    /// The compact layout and integer types imply it.
    pub no_fpu: bool,
    /// Whether to add `self_test`, which checks the compiled code on the device.
    pub self_test: bool,
    /// Whether to add a copy of the table code for AVX2, which is chosen at run time. Rust code
    /// then needs `std`, has one `unsafe` call in each function, and is not `const`. It conflicts
    /// with the compact layout.
    pub runtime_avx2: bool,
    /// As [`runtime_avx2`](Self::runtime_avx2), with a copy for AVX-512 too. In Rust that copy uses
    /// intrinsics, and so needs Rust 1.89.
    pub runtime_avx512: bool,
    /// Whether to add `contributions`, which gives the bits of
    /// [`Explainer`](treeforge_model::Explainer) for one row, and `expected`.
    pub contributions: bool,
    /// Whether `Features` and the enums get serde's traits, by the model's own names. The crate
    /// that holds the code must then depend on `serde`.
    pub serde: bool,
    /// Adds `predict_interval` and `interval`, whose ends hold the truth of this share of rows.
    /// The model needs [held-out errors](Model::intervals).
    pub interval: Option<f64>,
    /// Generates just this function, which builds faster than the whole interface.
    pub only: Option<Entry>,
    /// Forces a form whatever it costs, for tests and benchmarks. Forms come and go.
    #[doc(hidden)]
    pub form: Option<Form>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layout: Layout::Auto,
            input: None,
            output: OutputType::F64,
            scale: Scales::default(),
            missing: false,
            output_scale: None,
            vote: false,
            leaf_bits: None,
            no_fpu: false,
            self_test: false,
            runtime_avx2: false,
            runtime_avx512: false,
            contributions: false,
            serde: false,
            interval: None,
            only: None,
            form: None,
        }
    }
}

impl Options {
    const NAMES: &[&str] = &[
        "layout",
        "input",
        "output",
        "scale",
        "missing",
        "output_scale",
        "vote",
        "leaf_bits",
        "no_fpu",
        "self_test",
        "runtime_avx2",
        "runtime_avx512",
        "contributions",
        "serde",
        "interval",
        "only",
    ];

    /// Sets an option from text, such as `layout` to `branchless`.
    ///
    /// # Errors
    /// If there is no such option or value. The message lists those that there are.
    pub fn set(&mut self, option: &str, value: &str) -> Result<(), Error> {
        let switch = || value.parse().map_err(|_| unknown("value", value, &["true", "false"]));
        match option {
            "layout" => self.layout = value.parse()?,
            "input" => self.input = Some(value.parse()?),
            "output" => self.output = value.parse()?,
            "scale" => self.scale = value.parse()?,
            "missing" => self.missing = switch()?,
            "output_scale" => self.output_scale = Some(parse_scale(value)?),
            "vote" => self.vote = switch()?,
            "leaf_bits" => {
                let bits =
                    value.parse().map_err(|_| error!(Options, "{value:?} is not a number of bits"));
                self.leaf_bits = Some(bits?);
            }
            "no_fpu" => self.no_fpu = switch()?,
            "self_test" => self.self_test = switch()?,
            "runtime_avx2" => self.runtime_avx2 = switch()?,
            "runtime_avx512" => self.runtime_avx512 = switch()?,
            "contributions" => self.contributions = switch()?,
            "serde" => self.serde = switch()?,
            "interval" => {
                let level = value.parse().map_err(|_| {
                    error!(Options, "`interval` is a share between 0 and 1, as in `interval = 0.9`")
                });
                self.interval = Some(level?);
            }
            "only" => self.only = Some(value.parse()?),
            _ => return Err(unknown("option", option, Self::NAMES)),
        }
        Ok(())
    }

    /// The type of the inputs that code for this model takes.
    pub fn input_type(&self, model: &Model) -> InputType {
        self.input.unwrap_or(match model.input_precision {
            Precision::F32 => InputType::F32,
            Precision::F64 => InputType::F64,
        })
    }

    /// Whether the least integer input means that this feature is missing.
    pub fn reserves_missing(&self, feature: &Feature) -> bool {
        self.missing || feature.kind == Kind::Categorical || !feature.missing_values.is_empty()
    }

    /// Refuses options that conflict with each other, or ask for what the model lacks.
    pub(crate) fn check(&self, model: &Model) -> Result<(), Error> {
        let runtime = if self.runtime_avx512 { "runtime_avx512" } else { "runtime_avx2" };
        ensure!(
            !(self.layout == Layout::Compact && (self.runtime_avx2 || self.runtime_avx512)),
            Options,
            "`layout = compact` conflicts with `{runtime}`: compact code has no use for vectors"
        );
        ensure!(
            self.only != Some(Entry::PredictProba) || model.is_classifier(),
            Options,
            "a regression model has no probabilities"
        );
        ensure!(
            !(self.contributions && self.vote),
            Options,
            "`contributions` conflicts with `vote`: they would not add up to the votes"
        );
        ensure!(
            !(self.contributions && self.leaf_bits.is_some()),
            Options,
            "`contributions` conflicts with `leaf_bits`: they would not add up to the rounded leaves"
        );
        if self.interval.is_some() {
            let (output, entry) = (self.output, self.first_entry());
            ensure!(!output.is_integer(), Options, "`interval` conflicts with `output = {output}`");
            ensure!(
                entry == Entry::Predict,
                Options,
                "`interval` needs `predict`, not only `{entry}`"
            );
        }
        if self.serde { self.check_serde(model) } else { Ok(()) }
    }

    fn check_serde(&self, model: &Model) -> Result<(), Error> {
        let (input, count) = (self.input_type(model), model.features.len());
        ensure!(
            !input.is_integer(),
            Options,
            "`serde` conflicts with `input = {input}`: a request's numbers are not scaled"
        );
        ensure!(
            count <= MAX_NAMED,
            Limit,
            "`serde` takes up to {MAX_NAMED} features, and this model has {count}"
        );
        for (feature, is_used) in model.features.iter().zip(model.used_features()) {
            ensure!(
                feature.kind != Kind::Date || input == InputType::F64,
                Options,
                "`serde` conflicts with `input = {input}`, which cannot hold the date {:?}",
                feature.name
            );
            ensure!(
                !(is_used && feature.naming == Naming::Unknown),
                Ambiguous,
                "the file does not name the categories of {:?}, so a number in a request could be a \
                 name or a code; import the model with `categories` or `codes`",
                feature.name
            );
        }
        Ok(())
    }

    /// The function whose size is reported, and which `self_test` checks.
    pub(crate) fn first_entry(&self) -> Entry {
        self.only.unwrap_or(Entry::Predict)
    }

    pub(crate) fn output_type(&self) -> Type {
        match self.output {
            OutputType::F64 => Type::F64,
            OutputType::F32 => Type::F32,
            OutputType::I32 => Type::I32,
            OutputType::I16 => Type::I16,
        }
    }
}
