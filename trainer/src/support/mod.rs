//! Small tools that any kind of model may use.

pub(crate) mod buffer;
pub(crate) mod matching;
pub(crate) mod predict;
pub(crate) mod progress;
pub(crate) mod random;
pub(crate) mod route;
pub(crate) mod sort;
pub(crate) mod threshold;
