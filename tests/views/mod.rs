//! `show`, `explain` and `report`. The Python files beside these check them in a browser.

mod explain;
mod models;
mod report;
mod show;
