//! A tensor that is computed from the inputs, and the operators that only move its cells.

use super::constant::{Constant, Element};
use crate::import::fold::Column;
use crate::{Error, ensure, error};

/// What one row of the batch holds. The batch is axis 0 of the tensor, and has no place in `shape`.
#[derive(Debug, Clone)]
pub(super) struct Rows {
    pub(super) element: Element,
    pub(super) shape: Vec<usize>,
    pub(super) cells: Vec<Column>,
}

impl Rows {
    /// What it takes to hold and to follow the cells.
    pub(super) fn cost(&self) -> usize {
        self.shape.len() + self.cells.iter().map(|cell| 1 + cell.steps.len()).sum::<usize>()
    }

    /// The position in `shape` of one of the tensor's axes, which may count from the end.
    pub(super) fn axis(&self, axis: i64) -> Result<usize, Error> {
        let position = index(axis, self.shape.len() + 1)?.checked_sub(1);
        position.ok_or_else(|| error!(Unsupported, "it works across the rows of a batch"))
    }

    /// The number of cells from one position along an axis to the next.
    fn stride(&self, axis: usize) -> usize {
        self.shape[axis + 1..].iter().product()
    }

    pub(super) fn select(&self, axis: usize, positions: &[i64]) -> Result<Self, Error> {
        ensure!(!positions.is_empty(), Unsupported, "it gives no columns");
        let (length, stride) = (self.shape[axis], self.stride(axis));
        let mut cells = Vec::new();
        for block in self.cells.chunks(length * stride) {
            for &position in positions {
                cells.extend_from_slice(&block[index(position, length)? * stride..][..stride]);
            }
        }
        let mut shape = self.shape.clone();
        shape[axis] = positions.len();
        Ok(Self { element: self.element, shape, cells })
    }

    pub(super) fn concat(parts: &[&Self], axis: i64) -> Result<Self, Error> {
        let (first, axis) = (parts[0], parts[0].axis(axis)?);
        let around = |rows: &Self| {
            let mut shape = rows.shape.clone();
            shape.get_mut(axis).into_iter().for_each(|length| *length = 0);
            (rows.element, shape)
        };
        let are_alike = parts.iter().all(|part| around(part) == around(first));
        ensure!(are_alike, Model, "its inputs differ in type or shape");
        let mut whole =
            Self { element: first.element, shape: first.shape.clone(), cells: Vec::new() };
        whole.shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        for block in 0..first.shape[..axis].iter().product() {
            for part in parts {
                let size = part.shape[axis] * part.stride(axis);
                whole.cells.extend_from_slice(&part.cells[block * size..][..size]);
            }
        }
        Ok(whole)
    }

    pub(super) fn reshape(&self, shape: &Constant) -> Result<Self, Error> {
        let (count, dims) = (self.cells.len(), shape.integers()?);
        let mixes_rows = || error!(Unsupported, "the shape {dims:?} does not keep the rows apart");
        let shape: Vec<usize> = match dims[..] {
            [0, -1] => vec![count],
            [-1..=1, ref rest @ ..] => rest
                .iter()
                .map(|&dim| dim.try_into().map_err(|_| mixes_rows()))
                .collect::<Result<_, _>>()?,
            _ => return Err(mixes_rows()),
        };
        let size = shape.iter().try_fold(1_usize, |size, &dim| size.checked_mul(dim));
        if size == Some(count) { Ok(Self { shape, ..self.clone() }) } else { Err(mixes_rows()) }
    }
}

/// A position that may count from the end.
fn index(position: i64, length: usize) -> Result<usize, Error> {
    let from_start = if position < 0 { position + length as i64 } else { position };
    let index = usize::try_from(from_start).ok().filter(|index| *index < length);
    index.ok_or_else(|| error!(Model, "the index {position} is not among {length}"))
}
