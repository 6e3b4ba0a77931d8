//! Telling the cache what will be read soon, on processors that let safe code do so.

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn prefetch(_sse2: Sse2, address: *const i8) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

#[derive(Clone, Copy)]
pub(super) struct Prefetcher {
    #[cfg(target_arch = "x86_64")]
    sse2: fearless_simd::Sse2,
}

impl Prefetcher {
    pub(super) fn new() -> Self {
        Self {
            #[cfg(target_arch = "x86_64")]
            sse2: fearless_simd::Level::new().as_sse2().expect("every x86-64 has SSE2"),
        }
    }

    /// Only a hint, so `at` need not be within `items`.
    #[inline(always)]
    pub(super) fn fetch<T>(self, items: &[T], at: usize) {
        let _address = items.as_ptr().wrapping_add(at);
        #[cfg(target_arch = "x86_64")]
        prefetch(self.sse2, _address.cast());
    }
}
