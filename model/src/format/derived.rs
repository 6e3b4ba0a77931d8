//! Derived columns in a model file, each kind with its reader beside its writer.

use std::io::{self, Write};

use super::header::number;
use super::keyword::Keyword;
use super::write_tree::array;
use crate::date::DatePart;
use crate::document::{Value, each};
use crate::prose::excerpt;
use crate::{Cross, DateParts, Derived, Error, Factor, Json, Recode, Side, Split, Test, error};

pub(super) fn read(derived: &Value<'_>) -> Result<Derived, Error> {
    match derived.read("kind", Value::text)? {
        "cross" => read_cross(derived).map(Derived::Cross),
        "recode" => read_recode(derived).map(Derived::Recode),
        "date_parts" => read_date_parts(derived).map(Derived::DateParts),
        other => Err(error!(Model, "there is no kind {}", excerpt(other))),
    }
}

pub(super) fn write(out: &mut impl Write, derived: &Derived) -> io::Result<()> {
    match derived {
        Derived::Cross(cross) => write_cross(out, cross),
        Derived::Recode(recode) => write_recode(out, recode),
        Derived::DateParts(date) => write_date_parts(out, date),
    }
}

fn read_cross(cross: &Value<'_>) -> Result<Cross, Error> {
    cross.check_keys(&["kind", "factors", "unlisted", "keys", "values"])?;
    Ok(Cross {
        factors: each("factor", cross.read("factors", Value::list)?, read_factor)?,
        unlisted: cross.read("unlisted", Value::numbers)?,
        keys: cross.read_or_default("keys", Value::numbers)?,
        values: cross.read_or_default("values", Value::numbers)?,
    })
}

fn write_cross(out: &mut impl Write, cross: &Cross) -> io::Result<()> {
    let factors = Json::from_iter(cross.factors.iter().map(factor));
    write!(out, "{{\"kind\":\"cross\",\"factors\":{factors}")?;
    array(out, "unlisted", cross.unlisted.iter().map(|&x| u32::from(x)))?;
    array(out, "keys", cross.keys.iter().copied())?;
    array(out, "values", cross.values.iter().map(|&x| u32::from(x)))?;
    out.write_all(b"}")
}

fn read_factor(factor: &Value<'_>) -> Result<Factor, Error> {
    let feature = factor.read("feature", Value::number)?;
    let test = if factor.get("set").is_some() {
        factor.check_keys(&["feature", "set", "missing_left"])?;
        Test::OneOf(factor.read("set", Value::numbers)?.into())
    } else if factor.get("threshold").is_some() {
        factor.check_keys(&["feature", "threshold", "missing_left", "zero_is_missing"])?;
        let zero_is_missing = factor.read_or_default("zero_is_missing", Value::number)?;
        let test = if zero_is_missing { Test::AtMostNonzero } else { Test::AtMost };
        test(factor.read("threshold", Value::number)?)
    } else {
        return factor.check_keys(&["feature"]).map(|()| Factor::Category(feature));
    };
    let missing = Side::left_if(factor.read("missing_left", Value::number)?);
    Ok(Factor::Side(Split { feature, test, missing }))
}

fn factor(factor: &Factor) -> Json {
    let mut fields = vec![("feature", factor.feature().into())];
    if let Factor::Side(Split { test, missing, .. }) = factor {
        fields.push(match test {
            Test::AtMost(at) | Test::AtMostNonzero(at) => ("threshold", number(*at)),
            Test::OneOf(codes) => ("set", codes.iter().copied().collect()),
        });
        let zero_is_missing = matches!(test, Test::AtMostNonzero(_)).then_some(true);
        fields.push(("zero_is_missing", zero_is_missing.into()));
        fields.push(("missing_left", (*missing == Side::Left).into()));
    }
    Json::object(fields)
}

/// A recoding's missing value.
const NONE: i64 = -1;

fn read_recode(recode: &Value<'_>) -> Result<Recode, Error> {
    recode.check_keys(&["kind", "feature", "edges", "values", "missing"])?;
    let value = |number: i64| match number {
        NONE => Ok(None),
        _ => number.try_into().map(Some).map_err(|_| error!(Model, "{number} is out of range")),
    };
    Ok(Recode {
        feature: recode.read("feature", Value::number)?,
        edges: recode.read_or_default("edges", Value::numbers)?,
        values: recode.read("values", |all| each("entry", all.numbers()?, value))?,
        missing: recode.read("missing", |missing| value(missing.number()?))?,
    })
}

fn write_recode(out: &mut impl Write, recode: &Recode) -> io::Result<()> {
    let value = |value: &Option<u32>| Json::Integer(value.map_or(NONE, i64::from).into());
    let (feature, missing) = (recode.feature, value(&recode.missing));
    write!(out, "{{\"kind\":\"recode\",\"feature\":{feature},\"missing\":{missing}")?;
    array(out, "edges", recode.edges.iter().copied().map(number))?;
    array(out, "values", recode.values.iter().map(value))?;
    out.write_all(b"}")
}

fn read_date_parts(date: &Value<'_>) -> Result<DateParts, Error> {
    date.check_keys(&["kind", "feature", "parts"])?;
    Ok(DateParts {
        feature: date.read("feature", Value::number)?,
        parts: each("part", date.read("parts", Value::list)?, DatePart::read)?,
    })
}

fn write_date_parts(out: &mut impl Write, date: &DateParts) -> io::Result<()> {
    let parts = Json::from_iter(date.parts.iter().map(|part| part.word()));
    write!(out, "{{\"kind\":\"date_parts\",\"feature\":{},\"parts\":{parts}}}", date.feature)
}
