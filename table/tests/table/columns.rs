//! Each column is taken as a person would take it.

use super::*;
use treeforge_table::Task;

/// What the first column was left out for, if it was.
#[track_caller]
fn reason(name: &str, cell: impl Fn(usize) -> String) -> Option<String> {
    load(with_column(name, 40, cell)).left_out.pop().map(|column| column.reason)
}

fn categories(cells: &[&str], selection: &Selection) -> Vec<String> {
    let text = with_column("a", cells.len(), |row| cells[row].to_owned());
    let loaded = load_with(text, Format::default(), selection).unwrap();
    loaded.dataset.features()[0].names().unwrap().to_vec()
}

#[test]
fn counters_named_as_ids_are_left_out() {
    for name in ["id", "ID", "PassengerId", "passengerid", "row_id", "Id no", "index", "#", "No."] {
        assert_eq!(reason(name, |row| (7 * row % 40).to_string()).unwrap(), "a row counter or id");
    }
}

#[test]
fn other_counters_and_ids_that_repeat_are_features() {
    for name in ["X1", "time", "acid", "humid", "GRID", "uv_index", "day"] {
        assert_eq!(reason(name, |row| (row + 1).to_string()), None, "{name}");
    }
    assert_eq!(reason("store_id", |row| (row % 5).to_string()), None);
    assert_eq!(reason("index", |row| format!("{row}.5")), None);
}

#[test]
fn nearly_unique_text_is_left_out() {
    assert!(reason("name", |row| format!("n{}", row.min(30))).unwrap().contains("nearly unique"));
    let ticket = |row: usize| format!("{}{row}", ["PC ", "", ""][row % 3]);
    assert!(reason("ticket", ticket).unwrap().contains("nearly unique"));
    assert_eq!(feature_names(&load("id,name,a,y\nA1,Al,p,1\nA2,Bo,q,2\nA3,Cy,r,3\n")), ["a"]);
    assert_eq!(reason("town", |row| format!("t{}", row % 15)), None);
}

#[test]
fn dates_in_a_form_that_is_not_read_are_left_out() {
    for form in ["2024-01-D in the morning", "Jan-D", "24:D:00"] {
        let found = reason("when", |row| form.replace('D', &(13 + row % 3).to_string()));
        assert!(found.is_some_and(|reason| reason.starts_with("dates")), "{form}");
    }
}

#[test]
fn dates_saved_as_numbers_are_known_by_their_name() {
    assert!(reason("Sale date", |row| (45_000 + row).to_string()).is_some());
    assert!(reason("saleDate", |row| (20_240_100 + row % 9).to_string()).is_some());
    assert_eq!(reason("salary", |row| (45_000 + row).to_string()), None);
    assert_eq!(reason("days_to_date", |row| row.to_string()), None);
}

#[test]
fn labels_with_digits_are_categories() {
    for cells in [
        ["3G", "4G", "5G"],
        ["1st-4th", "5th-6th", "9th"],
        ["SI1", "VS2", "I1"],
        ["10-19", "20-29", "30-39"],
        ["May", "June", "July"],
        ["0", "a", "b"],
    ] {
        assert_eq!(categories(&cells, &Selection::target("y")).len(), 3, "{cells:?}");
    }
}

#[test]
fn an_empty_column_is_left_out() {
    assert_eq!(reason("a", |_| "NA".into()).unwrap(), "no values");
}

#[test]
fn chosen_features_are_kept_in_the_order_given() {
    let text = "id,\"a,b\",when,y\n1,5,2024-01-01,1\n2,6,2024-01-02,2\n";
    let selection =
        Selection { features: vec!["WHEN,id".into(), "a,b".into()], ..Selection::target("y") };
    let loaded = load_with(text, Format::default(), &selection).unwrap();
    assert_eq!(feature_names(&loaded), ["when", "id", "a,b"]);
}

#[test]
fn the_ways_of_typing_one_word_are_one_category() {
    let cells = ["male", "Male", "Male", "MALE", "Male.", "a", "A"];
    assert_eq!(categories(&cells, &Selection::target("y")), ["A", "Male", "a"]);
    let notes = load(with_column("a", 3, |row| cells[row].into())).notes;
    assert!(notes[0].contains("took \"male\" on line 2 as \"Male\""), "{notes:?}");
    let exact = Selection { categorical: list("a"), ..Selection::target("y") };
    assert_eq!(categories(&cells, &exact).len(), 6);
}

#[test]
fn codes_that_differ_in_case_stay_apart() {
    let cells = ["AA", "AAA", "Aa", "AaBb", "Aaa", "CO", "Co", "X7kq", "aaBB", "x7kq"];
    assert_eq!(categories(&cells, &Selection::target("y")), cells);
}

#[test]
fn numbers_as_categories_keep_their_zeros_and_sort_by_value() {
    let selection = Selection { categorical: list("a"), ..Selection::target("y") };
    assert_eq!(
        categories(&["10", "2.0", "2", "007", "1.10", "1.1"], &selection),
        ["1.1", "1.10", "2", "007", "10"]
    );
}

#[test]
fn text_and_flags_classify_and_other_numbers_regress() {
    let classes = |cells: [&str; 2], task| {
        let text = format!("a,y\n1,{}\n2,{}\n", cells[0], cells[1]);
        let selection = Selection { task, ..Selection::target("y") };
        load_with(text, Format::default(), &selection)
            .unwrap()
            .dataset
            .model_targets()
            .remove(0)
            .classes
    };
    assert_eq!(classes(["dog", "cat"], None), ["cat", "dog"]);
    assert_eq!(classes(["1.0", "0"], None), ["0", "1"]);
    assert!(classes(["1", "2"], None).is_empty());
    assert!(classes(["1", "0"], Some(Task::Regression)).is_empty());
    assert_eq!(classes(["10", "9"], Some(Task::Classification)), ["9", "10"]);
}

#[test]
fn rows_without_a_target_are_counted_and_leave_no_trace() {
    let loaded = load("a,y\nb,1\nc,\n,\nd,NA\ne,2\n");
    assert_eq!((loaded.dataset.n_rows(), loaded.rows_without_target), (2, 2));
    assert_eq!(loaded.dataset.features()[0].names().unwrap(), ["b", "e"]);
}

#[test]
fn weights_and_groups_are_not_features() {
    let (weight, group) = (Some("w".into()), Some("g".into()));
    let selection = Selection { weight, group, ..Selection::target("y") };
    let loaded =
        load_with("a,w,g,y\n1,2,q,1\n2,0.5,,2\n3,1,q,3\n", Format::default(), &selection).unwrap();
    assert_eq!(feature_names(&loaded), ["a"]);
    assert_eq!(loaded.dataset.weights().unwrap(), [2.0, 0.5, 1.0]);
    assert_eq!(loaded.dataset.groups().unwrap(), [0, 1, 0]);
}

#[test]
fn numbers_may_name_columns() {
    assert_eq!(feature_names(&load("7,2024,y\n1,2,3\n")), ["7", "2024"]);
    let loaded =
        load_with(",0,1,2\n0,5,6,7\n", Format::default(), &Selection::target("2")).unwrap();
    assert_eq!(loaded.dataset.row(0), [5.0, 6.0]);
}

#[test]
fn a_model_finds_every_spelling_where_training_put_it() {
    const TEXTS: [&str; 24] = [
        "3",
        "3.0",
        "03",
        "+3.0",
        "3.",
        "1",
        "1.0",
        "true",
        "True",
        "TRUE.",
        "male",
        "Male",
        "ＭＡＬＥ",
        "Zürich",
        "ZÜRICH",
        "Zu\u{308}rich",
        "A\u{a0}1",
        "A 1",
        "no",
        "No.",
        " no",
        "it's",
        "it\u{2019}s",
        "NA",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..400 {
        let mut cells = Vec::from_iter((0..6).map(|_| TEXTS[random.usize(..TEXTS.len())]));
        cells.extend([
            "b", "b", "b", "c", "c", "c", "d", "d", "e", "e", "f", "f", "g", "g", "h", "h",
        ]);
        let text = with_column("a", cells.len(), |row| cells[row].to_owned());
        let categorical = if round % 2 == 0 { list("a") } else { Vec::new() };
        let selection = Selection { categorical, features: list("a"), ..Selection::target("y") };
        let loaded = load_with(text, Format::default(), &selection).unwrap();
        let vocabulary = loaded.outline().vocabulary(0);
        for (row, cell) in cells.iter().enumerate() {
            let trained = Some(loaded.dataset.row(row)[0]).filter(|x| !x.is_nan());
            assert_eq!(
                vocabulary.find(cell).code().map(f64::from),
                trained,
                "{cell:?} in {cells:?}"
            );
        }
    }
}

#[test]
fn marks_for_a_missing_value_are_saved_for_generated_code() {
    let format = Format { na: vec!["-9,5".into(), "none".into()], ..Format::default() };
    let loaded = load_with("a;b;y\n0,5;p;1\n-9,50;none;2\n", format, &Selection::target("y"));
    let model = loaded.unwrap().outline();
    assert_eq!(model.missing_marks, ["-9,5", "none"]);
    assert_eq!(model.features[0].missing_values, [-9.5]);
    assert_eq!(model.features[0].range, Some([0.5, 0.5]));
    assert!(model.features[1].missing_values.is_empty());
}
