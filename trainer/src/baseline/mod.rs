//! Simple models that a tree should beat.
