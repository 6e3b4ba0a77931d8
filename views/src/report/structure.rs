//! The sections that need only the model: its tree and its importances.

use maud::{Markup, html};
use treeforge_model::Model;
use treeforge_model::prose::count;

use super::folding::folding_tree;
use super::pieces::{self, Bar};
use crate::colour::{BLUE, Colour, GREY};
use crate::tree::{Legend, Outline, depth_within, svg};
use crate::words::Room;
use crate::words::numbers::whole_percent;

const PICTURE_NODES: usize = 17;
const PICTURE_DEPTH: usize = 4;
const FOLDING_NODES: usize = 4000;
/// Well within the nesting that browsers allow.
const FOLDING_DEPTH: usize = 60;
const MOST_BARS: usize = 15;

pub(super) fn tree(model: &Model, index: usize) -> Markup {
    let outline = |nodes, deepest: usize| {
        Outline::new(model, index, depth_within(&model.trees[index], nodes).min(deepest))
    };
    let mut wide = outline(PICTURE_NODES, PICTURE_DEPTH);
    let mut narrow = outline(PICTURE_NODES, 1);
    let mut tree = outline(FOLDING_NODES, FOLDING_DEPTH);
    // A colour means one thing throughout: a class in the picture, or a place in the whole range.
    let legend = match &wide.scale.legend {
        Legend::Classes(_) => wide.scale.legend.clone(),
        Legend::Values(..) => tree.scale.legend.clone(),
    };
    for outline in [&mut wide, &mut narrow, &mut tree] {
        outline.scale.legend = legend.clone();
    }

    let heading = if model.trees.len() == 1 { "The tree" } else { "One of the trees" };
    let lead = "A band is as wide as its share of the training data. Below the picture, click a \
        line to fold or unfold it.";
    let body = html! {
        // The style sheet shows one of these: a phone has room for the first split only.
        div.picture.wide { (svg::picture(&wide)) }
        div.picture.narrow { (svg::picture(&narrow)) }
        h3 { "Branch by branch " small { (tree.subtitle()) } }
        (folding_tree(&tree))
    };
    pieces::section(heading, lead, body)
}

/// The features that any split uses, the most important first.
pub(super) fn ranking(model: &Model) -> Vec<usize> {
    let (shares, used) = (model.importances(), model.used_features());
    let mut features: Vec<usize> = (0..used.len()).filter(|&at| used[at]).collect();
    features.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
    features
}

pub(super) fn importances(model: &Model) -> Markup {
    let bars = feature_bars(model, &model.importances(), whole_percent, BLUE);
    if bars.is_empty() {
        return html! {};
    }
    let lead = "Each feature's share of the training error that the splits remove.";
    pieces::section("Importances", lead, pieces::bars(&bars, 0.0))
}

/// A bar for each feature that has any length, the longest first. The shortest may share one.
pub(super) fn feature_bars(
    model: &Model,
    lengths: &[f64],
    caption: impl Fn(f64) -> String,
    colour: Colour,
) -> Vec<Bar> {
    let mut order: Vec<usize> = (0..lengths.len()).filter(|&at| lengths[at] > 0.0).collect();
    order.sort_by(|&a, &b| lengths[b].total_cmp(&lengths[a]));
    let rest = if order.len() > MOST_BARS { order.split_off(MOST_BARS - 1) } else { Vec::new() };
    let bar = |name, length| Bar { name, length, caption: caption(length), colour };
    let named =
        order.iter().map(|&at| bar(Room::LINE.label(&model.features[at].name), lengths[at]));
    let others = (!rest.is_empty()).then(|| {
        let sum = rest.iter().map(|&at| lengths[at]).sum();
        Bar { colour: GREY, ..bar(format!("the other {}", count(rest.len())), sum) }
    });
    named.chain(others).collect()
}
