//! `predict --interval` and `conformalize`.

use super::*;

fn numbers(line: &str) -> Vec<f64> {
    line.split(',').map(|cell| cell.parse().unwrap()).collect()
}

#[test]
fn a_trained_model_gives_the_librarys_ends() {
    let scratch = folder();
    let model = train(&scratch, "houses.csv --target price --features area_m2");
    scratch.write("new.csv", "area_m2\n60\n200\n");
    let printed = scratch.treeforge("predict model.json new.csv --interval 0.9").succeeds().stdout;
    let lines = Vec::from_iter(printed.lines());
    assert_eq!(lines[0], "price,lower,upper");
    for (line, area) in lines[1..].iter().zip([60.0, 200.0]) {
        let value = model.predict(&[area])[0];
        let [lower, upper] = model.intervals(0.9).unwrap()[0].around(value);
        assert!(lower < value && value < upper && numbers(line) == [value, lower, upper]);
    }
    let too_high = ["--interval can be at most 0.995", "200 independent rows"];
    assert_fails(&scratch, "predict model.json new.csv --interval 0.999", 2, &too_high);
    assert_fails(&scratch, "predict model.json new.csv --interval 90", 2, &["such as 0.9"]);
}

#[test]
fn several_targets_each_have_their_ends() {
    let scratch = folder();
    let rows = String::from_iter((0..40).map(|x| format!("{},{},{}\n", x % 13, x % 7, x % 5)));
    let header = |targets: &str| {
        scratch.write("t.csv", format!("x,a,upper\n{rows}"));
        train(&scratch, &format!("t.csv --features x --target {targets}"));
        let printed = scratch.treeforge("predict model.json t.csv --interval 0.8").succeeds();
        printed.stdout.lines().next().unwrap().to_owned()
    };
    assert_eq!(header("a,upper"), "a,upper,lower_a,upper_a,lower_upper,upper_upper");
    assert_eq!(header("upper"), "upper,lower,_upper");
}

#[test]
fn a_model_without_errors_is_told_how_to_get_them() {
    // The model predicts 0 for every row below, so the errors are ±0.1 to ±9.9.
    let scratch = fitted(STEPS);
    let remedy = ["treeforge conformalize MODEL DATA"];
    assert_fails(&scratch, "predict model.json steps.csv --interval 0.9", 2, &remedy);
    let row =
        |n: i32| format!("1,{},{},{}\n", f64::from(n - 2 * n * (n % 2)) / 10.0, n % 4, n / 50);
    scratch.write("held.csv", "x,y,shop,w\n".to_owned() + &String::from_iter((1..100).map(row)));
    let conformalize = |flags: &str| {
        let command = format!("conformalize model.json held.csv -o new.json {flags}");
        scratch.treeforge(&command).succeeds().stderr
    };
    let ends = |level: f64| {
        Model::load(scratch.path("new.json")).unwrap().intervals(level).unwrap()[0].around(0.0)
    };

    assert_mentions(&conformalize(""), &["levels up to 0.99", "99 independent"]);
    let [lower, upper] = ends(0.5);
    assert!((-5.4..-4.7).contains(&lower) && (4.7..5.4).contains(&upper), "{lower} {upper}");
    // 90 of the 99 errors, and perhaps one more where the factor is rounded up.
    let inside = &json(&scratch, "eval new.json held.csv --json")["interval"]["coverage"];
    assert!((90.0..91.5).contains(&(99.0 * inside.as_f64().unwrap() + 1e-9)), "{inside}");
    assert_mentions(&conformalize("--weight w"), &["50 independent"]);
    assert!(ends(0.5)[1] > 7.0);
    assert_mentions(&conformalize("--group shop"), &["levels up to 0.8", "4 independent"]);
}

#[test]
fn an_imported_model_covers_the_rows_that_it_was_given() {
    let scratch = folder();
    let file = repository("tests/imports/fixtures/xgboost-count-poisson.json");
    let mut parts = Model::load(file).unwrap().into_parts();
    parts.positional = true;
    let gaps = "NA,".repeat(parts.features.len());
    Model::new(parts).unwrap().save(scratch.path("model.json")).unwrap();
    scratch.write("held.csv", String::from_iter((0..200).map(|n| format!("{gaps}{}\n", n % 50))));

    let flags = format!("held.csv --no-header --target {}", gaps.len() / 3 + 1);
    scratch.treeforge(&format!("conformalize model.json {flags} -o new.json")).succeeds();
    let printed = scratch.treeforge(&format!("predict new.json {flags} --interval 0.9")).succeeds();
    let line = numbers(printed.stdout.lines().nth(1).unwrap());
    assert!(
        (44.0..=46.0).contains(&(line[2] - line[1] + 1.0)) && line[2].fract() == 0.0,
        "{line:?}"
    );
}

#[test]
fn classes_and_quantiles_have_no_intervals() {
    let scratch = folder();
    train(&scratch, "penguins.csv --target species --max-depth 1");
    assert_fails(&scratch, "predict model.json penguins.csv --interval 0.9", 2, &["holds classes"]);
    assert_fails(&scratch, "conformalize model.json penguins.csv -o -", 2, &["holds classes"]);
    train(&scratch, "houses.csv --target price --boost --trees 2 --quantiles 0.1,0.9");
    assert_fails(&scratch, "predict model.json houses.csv --interval 0.9", 2, &["is a quantile"]);
}

#[test]
fn a_model_within_a_budget_covers_new_rows() {
    let (scratch, mut random) = (Scratch::new(), fastrand::Rng::with_seed(1));
    for name in ["t.csv", "new.csv"] {
        let row = |_| {
            let x = random.f64();
            format!("{x},{}\n", 10.0 * x + 3.0 * random.f64())
        };
        scratch.write(name, "x,y\n".to_owned() + &String::from_iter((0..600).map(row)));
    }
    for flags in ["--trees 1", "--trees 3", "--boost"] {
        train(&scratch, &format!("t.csv --target y --max-bytes 100 --folds 3 {flags}"));
        let mut printed = scratch.treeforge("predict model.json new.csv --interval 0.9 --keep y");
        let lines = Vec::from_iter(printed.succeeds().stdout.lines().skip(1).map(numbers));
        let inside = lines.iter().filter(|line| (line[1]..=line[2]).contains(&line[3])).count();
        let share = inside as f64 / 600.0;
        assert!((0.86..0.95).contains(&share), "{flags}: {share}");
        let scores = json(&scratch, "eval model.json new.csv --json");
        assert_eq!(scores["interval"]["coverage"], share);
        let report = scratch.treeforge("report model.json new.csv -o -").succeeds().stdout;
        assert_mentions(&report, &[&format!("90% interval</dt><dd>{:.1}%", 100.0 * share)]);
    }
}
