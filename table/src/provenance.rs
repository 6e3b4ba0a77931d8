//! What a model remembers of its training table.

use foldhash::HashMap;
use treeforge_model::date::{Clock, DateOrder};
use treeforge_model::{Kind, ModelParts};

const WIDTH: &str = "columns";

/// What a model remembers of its training table, so that other tables and generated code take
/// its inputs alike.
#[derive(Debug)]
pub struct Provenance {
    /// The extra marks for a missing value, and those of them that are numbers.
    pub(crate) missing_marks: Vec<String>,
    pub(crate) missing_values: Vec<f64>,
    /// For a table without a header: its number of columns.
    pub(crate) width: Option<usize>,
    /// By the name of each column of dates or times.
    pub(crate) dates: HashMap<String, DateStyle>,
}

/// How a column of dates or times was written.
#[derive(Debug, Default)]
pub(crate) struct DateStyle {
    pub(crate) order: Option<DateOrder>,
    pub(crate) clock: Option<Clock>,
    pub(crate) missing_values: Vec<f64>,
}

impl Provenance {
    /// Saves this in a model.
    pub fn record(&self, model: &mut ModelParts) {
        model.missing_marks.clone_from(&self.missing_marks);
        for feature in &mut model.features {
            if feature.kind == Kind::Numeric {
                feature.missing_values.clone_from(&self.missing_values);
            } else if let Some(style) = self.dates.get(&feature.name) {
                (feature.date_order, feature.clock) = (style.order, style.clock);
                feature.missing_values.clone_from(&style.missing_values);
            }
        }
        if let Some(width) = self.width {
            model.training.parameters.insert(WIDTH.to_owned(), width.into());
            model.positional = true;
        }
    }
}

/// The number of columns in a model's training table, if that had no header.
pub(crate) fn headerless_width(model: &ModelParts) -> Option<usize> {
    model.training.parameters.get(WIDTH)?.plain().parse().ok()
}
