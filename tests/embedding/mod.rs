//! Treeforge inside other people's builds.

mod agreement;
mod examples;
mod manual;
pub(crate) mod project;
mod rebuilding;
mod requests;
mod services;
mod text;
mod threshold;
mod zero_cost;
