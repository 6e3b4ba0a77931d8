//! Writing a tree as parallel arrays, with one entry for each node in preorder.

use std::io::{self, Write};

use super::LEAF;
use super::header::number;
use crate::{Json, Node, Side, Test, Tree};

pub(super) fn write(out: &mut impl Write, tree: &Tree) -> io::Result<()> {
    let (nodes, values) = (tree.nodes(), &tree.values);
    let splits = || nodes.iter().map(|node| node.split.as_ref());
    let tests = || splits().enumerate().filter_map(|(at, split)| Some((at, &split?.test)));
    let threshold = |node: &Node| match node.split.as_ref().map(|split| &split.test) {
        Some(&(Test::AtMost(threshold) | Test::AtMostNonzero(threshold))) => number(threshold),
        Some(Test::OneOf(_)) | None => number(0.0),
    };
    let set = |(at, test): (usize, &Test)| match test {
        Test::OneOf(codes) => Some(Json::List(vec![at.into(), codes.iter().copied().collect()])),
        _ => None,
    };

    write!(out, "{{\"scores\":[{},{}]", tree.scores().start, tree.scores().end)?;
    let features = splits().map(|split| split.map_or(LEAF, |split| split.feature as i64));
    array(out, "feature", features.map(|feature| Json::Integer(feature.into())))?;
    array(out, "threshold", nodes.iter().map(threshold))?;
    let missing_left = splits().map(|split| split.is_some_and(|split| split.missing == Side::Left));
    array(out, "missing_left", missing_left.map(u32::from))?;
    array(out, "sets", tests().filter_map(set))?;
    let nonzero = tests().filter(|(_, test)| matches!(test, Test::AtMostNonzero(_)));
    array(out, "zero_is_missing", nonzero.map(|(at, _)| at))?;
    array(out, "value", values.entries.iter().copied().map(number))?;
    array(out, "value_count", values.starts.windows(2).map(|ends| ends[1] - ends[0]))?;
    array(out, "value_position", values.positions.iter().copied())?;
    if nodes.iter().any(|node| node.rows != 0) {
        array(out, "rows", nodes.iter().map(|node| node.rows))?;
    }
    if nodes.iter().any(|node| node.weight != node.rows as f64) {
        array(out, "weight", nodes.iter().map(|node| number(node.weight)))?;
    }
    if nodes.iter().any(|node| node.impurity != 0.0) {
        array(out, "impurity", nodes.iter().map(|node| number(node.impurity)))?;
    }
    out.write_all(b"}")
}

/// Writes a further key, unless its array is empty.
pub(super) fn array(
    out: &mut impl Write,
    key: &str,
    items: impl Iterator<Item: Into<Json>>,
) -> io::Result<()> {
    let mut is_open = false;
    for item in items {
        if std::mem::replace(&mut is_open, true) {
            out.write_all(b",")?;
        } else {
            write!(out, ",\"{key}\":[")?;
        }
        // Numbers are nearly all of a file, and `write!` would take most of the time.
        match item.into() {
            Json::Integer(n) => out.write_all(itoa::Buffer::new().format(n).as_bytes())?,
            Json::Float(x) => out.write_all(zmij::Buffer::new().format_finite(x).as_bytes())?,
            other => write!(out, "{other}")?,
        }
    }
    if is_open { out.write_all(b"]") } else { Ok(()) }
}
