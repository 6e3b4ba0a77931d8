//! A tree as nested `<details>` elements, which fold without a script.

use std::iter::Peekable;

use maud::{Markup, html};

use super::pieces::bar;
use crate::tree::{Outline, Placement};
use crate::words::Room;

/// Nodes above this depth start unfolded.
const UNFOLDED_DEPTH: usize = 2;

/// The outline must be shallow, since this recurses as a browser does.
pub(super) fn folding_tree(tree: &Outline) -> Markup {
    let mut nodes = tree.placements.iter().copied().peekable();
    html! { div.scroll { div.folding { (branches(tree, &mut nodes, 0)) } } }
}

/// The next nodes in preorder that stand at this depth, each with all that is below it.
fn branches(
    tree: &Outline,
    nodes: &mut Peekable<impl Iterator<Item = Placement>>,
    depth: usize,
) -> Markup {
    html! {
        @while let Some(node) = nodes.next_if(|node| node.depth == depth) {
            @if node.is_open {
                details open[depth < UNFOLDED_DEPTH] {
                    summary { (line(tree, node)) }
                    (branches(tree, nodes, depth + 1))
                }
            } @else {
                div.leaf { (line(tree, node)) } "\n"
            }
        }
    }
}

fn line(tree: &Outline, node: Placement) -> Markup {
    let card = tree.card(node, Room::LINE);
    let (test, extra) = card.condition();
    html! {
        span.test { (test) small { (extra) } }
        span.facts {
            b { (card.value.phrases.join(", ")) }
            (bar(&card.value.mix))
            small { (Vec::from_iter(card.details()).join(" · ")) }
        }
    }
}
