//! Buffers that are kept for use again, by the thread in whose cache they may still be.

use std::sync::Mutex;

/// A thread of the pool, or `None` for any other.
pub(super) type Thread = Option<usize>;

/// Aligned, so that no two threads' locks share a line of the cache.
#[repr(align(128))]
struct Shelf<T>(Mutex<Vec<T>>);

pub(super) struct Spares<T>(Vec<Shelf<T>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Shelf(Mutex::default())).collect())
    }
}

impl<T> Spares<T> {
    /// One that this thread used last or, failing that, any.
    pub(super) fn take(&self) -> Option<T> {
        let (before, own) = self.0.split_at(self.shelf(rayon::current_thread_index()));
        own.iter().chain(before).find_map(|shelf| shelf.0.lock().ok()?.pop())
    }

    /// Keeps one that `thread` used last.
    pub(super) fn put(&self, spare: T, thread: Thread) {
        if let Ok(mut shelf) = self.0[self.shelf(thread)].0.lock() {
            shelf.push(spare);
        }
    }

    fn shelf(&self, thread: Thread) -> usize {
        thread.unwrap_or(0) % self.0.len()
    }
}
