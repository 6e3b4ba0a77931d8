//! Small models whose views can be worked out on paper, and large ones that strain them.

use treeforge_model::{Feature, Model, ModelParts, Node, Side, Split, Target, Tree, TreeBuilder};

use crate::support::Scratch;

/// A tree from each node's split, row count and value, in preorder.
pub(super) fn tree(nodes: impl IntoIterator<Item = (Option<Split>, u64, Vec<f64>)>) -> Tree {
    let mut builder = None;
    for (split, rows, value) in nodes {
        let node = Node { split, rows, weight: rows as f64, impurity: rows as f64 };
        builder.get_or_insert_with(|| TreeBuilder::new(0..value.len())).push(node, &value);
    }
    builder.unwrap().finish().unwrap()
}

/// A scratch folder that holds this model as `model.json`.
pub(super) fn saved(parts: ModelParts) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("model.json", Model::new(parts).unwrap().to_json());
    scratch
}

/// Small houses cost 10. Large ones cost 50 if they are of the first kind, and else 30.
pub(super) fn prices([size, kind, brick, price]: [&str; 4]) -> ModelParts {
    let features = vec![
        Feature { range: Some([1.0, 4.0]), ..Feature::numeric(size) },
        Feature::categorical(kind, [brick, "straw", "wood"].map(String::from).to_vec()),
    ];
    let tree = tree([
        (Some(Split::at_most(0, 2.5, Side::Left)), 8, vec![25.0]),
        (None, 4, vec![10.0]),
        (Some(Split::one_of(1, [0], Side::Right)), 4, vec![40.0]),
        (None, 2, vec![50.0]),
        (None, 2, vec![30.0]),
    ]);
    ModelParts::new(features, vec![Target::regression(price)], vec![tree])
}

pub(super) const PLAIN: [&str; 4] = ["size", "kind", "brick", "price"];
pub(super) const HOSTILE: [&str; 4] = ["<b>&'", "\x1b[2J\u{202e}", "=1\"\\\n", "</title><i>"];

/// The names as a CSV header, and then these lines.
pub(super) fn table(names: [&str; 4], lines: &str) -> String {
    let [size, kind, brick, price] = names.map(|name| format!("\"{}\"", name.replace('"', "\"\"")));
    format!("{size},{kind},{price}\n{}", lines.replace("brick", &brick))
}

/// A chain in which `x` up to `k` gives class `k`, for each of this many classes.
pub(super) fn chain(classes: usize) -> ModelParts {
    let mut builder = TreeBuilder::new(0..classes);
    for k in 0..classes {
        let node = |split, rows: usize| Node {
            split,
            rows: rows as u64,
            weight: rows as f64,
            impurity: 0.0,
        };
        if k + 1 < classes {
            let split = Split::at_most(0, k as f64, Side::Right);
            builder.push_entries(node(Some(split), classes - k), [(k, 1.0 / (classes - k) as f64)]);
        }
        builder.push_entries(node(None, 1), [(k, 1.0)]);
    }
    let target = Target::classification("y", (0..classes).map(|k| format!("c{k}")).collect());
    ModelParts::new(vec![Feature::numeric("x")], vec![target], vec![builder.finish().unwrap()])
}

#[track_caller]
pub(super) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text:.4000}");
    }
}

/// No character of the [`HOSTILE`] names reaches a terminal as a command.
#[track_caller]
pub(super) fn assert_harmless(text: &str) {
    assert!(!text.contains(['\x1b', '\u{202e}']) && !text.contains("\\\n"), "{text:.4000}");
}
