//! The largest model that Treeforge accepts. Anything larger is refused before it is used.

/// Most features in a model.
pub const MAX_FEATURES: usize = 1 << 20;
/// Most features that an imported file may count without naming them, unless it has four bytes
/// for each.
pub const MAX_UNNAMED_FEATURES: usize = 1 << 17;
/// Most categories of one feature. Every code below this is exact as an `f32`.
pub const MAX_CATEGORIES: usize = 1 << 24;
/// Most raw scores: classes or targets, added up over the targets.
pub const MAX_SCORES: usize = 1 << 16;
/// Most nodes, added up over the trees.
pub const MAX_NODES: usize = 1 << 28;
/// Most splits between a root and a leaf.
pub const MAX_DEPTH: usize = 1 << 20;
/// Most derived columns.
pub const MAX_DERIVED_COLUMNS: usize = 1 << 16;
