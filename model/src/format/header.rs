//! The parts of a model file that say what it takes and gives, each with its reader beside its writer.

use super::keyword::Keyword;
use crate::date::{Clock, DateOrder};
use crate::document::Value;
use crate::{
    Blur, Codes, Error, Feature, Json, Kind, Link, Naming, Quantile, Target, Threshold, error,
};

/// A float that reads back exactly: short when whole, and a string when infinite.
pub(super) fn number(x: f64) -> Json {
    let whole = x as i32;
    if f64::from(whole).to_bits() == x.to_bits() {
        Json::Integer(whole.into())
    } else if x.is_infinite() {
        Json::from(if x > 0.0 { "inf" } else { "-inf" })
    } else {
        Json::Float(x)
    }
}

/// A list, or null if it is empty.
pub(super) fn unless_empty(items: impl IntoIterator<Item: Into<Json>>) -> Json {
    Some(Json::from_iter(items)).filter(|list| !list.items().is_empty()).into()
}

pub(super) fn read_pair(pair: &Value<'_>) -> Result<[f64; 2], Error> {
    pair.numbers()?.try_into().map_err(|_| error!(Model, "expected two numbers"))
}

pub(super) fn read_link(link: &Value<'_>) -> Result<Link, Error> {
    if let Some(exp2) = link.get("exp2") {
        link.check_keys(&["exp2"])?;
        exp2.check_keys(&["divisor"])?;
        return Ok(Link::Exp2 { divisor: exp2.read("divisor", Value::number)? });
    }
    let Some(sigmoid) = link.get("sigmoid") else { return Link::read(link) };
    link.check_keys(&["sigmoid"])?;
    sigmoid.check_keys(&["scale"])?;
    Ok(Link::Sigmoid { scale: sigmoid.read("scale", Value::number)? })
}

impl From<Link> for Json {
    fn from(link: Link) -> Self {
        match link {
            Link::Sigmoid { scale } => {
                Self::object([("sigmoid", Self::object([("scale", scale.into())]))])
            }
            Link::Exp2 { divisor } => {
                Self::object([("exp2", Self::object([("divisor", divisor.into())]))])
            }
            plain => plain.word().into(),
        }
    }
}

pub(super) fn read_feature(feature: &Value<'_>) -> Result<Feature, Error> {
    feature.check_keys(&[
        "name",
        "kind",
        "categories",
        "hashes",
        "codes",
        "naming",
        "unseen_code",
        "missing_values",
        "range",
        "has_missing",
        "whole_numbers",
        "date_order",
        "clock",
        "blur",
    ])?;
    Ok(Feature {
        name: feature.read("name", Value::text)?.to_owned(),
        kind: feature.read("kind", Kind::read)?,
        categories: feature.read_or_default("categories", Value::texts)?,
        hashes: feature.read_optional("hashes", Value::numbers)?,
        codes: feature.read_or_default("codes", Codes::read)?,
        naming: feature.read_or_default("naming", Naming::read)?,
        unseen_code: feature.read_optional("unseen_code", Value::number)?,
        missing_values: feature.read_or_default("missing_values", Value::numbers)?,
        range: feature.read_optional("range", read_pair)?,
        has_missing: feature.read_or_default("has_missing", Value::number)?,
        whole_numbers: feature.read_optional("whole_numbers", Value::number)?,
        date_order: feature.read_optional("date_order", DateOrder::read)?,
        clock: feature.read_optional("clock", Clock::read)?,
        blur: feature.read_optional("blur", read_blur)?,
    })
}

impl From<&Feature> for Json {
    fn from(feature: &Feature) -> Self {
        Self::object([
            ("name", (&feature.name).into()),
            ("kind", feature.kind.word().into()),
            ("categories", unless_empty(&feature.categories)),
            ("hashes", feature.hashes.clone().map(Json::from_iter).into()),
            ("codes", feature.codes.unless_default()),
            ("naming", feature.naming.unless_default()),
            (
                "unseen_code",
                feature.unseen_code.map_or(Json::Null, |code| Json::Integer(code.into())),
            ),
            ("missing_values", unless_empty(feature.missing_values.iter().copied().map(number))),
            ("range", unless_empty(feature.range.into_iter().flatten().map(number))),
            ("has_missing", feature.has_missing.into()),
            ("whole_numbers", feature.whole_numbers.into()),
            ("date_order", feature.date_order.map(Keyword::word).into()),
            ("clock", feature.clock.map(Keyword::word).into()),
            ("blur", feature.blur.map(blur).into()),
        ])
    }
}

fn read_blur(blur: &Value<'_>) -> Result<Blur, Error> {
    blur.check_keys(&["centre", "least", "growth"])?;
    let [centre, least, growth] =
        ["centre", "least", "growth"].map(|key| blur.read(key, Value::number));
    Ok(Blur { centre: centre?, least: least?, growth: growth? })
}

fn blur(Blur { centre, least, growth }: Blur) -> Json {
    Json::object([("centre", number(centre)), ("least", number(least)), ("growth", number(growth))])
}

pub(super) fn read_target(target: &Value<'_>) -> Result<Target, Error> {
    target.check_keys(&["name", "classes", "unlabelled", "cutoff", "threshold", "quantile"])?;
    Ok(Target {
        name: target.read("name", Value::text)?.to_owned(),
        classes: target.read_or_default("classes", Value::texts)?,
        unlabelled: target.read_or_default("unlabelled", Value::number)?,
        cutoff: target.read_optional("cutoff", Value::number)?,
        threshold: target.read_optional("threshold", read_threshold)?,
        quantile: target.read_optional("quantile", read_quantile)?,
    })
}

fn read_quantile(quantile: &Value<'_>) -> Result<Quantile, Error> {
    quantile.check_keys(&["column", "level"])?;
    Ok(Quantile {
        column: quantile.read("column", Value::text)?.to_owned(),
        level: quantile.read("level", Value::number)?,
    })
}

fn quantile(quantile: &Quantile) -> Json {
    Json::object([("column", (&quantile.column).into()), ("level", quantile.level.into())])
}

fn read_threshold(threshold: &Value<'_>) -> Result<Threshold, Error> {
    threshold.check_keys(&["class", "least"])?;
    Ok(Threshold {
        class: threshold.read("class", Value::number)?,
        least: threshold.read("least", Value::number)?,
    })
}

fn threshold(Threshold { class, least }: Threshold) -> Json {
    Json::object([("class", class.into()), ("least", least.into())])
}

impl From<&Target> for Json {
    fn from(target: &Target) -> Self {
        Self::object([
            ("name", (&target.name).into()),
            ("classes", unless_empty(&target.classes)),
            ("unlabelled", target.unlabelled.then_some(true).into()),
            ("cutoff", target.cutoff.into()),
            ("threshold", target.threshold.map_or(Json::Null, threshold)),
            ("quantile", target.quantile.as_ref().map_or(Json::Null, quantile)),
        ])
    }
}
