//! The importer's options, which say what a file cannot.

use treeforge_model::{Error, ErrorKind, Imported, Importer, Model, Naming};

use crate::edited;
use crate::xgboost::{SET, file};

/// A classifier on `Home Town`, whose codes 0 and 2 score 2, and the others 1.
fn unnamed() -> String {
    let names = r#""feature_names": ["Home Town"], "attributes""#;
    let classifier = ("reg:squarederror", "binary:hinge");
    edited(&file(&[0]), &[SET, ("70]", "2]"), ("\"attributes\"", names), classifier])
}

fn read(file: &str, options: &[(&str, &str)]) -> Result<Imported, Error> {
    let mut importer = Importer::new();
    options.iter().try_for_each(|(option, text)| importer.set(option, text))?;
    importer.read(file.as_bytes())
}

#[test]
fn an_answer_is_saved_and_silences_its_note_in_either_format() {
    let plain = read(&unnamed(), &[]).unwrap();
    assert_eq!(plain.model.features[0].naming, Naming::Unknown);
    for file in [unnamed(), plain.model.to_json()] {
        let notes = read(&file, &[]).unwrap().notes;
        assert!(notes.len() == 1 && notes[0].contains("`codes = Home Town`"), "{notes:?}");
        for (option, text, names) in [
            ("categories", "Home Town=a, b,c", &["a", "b", "c"][..]),
            ("categories", "home_town=<=5,>5,x", &["<=5", ">5", "x"]),
            ("categories", r#"1=["a,b", " ", true, 7]"#, &["a,b", " ", "True", "7"]),
            ("codes", "HOMETOWN", &[]),
        ] {
            let answered = read(&file, &[(option, text)]).unwrap();
            let saved = read(&answered.model.to_json(), &[]).unwrap();
            assert_eq!(saved.model.features[0].categories, names);
            assert_eq!(saved.model.features[0].naming, Naming::Known);
            assert!(answered.notes.is_empty() && saved.notes.is_empty());
        }
    }
}

#[test]
fn a_later_answer_replaces_a_saved_one() {
    let options = [("classes", "No,Yes"), ("missing_value", "2"), ("categories", "1=a,b,c")];
    let first = read(&unnamed(), &options).unwrap().model;
    let score = |model: &Model| [0.0, 2.0].map(|code| model.predict_raw(&[code])[0]);
    assert_eq!(score(&first), [2.0, 1.0]);

    let options = [("classes", "-1,1"), ("missing_value", "nan"), ("categories", "1=c,b,a")];
    let second = read(&first.to_json(), &options).unwrap().model;
    assert_eq!(score(&second), [2.0, 2.0]);
    assert_eq!(second.targets[0].classes, ["-1", "1"]);
    assert_eq!(second.features[0].categories, ["c", "b", "a"]);
}

#[test]
fn a_numeric_column_of_codes_can_be_named() {
    let model = read(&file(&[0]), &[("categories", "f0=low,high")]).unwrap().model;
    let code = |text| model.vocabulary(0).find(text).code().unwrap().into();
    assert_eq!(["low", "high"].map(|text| model.predict(&[code(text)])[0]), [1.0, 2.0]);
}

#[test]
fn answers_that_cannot_be_right_are_refused() {
    let cats = r#""cats": {"enc": [{"type": 15, "values": [5, 6, 7]}]}, "tree_info""#;
    let named = edited(&unnamed(), &[("\"tree_info\"", cats)]);
    for (file, option, text, message) in [
        (unnamed(), "categories", "a,b,c", "takes COL=a,b,c"),
        (unnamed(), "categories", "city=a,b,c", "there is no feature \"city\""),
        (unnamed(), "categories", "1=a,b", "2 names, but the trees test code 2"),
        (unnamed(), "categories", "1=a,b,a", "\"a\" is listed twice"),
        (unnamed(), "categories", "1=a,,b", "a JSON list"),
        (unnamed(), "categories", "1=(0, 1],(1, 2]", "a JSON list"),
        (unnamed(), "categories", "1=[0, 1),[1, 2)", "a JSON list"),
        (unnamed(), "categories", "1=\"a,b\",c", "a JSON list"),
        (unnamed(), "categories", "1=[]", "the list is empty"),
        (named, "categories", "1=7,6,5", "the code 0, but the file gives it 2"),
        (unnamed(), "classes", "a,b,c", "3 names, but the model has 2 classes"),
        (file(&[0]), "classes", "a,b", "predicts numbers"),
        (unnamed(), "missing_value", "none", "takes a number"),
    ] {
        let error = read(&file, &[(option, text)]).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
        assert_eq!(error.kind(), ErrorKind::Options, "{error}");
    }
    let both = read(&unnamed(), &[("categories", "1=a,b,c"), ("codes", "1")]);
    assert!(both.unwrap_err().to_string().contains("is given twice"));
}
