//! A calibration's curves in a model file.

use crate::document::{Value, each};
use crate::prose::excerpt;
use crate::{Curve, Error, Json, error};

pub(super) fn read(curves: &Value<'_>) -> Result<Vec<Curve>, Error> {
    each("curve", curves.list()?, read_curve)
}

fn read_curve(curve: &Value<'_>) -> Result<Curve, Error> {
    let pair = |first, second| {
        curve.check_keys(&["kind", first, second])?;
        Ok((curve.read(first, Value::number)?, curve.read(second, Value::number)?))
    };
    match curve.read("kind", Value::text)? {
        "line" => {
            pair("slope", "intercept").map(|(slope, intercept)| Curve::Line { slope, intercept })
        }
        "sigmoid" => {
            pair("slope", "intercept").map(|(slope, intercept)| Curve::Sigmoid { slope, intercept })
        }
        "power" => {
            pair("offset", "exponent").map(|(offset, exponent)| Curve::Power { offset, exponent })
        }
        "points" => {
            curve.check_keys(&["kind", "x", "y"])?;
            let x: Vec<f64> = curve.read("x", Value::numbers)?;
            let y: Vec<f64> = curve.column("y", x.len())?;
            Ok(Curve::Points(x.into_iter().zip(y).map(Into::into).collect()))
        }
        other => Err(error!(Model, "there is no kind {}", excerpt(other))),
    }
}

impl From<&Curve> for Json {
    fn from(curve: &Curve) -> Self {
        let [first, second] = match *curve {
            Curve::Line { slope, intercept } | Curve::Sigmoid { slope, intercept } => {
                [("slope", slope.into()), ("intercept", intercept.into())]
            }
            Curve::Power { offset, exponent } => {
                [("offset", offset.into()), ("exponent", exponent.into())]
            }
            Curve::Points(ref points) => [("x", 0), ("y", 1)]
                .map(|(key, axis)| (key, points.iter().map(|point| point[axis]).collect())),
        };
        Self::object([("kind", curve.kind().into()), first, second])
    }
}
