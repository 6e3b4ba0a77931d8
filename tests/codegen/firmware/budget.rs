//! `train --max-bytes`.

use std::fmt::Write;

use treeforge_model::Model;

use crate::support::{Run, Scratch, repository};

fn train(scratch: &Scratch, options: &str) -> Model {
    scratch.treeforge(&format!("train rows.csv -o model.json --folds 3 {options}")).succeeds();
    Model::load(scratch.path("model.json")).unwrap()
}

fn table_bytes(scratch: &Scratch, options: &str) -> usize {
    let command = format!("compile model.json -o m.h --layout compact {options}");
    scratch.treeforge(&command).succeeds().stderr.split(' ').nth(2).unwrap().parse().unwrap()
}

/// Whole numbers, of which the class is a slanted pattern that takes many splits.
fn stripes(rows: usize) -> Scratch {
    let (mut rng, mut text) = (fastrand::Rng::with_seed(1), "a,b,c,class,sum\n".to_owned());
    for _ in 0..rows {
        let [a, b, c] = [(); 3].map(|()| rng.u32(..60));
        writeln!(text, "{a},{b},{c},k{},{}", (a + b + c) / 45, a + b + c).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("rows.csv", text);
    scratch
}

#[test]
fn a_budget_is_used_and_never_exceeded() {
    let scratch = stripes(500);
    let small = train(&scratch, "--target class --ignore sum --max-bytes 30");
    let sizes = ["", "--input i16"].map(|input| table_bytes(&scratch, input));
    assert!(sizes.iter().all(|size| *size <= 30) && sizes[0] > 20, "{sizes:?}");
    assert_eq!(small.trees.len(), 1);

    let large = train(&scratch, "--target class --ignore sum --max-bytes 1500 --input i16");
    assert!(table_bytes(&scratch, "--input i16") <= 1500);
    assert!(large.trees.len() > 1, "one tree runs out of rows, so votes do better");
}

#[test]
fn narrower_numbers_buy_more_leaves() {
    let scratch = stripes(300);
    let options = "--target sum --ignore class --max-bytes 200 --trees 1";
    let wide = train(&scratch, options).n_nodes();
    assert!(table_bytes(&scratch, "") <= 200);
    let narrow =
        train(&scratch, &format!("{options} --input i16 --output-type i16 --output-scale 1"));
    assert!(table_bytes(&scratch, "--input i16 --output i16 --output-scale 1") <= 200);
    assert!(narrow.n_nodes() > 2 * wide, "{} against {wide}", narrow.n_nodes());
}

#[test]
fn noise_is_not_bought_with_spare_bytes() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut row = |_| {
        let (x, noise) = (rng.u32(..100), rng.u32(..100));
        format!("{x},{noise},{}\n", u8::from((x < 50) != (rng.u32(..10) == 0)))
    };
    let scratch = Scratch::new();
    scratch
        .write("rows.csv", "x,noise,y\n".to_owned() + &(0..400).map(&mut row).collect::<String>());
    assert_eq!(train(&scratch, "--target y --max-bytes 100000 --trees 1").n_nodes(), 3);
}

#[test]
fn the_model_is_the_same_on_any_number_of_threads() {
    let scratch = stripes(150);
    let [one, two] = [1, 2].map(|threads| {
        train(&scratch, &format!("--target class --max-bytes 100 --ignore sum --threads {threads}"))
    });
    assert_eq!(one, two);
}

#[test]
fn what_a_budget_cannot_do_is_refused() {
    let scratch = Scratch::new();
    std::fs::copy(repository("data/penguins.csv"), scratch.path("rows.csv")).unwrap();
    let cases = [
        ("--max-bytes 99 --prune none", 2, "cannot be used with"),
        ("--input i16", 2, "--max-bytes"),
        ("--max-bytes 99 --input i16", 1, "need a scale"),
        ("--max-bytes 99 --output-type i16", 1, "fixed-point outputs are for regression"),
    ];
    for (options, code, expected) in cases {
        let command = format!("train rows.csv --target species -o model.json {options}");
        let message = scratch.treeforge(&command).exits_with(code).stderr;
        assert!(message.contains(expected), "{options}: {message}");
    }
}
