//! One node of the graph, and its attributes.

use prost::bytes::Bytes;

use super::constant::{Constant, Element, integer, number};
use super::proto::{self, Attribute};
use crate::prose::excerpt;
use crate::{Error, ErrorKind, Precision, ensure};

/// No operator has nearly so many.
const MAX_ATTRIBUTES: usize = 64;

pub(super) struct Operator {
    pub(super) node: proto::Node,
    /// The version of its operator set.
    pub(super) version: i64,
    attributes: Vec<Attribute>,
}

impl Operator {
    pub(super) fn read(bytes: &Bytes, sets: &[proto::OperatorSet]) -> Result<Self, Error> {
        let node: proto::Node = proto::decode(bytes)?;
        let has_few = node.attribute.len() <= MAX_ATTRIBUTES;
        ensure!(has_few, Limit, "an operator has more than {MAX_ATTRIBUTES} attributes");
        let set = sets.iter().find(|set| set.domain == node.domain);
        Ok(Self {
            attributes: node.attribute.iter().map(proto::decode).collect::<Result<_, _>>()?,
            version: set.map_or(1, |set| set.version),
            node,
        })
    }

    /// Its type, if that is one of ONNX's own.
    pub(super) fn kind(&self) -> &str {
        let is_standard = matches!(&*self.node.domain, "" | "ai.onnx" | "ai.onnx.ml");
        if is_standard { &self.node.op_type } else { "" }
    }

    /// Names the operator in an error.
    pub(super) fn blame(&self, error: Error) -> Error {
        let proto::Node { op_type, name, .. } = &self.node;
        match name.is_empty() || name == op_type {
            true => error.at(format_args!("operator {}", excerpt(op_type))),
            false => error.at(format_args!("operator {} ({})", excerpt(op_type), excerpt(name))),
        }
    }

    fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }

    pub(super) fn integer(&self, name: &str) -> Option<i64> {
        Some(self.attribute(name)?.i)
    }

    pub(super) fn float(&self, name: &str) -> Option<f64> {
        Some(self.attribute(name)?.f.into())
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        Some(&self.attribute(name)?.s)
    }

    pub(super) fn integers(&self, name: &str) -> &[i64] {
        self.attribute(name).map_or(&[], |attribute| &attribute.ints)
    }

    pub(super) fn texts(&self, name: &str) -> Result<Vec<&str>, Error> {
        let strings = self.attribute(name).map_or(&[][..], |attribute| &attribute.strings);
        let texts = strings.iter().map(|bytes| str::from_utf8(bytes)).collect::<Result<_, _>>();
        texts.map_err(|e| Error::caused_by(ErrorKind::Model, e).at(name))
    }

    /// The first of these attributes that holds a list or a tensor, of whatever type.
    pub(super) fn constant(&self, names: &[&str]) -> Result<Option<Constant>, Error> {
        for &name in names {
            let Some(Attribute { t, floats, ints, strings, .. }) = self.attribute(name) else {
                continue;
            };
            let (element, values) = if let Some(tensor) = t {
                return Constant::read(tensor).map(Some).map_err(|e| e.at(name));
            } else if !floats.is_empty() {
                (Element::Float(Precision::F32), floats.iter().copied().map(number).collect())
            } else if !ints.is_empty() {
                (Element::Integer, ints.iter().copied().map(integer).collect())
            } else if !strings.is_empty() {
                (Element::Text, self.texts(name)?.into_iter().map(Into::into).collect())
            } else {
                continue;
            };
            return Ok(Some(Constant::list(element, values)));
        }
        Ok(None)
    }

    /// The numbers in the attribute `name`, or in its double-precision twin.
    pub(super) fn numbers(&self, name: &str) -> Result<Vec<f64>, Error> {
        let constant = self.constant(&[&format!("{name}_as_tensor"), name])?;
        constant.map_or(Ok(Vec::new()), |constant| constant.numbers()).map_err(|e| e.at(name))
    }
}
