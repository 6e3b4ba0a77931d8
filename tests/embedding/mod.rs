//! Treeforge inside other people's builds.

mod agreement;
mod examples;
mod manual;
mod project;
mod rebuilding;
mod text;
mod zero_cost;
