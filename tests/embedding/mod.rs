//! The macro, build scripts and the example projects.
