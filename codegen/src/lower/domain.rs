//! Which number each input stands for.

use treeforge_model::{Error, Feature, Model, Naming, Precision, Side, Test, error};

use super::inputs::{Inputs, MissingValues};
use crate::options::{InputType, Options};
use crate::scales::Scales;
use crate::types::Type;

/// The inputs that generated code takes, and their meaning to the model.
///
/// An integer stands for itself divided by its feature's scale. Like any other input, that
/// quotient is rounded to the model's precision.
pub(crate) struct Domain {
    pub(crate) inputs: Inputs,
    /// One for each feature, or none if the inputs are floats.
    pub(crate) scales: Vec<f64>,
    /// For each feature, then each derived column, whether an input can be missing.
    pub(crate) can_be_missing: Vec<bool>,
    /// For the same, the [keys](Domain::key_range) of the inputs that stand for a missing value.
    /// Several inputs can round to one such value.
    pub(crate) missing_keys: Vec<Vec<[u64; 2]>>,
    precision: Precision,
}

impl Domain {
    pub(crate) fn new(model: &Model, options: &Options) -> Result<Self, Error> {
        let (ty, comparison) = match options.input_type(model) {
            InputType::F32 => (Type::F32, Precision::F32),
            InputType::F64 => (Type::F64, model.input_precision),
            InputType::I32 => (Type::I32, Precision::F64),
            InputType::I16 => (Type::I16, Precision::F64),
        };
        let scales = if !ty.is_float() {
            check_integers(model, options, ty)?;
            options.scale.resolve(model, ty.range()[1])?
        } else if options.scale == Scales::default() && !options.missing {
            Vec::new()
        } else {
            return Err(error!(Options, "`scale` and `missing` are for inputs of type i16 or i32"));
        };
        let can_be_missing =
            model.features.iter().map(|feature| ty.is_float() || options.reserves_missing(feature));
        let features = model.features.len();
        let mut domain = Self {
            inputs: Inputs {
                ty,
                features,
                is_extended: false,
                comparison,
                missing_values: MissingValues::None,
            },
            scales,
            can_be_missing: can_be_missing
                .chain((features..model.n_columns()).map(|_| true))
                .collect(),
            missing_keys: Vec::new(),
            precision: model.input_precision,
        };
        domain.note_missing_values(model);
        Ok(domain)
    }

    /// What kernels read: the inputs, followed by the derived columns.
    pub(crate) fn columns(&self) -> Inputs {
        let features = self.can_be_missing.len();
        Inputs { features, is_extended: features > self.inputs.features, ..self.inputs }
    }

    /// `None` if the inputs are floats. A derived column is not scaled.
    fn scale(&self, column: usize) -> Option<f64> {
        (!self.scales.is_empty()).then(|| self.scales.get(column).copied().unwrap_or(1.0))
    }

    fn note_missing_values(&mut self, model: &Model) {
        let keys = model.features.iter().enumerate().map(|(at, feature)| {
            Vec::from_iter(
                feature.missing_values.iter().filter_map(|&x| self.key_range(at, [x, x])),
            )
        });
        self.missing_keys = keys.collect();
        self.missing_keys.resize(model.n_columns(), Vec::new());
        let first = &self.missing_keys[0];
        self.inputs.missing_values = match self.missing_keys.iter().all(|keys| keys == first) {
            true if first.is_empty() => MissingValues::None,
            true => MissingValues::Shared,
            false => MissingValues::ByFeature,
        };
    }

    /// The number that the model sees for an input.
    pub(crate) fn value(&self, feature: usize, input: f64) -> f64 {
        match self.scale(feature) {
            None => input,
            Some(_) if self.can_be_missing[feature] && input == self.inputs.missing() => f64::NAN,
            Some(scale) => input / scale,
        }
    }

    /// The numbers that the model sees for a row of inputs.
    pub(crate) fn values(&self, row: &[f64]) -> Vec<f64> {
        row.iter().enumerate().map(|(feature, input)| self.value(feature, *input)).collect()
    }

    /// The input that comes closest to a number.
    pub(crate) fn nearest(&self, feature: usize, value: f64) -> f64 {
        match self.scale(feature) {
            None => self.inputs.ty.round(value),
            Some(_) if value.is_nan() => self.inputs.missing(),
            Some(scale) => {
                let [least, greatest] = self.inputs.ty.range();
                let least = least + f64::from(self.can_be_missing[feature]);
                (value * scale).round().clamp(least, greatest)
            }
        }
    }

    /// The least and greatest key of the inputs that are within a range to the model, if any is.
    /// Missing values sort first.
    pub(crate) fn key_range(&self, feature: usize, range: [f64; 2]) -> Option<[u64; 2]> {
        let [low, high] = range.map(|end| self.precision.round(end));
        let first = match self.inputs.ty.is_float() {
            // Keys tell the zeros apart, so each end takes the outer one.
            true => -self.floor(feature, -low),
            false => self.floor(feature, self.precision.next_down(low)) + 1.0,
        };
        let last = self.floor(feature, high);
        (first <= last).then(|| [first, last].map(|end| self.inputs.key_of(end, Side::Left)))
    }

    /// For each feature, the bits of the input that an unseen category becomes. Integers have no
    /// NaN to spare, so there it is -1 wherever every split takes that as missing.
    pub(crate) fn unseen_bits(&self, model: &Model) -> Vec<u64> {
        let inputs = self.inputs;
        let spare =
            if inputs.ty.is_float() { inputs.unseen_bits() } else { inputs.ty.encode(-1.0) };
        let mut all = vec![spare; inputs.features];
        if !inputs.ty.is_float() {
            for split in model.feature_splits() {
                let feature = &model.features[split.feature];
                if feature.takes_text() && split.side(feature, -1.0) != split.missing {
                    all[split.feature] = inputs.missing_bits();
                }
            }
        }
        let own = |(feature, usual): (&Feature, u64)| {
            let usual =
                if feature.naming == Naming::Partial { inputs.missing_bits() } else { usual };
            feature.unseen_code.map_or(usual, |code| inputs.ty.encode(code.into()))
        };
        model.features.iter().zip(all).map(own).collect()
    }

    /// The greatest input that is at most `threshold` to the model. If no integer is, this is one
    /// less than the least.
    pub(crate) fn floor(&self, feature: usize, threshold: f64) -> f64 {
        match self.scale(feature) {
            None => self.inputs.comparison.round_down(threshold) + 0.0,
            Some(scale) => last_integer_where(self.inputs.ty.range(), |input| {
                self.precision.round(input / scale) <= threshold
            }),
        }
    }
}

/// The last whole number of a range at which `holds` does, given that it holds for all before.
pub(crate) fn last_integer_where([least, greatest]: [f64; 2], holds: impl Fn(f64) -> bool) -> f64 {
    let (mut low, mut high) = (least - 1.0, greatest + 1.0);
    while high - low > 1.0 {
        let middle = ((low + high) / 2.0).floor();
        *if holds(middle) { &mut low } else { &mut high } = middle;
    }
    low + 0.0
}

fn check_integers(model: &Model, options: &Options, ty: Type) -> Result<(), Error> {
    let too_many = |count: usize| count as f64 > ty.range()[1] + 1.0;
    if let Some(feature) = model.features.iter().find(|f| too_many(f.n_categories())) {
        let name = &feature.name;
        return Err(error!(Options, "{name:?} has too many categories for `input = i16`"));
    }
    let mut splits = model.feature_splits();
    if !options.missing && splits.any(|split| matches!(split.test, Test::AtMostNonzero(_))) {
        return Err(error!(
            Options,
            "this model counts zeros as missing, so integer inputs need `missing`"
        ));
    }
    Ok(())
}
