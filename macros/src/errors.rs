//! Reporting every mistake in one build.

use syn::{Error, Result};
use treeforge_model::prose::listed;

/// The mistakes found so far.
#[derive(Default)]
pub(crate) struct Errors(Option<Error>);

impl Errors {
    pub(crate) fn push(&mut self, error: Error) {
        match &mut self.0 {
            Some(first) => first.combine(error),
            None => self.0 = Some(error),
        }
    }

    /// The value, or `None` after noting the error.
    pub(crate) fn keep<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.push(error)).ok()
    }

    pub(crate) fn finish(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

/// Both values, or the errors of either.
pub(crate) fn both<A, B>(a: Result<A>, b: Result<B>) -> Result<(A, B)> {
    match (a, b) {
        (Err(mut first), Err(second)) => {
            first.combine(second);
            Err(first)
        }
        (a, b) => Ok((a?, b?)),
    }
}

/// Names in backquotes, cut short when there are many.
pub(crate) fn list(names: &[impl AsRef<str>]) -> String {
    listed(names.iter().map(|name| format!("`{}`", name.as_ref().escape_debug())), 12)
}

/// Returns an error that underlines the tokens.
macro_rules! bail {
    ($tokens:expr, $($message:tt)+) => {
        return Err(syn::Error::new_spanned($tokens, format_args!($($message)+)))
    };
}
pub(crate) use bail;
