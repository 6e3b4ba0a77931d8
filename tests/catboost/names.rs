//! Categories that have names, and those that are given them.

use treeforge_model::{Derived, Importer, Model, Naming};

use super::cases::{Case, fixture};
use super::library::check_interpreter;
use crate::support::{Run, Scratch};

fn categories<'m>(model: &'m Model, name: &str) -> &'m [String] {
    &model.features.iter().find(|feature| feature.name == name).unwrap().categories
}

#[test]
fn names_come_from_the_file_or_are_whole_numbers() {
    let [plain, named] =
        ["named.cbm", "named.json"].map(|name| Model::load(fixture(name)).unwrap());
    assert!(categories(&plain, "word").is_empty());
    assert!(categories(&named, "word").contains(&"Zürich".to_owned()));
    for model in [plain, named] {
        assert_eq!(categories(&model, "digit"), ["-1", "0", "1", "2", "3", "4"]);
    }
}

#[test]
fn names_in_any_order_change_no_prediction() {
    for name in ["combinations.cbm", "named.json", "one-hot.cbm"] {
        let mut case = Case::load(&fixture(name));
        let towns = Vec::from_iter((0..90).rev().map(|town| format!("town {town}")));
        let importer = Importer::new()
            .categories("town", &towns)
            .categories("word", ["nowhere", "NA", "a ", "abc", "Zürich", "abcd"])
            .categories("side", ["left", "Left"])
            .categories("digit", ["77", "4", "3", "2", "1", "0"]);
        // The names may be given to a model that has been converted already.
        case.model = importer.read(case.model.to_json().as_bytes()).unwrap().model;
        assert!(case.model == importer.load(&case.path).unwrap().model);
        assert_eq!(categories(&case.model, "town"), towns);
        assert_eq!(case.model.features[3].naming, Naming::Known);
        check_interpreter(&case);
    }
}

#[test]
fn answers_that_cannot_be_right_are_refused() {
    let refusal = |importer: Importer| importer.load(fixture("named.cbm")).unwrap_err().to_string();
    assert!(
        refusal(Importer::new().categories("word", ["Bern"])).contains("none of the `categories`")
    );
    assert!(refusal(Importer::new().codes("word")).contains("takes its categories as text"));
}

#[test]
fn a_ctr_of_one_small_feature_becomes_sets() {
    let model = Model::load(fixture("combinations.cbm")).unwrap();
    let is_needed = |derived: &Derived| match derived.sources()[..] {
        [feature] => model.features[feature].n_categories() > 64,
        _ => true,
    };
    assert!(model.derived.iter().all(is_needed));
    assert!(model.derived.iter().any(|derived| derived.sources().len() > 2));
}

#[test]
fn views_speak_of_the_raw_columns() {
    let scratch = Scratch::new();
    std::fs::copy(fixture("named.json"), scratch.path("named.json")).unwrap();
    let shown = scratch.treeforge("show named.json --tree 0").succeeds().stdout;
    for condition in
        [r#"(word, digit) is ("", 0), ("", 3)"#, "digit is 0, 1 or 4", "side is not Left"]
    {
        assert!(shown.contains(condition), "{shown}");
    }
}

#[test]
fn a_table_of_text_gives_catboosts_answers() {
    let scratch = Scratch::new();
    for name in ["combinations.cbm", "one-hot.cbm"] {
        let case = Case::load(&fixture(name));
        let header = Vec::from_iter(case.model.features.iter().map(|feature| feature.name.clone()));
        let line = |cells: &Vec<String>| {
            let quoted =
                cells.iter().rev().map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")));
            Vec::from_iter(quoted).join(",") + "\n"
        };
        scratch.write(
            "rows.csv",
            String::from_iter([&header].into_iter().chain(&case.texts).map(line)),
        );
        std::fs::copy(&case.path, scratch.path("model.cbm")).unwrap();
        let printed = scratch.treeforge("predict model.cbm rows.csv").succeeds();
        assert_eq!(printed.stdout.lines().count(), 1 + case.texts.len());
        for (row, value) in printed.stdout.lines().skip(1).enumerate() {
            case.check_raw(row, &[value.parse().unwrap()]);
        }
        // A one-hot feature's file lists only the categories that are tested.
        assert_eq!(printed.stderr.contains("unseen"), name != "one-hot.cbm", "{}", printed.stderr);
    }
}

#[test]
fn blanks_around_a_one_hot_category_need_an_answer() {
    let scratch = Scratch::new();
    std::fs::copy(fixture("combinations.cbm"), scratch.path("model.cbm")).unwrap();
    let predict = |blank: &str, model: &str| {
        let row = |side| format!("0,{blank}abc,0,{blank}{side},0,1,town 1,True\n");
        let header = "size,word,age,side,idle,digit,town,truth";
        scratch.write("rows.csv", format!("{header}\n{}{}", row("left"), row("Left")));
        scratch.treeforge(&format!("predict {model} rows.csv"))
    };
    let plain = predict("", "model.cbm").succeeds().stdout;
    let refusal = predict(" ", "model.cbm").output().unwrap();
    let message = String::from_utf8(refusal.stderr).unwrap();
    assert!(!refusal.status.success() && message.contains("--categories side="), "{message}");
    scratch.treeforge("import model.cbm --categories side=left,Left -o named.json").succeeds();
    assert_eq!(predict(" ", "named.json").succeeds().stdout, plain);
}
