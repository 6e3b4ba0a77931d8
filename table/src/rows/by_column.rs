//! Reading columns that are already in memory, such as a data frame's, one at a time.

use treeforge_model::prose::counted;
use treeforge_model::{Feature, ModelParts, error};

use super::binding::{Binding, Positions, by_position};
use super::decode::Decoder;
use super::findings::NameTally;
use crate::cell::boolean;
use crate::cell::notation::is_number;
use crate::file::delimited::Expected;
use crate::scan::block::Block;
use crate::scan::shape::Shape;
use crate::{Cells, Error, Format, Table, scan};

/// What messages call the table, as scikit-learn does.
const NAME: &str = "X";

/// Matches a data frame's or an array's columns to a model's features, and reads them by the rules
/// of [`Table::rows`]. It serves any number of tables with those columns, and needs to be shown only
/// the columns that do not [hold inputs](ColumnReader::takes_numbers) already.
///
/// ```
/// # use treeforge_model::{Feature, ModelParts, Target};
/// use treeforge_table::{Cells, ColumnReader};
///
/// let town = Feature::categorical("town", vec!["Bern".into(), "Zürich".into()]);
/// let features = vec![Feature::numeric("size"), town];
/// let model = ModelParts::new(features, vec![Target::regression("price")], Vec::new());
///
/// let reader = ColumnReader::named(&model, vec!["Town".into(), "id".into(), "size".into()])?;
/// assert_eq!(reader.columns(), [Some(2), Some(0)]);
/// assert!(reader.takes_numbers(0));
/// let cells = Cells::Texts(vec!["Zürich".into(), "Bern".into()]);
/// assert_eq!(reader.read(1, [cells], &mut Vec::new())?, [1.0, 0.0]);
/// # Ok::<(), treeforge_table::Error>(())
/// ```
pub struct ColumnReader<'m> {
    decoder: Decoder<'m>,
    takes_numbers: Vec<bool>,
}

impl<'m> ColumnReader<'m> {
    /// For a data frame with these columns.
    ///
    /// # Errors
    /// As [`Table::rows`].
    pub fn named(model: &'m ModelParts, names: Vec<String>) -> Result<Self, Error> {
        let shape = shape(model, names, true)?;
        let positions =
            Binding::default().positions(model, &shape).map_err(|error| error.in_file(NAME))?;
        let is_plain = |feature: &Feature| !feature.takes_text() && !feature.kind.is_date_or_time();
        let takes_numbers = model.features.iter().map(is_plain).collect();
        Ok(Self { decoder: Decoder::new(model, shape, positions), takes_numbers })
    }

    /// For an array, whose columns go by position. Where no category could be written as a number,
    /// its numbers are the categories' codes. A date's are its seconds.
    ///
    /// # Errors
    /// If the model takes another number of columns.
    pub fn unnamed(model: &'m ModelParts, width: usize) -> Result<Self, Error> {
        let shape = shape(model, vec![String::new(); width], false)?;
        let columns = by_position(model, &shape, &[]).map_err(|_| {
            let given = counted(width, "column", "columns");
            let wanted = counted(model.features.len(), "feature", "features");
            error!(Data, "{NAME} has {given}, but the model takes {wanted}")
        })?;
        let features = columns.into_iter().map(Some).collect();
        let positions = Positions { features, targets: Vec::new(), weight: None, kept: Vec::new() };
        let takes_numbers = model.features.iter().map(|f| !may_name_numbers(f)).collect();
        Ok(Self { decoder: Decoder::new(model, shape, positions), takes_numbers })
    }

    /// Each feature's column, counted from 0. A feature that no split tests may have none.
    pub fn columns(&self) -> &[Option<usize>] {
        &self.decoder.positions.features
    }

    /// Whether numbers in this feature's column are its inputs as they stand.
    pub fn takes_numbers(&self, feature: usize) -> bool {
        self.takes_numbers[feature]
    }

    /// A feature's inputs, from its column's cells, some thousands at a time. What stood out is
    /// added to `notes`.
    ///
    /// # Errors
    /// If the feature has no column, or a cell does not fit it.
    pub fn read(
        &self,
        feature: usize,
        blocks: impl IntoIterator<Item = Cells>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<f64>, Error> {
        let column = self.columns()[feature].ok_or_else(|| error!(Data, "it has no column"))?;
        let (mut inputs, mut tally) = (Vec::new(), NameTally::default());
        for cells in blocks {
            let block = Block::from_column(cells, column, inputs.len() as u64)?;
            let more = self.decoder.inputs(&block, column, feature, &mut tally);
            inputs.extend(more.map_err(|error| error.in_file(NAME))?);
        }
        notes.extend(tally.notes(&self.decoder.model.features[feature], inputs.len()));
        Ok(inputs)
    }
}

fn shape(model: &ModelParts, names: Vec<String>, has_header: bool) -> Result<Shape, Error> {
    let format =
        Format { header: Some(has_header), na: model.missing_marks.clone(), ..Format::default() };
    let table = Table::from_blocks(NAME, names, std::iter::empty(), format);
    Ok(scan::start(table, &Expected::names([]))?.0)
}

fn may_name_numbers(feature: &Feature) -> bool {
    let is_numeric = |name: &String| is_number(name) || boolean(name.as_bytes()).is_some();
    feature.hashes.is_some() || feature.categories.iter().any(is_numeric)
}
