//! A tree is trained on the first 80% of a noisy line. Past that, its prediction goes flat.

use anyhow::Result;
use treeforge_trainer::Trainer;

use crate::plot::{BLUE, GREY, INK, Mark, Plot, VERMILION};
use crate::{as_function, dataset, fit_line, graph, noisy, rmse};

pub(crate) fn run() -> Result<Plot> {
    let points = noisy(|x| 2.0 * x + 3.0, 0.8, 200, 1);
    let (past, future) = points.split_at(160);
    let model = Trainer::new().fit(&dataset(past)?)?.model;
    let (tree, line) = (as_function(&model), fit_line(past));

    let (tree_error, line_error) = (rmse(future, &tree), rmse(future, &line));
    assert_eq!(tree(8.0), tree(1e6), "every input past the training range reaches one leaf");
    assert!(tree_error > 2.0 * line_error);

    Ok(Plot {
        title: "A tree cannot extrapolate",
        finding: format!(
            "Past the training rows, the tree's RMSE is {tree_error:.2} and the line's is {line_error:.2}."
        ),
        x: ("x", 0.0..10.0),
        y: ("y", 0.0..25.0),
        series: vec![
            ("training rows", Mark::Dots, GREY, past.to_vec()),
            ("later rows", Mark::Dots, BLUE, future.to_vec()),
            ("straight line", Mark::Line, INK, vec![(0.0, line(0.0)), (10.0, line(10.0))]),
            ("tree", Mark::Line, VERMILION, graph(tree)),
        ],
    })
}
