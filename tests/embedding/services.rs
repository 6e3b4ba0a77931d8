//! A service's options together, on models with dates, through every interface and layout.

use std::fmt::Write;

use treeforge_codegen::Language;
use treeforge_model::{Evaluator, Explainer, Model, date};

use super::project::{Project, SERDE};
use crate::support::generated::{LAYOUTS, compiler};
use crate::support::{Run, Scratch};

const ROWS: usize = 300;

/// `fare` has intervals, and `dear` a threshold.
const RUST_MAIN: &str = r#"
macro_rules! answer {
    ($fare:ident, $dear:ident) => {
        for request in include_str!("../requests").lines() {
            let fare: $fare::Features = serde_json::from_str(request).unwrap();
            let dear: $dear::Features = serde_json::from_str(request).unwrap();
            let numbers = [&fare.predict_interval()[..], &fare.contributions()[0], &dear.contributions()[0]];
            numbers.concat().iter().for_each(|x| print!("{} ", x.to_bits()));
            println!("{}", dear.predict());
        }
    };
}
"#;

const C_MAIN: &str = r#"#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#define ANSWER(fare, dear) \
    for (size_t at = 0; at < sizeof rows / sizeof *rows; at++) { \
        double x[2] = {fare##_date_time(2021, 3, rows[at].day, rows[at].hour, 0, 0), \
                       fare##_category_code(1, rows[at].town)}, numbers[6]; \
        uint64_t bits[6]; \
        fare##_predict_interval(x, numbers); \
        fare##_contributions(x, numbers + 2); \
        dear##_contributions(x, numbers + 4); \
        memcpy(bits, numbers, sizeof bits); \
        for (size_t k = 0; k < 6; k++) printf("%" PRIu64 " ", bits[k]); \
        puts(dear##_class_name((size_t)dear##_predict(x))); \
    }
"#;

struct Ride {
    day: u32,
    hour: u32,
    town: &'static str,
}

/// Trains both models on rides that cost more at weekends, in the evening and in Bern.
fn train(scratch: &Scratch) -> Vec<Ride> {
    let (mut rng, mut rides) = (fastrand::Rng::with_seed(1), Vec::new());
    let (mut table, mut requests) = ("Pick-up,town,fare,dear\n".to_owned(), String::new());
    for _ in 0..ROWS {
        let (day, hour) = (rng.u32(1..=28), rng.u32(..24));
        let town = rng.choice(["Bern", "Zug", ""]).unwrap();
        let causes = [(day - 1) % 7 >= 5, hour >= 17, town == "Bern"];
        let fare = 10.0 * (causes.iter().filter(|cause| **cause).count() as f64 + 2.0 * rng.f64());
        let pickup = format!("2021-03-{day:02}T{hour:02}:00");
        writeln!(table, "{pickup},{town},{fare},{}", if fare > 22.0 { "yes" } else { "no" })
            .unwrap();
        writeln!(requests, r#"{{"Pick-up": "{pickup}", "town": "{town}"}}"#).unwrap();
        rides.push(Ride { day, hour, town });
    }
    scratch.write("rides.csv", table);
    scratch.write("requests", requests);
    let train = "train rides.csv --features Pick-up,town --boost --trees 8 --max-depth 2 --folds 2";
    scratch.treeforge(&format!("{train} --target fare -o fare.json")).succeeds();
    scratch.treeforge(&format!("{train} --target dear --threshold 0.3 -o dear.json")).succeeds();
    rides
}

/// What the commands give for each row, as the programs print it.
fn answers_of_commands(scratch: &Scratch) -> String {
    let cells = |command: &str| {
        let printed = scratch.treeforge(&format!("{command} -o -")).succeeds().stdout;
        let split = |line: &str| Vec::from_iter(line.split(',').map(String::from));
        Vec::from_iter(printed.lines().skip(1).map(split))
    };
    let ends = cells("predict fare.json rides.csv --interval 0.9");
    let classes = cells("predict dear.json rides.csv --proba");
    let reasons = ["fare", "dear"].map(|name| cells(&format!("explain {name}.json rides.csv")));
    let is_moved = |own: &Vec<String>| own[0] == "yes" && own[2].parse::<f64>().unwrap() < 0.5;
    assert!(classes.iter().any(is_moved), "the threshold changes no class");
    String::from_iter((0..ROWS).map(|at| {
        let numbers = [&ends[at][1..], &reasons[0][at][2..4], &reasons[1][at][2..4]].concat();
        line(numbers.iter().map(|cell| cell.parse().unwrap()), &classes[at][0])
    }))
}

fn line(numbers: impl IntoIterator<Item = f64>, class: &str) -> String {
    String::from_iter(numbers.into_iter().map(|x| format!("{} ", x.to_bits()))) + class + "\n"
}

fn answers_of_library(scratch: &Scratch, rides: &[Ride]) -> String {
    let models = ["fare.json", "dear.json"].map(|file| Model::load(scratch.path(file)).unwrap());
    assert!(models.iter().all(|model| !model.derived.is_empty()), "no part of the date is tested");
    let [fare, dear] = models.each_ref().map(Evaluator::new);
    let explainers = models.each_ref().map(Explainer::new);
    let (towns, intervals) = (models[0].vocabulary(1), models[0].intervals(0.9).unwrap());
    String::from_iter(rides.iter().map(|ride| {
        let pickup = date::seconds([2021, 3, ride.day], [ride.hour, 0, 0]).unwrap();
        let row = [pickup, models[0].features[1].input_for(towns.find(ride.town))];
        let mut numbers = [intervals[0].around(fare.predict(&row)[0]); 3];
        explainers
            .iter()
            .zip(&mut numbers[1..])
            .for_each(|(own, out)| own.contributions(&row, out));
        line(numbers.concat(), &models[1].targets[0].classes[dear.predict_classes(&row)[0]])
    }))
}

#[test]
fn dates_requests_reasons_intervals_and_thresholds_agree_everywhere() {
    let (scratch, project) = (Scratch::new(), Project::with_dependencies("services", SERDE));
    let rides = train(&scratch);
    let expected = answers_of_commands(&scratch);
    assert_eq!(answers_of_library(&scratch, &rides), expected);

    let (mut items, mut script, mut rust) = (String::new(), String::new(), String::new());
    let (mut includes, mut c) = (String::new(), String::new());
    for (at, layout) in LAYOUTS.into_iter().enumerate() {
        for (model, [flag, option, method]) in
            [("fare", ["--interval 0.9", "interval = 0.9", ".interval(0.9)"]), ("dear", [""; 3])]
        {
            let name = format!("{model}{at}");
            let compile = format!("compile {model}.json --layout {layout} --contributions {flag}");
            scratch.treeforge(&format!("{compile} -o {name}.h")).succeeds();
            scratch.treeforge(&format!("{compile} -o {name}.rs --serde")).succeeds();
            includes += &format!("#include \"{name}.h\"\n");
            project.write(format!("src/{name}.rs"), &scratch.read(&format!("{name}.rs")));
            // The build script's file is the command's, so it need not be compiled too.
            script += &format!(
                "let built = Build::new(\"{model}.json\").layout(Layout::{layout:?})
                    .serde(true).contributions(true){method}.compile().unwrap();
                assert!(std::fs::read(built).unwrap() == include_bytes!(\"src/{name}.rs\"));\n"
            );
            items += &format!(
                "mod {name};
                #[treeforge_macros::model(\"{model}.json\", layout = \"{layout}\", serde, contributions, {option})]
                mod macro_{name} {{}}\n"
            );
        }
        rust += &format!("answer!(fare{at}, dear{at}); answer!(macro_fare{at}, macro_dear{at});");
        c += &format!("ANSWER(fare{at}, dear{at})\n");
    }

    let row = |Ride { day, hour, town }: &Ride| format!("{{{day}, {hour}, {town:?}}},");
    let rows = String::from_iter(rides.iter().map(row));
    let rows =
        format!("const struct {{ uint32_t day, hour; const char *town; }} rows[] = {{{rows}}};");
    scratch.write("main.c", format!("{C_MAIN}{includes}{rows}\nint main(void) {{ {c} }}\n"));
    compiler(&scratch, Language::C).args(["main.c", "-o", "main"]).succeeds();
    let printed = scratch.command(scratch.path("main")).succeeds().stdout;
    assert_eq!(printed, expected.repeat(LAYOUTS.len()));

    for file in ["fare.json", "dear.json", "requests"] {
        project.write(file, &scratch.read(file));
    }
    let imports = "use treeforge_codegen::{Build, Layout};";
    project.write("build.rs", &format!("{imports} fn main() {{ {script} }}"));
    project.write("src/main.rs", &format!("{items}{RUST_MAIN}fn main() {{ {rust} }}"));
    assert_eq!(project.run(), expected.repeat(2 * LAYOUTS.len()));
}
