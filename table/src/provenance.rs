//! What a model remembers of its training table, so that other tables are read alike.

use treeforge_model::ModelParts;

const NA: &str = "na";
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
        let parameter = |key| model.training.parameters.get(key);
        let na = parameter(NA).and_then(|na| serde_json::from_value(na.clone()).ok());
        let width = parameter(WIDTH).and_then(|width| usize::try_from(width.as_u64()?).ok());
        Self { na: na.unwrap_or_default(), width }
    }

    /// Saves this in a model.
    pub fn record(&self, model: &mut ModelParts) {
        let parameters = &mut model.training.parameters;
        if !self.na.is_empty() {
            parameters.insert(NA.to_owned(), self.na.clone().into());
        }
        if let Some(width) = self.width {
            parameters.insert(WIDTH.to_owned(), width.into());
            model.positional = true;
        }
    }
}
