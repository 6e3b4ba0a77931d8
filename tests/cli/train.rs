use treeforge_model::Precision;

use super::*;

#[test]
fn the_summary_says_what_each_column_was_taken_as() {
    let scratch = folder();
    let rows = scratch
        .read("penguins.csv")
        .lines()
        .skip(1)
        .zip(1..)
        .fold(String::new(), |rows, (row, n)| rows + &format!("{n},bird {n},{row}\n"));
    let header = "Palmer Station\nid,name,species,island,bill,depth,flipper,mass,sex,year\n";
    scratch.write("birds.csv", format!("{header}{rows}345,stray,NA,Dream,1,1,1,1,male,2007\n"));
    let printed = scratch.treeforge("train birds.csv --target Species -o model.json").succeeds();
    assert_eq!(printed.stdout, "");
    assert_mentions(
        &printed.stderr,
        &[
            "rows         344, and 1 with no target left out",
            "target       species (3 classes: Adelie, Chinstrap, Gentoo)",
            "numeric      bill, depth, flipper, mass, year",
            "categorical  island (3), sex (2)",
            "left out     id: a row counter or id",
            "left out     name: nearly unique text",
            "pruned from",
            "10-fold stratified cross-validation",
            "44.2% for the commonest class",
            "top features flipper",
            "note: skipped line 1",
        ],
    );
}

#[test]
fn it_says_when_a_line_beats_the_tree() {
    let scratch = folder();
    let summary = |y: fn(i32) -> i32| {
        let rows = (0..60).map(|x| format!("{x},{}\n", y(x)));
        scratch.write("t.csv", "x,y\n".to_owned() + &String::from_iter(rows));
        scratch.treeforge("train t.csv --target y -o model.json").succeeds().stderr
    };
    assert_mentions(&summary(|x| 3 * x + x % 2), &["note: a linear model beats this model"]);
    assert!(!summary(|x| 9 * i32::from((20..40).contains(&x))).contains("beats"));
}

#[test]
fn the_summary_names_what_looks_wrong_with_a_target() {
    let scratch = folder();
    let summary = |options: &str, y: fn(i64, i64) -> i64| {
        let rows = (0..60).map(|row| (row * 37 % 61, row * row % 17));
        let rows =
            rows.map(|(net, tax)| format!("{net},{tax},{},{}\n", net * tax % 7, y(net, tax)));
        scratch.write("t.csv", "net,tax,other,y\n".to_owned() + &String::from_iter(rows));
        let command =
            format!("train t.csv --target y --features net,tax,other -o m.json {options}");
        scratch.treeforge(&command).succeeds().stderr
    };
    let sum = summary("", |net, tax| net + tax);
    assert_mentions(&sum, &["a linear formula in net, tax gives y exactly", "with --ignore"]);
    assert!(!sum.contains("smooth trend"));
    let wild = summary("", |net, tax| if net == 37 { 999_999_999 } else { net * tax });
    assert_mentions(&wild, &["999999999 in training row 2,"]);

    let coded = |net, _| 1 + i64::from(net > 30);
    assert_mentions(&summary("", coded), &["y holds only 1, 2", "--task classification"]);
    assert!(!summary("--task regression", coded).contains("--task"));
}

#[test]
fn every_forest_shows_a_score_and_the_baselines() {
    let scratch = folder();
    for (options, method) in [
        ("", "(out-of-bag)"),
        ("--extra-trees", "stratified cross-validation"),
        ("--group year", "grouped cross-validation"),
        ("--time-ordered", "time-ordered cross-validation"),
    ] {
        let command =
            format!("train penguins.csv --target species --trees 4 --folds 3 {options} -o m");
        let summary = scratch.treeforge(&command).succeeds().stderr;
        assert_mentions(&summary, &[method, "for a linear model", "splits       try"]);
    }
}

#[test]
fn a_table_with_each_row_twice_gets_the_same_tree_and_score() {
    let scratch = folder();
    let penguins = scratch.read("penguins.csv");
    let with_ids = penguins.lines().enumerate().map(|(row, line)| match row {
        0 => format!("id,name,{line}\n"),
        _ => format!("{row},bird {row},{line}\n"),
    });
    let once = String::from_iter(with_ids);
    scratch.write("once.csv", &once);
    scratch.write("twice.csv", once.clone() + once.split_once('\n').unwrap().1);
    let [once, twice] = ["once", "twice"].map(|name| {
        scratch.treeforge(&format!("train {name}.csv --target species -o m")).succeeds().stderr
    });
    let lines = once.lines().filter(|line| line.starts_with("model") || line.starts_with("score"));
    assert_mentions(&twice, &Vec::from_iter(lines.chain(["688, with 344 copies of other rows"])));
    assert_eq!(
        Model::from_bytes(scratch.read("m").as_bytes()).unwrap().trees[0].nodes()[0].rows,
        688
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_table_too_large_for_memory_is_an_error() {
    let endless = r#"ulimit -v 150000; (echo a,b,c,y; yes 1,2,3,4) | "$0" "$@""#;
    let scratch = folder();
    let mut shell = scratch.command("sh");
    shell.env("MALLOC_ARENA_MAX", "1");
    shell.args(["-c", endless, env!("CARGO_BIN_EXE_treeforge")]);
    shell.args("train - --target y --threads 1 -o -".split(' '));
    assert_mentions(&shell.exits_with(1).stderr, &["error: out of memory"]);
}

#[test]
fn every_option_reaches_the_trainer() {
    let scratch = folder();
    let tree = train(
        &scratch,
        "houses.csv --target price --criterion poisson --max-depth 3 \
        --min-samples-split 0.1 --min-samples-leaf 5 --max-features sqrt --max-leaf-nodes 6 \
        --min-impurity-decrease 0.5 --monotonic area_m2=increasing --precision f64 --seed 7 \
        --prune cv-1se --folds 3 --time-ordered --shrinkage 2",
    );
    let forest = train(
        &scratch,
        "penguins.csv --target species --class-weight balanced --trees 3 \
        --extra-trees --bootstrap true --ccp-alpha 0.01",
    );
    assert_mentions(
        &treeforge_model::Json::object(tree.training.parameters.clone()).to_string(),
        &[
            r#""criterion":"poisson""#,
            r#""max_depth":3"#,
            r#""min_samples_split":"0.1""#,
            r#""min_samples_leaf":"5""#,
            r#""max_features":"sqrt""#,
            r#""max_leaf_nodes":6"#,
            r#""min_impurity_decrease":0.5"#,
            r#""area_m2":"increasing""#,
            r#""seed":7"#,
            r#""prune":"cv-1se""#,
            r#""folds":3"#,
            r#""time_ordered":true"#,
            r#""shrinkage":2.0"#,
        ],
    );
    assert_eq!(tree.input_precision, Precision::F64);
    assert_mentions(
        &treeforge_model::Json::object(forest.training.parameters.clone()).to_string(),
        &[
            r#""class_weight":"balanced""#,
            r#""trees":3"#,
            r#""extra_trees":true"#,
            r#""bootstrap":true"#,
            r#""prune":"0.01""#,
        ],
    );
}

#[test]
fn columns_take_the_parts_that_they_are_given() {
    let scratch = folder();
    let names = |model: &Model| Vec::from_iter(model.features.iter().map(|f| f.name.clone()));
    let model = train(
        &scratch,
        "houses.csv --target price,area_m2 --features garden,2 --categorical rooms",
    );
    assert_eq!((names(&model), model.targets.len()), (vec!["garden".into(), "rooms".into()], 2));
    assert_eq!(model.features[1].categories[..2], ["1", "2"]);

    let arguments = "train houses.csv --target rooms --task classification --ignore price,garden \
                     --weight area_m2 --group district -o model.json";
    assert_mentions(&scratch.treeforge(arguments).succeeds().stderr, &["5-fold group", "classes"]);
    let model = Model::load(scratch.path("model.json")).unwrap();
    assert_eq!(names(&model), ["age_years", "distance_km"]);
    assert!(model.trees[0].nodes()[0].weight > 30.0 * 200.0);
}

#[test]
fn the_reading_flags_reach_the_reader() {
    let scratch = folder();
    scratch.write("t.csv", b"1,250:caf\xe9:5\n-1:th\xe9:6\n");
    let model = train(
        &scratch,
        "t.csv --target 3 --no-header --delimiter : --decimal comma --encoding latin1 --na -1",
    );
    assert_eq!(
        (model.features[0].range, model.features[0].has_missing),
        (Some([1.25, 1.25]), true)
    );
    assert_eq!(model.features[1].categories, ["café", "thé"]);
}

#[test]
fn large_numbers_give_an_f64_model_and_a_note() {
    let scratch = folder();
    scratch.write("t.csv", "x,y\n16777216,3\n16777217,4\n");
    let printed = scratch.treeforge("train t.csv --target y --prune none -o model.json").succeeds();
    assert_mentions(&printed.stderr, &["note: the model takes f64 inputs"]);
    assert_eq!(scratch.treeforge("predict model.json t.csv").succeeds().stdout, "y\n3.0\n4.0\n");
}

#[test]
fn the_model_is_the_same_at_any_thread_count_and_from_stdin() {
    let scratch = folder();
    let expected = scratch.treeforge("train houses.csv --target price --threads 1 -o -").succeeds();
    let mut piped = scratch.treeforge("train - --target price --threads 2 -o -");
    piped.stdin(fs::File::open(scratch.path("houses.csv")).unwrap());
    assert!(piped.succeeds().stdout == expected.stdout && expected.stdout.starts_with('{'));
}

#[test]
fn failures_name_their_cause_and_leave_the_old_model() {
    let scratch = folder();
    scratch.write("model.json", "old");
    for (arguments, status, cause) in [
        ("absent.csv --target y", 1, "absent.csv: "),
        (". --target y", 1, ".: "),
        ("steps.csv --target z", 1, "steps.csv: there is no column \"z\""),
        ("steps.csv --target y --features y", 1, "chosen twice"),
        ("penguins.csv --target species --task regression", 1, "line 2, column 1 (\"species\")"),
        ("steps.csv --target y --criterion gini", 1, "gini"),
        ("steps.csv --target y --validation absent.csv", 1, "absent.csv: "),
        ("steps.csv", 2, "--target"),
        ("steps.csv --target y --max-features auto", 2, "sqrt, log2"),
        ("steps.csv --target y --max-depth 0", 2, "at least 1"),
        ("steps.csv --target y --ccp-alpha -1", 2, "not negative"),
        ("steps.csv --target y --ccp-alpha 1 --prune cv", 2, "--prune cv"),
        ("steps.csv --target y --prune reduced-error", 2, "--validation"),
        ("steps.csv --target y --trees 4 --tree-range 2..9", 2, "0..4"),
        ("steps.csv --target y --encoding morse", 2, "not a known encoding"),
    ] {
        assert_fails(&scratch, &format!("train {arguments} -o model.json"), status, &[cause]);
        assert_eq!(scratch.read("model.json"), "old");
    }
}
