//! One tree as text, DOT or SVG. Each format spells the same [`Outline`].

mod dot;
mod outline;
mod scale;
pub(crate) mod svg;
mod text;

use std::fmt;

use treeforge_model::prose::counted;
use treeforge_model::{Model, ensure};

use crate::Error;
pub(crate) use outline::{Card, Outline, Placement, depth_within};
pub(crate) use scale::Legend;

/// How a [`Drawing`] is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A line for each node.
    Text,
    /// The same lines, styled with ANSI escape codes.
    StyledText,
    /// Input for Graphviz.
    Dot,
    /// A picture that needs no other file.
    Svg,
}

/// One of a model's trees, to be [displayed](fmt::Display).
#[derive(Clone, Copy)]
pub struct Drawing<'m> {
    model: &'m Model,
    tree: usize,
    format: Format,
    depth: usize,
}

impl<'m> Drawing<'m> {
    /// The tree at this position from 0, as deep as stays legible in the format.
    ///
    /// # Errors
    /// If the model has no such tree.
    pub fn new(model: &'m Model, tree: usize, format: Format) -> Result<Self, Error> {
        check_tree(model, tree)?;
        let legible_nodes = match format {
            Format::Text | Format::StyledText => 2000,
            Format::Dot | Format::Svg => 49,
        };
        Ok(Self { model, tree, format, depth: depth_within(&model.trees[tree], legible_nodes) })
    }

    /// Shows the splits down to this depth, legible or not.
    #[must_use]
    pub fn max_depth(self, depth: usize) -> Self {
        Self { depth, ..self }
    }

    /// The depth below which nodes are hidden.
    pub fn depth(&self) -> usize {
        self.depth
    }
}

impl fmt::Display for Drawing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outline = Outline::new(self.model, self.tree, self.depth);
        match self.format {
            Format::Text => text::write(f, &outline, false),
            Format::StyledText => text::write(f, &outline, true),
            Format::Dot => dot::write(f, &outline),
            Format::Svg => f.write_str(&svg::picture(&outline).into_string()),
        }
    }
}

/// Refuses a position that the model has no tree at.
pub(crate) fn check_tree(model: &Model, tree: usize) -> Result<(), Error> {
    let trees = counted(model.trees.len(), "tree", "trees");
    ensure!(
        tree < model.trees.len(),
        Options,
        "there is no tree {tree}: the model has {trees}, counted from 0"
    );
    Ok(())
}
