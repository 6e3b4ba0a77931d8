//! Categories, classes and columns are matched by one rule, and no name is guessed.

use treeforge_model::{ErrorKind, Link, Naming};

use super::*;

/// Categories that trimming, or a mark for a missing value, would hide.
pub(super) const ALIKE: [&str; 9] = ["a", "a ", " a", "\tno", "no", "", "NA", "b\rc", "b\nc"];

/// A model that adds 1, 2, 4 and so on for each of these features that is positive.
fn bit_teller(names: &[&str]) -> ModelParts {
    let stump = |at: usize| {
        let mut tree = TreeBuilder::new(0..1);
        tree.push(Node::split(Split::at_most(at, 0.0, Side::Left)), &[0.0]);
        tree.push(Node::leaf(), &[0.0]);
        tree.push(Node::leaf(), &[f64::from(1 << at)]);
        tree.finish().unwrap()
    };
    let features = names.iter().copied().map(Feature::numeric).collect();
    ModelParts::new(features, vec![Target::regression("y")], (0..names.len()).map(stump).collect())
}

/// Checks that a table's cells could mean two things, and that the way to settle it is named.
#[track_caller]
fn assert_names_are_asked_for(scratch: &Scratch, table: &str) {
    scratch.write("t.csv", table);
    let error = predict_in_library(scratch, "t.csv").unwrap_err();
    assert_mentions(&error.to_string(), &["`categories = c=a,b,c`", "`codes = c`"]);
    assert_fails(
        scratch,
        "predict model.json t.csv",
        1,
        &["t.csv", "--categories c=a,b,c", "--codes c"],
    );
}

#[test]
fn an_exact_match_comes_before_trimming_and_marks() {
    let scratch = Scratch::new();
    save(&scratch, code_teller(&ALIKE));
    let codes = Vec::from_iter((0..ALIKE.len() as u32).map(f64::from));
    let lines: [fn(&str) -> String; 6] = [
        |c| format!("{c},0\n"),
        |c| format!("0,{c}\n"),
        |c| format!("0,{c}\r\n"),
        |c| format!("\"0\",{c}\r\n"),
        |c| format!("0,\"{}\"\r\n", c.trim_matches('"')),
        |c| format!("0,  \"{}\" \n", c.trim_matches('"')),
    ];
    for line in lines {
        let cells = ALIKE.map(|c| if c.starts_with('b') { format!("\"{c}\"") } else { c.into() });
        let header = line("c").replace('0', "other");
        scratch.write("t.csv", header + &String::from_iter(cells.iter().map(|c| line(c))));
        assert_eq!(predicted_numbers(&scratch, "t.csv"), codes, "{:?}", line("c"));
    }
    scratch.write("t.csv", "c,other\n  no,0\n?,0\nz,0\n");
    assert_eq!(predicted_numbers(&scratch, "t.csv"), [4.0, -1.0, -1.0]);
}

#[test]
fn each_feature_finds_its_own_column() {
    let scratch = Scratch::new();
    save(&scratch, bit_teller(&["lag 1", "lag -1", "PM 2.5", "PM 25", "a", "a "]));
    let rows = "0,0,0,0,0,1\n0,0,0,0,1,0\n0,0,0,1,0,0\n0,0,1,0,0,0\n0,1,0,0,0,0\n1,0,0,0,0,0\n";
    for header in ["a ,a,PM 25,PM 2.5,lag -1,lag 1", "a ,a,pm_25,pm_2.5,Lag_-1,LAG_1"] {
        scratch.write("t.csv", format!("{header}\n{rows}"));
        assert_eq!(predicted_numbers(&scratch, "t.csv"), [1.0, 2.0, 4.0, 8.0, 16.0, 32.0]);
    }
    // LightGBM writes an underscore for each space.
    save(&scratch, bit_teller(&["lag_1", "lag_-1", "PM_2.5", "PM_25"]));
    scratch.write("t.csv", format!("a,b,PM 25,PM 2.5,lag -1,lag 1\n{rows}"));
    assert_eq!(predicted_numbers(&scratch, "t.csv"), [1.0, 2.0, 4.0, 8.0, 0.0, 0.0]);

    save(&scratch, bit_teller(&["lag 1"]));
    scratch.write("t.csv", "lag -1,y\n1,1\n");
    assert_eq!(predict_in_library(&scratch, "t.csv").unwrap_err().kind(), ErrorKind::Data);
    assert_fails(&scratch, "predict model.json t.csv", 1, &["no column \"lag 1\""]);
}

#[test]
fn a_brand_named_total_is_no_row_of_totals() {
    let brand =
        |row: usize| if row < 3000 || row == 40_000 { "Total" } else { ["Shell", "Esso"][row % 2] };
    let lines = (0..40_001).map(|row| format!("{},{},{}\n", brand(row), row % 7, brand(row).len()));
    let scratch = Scratch::new();
    scratch.write("t.csv", "brand,x,y\n".to_owned() + &String::from_iter(lines));
    assert_eq!(trained(&scratch, "t.csv").features[0].categories, ["Esso", "Shell", "Total"]);
    assert_eq!(train(&scratch, "t.csv --target y --ignore brand --max-depth 1").features.len(), 1);

    trained(&scratch, "t.csv");
    scratch.write("few.csv", "brand,x,y\nEsso,1,4\nShell,1,5\nTotal,1,5\n");
    assert_eq!(score_in_library(&scratch, "few.csv").unwrap(), 3);
    assert_eq!(json(&scratch, "eval model.json few.csv --json")["rows"], 3);
    assert_untrainable(&scratch, "few.csv", "line 4: the last row looks like totals");
}

#[test]
fn unknown_category_names_stop_a_table_unless_no_split_tests_them() {
    let scratch = Scratch::new();
    let mut model = bit_teller(&["c"]);
    model.features[0].naming = Naming::Unknown;
    save(&scratch, model);
    assert_names_are_asked_for(&scratch, "c\n1\n");
    assert_eq!(predict_in_library(&scratch, "t.csv").unwrap_err().kind(), ErrorKind::Ambiguous);

    let mut model = bit_teller(&["x"]);
    model.features.push(Feature { naming: Naming::Unknown, ..Feature::numeric("c") });
    save(&scratch, model);
    scratch.write("t.csv", "x,c\n1,low\n");
    assert_eq!(predicted_numbers(&scratch, "t.csv"), [1.0]);
}

#[test]
fn guessed_category_names_stop_a_table_whose_cells_disprove_them() {
    let scratch = Scratch::new();
    let mut model = code_teller(&["low", "high"]);
    model.features.push(Feature::categorical("d", strings(&["red", "blue"])));
    model.features.iter_mut().for_each(|feature| feature.naming = Naming::Guessed);
    save(&scratch, model);
    scratch.write("t.csv", "c,d\nhigh,red\nmiddle,red\n");
    assert_eq!(predicted_numbers(&scratch, "t.csv"), [1.0, -1.0]);
    for cell in ["1", "True", "red"] {
        assert_names_are_asked_for(&scratch, &format!("c,d\n{cell},blue\n"));
    }

    let mut model = bit_teller(&["c"]);
    model.features[0].naming = Naming::Guessed;
    save(&scratch, model);
    assert_names_are_asked_for(&scratch, "c\nlow\n");
}

#[test]
fn a_class_index_cannot_pass_for_a_label() {
    let scratch = Scratch::new();
    let classes = Target::classification("y", strings(&["0", "1"]));
    let targets = vec![Target { unlabelled: true, cutoff: Some(0.5), ..classes }];
    save(
        &scratch,
        ModelParts { targets, link: Link::Sigmoid { scale: 1.0 }, ..bit_teller(&["x"]) },
    );
    scratch.write("t.csv", "x,y\n0,0\n1,1.0\n");
    assert_eq!(predicted(&scratch, "t.csv"), "class_index\n0\n1\n");
    assert_eq!(json(&scratch, "eval model.json t.csv --json")["accuracy"], 1.0);

    for table in ["x,y\n0,1\n1,2\n", "x,y\n0,No\n1,Yes\n"] {
        scratch.write("t.csv", table);
        assert_eq!(score_in_library(&scratch, "t.csv").unwrap_err().kind(), ErrorKind::Ambiguous);
        assert_fails(&scratch, "eval model.json t.csv", 1, &["is a label", "--classes"]);
    }
}

#[test]
fn a_numeric_mark_for_a_gap_holds_without_the_reader() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,y\n1,0\n2,0\n3,5\n-999,5\n");
    let model = train(&scratch, "t.csv --target y --prune none --na -999");
    assert_eq!([1.0, -999.0].map(|x| model.predict(&[x])[0]), [0.0, 5.0]);
}
