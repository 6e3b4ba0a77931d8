//! Code for microcontrollers, run on the host. `.ci/checks/firmware` runs it on emulators.

mod budget;
mod classes;
mod leaves;
mod numbers;
mod options;

use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, Tree, TreeBuilder};

/// A split of one feature, with these values on its left and right.
fn stump(feature: usize, threshold: f64, [left, right]: [&[f64]; 2]) -> Tree {
    let mut tree = TreeBuilder::new(0..left.len());
    tree.push(Node::split(Split::at_most(feature, threshold, Side::Right)), left);
    tree.push(Node::leaf(), left);
    tree.push(Node::leaf(), right);
    tree.finish().unwrap()
}

fn features(count: usize) -> Vec<Feature> {
    (0..count).map(|at| Feature::numeric(format!("f{at}"))).collect()
}

/// Each feature has one threshold, and adds its own bit to the value if it goes right.
fn bit_for_each(thresholds: &[f64]) -> Model {
    let tree =
        |(at, threshold): (usize, &f64)| stump(at, *threshold, [&[0.0], &[f64::from(1 << at)]]);
    let trees = thresholds.iter().enumerate().map(tree).collect();
    let targets = vec![Target::regression("y")];
    Model::new(ModelParts::new(features(thresholds.len()), targets, trees)).unwrap()
}
