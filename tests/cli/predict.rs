use super::*;

#[track_caller]
fn predict(scratch: &Scratch, table: &str, flags: &str) -> crate::support::Printed {
    scratch.write("new.csv", table);
    scratch.treeforge(&format!("predict model.json new.csv {flags}")).succeeds()
}

#[test]
fn every_number_is_the_interpreters_in_the_rows_order() {
    let scratch = folder();
    let model =
        train(&scratch, "houses.csv --target price --features area_m2,distance_km --trees 3");
    // Enough rows for several blocks.
    let mut random = fastrand::Rng::with_seed(1);
    let rows = Vec::from_iter((0..12_000).map(|_| [250.0 * random.f64(), 30.0 * random.f64()]));
    let lines = rows.iter().map(|[area, distance]| format!("{distance},other,{area}\n"));
    let table = "distance_km,extra,area_m2\n".to_owned() + &String::from_iter(lines);

    let printed = predict(&scratch, &table, "--threads 2").stdout;
    let (header, numbers) = printed.split_once('\n').unwrap();
    assert_eq!(header, "price");
    let numbers = numbers.lines().map(|line| line.parse::<f64>().unwrap());
    assert!(numbers.eq(rows.iter().map(|row| model.predict(row)[0])));
}

#[test]
fn a_classifier_prints_classes_and_on_request_probabilities() {
    let scratch = fitted("x,y\n1,cat\n1,cat\n1,cat\n1,dog\n2,dog\n");
    assert_eq!(predict(&scratch, "x\n2\n1\n", "").stdout, "y\ndog\ncat\n");
    assert_eq!(predict(&scratch, "x\n1\n", "--proba").stdout, "y,p_cat,p_dog\ncat,0.75,0.25\n");
    assert_eq!(predict(&scratch, "x\n", "").stdout, "y\n");
}

#[test]
fn several_targets_each_have_their_columns() {
    let scratch = folder();
    scratch.write("t.csv", "x,a,b\n1,p,0\n2,q,1\n");
    train(&scratch, "t.csv --target a,b --prune none");
    let expected = "a,b,p_a_p,p_a_q,p_b_0,p_b_1\nq,1,0.0,1.0,0.0,1.0\n";
    assert_eq!(predict(&scratch, "x\n2\n", "--proba").stdout, expected);
}

#[test]
fn an_imported_model_goes_by_position_and_has_raw_scores() {
    let scratch = folder();
    let file = repository("tests/imports/fixtures/xgboost-binary-logistic.json");
    let mut parts = Model::load(file).unwrap().into_parts();
    parts.positional = true;
    let model = Model::new(parts).unwrap();
    model.save(scratch.path("model.json")).unwrap();

    let row = vec![f64::NAN; model.features.len()];
    let printed =
        predict(&scratch, &vec!["NA"; row.len()].join(","), "--no-header --proba --raw").stdout;
    let (header, line) = printed.trim_end().split_once('\n').unwrap();
    assert!(header.ends_with(",p_0,p_1,raw"), "{header}");
    let numbers = Vec::from_iter(line.split(',').skip(1).map(|cell| cell.parse::<f64>().unwrap()));
    assert_eq!(numbers, [model.predict(&row), model.predict_raw(&row)].concat());
}

#[test]
fn unseen_categories_and_rows_out_of_range_are_counted() {
    let scratch = fitted("x,c,y\n1,a,1\n2,b,2\n3,a,3\n");
    let printed = predict(&scratch, "x,c\n9,a\n2,z\n0,z\n", "");
    assert_eq!(printed.stdout.lines().count(), 4);
    assert_mentions(
        &printed.stderr,
        &["c: 2 rows with an unseen category", "2 of 3 rows outside the training range", "x 2"],
    );
}

#[test]
fn only_a_column_that_a_split_tests_must_be_there() {
    let scratch = fitted("x,flat,y\n1,5,1\n2,5,2\n");
    let printed = predict(&scratch, "x\n2\n", "");
    assert_eq!(printed.stdout, "y\n2.0\n");
    assert_mentions(&printed.stderr, &["no column for \"flat\""]);
    scratch.write("new.csv", "flat,z\n5,1\n");
    assert_fails(&scratch, "predict model.json new.csv", 1, &["new.csv: there is no column \"x\""]);
}

#[test]
fn marks_for_missing_values_carry_over_from_training() {
    let scratch = folder();
    scratch.write("t.csv", "x,y\n1,0\n2,4\n-999,4\n");
    train(&scratch, "t.csv --target y --na -999 --prune none");
    assert_eq!(predict(&scratch, "x\n-999\n-5\n", "").stdout, "y\n4.0\n0.0\n");
}

#[test]
fn class_names_stay_text_in_a_spreadsheet() {
    let scratch =
        fitted("x,y\n1,=1+1\n2,@SUM(A1)\n3,-2+3\n4,-2\n5,\"a,\"\"b\"\"\"\n6,+\n7,<=50K\n");
    let expected = "y\n'=1+1\n'@SUM(A1)\n'-2+3\n-2\n\"a,\"\"b\"\"\"\n+\n<=50K\n";
    assert_eq!(scratch.treeforge("predict model.json table.csv").succeeds().stdout, expected);
}

#[test]
fn failures_print_no_rows() {
    let scratch = fitted(STEPS);
    scratch.write("bad.csv", "x\n1\ntwo\n");
    scratch.write("cut.json", &scratch.read("model.json")[..90]);
    assert_fails(&scratch, "predict model.json bad.csv", 1, &["bad.csv: line 3, column 1"]);
    assert_fails(&scratch, "predict cut.json steps.csv", 1, &["cut.json: "]);
    assert_fails(&scratch, "predict model.json steps.csv --proba", 2, &["classifier"]);
    let mut both = scratch.treeforge("predict - -");
    both.stdin(fs::File::open(scratch.path("model.json")).unwrap());
    assert_mentions(&both.exits_with(2).stderr, &["only one input"]);
}

#[test]
fn a_column_that_is_empty_throughout_is_pointed_out() {
    let scratch = fitted(STEPS);
    let notes = |last: &str| {
        scratch.write("new.csv", format!("id,x\n{}b,{last}\n", "a,\n".repeat(20)));
        scratch.treeforge("predict model.json new.csv").succeeds().stderr
    };
    assert_eq!([notes("NA"), notes("2")], ["note: no row has a value for \"x\"\n", ""]);
}
