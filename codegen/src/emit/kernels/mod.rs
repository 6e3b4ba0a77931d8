//! The code that finds leaves: a module for each form, which writes out what was chosen for it.

mod chains;
mod code;
mod compact;
pub(super) mod contributions;
pub(super) mod derived;
mod if_else;
mod masks;
mod search;
mod sets;
mod slices;
mod sweep;
mod symmetric;
mod walk;

use std::rc::Rc;

use crate::choose::{Choice, Kernel};
use crate::ir::Program;
use crate::lower::forest::Forest;
use crate::lower::inputs::Inputs;
use code::RowByRow;
pub(super) use code::{Leaf, RowCode, TileCode};
pub(super) use slices::{SlicesCode, tile_count};

/// The code for single rows, and for tiles if there are any but those of [`SlicesCode`].
pub(super) struct Kernels<'a> {
    pub(super) row: Rc<dyn RowCode + 'a>,
    pub(super) tiles: Option<Rc<dyn TileCode + 'a>>,
}

type Codes<'a> = (Option<Rc<dyn RowCode + 'a>>, Option<Rc<dyn TileCode + 'a>>);

impl<'a> Kernels<'a> {
    /// Adds the tables of the chosen kernels to the program.
    pub(super) fn new(
        program: &mut Program,
        forest: &'a Forest,
        inputs: Inputs,
        choice: &'a Choice,
    ) -> Self {
        let codes: Vec<_> =
            choice.kernels.iter().map(|kernel| define(program, forest, inputs, kernel)).collect();
        let able = "a kernel is chosen only for work that it can do";
        let kernels = Self {
            row: codes[choice.for_rows].0.clone().expect(able),
            tiles: choice.for_tiles.and_then(|at| codes[at].1.clone()),
        };
        if inputs.is_extended { kernels.deriving(inputs.shape()) } else { kernels }
    }
}

fn define<'a>(
    program: &mut Program,
    forest: &'a Forest,
    inputs: Inputs,
    kernel: &'a Kernel,
) -> Codes<'a> {
    let row: Rc<dyn RowCode> = match kernel {
        Kernel::Sweep(sweep) => {
            let code = Rc::new(sweep::SweepCode::new(program, forest, sweep));
            return (Some(code.clone()), Some(code));
        }
        Kernel::Walk(walk) => {
            let code = Rc::new(walk::WalkCode::new(program, forest, walk));
            return (Some(code.clone()), Some(code));
        }
        Kernel::Slices(_) => return (None, None),
        Kernel::IfElse(plan) => Rc::new(if_else::IfElseCode::new(program, forest, inputs, plan)),
        Kernel::Masks(plan) => {
            let code = Rc::new(masks::MasksCode::new(program, forest, inputs, plan));
            return (Some(code.clone()), Some(code));
        }
        Kernel::TieredMasks(plan) => {
            Rc::new(masks::TieredMasksCode::new(program, forest, inputs, plan))
        }
        Kernel::Symmetric(plan) => {
            Rc::new(symmetric::SymmetricCode::new(program, forest, inputs, plan))
        }
        Kernel::Compact(plan) => Rc::new(compact::CompactCode::new(program, inputs, plan)),
    };
    (Some(row.clone()), Some(Rc::new(RowByRow(row))))
}
