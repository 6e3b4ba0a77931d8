//! Counts, measurements and tables as people read them.

pub(crate) use treeforge_model::prose::*;
pub(crate) use treeforge_views::plain::*;

/// A row for [`aligned`], from anything that can be displayed.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($cell.to_string()),*] };
}
pub(crate) use row;
