//! Working memory that serves one call after another.

/// A cache line, and the widest vector.
const LINE_BYTES: usize = 64;

/// It only grows, and is never cleared, so a call that fits it spends nothing on it.
#[derive(Debug, Default)]
pub(super) struct Buffer<T>(Vec<T>);

impl<T: Copy + Default> Buffer<T> {
    /// Room for `len` items that starts on a cache line. It holds whatever it last did.
    #[inline]
    pub(super) fn take(&mut self, len: usize) -> &mut [T] {
        let slack = LINE_BYTES / size_of::<T>();
        if self.0.len() < len + slack {
            self.grow(len + slack);
        }
        let start = self.0.as_ptr().align_offset(LINE_BYTES).min(slack);
        &mut self.0[start..][..len]
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        self.0 = vec![T::default(); len];
    }
}
