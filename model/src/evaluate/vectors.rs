//! Running plain loops with the widest vectors that this processor has.

/// Vector instructions that this processor is known to have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Vectors(Extension);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Extension {
    /// Whatever the program was built for, such as SSE2 or NEON.
    None,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Vectors {
    /// Each kind that can run here, from the narrowest.
    pub(super) fn available() -> impl Iterator<Item = Self> {
        let all = [
            (Extension::None, true),
            #[cfg(target_arch = "x86_64")]
            (Extension::Avx2, is_x86_feature_detected!("avx2")),
            #[cfg(target_arch = "x86_64")]
            (
                Extension::Avx512,
                is_x86_feature_detected!("avx512bw")
                    && is_x86_feature_detected!("avx512dq")
                    && is_x86_feature_detected!("avx512vl"),
            ),
        ];
        all.into_iter().filter_map(|(extension, is_here)| is_here.then_some(Self(extension)))
    }

    pub(super) fn widest() -> Self {
        Self::available().last().unwrap_or(Self(Extension::None))
    }

    /// The bytes in one vector.
    #[inline]
    pub(super) fn bytes(self) -> usize {
        match self.0 {
            Extension::None => 16,
            #[cfg(target_arch = "x86_64")]
            Extension::Avx2 => 32,
            #[cfg(target_arch = "x86_64")]
            Extension::Avx512 => 64,
        }
    }

    /// Runs a copy of `work` that was compiled for these vectors. That holds only for code that is
    /// inlined, so the closure and what it calls are marked `#[inline(always)]`.
    ///
    /// Loops that look numbers up are better left outside: they would become gathers, which are slow.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub(super) fn run(self, work: impl FnOnce()) {
        match self.0 {
            Extension::None => plainly(work),
            // SAFETY: only `available` makes this variant, and only if the processor has AVX2.
            #[cfg(target_arch = "x86_64")]
            Extension::Avx2 => unsafe { with_avx2(work) },
            // SAFETY: likewise, for each of the function's features.
            #[cfg(target_arch = "x86_64")]
            Extension::Avx512 => unsafe { with_avx512(work) },
        }
    }
}

#[inline(never)]
fn plainly(work: impl FnOnce()) {
    work();
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn with_avx2(work: impl FnOnce()) {
    work();
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512bw,avx512dq,avx512vl")]
fn with_avx512(work: impl FnOnce()) {
    work();
}
