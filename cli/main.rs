//! The `treeforge` command.

fn main() {}
