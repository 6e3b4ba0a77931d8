//! Counts, measurements and tables as people read them.

pub(crate) use treeforge_model::prose::*;
pub(crate) use treeforge_views::plain::*;
