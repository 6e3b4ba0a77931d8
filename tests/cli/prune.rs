use super::*;

#[test]
fn the_path_lists_each_penalty() {
    let printed = fitted(STEPS).treeforge("prune model.json --path").succeeds();
    assert_eq!(printed.stdout, "alpha,leaves,impurity\n0.0,4,0.0\n0.5,2,1.0\n25.0,1,26.0\n");
}

#[test]
fn a_saved_tree_is_pruned_as_training_prunes_it() {
    let scratch = fitted(STEPS);
    // These rows lie at the means of the two halves, so the lower splits only add error.
    scratch.write("held.csv", "y,x\n1,1\n1,2\n11,3\n11,4\n");
    for rule in ["--ccp-alpha 1", "--validation held.csv"] {
        train(&scratch, "steps.csv --target y --prune none");
        scratch.treeforge(&format!("prune model.json {rule} -o pruned.json")).succeeds();
        let printed = scratch.treeforge("predict pruned.json steps.csv").succeeds();
        assert_eq!(printed.stdout, "y\n1.0\n1.0\n11.0\n11.0\n");
        let pruned = Model::load(scratch.path("pruned.json")).unwrap();
        assert_eq!(train(&scratch, &format!("steps.csv --target y {rule}")).trees, pruned.trees);
    }
}

#[test]
fn it_takes_one_rule_and_one_tree() {
    let scratch = fitted(STEPS);
    assert_fails(&scratch, "prune model.json", 2, &["--path"]);
    assert_fails(&scratch, "prune model.json --path --ccp-alpha 1", 2, &["cannot be used"]);
    assert_fails(&scratch, "prune model.json --ccp-alpha -1", 2, &["from 0 up"]);
    train(&scratch, "steps.csv --target y --trees 2");
    assert_fails(&scratch, "prune model.json --path", 1, &["model.json: ", "tree"]);
}
