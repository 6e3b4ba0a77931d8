//! The last pass. It drops the nodes that the others cut off, and sets depths and shares.

use crate::lower::forest::{Node, Split, Tree};

pub(super) fn renumber(tree: &mut Tree) {
    let mut kept: Vec<Node> = Vec::with_capacity(tree.nodes.len());
    let mut pending = vec![(0, 0, 1.0, None)];
    while let Some((old, depth, share, right_of)) = pending.pop() {
        let at = kept.len();
        if let Some(parent) = right_of
            && let Node { split: Some(split), .. } = &mut kept[parent]
        {
            split.children = [parent + 1, at];
        }
        let split = tree.nodes[old].split.take();
        if let Some(Split { children: [left, right], .. }) = split {
            let (left_weight, right_weight) = (tree.nodes[left].share, tree.nodes[right].share);
            let part = left_weight / (left_weight + right_weight);
            let part = if part.is_nan() { 0.5 } else { part };
            pending.push((right, depth + 1, share * (1.0 - part), Some(at)));
            pending.push((left, depth + 1, share * part, None));
        }
        kept.push(Node { split, payload: tree.nodes[old].payload, depth, share });
    }
    tree.nodes = kept;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lower::samples::{outline, tree};

    #[test]
    fn what_is_cut_off_goes_and_weights_become_shares() {
        let mut tree = tree("x0<=5 x0<=2 1 2 x0<=7 3 4");
        (tree.nodes[1].split, tree.nodes[1].share) = (None, 3.0);
        (tree.nodes[5].share, tree.nodes[6].share) = (0.0, 0.0);
        renumber(&mut tree);
        assert_eq!(outline(&tree), "x0<=5 0 x0<=7 3 4");
        let found: Vec<_> = tree.nodes.iter().map(|node| (node.depth, node.share)).collect();
        assert_eq!(found, [(0, 1.0), (1, 0.75), (1, 0.25), (2, 0.125), (2, 0.125)]);
    }
}
