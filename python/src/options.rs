//! An estimator's parameters, as the trainer's options.

use std::any::Any;
use std::fmt::Display;
use std::num::ParseIntError;
use std::str::FromStr;

use pyo3::prelude::*;
use treeforge_codegen::Options;
use treeforge_model::{Error, ensure, error};
use treeforge_trainer::{Amount, ClassWeight, MaxFeatures, Pruning, Trainer};

/// A parameter's value, in text as the command line writes it.
#[derive(FromPyObject)]
pub(crate) enum Value {
    One(String),
    List(Vec<String>),
    Pairs(Vec<(String, String)>),
}

/// The parameters that say what `max_bytes` is for, each with its name among codegen's options.
const NUMBER_TYPES: [(&str, &str); 5] = [
    ("input", "input"),
    ("scale", "scale"),
    ("missing", "missing"),
    ("output_type", "output"),
    ("output_scale", "output_scale"),
];

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) trainer: Trainer,
    pub(crate) max_bytes: Option<usize>,
    pub(crate) numbers: Options,
}

impl Settings {
    /// They are checked as far as they can be without the data.
    pub(crate) fn new(options: &[(String, Value)]) -> Result<Self, Error> {
        let is_given = |wanted| options.iter().any(|(name, _)| name == wanted);
        let (mut settings, mut rule, mut alpha) = (Self::default(), None, None);
        for (name, value) in options {
            let in_option = |error: Error| error.at(format_args!("`{name}`"));
            let number_type = NUMBER_TYPES.iter().find(|(own, _)| own == name);
            match (name.as_str(), number_type, value) {
                ("prune", _, Value::One(text)) => rule = Some(parse(text).map_err(in_option)?),
                ("ccp_alpha", _, Value::One(text)) => alpha = Some(parse(text).map_err(in_option)?),
                ("max_bytes", _, Value::One(text)) => {
                    settings.max_bytes = Some(parse(text).map_err(in_option)?);
                }
                (_, Some((_, option)), Value::One(text)) => {
                    ensure!(is_given("max_bytes"), Options, "`{name}` needs `max_bytes`");
                    settings.numbers.set(option, text).map_err(in_option)?;
                }
                _ => settings.trainer = set(settings.trainer, name, value).map_err(in_option)?,
            }
        }
        if let Some(pruning) = Pruning::from_options(rule, alpha)? {
            settings.trainer = settings.trainer.pruning(pruning);
        }
        settings.trainer.check()?;
        Ok(settings)
    }
}

fn set(mut trainer: Trainer, name: &str, value: &Value) -> Result<Trainer, Error> {
    /// Each of these is one value, for the setter of the same name.
    macro_rules! set_one {
        ($($setter:ident $(: $type:ty)?),*) => {
            match (name, value) {
                $((stringify!($setter), Value::One(text)) => {
                    return Ok(trainer.$setter(parse$(::<$type>)?(text)?));
                })*
                _ => {}
            }
        };
    }
    set_one! {
        criterion, max_depth, min_samples_split: Amount, min_samples_leaf: Amount,
        max_features: MaxFeatures, max_leaf_nodes, min_impurity_decrease, class_weight, precision,
        seed, folds, time_ordered, shrinkage, trees, extra_trees, bootstrap,
        boost, learning_rate, subsample, l2, max_bins, threshold, max_inputs
    }

    Ok(match (name, value) {
        ("quantiles", Value::One(level)) => trainer.quantiles([parse(level)?]),
        ("quantiles", Value::List(levels)) => {
            trainer.quantiles(levels.iter().map(|x| parse(x)).collect::<Result<Vec<_>, _>>()?)
        }
        ("tree_range", Value::List(ends)) if ends.len() == 2 => {
            trainer.tree_range(parse(&ends[0])?..parse(&ends[1])?)
        }
        ("class_weight", Value::Pairs(pairs)) => {
            let pair = |(class, weight): &(String, String)| Ok((class.clone(), parse(weight)?));
            let pairs = pairs.iter().map(pair).collect::<Result<_, Error>>()?;
            trainer.class_weight(ClassWeight::Listed(pairs))
        }
        ("monotonic", Value::Pairs(pairs)) => {
            for (feature, way) in pairs {
                trainer = trainer.monotonic(feature, parse(way)?);
            }
            trainer
        }
        ("tree_range", _) => return Err(error!(Options, "expected a pair, such as (0, 50)")),
        (_, Value::One(text)) => return Err(error!(Options, "cannot be {text}")),
        (_, Value::List(_)) => return Err(error!(Options, "cannot be a list")),
        (_, Value::Pairs(_)) => return Err(error!(Options, "cannot be a dict")),
    })
}

fn parse<T: FromStr<Err: Display + 'static>>(text: &str) -> Result<T, Error> {
    text.parse().map_err(|cause| {
        let any = &cause as &dyn Any;
        match any.downcast_ref::<Error>() {
            Some(own) => own.clone(),
            None if any.is::<ParseIntError>() => {
                error!(Options, "cannot be {text}: expected None, or a whole number without a sign")
            }
            None => error!(Options, "cannot be {text}: {cause}"),
        }
    })
}
