//! ONNX models: the tree operators, with what converters put around them. Where the specification
//! leaves room, the answers are onnxruntime's.

mod constant;
mod ensemble;
mod graph;
mod nodes;
mod operator;
mod proto;
mod rows;
mod scores;
mod steps;
mod trees;

use std::collections::HashMap;
use std::rc::Rc;

use prost::bytes::Bytes;

use super::fold::{Budget, Column, Inputs};
use super::reading::Reading;
use super::signature;
use crate::limits::MAX_FEATURES;
use crate::prose::excerpt;
use crate::{Error, Feature, Model, ensure, error};
use constant::{Constant, Element};
use ensemble::Ensemble;
use graph::{Graph, Tensor};
use operator::Operator;
use rows::Rows;

/// Protocol Buffers' own limit.
const MAX_FILE_SIZE: usize = i32::MAX as usize;
/// The newest version of `ai.onnx.ml` whose operators are known.
const NEWEST_ML_SET: i64 = 5;

pub(super) fn read(bytes: &[u8]) -> Result<Reading, Error> {
    ensure!(bytes.len() <= MAX_FILE_SIZE, Limit, "an ONNX file holds at most 2 GiB");
    let file: proto::Model = proto::decode(&Bytes::copy_from_slice(bytes))?;
    let saved = file.graph.ok_or_else(|| error!(Model, "the ONNX file has no graph"))?;
    let sets = known_sets(file.opset_import)?;

    let (tensors, budget) = (HashMap::new(), Budget::for_file(bytes.len()));
    let mut graph = Graph { inputs: Inputs::new(Vec::new(), false), tensors, budget };
    for bytes in &saved.initializer {
        let tensor: proto::Tensor = proto::decode(bytes)?;
        let constant = Constant::read(&tensor).map_err(|e| e.at(excerpt(&tensor.name)))?;
        graph.tensors.insert(tensor.name, Tensor::Constant(constant.into()));
    }
    add_inputs(&mut graph, &saved, bytes.len())?;
    for bytes in &saved.node {
        let operator = Operator::read(bytes, &sets)?;
        graph.run(&operator).map_err(|e| operator.blame(e))?;
    }

    let output = output(&graph, &saved)?;
    drop(graph.tensors);
    let unfolded = Rc::unwrap_or_clone(output).finish()?.without_guards(&mut graph.budget)?;
    let mut parts = unfolded.fold(graph.inputs)?;
    parts.training.source = "onnx".to_owned();
    let producer = format!("{} {}", file.producer_name, file.producer_version);
    parts.training.parameters.insert("producer".to_owned(), producer.trim().into());
    Ok(Reading { model: Model::new(parts)?, notes: Vec::new() })
}

fn known_sets(sets: Vec<proto::OperatorSet>) -> Result<Vec<proto::OperatorSet>, Error> {
    let ml = sets.into_iter().find(|set| set.domain == "ai.onnx.ml");
    let version = ml.as_ref().map_or(0, |set| set.version);
    ensure!(
        version <= NEWEST_ML_SET,
        Unsupported,
        "ai.onnx.ml version {version} is newer than this Treeforge reads ({NEWEST_ML_SET})"
    );
    Ok(Vec::from_iter(ml))
}

/// An input of one column gives it its name. The only input, if it has more, takes them by position.
fn add_inputs(graph: &mut Graph, saved: &proto::Graph, file_size: usize) -> Result<(), Error> {
    let mut inputs = Vec::new();
    for bytes in &saved.input {
        let input: proto::ValueInfo = proto::decode(bytes)?;
        // Old files list their constants among the inputs.
        if !graph.tensors.contains_key(&input.name) {
            let place = |e: Error| e.at(format_args!("input {}", excerpt(&input.name)));
            let (element, shape) = row_type(&input, saved).map_err(place)?;
            inputs.push((input.name, element, shape));
        }
    }
    graph.inputs.positional = inputs.len() == 1;
    for (name, element, shape) in inputs {
        let (start, width) = (graph.inputs.sources.len(), shape.iter().product::<usize>());
        graph.budget.spend(width.saturating_mul(8))?;
        let features = match width {
            _ if graph.inputs.positional => signature::features(Vec::new(), width, file_size)?,
            1 => vec![Feature::numeric(&name)],
            _ => {
                graph.budget.spend(width.saturating_mul(name.len()))?;
                (0..width).map(|at| Feature::numeric(format!("{name}_{at}"))).collect()
            }
        };
        graph.inputs.sources.extend(Inputs::new(features, false).sources);
        for source in &mut graph.inputs.sources[start..] {
            source.holds_truths = element == Element::Truth;
            // A tensor of text has no NaN, and converters take the empty text for it.
            if element == Element::Text {
                source.gap = "".into();
            }
        }
        let column = |source| match element {
            Element::Float(precision) => Column::raw(source).rounded(precision),
            _ => Column::raw(source),
        };
        let cells = (start..start + width).map(column).collect();
        graph.tensors.insert(name, Tensor::Rows(Rows { element, shape, cells }.into()));
    }
    Ok(())
}

/// The type of an input's elements, and the shape of one row.
fn row_type(
    input: &proto::ValueInfo,
    saved: &proto::Graph,
) -> Result<(Element, Vec<usize>), Error> {
    let tensor = input.r#type.as_ref().and_then(|ty| ty.tensor_type.as_ref());
    let tensor = tensor.ok_or_else(|| error!(Unsupported, "only a tensor is supported"))?;
    let width = match tensor.shape.as_ref().map(|shape| &shape.dim[..]) {
        Some([_]) => return Ok((Element::numbered(tensor.elem_type)?, Vec::new())),
        Some([_, proto::Dimension { dim_value: Some(width @ 1..) }]) => *width,
        Some([_, _]) | None => implied_width(&input.name, saved)?,
        Some(_) => return Err(error!(Unsupported, "only a table, with two axes, is supported")),
    };
    ensure!(width <= MAX_FEATURES as i64, Limit, "it has more than {MAX_FEATURES} columns");
    Ok((Element::numbered(tensor.elem_type)?, vec![width as usize]))
}

/// The columns of the only input, as far as the first operator reads them.
fn implied_width(input: &str, saved: &proto::Graph) -> Result<i64, Error> {
    let first = saved.node.first().filter(|_| saved.input.len() == 1);
    let first = first.map(|bytes| Operator::read(bytes, &[])).transpose()?;
    let first = first.filter(|operator| operator.node.input == [input]);
    let last =
        first.and_then(|operator| operator.integers("nodes_featureids").iter().copied().max());
    let unknown = || error!(Unsupported, "the file does not say how many columns it has");
    last.map(|last| last.saturating_add(1).max(1)).ok_or_else(unknown)
}

/// The one model that the graph's outputs describe.
fn output(graph: &Graph, saved: &proto::Graph) -> Result<Rc<Ensemble>, Error> {
    let (mut scores, mut classes) = (Vec::new(), Vec::new());
    for bytes in &saved.output {
        match graph.tensor(&proto::decode::<proto::ValueInfo>(bytes)?.name)? {
            Tensor::Scores(ensemble) => scores.push(ensemble),
            Tensor::Classes(ensemble) => classes.push(ensemble),
            Tensor::Constant(_) | Tensor::Rows(_) => {}
        }
    }
    match (&scores[..], &classes[..]) {
        ([one], []) | ([], [one]) => Ok(Rc::clone(one)),
        ([one], [labels]) if one.model.parts.trees == labels.model.parts.trees => {
            Ok(Rc::clone(one))
        }
        ([], []) => Err(error!(Unsupported, "no output of the graph comes from trees")),
        _ => Err(error!(Unsupported, "the graph gives the outputs of more than one model")),
    }
}
