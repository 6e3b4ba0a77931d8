//! A [`Recode`] as a table of inputs, and the way to find a row's place in it.

use treeforge_model::{Codes, Error, Model, Recode, Side, ensure};

use super::domain::Domain;
use super::forest::{Categories, Column, View};

pub(crate) struct Recoding {
    /// The column that it fills.
    pub(crate) column: usize,
    /// A category, whose index is the place, or a number.
    pub(crate) source: Column,
    /// For a number: ascending [keys](super::inputs), of which the place counts those below its
    /// own. They are padded to one less than a power of two, so that a search has fixed steps.
    pub(crate) edges: Vec<u64>,
    /// The bits of the input for each place.
    pub(crate) values: Vec<u64>,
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
        let bits = |value: Option<u32>| {
            value.map_or(inputs.missing_bits(), |x| inputs.ty.encode(x.into()))
        };
        let values = values.into_iter().map(bits).collect();
        Ok(Self { column, source: Column { feature, view }, edges, values })
    }
}

type Places = (View, Vec<u64>, Vec<Option<u32>>);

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
    // Missing values have the greatest keys, so one more edge gives them a place.
    let ends = recode.edges.iter().chain([&f64::INFINITY]).map(|&edge| domain.floor(feature, edge));
    let mut pieces = Vec::from_iter(ends.zip(recode.values.iter().copied()));
    let mut missing = recode.missing;
    if !inputs.ty.is_float() {
        // The least integer has the key of a missing value, even where it is a number.
        let least = inputs.ty.range()[0];
        if !domain.can_be_missing[feature] {
            missing = pieces.iter().find(|(end, _)| *end >= least).and_then(|(_, value)| *value);
        }
        pieces.retain(|(end, _)| *end > least);
    }
    let mut edges = Vec::from_iter(pieces.iter().map(|(end, _)| inputs.key_of(*end, Side::Right)));
    let mut values = Vec::from_iter(pieces.iter().map(|(_, value)| *value));
    let places = (pieces.len() + 1).next_power_of_two();
    edges.resize(places - 1, inputs.key_type().ones());
    values.resize(places, missing);
    (View::Number, edges, values)
}
