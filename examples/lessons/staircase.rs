//! A tree of depth 3 has eight values to give, so it can only approach a slope in steps.

use anyhow::Result;
use treeforge_trainer::{Pruning, Trainer};

use crate::plot::{GREY, INK, Mark, Plot, VERMILION};
use crate::{as_function, dataset, fit_line, graph, noisy, rmse};

pub(crate) fn run() -> Result<Plot> {
    let truth = |x| 2.0 * x + 3.0;
    let (training, held_out) = (noisy(truth, 0.5, 200, 2), noisy(truth, 0.5, 2000, 3));
    let model = Trainer::new().max_depth(3).pruning(Pruning::None).fit(&dataset(&training)?)?.model;
    let (tree, line) = (as_function(&model), fit_line(&training));

    let (tree_error, line_error) = (rmse(&held_out, &tree), rmse(&held_out, &line));
    assert_eq!(model.trees[0].n_leaves(), 8);
    assert!(line_error < tree_error);

    Ok(Plot {
        title: "A tree draws a slope as a staircase",
        finding: format!(
            "On held-out rows, eight steps have an RMSE of {tree_error:.2}, and one line has {line_error:.2}."
        ),
        x: ("x", 0.0..10.0),
        y: ("y", 0.0..25.0),
        series: vec![
            ("training rows", Mark::Dots, GREY, training),
            ("straight line", Mark::Line, INK, vec![(0.0, line(0.0)), (10.0, line(10.0))]),
            ("tree of depth 3", Mark::Line, VERMILION, graph(tree)),
        ],
    })
}
