//! The factors by which real numbers become integer inputs.

use std::fmt;
use std::str::FromStr;

use treeforge_model::text::Names;
use treeforge_model::{Error, Feature, Kind, Model, error, prose};

use crate::names::field_names;

/// An `f32` has about seven digits, so an automatic scale gives an `i32` no more.
const MAX_AUTOMATIC_INPUT: f64 = 16_777_216.0;
const SCALES: std::ops::RangeInclusive<f64> = 1e-30..=1e30;
const MAX_NAMES_IN_MESSAGE: usize = 5;

/// What each feature is multiplied by to give its integer input.
///
/// It is parsed from a list such as `depth=100,length=10`. An item without a name applies to the
/// other numeric features, unless the model says that they are whole. `auto` in place of a number
/// is the greatest power of ten at which the feature's training range fits.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scales {
    named: Vec<(String, Scale)>,
    others: Option<Scale>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Scale {
    Automatic,
    Given(f64),
}

impl FromStr for Scales {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self, Error> {
        let (mut scales, mut item) = (Self::default(), String::new());
        // A name may hold commas, so an item ends only with its scale.
        for piece in list.split(',') {
            item += piece;
            let (name, scale) = item.rsplit_once('=').map_or((None, &*item), |(n, s)| (Some(n), s));
            let scale = match scale.trim() {
                "auto" => Scale::Automatic,
                text if text.parse::<f64>().is_ok() => Scale::Given(parse_scale(text)?),
                _ => {
                    item.push(',');
                    continue;
                }
            };
            match name {
                Some(name) => scales.named.push((name.trim().to_owned(), scale)),
                None if scales.others.replace(scale).is_none() => {}
                None => {
                    return Err(error!(Options, "only one scale can go without a feature's name"));
                }
            }
            item.clear();
        }
        match item.strip_suffix(',') {
            None => Ok(scales),
            Some(item) => Err(error!(
                Options,
                "{item:?} is not a scale; expected a number or `auto`, perhaps after `FEATURE=`"
            )),
        }
    }
}

/// The list that parses to these scales, which is empty if there are none.
impl fmt::Display for Scales {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |scale: &Scale| match scale {
            Scale::Automatic => "auto".to_owned(),
            Scale::Given(scale) => scale.to_string(),
        };
        let named = self.named.iter().map(|(name, scale)| format!("{name}={}", text(scale)));
        f.write_str(&Vec::from_iter(named.chain(self.others.iter().map(text))).join(","))
    }
}

pub(crate) fn parse_scale(text: &str) -> Result<f64, Error> {
    check_scale(text.parse().map_err(|_| error!(Options, "{text:?} is not a number"))?)
}

pub(crate) fn check_scale(scale: f64) -> Result<f64, Error> {
    if SCALES.contains(&scale) {
        return Ok(scale);
    }
    Err(error!(Options, "a scale must be from 1e-30 to 1e30, not {scale}"))
}

impl Scales {
    /// Each feature's scale, for inputs no greater than `greatest`.
    pub(crate) fn resolve(&self, model: &Model, greatest: f64) -> Result<Vec<f64>, Error> {
        let mut chosen = self.by_position(model)?;
        let (mut scales, mut lacking) = (Vec::new(), Vec::new());
        for ((feature, scale), thresholds) in
            model.features.iter().zip(&mut chosen).zip(thresholds(model))
        {
            let magnitude = greatest_magnitude(feature, &thresholds);
            let overflows = self.others == Some(Scale::Automatic) && magnitude > greatest;
            if feature.kind == Kind::Numeric && (feature.whole_numbers != Some(true) || overflows) {
                *scale = scale.or(self.others);
                if scale.is_none() && !thresholds.is_empty() && !is_whole(feature, &thresholds) {
                    lacking.push(&*feature.name);
                }
            }
            scales.push(match *scale {
                None => 1.0,
                Some(Scale::Given(scale)) => scale,
                Some(Scale::Automatic) => {
                    power_of_ten(magnitude, greatest.min(MAX_AUTOMATIC_INPUT))
                }
            });
        }
        match lacking.first() {
            None => Ok(scales),
            Some(first) => Err(error!(
                Options,
                "integer inputs need a scale for each feature with fractions ({}): set `scale` to \
                 `auto`, to one number, or to a list such as `{}=100`",
                some_of(&lacking),
                first.escape_debug()
            )),
        }
    }

    fn by_position(&self, model: &Model) -> Result<Vec<Option<Scale>>, Error> {
        let mut chosen = vec![None; model.features.len()];
        if self.named.is_empty() {
            return Ok(chosen);
        }
        let names = Names::new(model.features.iter().map(|feature| &feature.name));
        let fields = field_names(model);
        for (name, scale) in &self.named {
            let is_exact = names.all().contains(name);
            let at = match fields.iter().position(|field| field == name) {
                Some(at) if !is_exact => at,
                _ => names.find(name, "feature").map_err(|error| error.at("`scale`"))?,
            };
            let fault = if model.features[at].kind == Kind::Categorical {
                "it is categorical"
            } else if model.features[at].kind.is_date_or_time() {
                "it is counted in seconds"
            } else if chosen[at].replace(*scale).is_some() {
                "it has a scale already"
            } else {
                continue;
            };
            return Err(error!(Options, "cannot scale {name:?}: {fault}"));
        }
        Ok(chosen)
    }
}

/// The first few of these names, quoted.
pub(crate) fn some_of(names: &[&str]) -> String {
    prose::listed(names.iter().map(|name| prose::excerpt(name)), MAX_NAMES_IN_MESSAGE)
}

/// The thresholds of each feature. Those that only set missing values apart are left out.
pub(crate) fn thresholds(model: &Model) -> Vec<Vec<f64>> {
    let mut thresholds = vec![Vec::new(); model.features.len()];
    for (feature, threshold) in model.thresholds().filter(|(_, x)| x.abs() < f32::MAX.into()) {
        thresholds[feature].push(threshold);
    }
    thresholds
}

/// Where a model does not say, its thresholds do: whole numbers give only wholes and halves,
/// which some libraries move by a last digit.
pub(crate) fn is_whole(feature: &Feature, thresholds: &[f64]) -> bool {
    let is_half = |x: &f64| {
        let nearest = (2.0 * x).round() / 2.0;
        (x - nearest).abs() <= nearest.abs() * f64::from(f32::EPSILON) + 1e-34
    };
    feature.whole_numbers.unwrap_or_else(|| thresholds.iter().all(is_half))
}

/// The greatest magnitude that the feature is known to take.
pub(crate) fn greatest_magnitude(feature: &Feature, thresholds: &[f64]) -> f64 {
    let known = feature.range.iter().flatten().chain(thresholds).filter(|x| x.is_finite());
    known.fold(0.0, |most, x| x.abs().max(most))
}

fn power_of_ten(magnitude: f64, greatest: f64) -> f64 {
    let mut powers = (-30..=30).rev().flat_map(|power| format!("1e{power}").parse::<f64>());
    let fitting = powers.find(|scale| magnitude * scale < greatest);
    if magnitude == 0.0 { 1.0 } else { fitting.unwrap_or(*SCALES.start()) }
}
