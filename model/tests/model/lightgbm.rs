//! LightGBM's rules, on small files written out here.

use treeforge_model::{ErrorKind, Importer, Model, Naming, ZERO_BAND};

use crate::{assert_each_refused, assert_refused, edited, import};

const FILE: &str = "tree
version=v4
num_tree_per_iteration=1
max_feature_idx=2
objective=regression
feature_names=a b c
feature_infos=[-2:2.5] [0.5:9] none

Tree=0
num_leaves=2
split_feature=0
threshold=-1
decision_type=2
left_child=-1
right_child=-2
leaf_value=10 20
is_linear=0

end of trees

pandas_categorical:null
";

const LEFT: f64 = 10.0;
const RIGHT: f64 = 20.0;

fn predictions<const N: usize>(edits: &[(&str, &str)], inputs: [f64; N]) -> [f64; N] {
    let model = import(FILE, edits).model;
    inputs.map(|x| model.predict(&[x, 0.0, 0.0])[0])
}

#[test]
fn each_missing_mode_routes_nan_and_zero_its_own_way() {
    let under =
        |decision| predictions(&[("type=2", decision)], [f64::NAN, 0.0, -ZERO_BAND, 1.0, -1.0]);
    assert_eq!(under("type=2"), [RIGHT, RIGHT, RIGHT, RIGHT, LEFT], "None");
    assert_eq!(under("type=6"), [LEFT, LEFT, LEFT, RIGHT, LEFT], "Zero");
    assert_eq!(under("type=10"), [LEFT, RIGHT, RIGHT, RIGHT, LEFT], "NaN");
}

#[test]
fn the_whole_zero_band_goes_where_zero_goes() {
    let inputs = [(-ZERO_BAND).next_down(), -ZERO_BAND, ZERO_BAND, ZERO_BAND.next_up()];
    let at = |threshold| predictions(&[("threshold=-1", threshold)], inputs);
    assert_eq!(at("threshold=-1.0000000180025095e-35"), [LEFT, RIGHT, RIGHT, RIGHT]);
    assert_eq!(at("threshold=0"), [LEFT, LEFT, LEFT, RIGHT]);
    assert_eq!(at("threshold=inf"), [LEFT; 4]);
}

const SET: [(&str, &str); 2] =
    [("threshold=-1", "threshold=0\ncat_boundaries=0 2\ncat_threshold=1 2"), ("type=2", "type=11")];

#[test]
fn members_of_a_set_go_left_and_missing_goes_right() {
    let inputs = [0.0, -0.5, 33.9, 1.0, 64.0, -1.0, f64::NAN];
    assert_eq!(predictions(&SET, inputs), [LEFT, LEFT, LEFT, RIGHT, RIGHT, RIGHT, RIGHT]);
}

#[test]
fn ranges_and_placeholder_names_are_recognised() {
    let model = import(FILE, &[]).model;
    assert_eq!((model.features[0].range, model.features[2].range), (Some([-2.0, 2.5]), None));
    assert!(!model.positional);
    assert!(import(FILE, &[("a b c", "Column_0 Column_1 Column_2")]).model.positional);
}

fn with_pandas(infos: &str, lists: &str) -> String {
    edited(FILE, &[("[-2:2.5] [0.5:9] none", infos), ("null", lists)])
}

fn categories(model: &Model) -> Vec<String> {
    model.features.iter().map(|feature| feature.categories.join("|")).collect()
}

#[test]
fn pandas_categories_find_their_columns() {
    for (infos, lists, expected) in [
        ("[0:1] -1:0:1 none", r#"[["x", "y"]]"#, ["", "x|y", ""]),
        ("[0:7] -1:0:1 [0:1]", "[[true, false], [5, 2.5]]", ["", "True|False", "5|2.5"]),
        ("-1:0:1 none -1:1:0", r#"[["a", "b"], ["c"], ["d", "e"]]"#, ["a|b", "c", "d|e"]),
        ("-1:0:9 [0.5:1] -1:1:0", "[[3, 4]]", ["", "", "3|4"]),
    ] {
        let file = with_pandas(infos, lists);
        assert_eq!(categories(&import(&file, &[]).model), expected, "{infos} {lists}");
    }
}

fn namings(model: &Model) -> Vec<Naming> {
    model.features.iter().map(|feature| feature.naming).collect()
}

#[test]
fn pandas_names_that_could_be_either_columns_are_not_guessed() {
    use Naming::{Guessed, Known, Unknown};
    for (list, doubt) in [(r#"[["low", "high"]]"#, Guessed), ("[[5, 7]]", Unknown)] {
        let file = with_pandas("[0:1] [0:1] [0:9]", list);
        let imported = import(&file, &[]);
        assert_eq!(categories(&imported.model), [""; 3]);
        assert_eq!(namings(&imported.model), [doubt, doubt, Known]);
        assert!(imported.notes[0].contains("which of \"a\", \"b\""), "{:?}", imported.notes);

        let mut named = Importer::new();
        named.set("categories", &format!("b={}", &list[1..list.len() - 1])).unwrap();
        for importer in [named, Importer::new().codes("a")] {
            let settled = importer.read(file.as_bytes()).unwrap();
            assert_eq!(settled.model.features[1].categories.len(), 2);
            assert_eq!((namings(&settled.model), settled.notes), (vec![Known; 3], vec![]));
        }
    }
    assert_refused(with_pandas("[0:9] [0:9] [0:9]", "[[1]]"), "lists do not fit the model's");
}

#[test]
fn a_threshold_between_fractions_rules_a_column_out() {
    let file = with_pandas("[0:1] [0:1] [0:9]", "[[5, 7]]");
    assert_eq!(categories(&import(&file, &[("=-1", "=0.37")]).model), ["", "5|7", ""]);
}

#[test]
fn a_list_that_fits_a_numeric_column_too_is_a_guess() {
    let file = edited(
        &with_pandas("-1:0:1 [0:1] [0:9]", "[[5, 7]]"),
        &[("threshold=-1", "threshold=0.5")],
    );
    let guess = import(&file, &[]);
    assert_eq!(categories(&guess.model), ["5|7", "", ""]);
    assert_eq!(guess.model.features[0].naming, Naming::Guessed);
    assert!(guess.notes[0].contains("would fit \"b\" too"), "{:?}", guess.notes);

    let read = |importer: Importer| importer.read(file.as_bytes());
    let moved = read(Importer::new().categories("b", ["5", "7"])).unwrap();
    assert_eq!((categories(&moved.model).join(","), moved.notes), (",5|7,".to_owned(), vec![]));
    let denied = read(Importer::new().codes("a")).unwrap().model;
    assert_eq!(namings(&denied), [Naming::Known, Naming::Unknown, Naming::Known]);
    let unprovable = import(&file, &[("-1:0:1", "-1:2:1"), ("[5, 7]", "[1, 2, 3]")]).model;
    assert_eq!(namings(&unprovable), [Naming::Unknown, Naming::Unknown, Naming::Known]);
    let reordered = read(Importer::new().categories("b", ["7", "5"]));
    assert_eq!(reordered.unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn files_from_before_2_0_5_are_refused_by_name() {
    assert_each_refused(FILE, &[("version=v4\n", "", "before LightGBM 2.0.5")]);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    assert_each_refused(
        FILE,
        &[
            (
                "is_linear=0",
                "is_linear=1",
                "linear leaves (LightGBM's linear_tree) are not supported",
            ),
            ("=regression", "=survival", "the LightGBM objective \"survival\" is not supported"),
            ("v4", "v5", "model version \"v5\" is not supported"),
        ],
    );
}

#[test]
fn damaged_files_name_the_place() {
    assert_each_refused(
        FILE,
        &[
            ("left_child=-1", "left_child=0", "tree 0: node 0: its child 0 is reached twice"),
            ("left_child=-1", "left_child=1", "tree 0: node 0: its child 1 is out of range"),
            ("left_child=-1", "left_child=-3", "tree 0: node 0: its child -3 is out of range"),
            ("split_feature=0", "split_feature=3", "tree 0: node 0: tests feature 3"),
            ("type=2", "type=12", "tree 0: node 0: unknown decision_type 12"),
            ("leaves=2", "leaves=99999999999", "tree 0: leaf_value has 2 entries"),
            ("10 20", "10 2O", "tree 0: leaf_value: entry 1: \"2O\" is not a number"),
            ("Tree=0", "Tree=1", "line 9: the file is damaged or cut short: expected `Tree=0`"),
            ("iteration=1", "iteration=2", "not a whole number of iterations of 2"),
            ("idx=2", "idx=3", "feature_names has 3 entries, but needs 4"),
            ("[0.5:9]", "[0.5;9]", "feature_infos: entry 1"),
        ],
    );
    assert_each_refused(
        &edited(FILE, &SET),
        &[
            ("threshold=0", "threshold=1", "tree 0: node 0: its set 1 is absent"),
            ("=0 2", "=0 3", "tree 0: cat_boundaries must ascend within cat_threshold"),
        ],
    );
}
