//! Tests of the model crate through its public interface.

mod evaluate;
mod explain;
mod random;
