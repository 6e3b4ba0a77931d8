//! What a model remembers of its training table, so that other tables are read alike.

use treeforge_model::ModelParts;

const WIDTH: &str = "columns";

/// What a model remembers of its training table, so that other tables are read alike.
#[derive(Debug)]
pub struct Provenance {
    /// The extra marks for a missing value.
    pub(crate) na: Vec<String>,
    /// For a table without a header: its number of columns.
    pub(crate) width: Option<usize>,
}

impl Provenance {
    pub(crate) fn of(model: &ModelParts) -> Self {
        let width =
            model.training.parameters.get(WIDTH).and_then(|width| width.plain().parse().ok());
        Self { na: model.missing_marks.clone(), width }
    }

    /// Saves this in a model.
    pub fn record(&self, model: &mut ModelParts) {
        model.missing_marks.clone_from(&self.na);
        if let Some(width) = self.width {
            model.training.parameters.insert(WIDTH.to_owned(), width.into());
            model.positional = true;
        }
    }
}
