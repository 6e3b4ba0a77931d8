//! Following a graph's operators in order, with a description of each tensor in place of its numbers.

use std::collections::HashMap;
use std::rc::Rc;

use super::constant::{Constant, Element};
use super::ensemble::{self, Ensemble};
use super::operator::Operator;
use super::rows::Rows;
use super::steps::{self, Labels};
use crate::import::fold::{Budget, Inputs, apply};
use crate::prose::excerpt;
use crate::{Error, Link, error};

#[derive(Clone)]
pub(super) enum Tensor {
    Constant(Rc<Constant>),
    Rows(Rc<Rows>),
    Scores(Rc<Ensemble>),
    /// The labels that a classifier chooses.
    Classes(Rc<Ensemble>),
}

pub(super) struct Graph {
    pub(super) inputs: Inputs,
    pub(super) tensors: HashMap<String, Tensor>,
    pub(super) budget: Budget,
}

impl Graph {
    pub(super) fn tensor(&self, name: &str) -> Result<&Tensor, Error> {
        self.tensors
            .get(name)
            .ok_or_else(|| error!(Model, "nothing has given {} a value", excerpt(name)))
    }

    pub(super) fn run(&mut self, operator: &Operator) -> Result<(), Error> {
        // An optional input that is left out has no name.
        let given =
            |name: &String| (!name.is_empty()).then(|| self.tensor(name).cloned()).transpose();
        let optional: Vec<_> = operator.node.input.iter().map(given).collect::<Result<_, _>>()?;
        let arguments = Vec::from_iter(optional.iter().flatten().cloned());
        let results = match (operator.kind(), &arguments[..]) {
            ("Identity", [tensor]) => vec![tensor.clone()],
            ("Constant", []) => {
                let value = operator.constant(&["value", "value_floats", "value_ints"])?;
                vec![Tensor::Constant(value.ok_or_else(|| unsupported(""))?.into())]
            }
            ("LabelEncoder", [Tensor::Constant(constant)]) => {
                let labels = Labels::read(operator)?;
                self.budget.spend(constant.values.len())?;
                let step = [labels.step(labels.keys.clone())];
                let values = constant.values.iter().map(|key| apply(&step, key.clone())).collect();
                let (element, dims) = (labels.values.element, constant.dims.clone());
                vec![Tensor::Constant(Constant { element, dims, values }.into())]
            }
            ("TreeEnsembleClassifier", [Tensor::Rows(rows)]) => {
                let ensemble = Rc::new(ensemble::read(operator, rows, &mut self.budget)?);
                vec![Tensor::Classes(ensemble.clone()), Tensor::Scores(ensemble)]
            }
            ("TreeEnsembleRegressor" | "TreeEnsemble", [Tensor::Rows(rows)]) => {
                vec![Tensor::Scores(ensemble::read(operator, rows, &mut self.budget)?.into())]
            }
            _ if arguments.iter().any(|t| matches!(t, Tensor::Scores(_) | Tensor::Classes(_))) => {
                vec![self.after_trees(operator, &arguments)?]
            }
            _ => {
                let results = self.before_trees(operator, &arguments, &optional)?;
                self.budget.spend_on(results.iter().flat_map(|rows| &rows.cells))?;
                results.into_iter().map(|rows| Tensor::Rows(rows.into())).collect()
            }
        };
        self.tensors.extend(operator.node.output.iter().cloned().zip(results));
        Ok(())
    }

    fn before_trees(
        &mut self,
        operator: &Operator,
        arguments: &[Tensor],
        optional: &[Option<Tensor>],
    ) -> Result<Vec<Rows>, Error> {
        use Tensor::{Constant as Known, Rows as Of};
        let kind = operator.kind();
        let is_binary =
            matches!(kind, "Add" | "Sub" | "Mul" | "Div" | "Less" | "Greater" | "Equal");
        // The others pay for what they select.
        if !matches!(kind, "ArrayFeatureExtractor" | "Gather") {
            arguments.iter().try_for_each(|tensor| self.budget.spend(tensor.cost()))?;
        }
        Ok(vec![match (kind, arguments) {
            (_, [Of(rows), Known(constant)] | [Known(constant), Of(rows)]) if is_binary => {
                self.budget.spend(rows.cells[0].steps.len() * constant.values.len())?;
                steps::binary(kind, rows, constant, matches!(arguments[0], Known(_)))?
            }
            ("Scaler", [Of(rows)]) => steps::scale(operator, rows)?,
            ("Imputer", [Of(rows)]) => steps::impute(operator, rows)?,
            ("Binarizer", [Of(rows)]) => steps::binarize(operator, rows),
            ("Cast", [Of(rows)]) => steps::cast(operator, rows)?,
            ("IsNaN", [Of(rows)]) => steps::is_nan(rows),
            ("ArgMax", [Of(rows)]) => steps::bin(operator, rows)?,
            ("Where", [Of(condition), Known(fills), Of(rows)]) => {
                steps::replace(condition, fills, rows)?
            }
            ("Clip", [Of(rows), ..]) => {
                let bound = |at: usize, name| match optional.get(at) {
                    Some(Some(Known(bound))) => bound.scalar().map(Some),
                    Some(Some(_)) => Err(unsupported(kind)),
                    _ => Ok(operator.float(name)),
                };
                steps::clip(rows, bound(1, "min")?, bound(2, "max")?)?
            }
            ("OneHotEncoder", [Of(rows)]) => {
                let categories = steps::one_hot_keys(operator)?;
                self.budget.spend(rows.cost().saturating_mul(categories.values.len()))?;
                steps::one_hot(&mut self.inputs, rows, &categories)
            }
            ("LabelEncoder", [Of(rows)]) => {
                let labels = Labels::read(operator)?;
                self.budget.spend(rows.cells.len().saturating_mul(labels.keys.len()))?;
                labels.encode(&mut self.inputs, rows)
            }
            ("ArrayFeatureExtractor", [Of(rows), Known(positions)]) => {
                self.select(rows, rows.axis(-1)?, &positions.integers()?)?
            }
            ("Gather", [Of(rows), Known(positions)]) if positions.dims.len() <= 1 => {
                let axis = rows.axis(operator.integer("axis").unwrap_or(0))?;
                let mut selected = self.select(rows, axis, &positions.integers()?)?;
                if positions.dims.is_empty() {
                    selected.shape.remove(axis);
                }
                selected
            }
            ("Slice", [Of(rows), Known(start), Known(end), Known(axis)]) => {
                let axis = rows.axis(axis.scalar()? as i64)?;
                let length = rows.shape[axis] as f64;
                let bound =
                    |x: f64| (if x < 0.0 { x + length } else { x }).clamp(0.0, length) as i64;
                self.select(
                    rows,
                    axis,
                    &Vec::from_iter(bound(start.scalar()?)..bound(end.scalar()?)),
                )?
            }
            ("Split", [Of(rows)]) => return self.split(operator, rows, operator.integers("split")),
            ("Split", [Of(rows), Known(sizes)]) => {
                return self.split(operator, rows, &sizes.integers()?);
            }
            ("Reshape", [Of(rows), Known(shape)]) => rows.reshape(shape)?,
            ("Flatten", [Of(rows)]) if operator.integer("axis").unwrap_or(1) == 1 => {
                Rows { shape: vec![rows.cells.len()], ..Rows::clone(rows) }
            }
            ("Concat", [_, ..]) => {
                let parts = arguments
                    .iter()
                    .map(|part| if let Of(rows) = part { Some(&**rows) } else { None });
                let parts: Vec<_> =
                    parts.collect::<Option<_>>().ok_or_else(|| unsupported(kind))?;
                Rows::concat(&parts, operator.integer("axis").unwrap_or(0))?
            }
            _ => return Err(unsupported(kind)),
        }])
    }

    fn select(&mut self, rows: &Rows, axis: usize, positions: &[i64]) -> Result<Rows, Error> {
        let cells = (rows.cells.len() / rows.shape[axis]).saturating_mul(positions.len());
        self.budget.spend(cells)?;
        rows.select(axis, positions)
    }

    fn split(
        &mut self,
        operator: &Operator,
        rows: &Rows,
        sizes: &[i64],
    ) -> Result<Vec<Rows>, Error> {
        let axis = rows.axis(operator.integer("axis").unwrap_or(0))?;
        let (length, parts) = (rows.shape[axis], operator.node.output.len().max(1));
        let mut positions = 0..length as i64;
        let mut part = |at: usize| {
            let size = sizes.get(at).map_or(length.div_ceil(parts), |&size| size as usize);
            self.select(rows, axis, &Vec::from_iter(positions.by_ref().take(size)))
        };
        (0..parts).map(&mut part).collect()
    }

    fn after_trees(&mut self, operator: &Operator, arguments: &[Tensor]) -> Result<Tensor, Error> {
        use Tensor::{Classes, Constant as Known, Scores};
        let kind = operator.kind();
        let to = || Element::numbered(operator.integer("to").unwrap_or(0));
        let mut copy =
            |scores: &Ensemble| self.budget.spend(scores.model.size()).map(|()| scores.clone());
        let scores = match (kind, arguments) {
            ("Reshape" | "Flatten" | "ZipMap", [same @ (Scores(_) | Classes(_)), ..]) => {
                return Ok(same.clone());
            }
            ("Cast", [same @ Scores(_)]) if matches!(to()?, Element::Float(_)) => {
                return Ok(same.clone());
            }
            ("Cast", [same @ Classes(_)]) if to()? != Element::Truth => return Ok(same.clone()),
            ("Mul", [Scores(scores), Known(by)] | [Known(by), Scores(scores)])
            | ("Div", [Scores(scores), Known(by)]) => {
                copy(scores)?.scaled(by.scalar()?, kind == "Div")?
            }
            ("Exp", [Scores(scores)]) => copy(scores)?.linked(Link::Exp)?,
            ("Sigmoid", [Scores(scores)]) => copy(scores)?.linked(Link::Sigmoid { scale: 1.0 })?,
            ("Concat" | "Sum" | "Add", _) => {
                let each = arguments.iter().map(|part| match part {
                    Scores(scores) => copy(scores),
                    _ => {
                        Err(error!(Unsupported, "after the trees, it is supported only for scores"))
                    }
                });
                let all = each.collect::<Result<_, _>>()?;
                match (kind, operator.integer("axis")) {
                    ("Concat", Some(1 | -1)) => Ensemble::concat(all)?,
                    ("Concat", _) => return Err(unsupported(kind)),
                    _ => Ensemble::sum(all)?,
                }
            }
            _ => return Err(error!(Unsupported, "it is not supported after the trees")),
        };
        Ok(Tensor::Scores(scores.into()))
    }
}

impl Tensor {
    fn cost(&self) -> usize {
        match self {
            Self::Constant(constant) => constant.values.len(),
            Self::Rows(rows) => rows.cost(),
            Self::Scores(_) | Self::Classes(_) => 0,
        }
    }
}

fn unsupported(kind: &str) -> Error {
    match kind {
        "Add" | "Sub" | "Mul" | "Div" => {
            error!(Unsupported, "it is supported only for a column and a constant")
        }
        _ => error!(Unsupported, "it cannot be folded into the trees exactly"),
    }
}
