//! Stopping a fit from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use treeforge_model::ensure;

use crate::Error;

/// A signal that stops each fit whose trainer was [given it](crate::Trainer::cancel_on). Its clones
/// are the same signal.
///
/// ```
/// use treeforge_trainer::{Cancel, Column, Dataset, ErrorKind, Trainer};
///
/// let (x, y) = (Column::numbers("x", &[1.0, 2.0]), Column::numbers("y", &[3.0, 4.0]));
/// let cancel = Cancel::new();
/// let trainer = Trainer::new().cancel_on(cancel.clone());
///
/// cancel.cancel();
/// let error = trainer.fit(&Dataset::new(vec![x], vec![y])?).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// # Ok::<(), treeforge_trainer::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// A signal that has not been given.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the signal, for good.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets work stop early, with `?`.
    ///
    /// # Errors
    /// Of the kind [`Cancelled`](crate::ErrorKind::Cancelled), once the signal has been given.
    #[inline]
    pub fn check(&self) -> Result<(), Error> {
        ensure!(!self.0.load(Ordering::Relaxed), Cancelled, "the fit was cancelled");
        Ok(())
    }
}

/// Two are equal if both have been given, or neither has.
impl PartialEq for Cancel {
    fn eq(&self, other: &Self) -> bool {
        self.check() == other.check()
    }
}
