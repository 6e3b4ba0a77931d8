//! A [`Recode`] as a table of values, and the way to find a row's place in it.

use treeforge_model::{Codes, Error, Model, Recode, ensure};

use super::domain::Domain;
use super::forest::{Categories, Column, View};

pub(crate) struct Recoding {
    /// The column that it fills.
    pub(crate) column: usize,
    /// A category, whose index is the place, or a number.
    pub(crate) source: Column,
    /// For a number: ascending inputs up to infinity, of which the place counts those below its
    /// own. A missing value has the place after them all.
    pub(crate) edges: Vec<f64>,
    /// For each place; `None` is a missing value.
    pub(crate) values: Vec<Option<u32>>,
}

impl Recoding {
    pub(super) fn new(
        model: &Model,
        domain: &Domain,
        recode: &Recode,
        column: usize,
    ) -> Result<Self, Error> {
        let (feature, inputs) = (recode.feature, domain.inputs);
        let (view, edges, values) = match recode.edges.is_empty() {
            true => by_category(model, recode),
            false => by_number(domain, recode),
        };
        let greatest = values.iter().flatten().max().map_or(0.0, |&value| f64::from(value));
        let name = &model.features[feature].name;
        ensure!(
            greatest <= inputs.ty.range()[1],
            Options,
            "{name:?} has too many intervals for `input = i16`"
        );
        Ok(Self { column, source: Column { feature, view }, edges, values })
    }
}

type Places = (View, Vec<f64>, Vec<Option<u32>>);

fn by_category(model: &Model, recode: &Recode) -> Places {
    let (feature, last) = (&model.features[recode.feature], recode.values.len() - 1);
    let codes = if feature.codes == Codes::Listed { feature.n_categories() } else { last + 1 };
    let categories = Categories::new(feature.codes, codes as u32);
    let listed = (0..codes).map(|code| recode.values[code.min(last)]);
    let values = listed.chain([recode.missing, recode.values[last]]).take(categories.n_indexes());
    (View::Category(categories), Vec::new(), values.collect())
}

fn by_number(domain: &Domain, recode: &Recode) -> Places {
    let (feature, inputs) = (recode.feature, domain.inputs);
    let ends = recode.edges.iter().chain([&f64::INFINITY]).map(|&edge| domain.floor(feature, edge));
    let mut pieces = Vec::from_iter(ends.zip(recode.values.iter().copied()));
    let mut missing = recode.missing;
    if !inputs.ty.is_float() {
        // The least integer has the key of a missing value, even where it is a number.
        let [least, greatest] = inputs.ty.range();
        if !domain.can_be_missing[feature] {
            missing = pieces.iter().find(|(end, _)| *end >= least).and_then(|(_, value)| *value);
        }
        pieces.retain(|(end, _)| *end > least);
        // As in a split, infinity stands for the greatest input.
        let ends = pieces.iter_mut().map(|(end, _)| end);
        ends.filter(|end| **end == greatest).for_each(|end| *end = f64::INFINITY);
    }
    let (edges, mut values): (_, Vec<_>) = pieces.into_iter().unzip();
    values.push(missing);
    (View::Number, edges, values)
}
