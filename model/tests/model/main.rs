//! Tests of the model crate through its public interface.

mod calibration;
mod dates;
mod declared;
mod derived;
mod evaluate;
mod explain;
mod format;
mod interval;
mod lightgbm;
mod random;
mod save;
mod sklearn;
mod text;
mod unsupported;
mod validate;
mod xgboost;

use treeforge_model::{Imported, Importer};

/// A file's text with each `(old, new)` replaced once.
#[track_caller]
fn edited(text: &str, edits: &[(&str, &str)]) -> String {
    let mut text = text.to_owned();
    for (old, new) in edits {
        assert!(text.contains(old), "the file has no {old}");
        text = text.replacen(old, new, 1);
    }
    text
}

#[track_caller]
fn import(text: &str, edits: &[(&str, &str)]) -> Imported {
    Importer::new().read(edited(text, edits).as_bytes()).unwrap()
}

#[track_caller]
fn assert_refused(file: impl AsRef<[u8]>, expected: &str) {
    match Importer::new().read(file.as_ref()) {
        Ok(_) => panic!("accepted, in place of {expected:?}"),
        Err(error) => assert!(error.to_string().contains(expected), "{error}\nlacks {expected}"),
    }
}

/// Checks that each `(old, new, message)` edit, on its own, gives an error with that message.
#[track_caller]
fn assert_each_refused(text: &str, edits: &[(&str, &str, &str)]) {
    for &(old, new, message) in edits {
        assert_refused(edited(text, &[(old, new)]), message);
    }
}
