use super::*;

const FOREST: &str = "train penguins.csv --target species --trees 6";

fn part(scratch: &Scratch, name: &str, arguments: &str) {
    scratch.treeforge(&format!("{FOREST} {arguments} -o {name}")).succeeds();
}

#[test]
fn merged_parts_are_the_forest_of_one_run() {
    let scratch = folder();
    let whole = scratch.treeforge(&format!("{FOREST} -o -")).succeeds();
    assert_mentions(&whole.stderr, &["6 trees", "(out-of-bag)"]);
    part(&scratch, "a", "--tree-range 0..1");
    part(&scratch, "b", "--tree-range 1..4");
    part(&scratch, "c", "--tree-range 4..6");
    assert_mentions(&scratch.treeforge("merge c a -o ac").succeeds().stderr, &["still missing"]);
    let merged = scratch.treeforge("merge ac b -o -").succeeds();
    assert!(merged.stdout == whole.stdout && !merged.stderr.contains("missing"));
}

#[test]
fn parts_that_do_not_belong_together_are_refused() {
    let scratch = folder();
    part(&scratch, "a", "--tree-range 0..3");
    for (arguments, cause) in [
        ("--tree-range 2..6", "overlap"),
        ("--tree-range 3..6 --seed 1", "other options"),
        ("--tree-range 3..6 --ignore year", "other data"),
    ] {
        part(&scratch, "b", arguments);
        assert_fails(&scratch, "merge a b -o -", 1, &[cause]);
    }
}
