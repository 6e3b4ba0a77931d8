//! Places a tree's boxes so that none overlap, with each parent midway between its children.

use treeforge_model::Side;

use crate::tree::Placement;

/// Room between neighbours with one parent, and with different parents.
const SIBLING_GAP: f64 = 12.0;
const COUSIN_GAP: f64 = 20.0;

/// A box's centre or size: `across` its level, and `along` the way from the root to the leaves.
#[derive(Clone, Copy, Default)]
pub(super) struct Pair {
    pub(super) across: f64,
    pub(super) along: f64,
}

/// The two sides of a subtree on each of its levels, deepest first.
struct Contour {
    levels: Vec<[f64; 2]>,
    /// What to add to a side to measure it from the subtree's root.
    shift: f64,
}

/// The centre of each box, and the size of the whole. Boxes line up on their near edge.
pub(super) fn arrange(
    placements: &[Placement],
    sizes: &[Pair],
    level_gap: f64,
) -> (Vec<Pair>, Pair) {
    let mut thickness = vec![0.0_f64; placements.iter().map(|p| p.depth + 1).max().unwrap_or(0)];
    for (place, size) in placements.iter().zip(sizes) {
        thickness[place.depth] = thickness[place.depth].max(size.along);
    }
    let mut whole = Pair { across: 0.0, along: -level_gap };
    let mut starts = Vec::new();
    for thickness in thickness {
        starts.push(whole.along + level_gap);
        whole.along += level_gap + thickness;
    }

    let reach = reaches(placements, sizes);
    let mut centres: Vec<Pair> = Vec::with_capacity(placements.len());
    for (place, size) in placements.iter().zip(sizes) {
        let across = place.parent.map_or(0.0, |(parent, side)| {
            centres[parent].across + if side == Side::Left { -reach[parent] } else { reach[parent] }
        });
        centres.push(Pair { across, along: starts[place.depth] + size.along / 2.0 });
    }
    let near_sides = centres.iter().zip(sizes).map(|(at, size)| at.across - size.across / 2.0);
    let first = near_sides.fold(0.0, f64::min);
    for (centre, size) in centres.iter_mut().zip(sizes) {
        centre.across -= first;
        whole.across = whole.across.max(centre.across + size.across / 2.0);
    }
    (centres, whole)
}

/// How far each parent's children stand to either side of it.
fn reaches(placements: &[Placement], sizes: &[Pair]) -> Vec<f64> {
    let mut reaches = vec![0.0; placements.len()];
    // In reverse preorder, a parent finds its left subtree on top and its right one below.
    let mut subtrees: Vec<Contour> = Vec::new();
    for (at, place) in placements.iter().enumerate().rev() {
        let mut contour = Contour { levels: Vec::new(), shift: 0.0 };
        if place.is_open
            && let (Some(left), Some(right)) = (subtrees.pop(), subtrees.pop())
        {
            reaches[at] = distance(&left, &right) / 2.0;
            contour = join(left, right, reaches[at]);
        }
        let half = sizes[at].across / 2.0;
        contour.levels.push([-half - contour.shift, half - contour.shift]);
        subtrees.push(contour);
    }
    reaches
}

/// The least distance between two subtrees' roots that keeps them clear on every level.
fn distance(left: &Contour, right: &Contour) -> f64 {
    let gaps = std::iter::once(SIBLING_GAP).chain(std::iter::repeat(COUSIN_GAP));
    let levels = left.levels.iter().rev().zip(right.levels.iter().rev());
    let needs = levels.zip(gaps).map(|((a, b), gap)| a[1] + left.shift + gap - b[0] - right.shift);
    needs.fold(0.0, f64::max)
}

/// Folds the shallower contour into the deeper one, so that the work stays linear on a chain.
fn join(mut left: Contour, mut right: Contour, reach: f64) -> Contour {
    left.shift -= reach;
    right.shift += reach;
    let (mut deep, shallow, side) =
        if left.levels.len() >= right.levels.len() { (left, right, 1) } else { (right, left, 0) };
    for (level, other) in deep.levels.iter_mut().rev().zip(shallow.levels.iter().rev()) {
        level[side] = other[side] + shallow.shift - deep.shift;
    }
    deep
}
