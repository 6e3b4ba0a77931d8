//! The choices that every front end offers.

use std::fmt;
use std::str::FromStr;

use treeforge_model::{Model, Precision};

use crate::Error;
use crate::ir::Type;
use crate::layout::Inputs;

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
    Error::new(format_args!("unknown {what} `{name}`; expected one of: {}", names.join(", ")))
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
    }
}

choice! {
    /// The type of a row's inputs.
    "input type" InputType {
        /// `f32` or `float`.
        F32 = "f32",
        /// `f64` or `double`.
        F64 = "f64",
    }
}

choice! {
    /// The type of values and probabilities.
    "output type" OutputType {
        /// `f64` or `double`.
        F64 = "f64",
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

/// How code is generated. Start from [`Options::default`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// The layout; [`Layout::Auto`] by default.
    pub layout: Layout,
    /// The input type; the model's own precision by default.
    pub input: Option<InputType>,
    /// The output type; `f64` by default.
    pub output: OutputType,
    /// Whether to add a copy of the table code for AVX2, which is chosen at run time. Rust code
    /// then needs `std`, has one `unsafe` call in each function, and is not `const`.
    pub runtime_avx2: bool,
    /// Generates just this function, which builds faster than the whole interface.
    pub only: Option<Entry>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            layout: Layout::Auto,
            input: None,
            output: OutputType::F64,
            runtime_avx2: false,
            only: None,
        }
    }
}

impl Options {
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
            "runtime_avx2" => self.runtime_avx2 = switch()?,
            _ => {
                return Err(unknown(
                    "option",
                    option,
                    &["layout", "input", "output", "runtime_avx2"],
                ));
            }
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

    pub(crate) fn inputs(&self, model: &Model) -> Inputs {
        let (ty, comparison) = match self.input_type(model) {
            InputType::F32 => (Type::F32, Precision::F32),
            InputType::F64 => (Type::F64, model.input_precision),
        };
        Inputs { ty, features: model.features.len(), comparison }
    }

    pub(crate) fn output_type(&self) -> Type {
        match self.output {
            OutputType::F64 => Type::F64,
        }
    }
}
