//! A threshold and an interval's level, once given, hold in every interface.

use treeforge_codegen::Language;

use super::project::Project;
use crate::support::generated::compiler;
use crate::support::{Run, Scratch, repository};

/// `saved.json` has the threshold, and `plain.json` is given it here.
const BUILD_SCRIPT: &str = r#"use treeforge_codegen::Build;
fn main() {
    Build::new("saved.json").compile().unwrap();
    Build::new("plain.json").threshold(0.2).compile().unwrap();
    Build::new("price.json").interval(0.9).compile().unwrap();
}"#;

const RUST_MAIN: &str = r#"use treeforge_macros::model;
mod command;
mod saved { include!(concat!(env!("OUT_DIR"), "/saved.rs")); }
mod given { include!(concat!(env!("OUT_DIR"), "/plain.rs")); }
mod price { include!(concat!(env!("OUT_DIR"), "/price.rs")); }
#[model("saved.json")] mod module {}
#[model("saved.json")] fn truth(area_m2: f32) -> bool;
#[model("plain.json", threshold = 0.2)] fn index(area_m2: f32) -> usize;
#[model("price.json", interval = 0.9)] fn ends(area_m2: f32) -> [f64; 2];
#[model("price.json", interval = 0.9)] mod prices {}

fn main() {
    for area_m2 in (20..220).map(|area| area as f32) {
        let class = command::predict(&[area_m2]) as usize;
        let mut batch = [saved::Class::No];
        saved::predict_batch(&[[area_m2]], &mut batch);
        let others = [batch[0] as usize, given::predict(&[area_m2]) as usize, index(area_m2)];
        assert_eq!((others, usize::from(truth(area_m2))), ([class; 3], class));
        let [lower, upper] = ends(area_m2);
        assert_eq!(price::Features { area_m2 }.predict_interval(), [lower, upper]);
        assert_eq!(prices::interval(prices::predict(&[area_m2])), [lower, upper]);
        println!("{},{lower:.1},{upper:.1}", module::Features { area_m2 }.predict());
    }
}"#;

const C_MAIN: &str = r#"#include <stdio.h>
#include "saved.h"
#include "price.h"
int main(void) {
    for (float area = 20; area < 220; area++) {
        double ends[2];
        price_predict_interval(&area, ends);
        printf("%s,%.1f,%.1f\n", saved_class_name((size_t)saved_predict(&area)), ends[0], ends[1]);
    }
    return 0;
}
"#;

#[test]
fn every_interface_gives_the_classes_and_intervals_of_predict() {
    let scratch = Scratch::new();
    let houses = std::fs::read_to_string(repository("data/houses.csv")).unwrap();
    let row = |line: &str| {
        let (area, price) = (line.split(',').next().unwrap(), line.rsplit(',').next().unwrap());
        format!(
            "{area},{price},{}\n",
            if price.parse::<u32>().unwrap() > 400_000 { "yes" } else { "no" }
        )
    };
    let rows = String::from_iter(houses.lines().skip(1).take(500).map(row));
    scratch.write("houses.csv", format!("area_m2,price,dear\n{rows}"));
    scratch.write(
        "new.csv",
        (20..220).fold("area_m2".to_owned(), |all, area| format!("{all}\n{area}")),
    );
    let train = "train houses.csv --features area_m2 --target";
    for command in [
        &format!("{train} dear --boost --trees 30 --prune none -o plain.json"),
        &format!("{train} dear --boost --trees 30 --prune none --threshold 0.2 -o saved.json"),
        &format!("{train} price -o price.json"),
        "compile saved.json -o command.rs",
        "compile plain.json -o saved.h --threshold 0.2",
        "compile price.json -o price.h --interval 0.9",
    ] {
        scratch.treeforge(command).succeeds();
    }
    let predict = |arguments: &str| {
        let printed = scratch.treeforge(&format!("predict {arguments}")).succeeds().stdout;
        Vec::from_iter(
            printed.lines().skip(1).map(|line| Vec::from_iter(line.split(',').map(String::from))),
        )
    };
    let (classes, prices) =
        (predict("saved.json new.csv --proba"), predict("price.json new.csv --interval 0.9"));
    let chance = |cells: &Vec<String>| cells[2].parse::<f64>().unwrap();
    assert!(classes.iter().all(|cells| (cells[0] == "yes") == (chance(cells) >= 0.2)));
    assert!(classes.iter().any(|cells| (0.2..0.5).contains(&chance(cells))));
    let line = |(class, price): (&Vec<String>, &Vec<String>)| {
        format!("{},{},{}\n", class[0], price[1], price[2])
    };
    let expected = String::from_iter(classes.iter().zip(&prices).map(line));

    scratch.write("main.c", C_MAIN);
    compiler(&scratch, Language::C).args(["main.c", "-o", "main"]).succeeds();
    assert_eq!(scratch.command(scratch.path("main")).succeeds().stdout, expected);

    let project = Project::new("threshold");
    for file in ["saved.json", "plain.json", "price.json"] {
        project.write(file, &scratch.read(file));
    }
    project.write("src/command.rs", &scratch.read("command.rs"));
    project.write("build.rs", BUILD_SCRIPT);
    project.write("src/main.rs", RUST_MAIN);
    assert_eq!(project.run(), expected);
}
