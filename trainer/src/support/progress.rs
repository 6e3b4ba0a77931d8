//! Counting finished work across threads.

use std::sync::Mutex;

/// Takes the work done, and the total.
pub(crate) type Callback<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// Work is counted in rows that have reached a leaf, over all the trees.
pub(crate) struct Progress<'a> {
    done: Mutex<usize>,
    total: usize,
    report: Callback<'a>,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(total: usize, report: Callback<'a>) -> Self {
        report(0, total);
        Self { done: Mutex::new(0), total, report }
    }

    /// Reports under the lock, so that the caller never sees the count fall.
    pub(crate) fn advance(&self, rows: usize) {
        if let Ok(mut done) = self.done.lock() {
            *done += rows;
            (self.report)(*done, self.total);
        }
    }
}
