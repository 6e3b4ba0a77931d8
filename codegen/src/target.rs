//! What generated code runs on. Every stage asks the [`Target`], and none reads it off the options.

use crate::options::{InputType, Language, Layout, Options};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Target {
    /// The width of the vectors that loops are shaped for, or 0 if there are none.
    pub(crate) vector_bytes: usize,
    /// Table code gets a copy for each of these, best first, and one is picked at run time.
    pub(crate) extensions: &'static [Extension],
    /// Kernels with vector operations get a copy in these intrinsics. Unless it is also among the
    /// `extensions`, that copy is used only if the compiler's flags promise it.
    pub(crate) intrinsics: Option<Extension>,
    /// Whether code without intrinsics can ask for memory and not wait for it. A `const fn` cannot.
    pub(crate) can_prefetch: bool,
    /// Whether an index is checked, unless the compiler can prove that it is in bounds.
    pub(crate) checks_bounds: bool,
    /// Whether the compiler fuses a product and a sum wherever the instructions allow, as C's do.
    pub(crate) fuses_floats: bool,
    /// Without one, floats are compared through their bits, and classes found with integers.
    pub(crate) has_fpu: bool,
    pub(crate) stack: Stack,
    /// Whether every byte counts: no padding, no table that only buys speed, no panic machinery.
    pub(crate) has_small_flash: bool,
}

/// Instructions that only some processors of an architecture have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Extension {
    Avx2,
    /// The subsets that x86-64-v4 has.
    Avx512,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stack {
    /// Room for a row's sums and a few words.
    Small,
    /// Large if the code is compiled for a processor with vector instructions, and else small.
    LargeWithVectors,
    /// Room for a *tile*: the rows of a batch that go through the trees together.
    Large,
}

impl Target {
    /// The stack that a tile's buffers may take. The smallest usual thread has 128 KiB, on musl.
    pub(crate) const TILE_BYTES: usize = 96 << 10;

    /// The size of a cache line.
    pub(crate) const LINE_BYTES: usize = 64;

    pub(crate) const SERVER: Self = Self {
        vector_bytes: 32,
        extensions: &[],
        intrinsics: None,
        can_prefetch: false,
        checks_bounds: false,
        fuses_floats: false,
        has_fpu: true,
        stack: Stack::Large,
        has_small_flash: false,
    };

    pub(crate) const MICROCONTROLLER: Self = Self {
        vector_bytes: 0,
        extensions: &[],
        intrinsics: None,
        can_prefetch: false,
        checks_bounds: false,
        fuses_floats: false,
        has_fpu: false,
        stack: Stack::Small,
        has_small_flash: true,
    };

    /// One row suits a microcontroller, and batches are fast if the compiler targets a server.
    pub(crate) const EITHER: Self = Self {
        vector_bytes: Self::SERVER.vector_bytes,
        stack: Stack::LargeWithVectors,
        ..Self::MICROCONTROLLER
    };

    pub(crate) fn new(options: &Options, language: Language) -> Self {
        let has_integers =
            options.input.is_some_and(InputType::is_integer) || options.output.is_integer();
        let processor = if options.no_fpu || options.layout == Layout::Compact {
            Self::MICROCONTROLLER
        } else if has_integers {
            Self::EITHER
        } else {
            Self::SERVER
        };
        Self {
            extensions: match (options.runtime_avx512, options.runtime_avx2) {
                (true, _) => &[Extension::Avx512, Extension::Avx2],
                (false, true) => &[Extension::Avx2],
                (false, false) => &[],
            },
            // In Rust, intrinsics are neither `const` nor safe to enter.
            intrinsics: (language == Language::C || options.runtime_avx512)
                .then_some(Extension::Avx512),
            can_prefetch: language == Language::C,
            checks_bounds: language == Language::Rust,
            fuses_floats: language == Language::C,
            ..processor
        }
    }
}

impl Extension {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        }
    }

    /// The width of an extension's vectors, or with none, of those that every server has.
    pub(crate) fn vector_bytes(extension: Option<Self>) -> usize {
        match extension {
            None => 16,
            Some(Self::Avx2) => 32,
            Some(Self::Avx512) => 64,
        }
    }
}
