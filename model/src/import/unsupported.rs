//! What to say about a file that is in none of the supported formats.

use crate::document::Value;
use crate::{Error, error};

const SUPPORTED: &str = "Treeforge reads its own JSON, the files that `save_model` writes in \
    XGBoost (JSON or UBJSON), LightGBM (text) and CatBoost (.cbm or JSON), ONNX, and those of \
    `treeforge.export` for scikit-learn";

const EXPORT: &str = "Treeforge never opens a pickle, because that can run any code. Load it in \
    Python and save it again: `treeforge.export(estimator, \"model.json\")` for scikit-learn, \
    `model.save_model(\"model.json\")` for XGBoost, or `model.booster_.save_model(\"model.txt\")` \
    for LightGBM";

const XGBOOST_DUMP: &str = "this is an XGBoost dump, which lacks the base score and objective; \
    save the model with `save_model(\"model.json\")`";

/// The first bytes of zlib, gzip, bzip2, xz, lzma and lz4 data, as joblib writes them.
const COMPRESSED: [&[u8]; 9] = [
    b"x\x01",
    b"x^",
    b"x\x9c",
    b"x\xda",
    b"\x1f\x8b",
    b"BZh",
    b"\xfd7zXZ",
    b"]\0\0",
    b"\x04\"M\x18",
];

/// The first bytes of a pickled object, in protocols 0 to 5.
const PICKLED: [&[u8]; 5] = [b"ccopy_reg\n", b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"];

pub(super) fn file(bytes: &[u8]) -> Error {
    let starts = |prefixes: &[&[u8]]| prefixes.iter().any(|prefix| bytes.starts_with(prefix));
    let first_key = bytes.iter().filter(|byte| !byte.is_ascii_whitespace()).take(10);
    if bytes.is_empty() {
        return error!(Model, "the file is empty");
    }
    let message = if starts(&PICKLED) {
        format!("this is a Python pickle or joblib file. {EXPORT}")
    } else if starts(&COMPRESSED) {
        format!("this file is compressed; unpack it, unless it is a joblib pickle. {EXPORT}")
    } else if starts(&[b"\xff\xfe", b"\xfe\xff"]) {
        "the file is UTF-16 text; save it as UTF-8".to_owned()
    } else if starts(&[b"booster[", b"0:["]) || first_key.eq(b"[{\"nodeid\"") {
        XGBOOST_DUMP.to_owned()
    } else if starts(&[b"binf"]) || has_legacy_booster_name(bytes) {
        "this is XGBoost's old binary format; load it in XGBoost 3.0 or earlier and save it with \
         `save_model(\"model.json\")`"
            .to_owned()
    } else if starts(&[b"version https://git-lfs"]) {
        "this is a Git LFS pointer, not the model; fetch it with `git lfs pull`".to_owned()
    } else if is_onnx(bytes) {
        "reading an ONNX file needs the Cargo feature \"onnx\" of the Treeforge crate that you depend \
         on; or convert it with treeforge import"
            .to_owned()
    } else {
        format!("this is not a model file. {SUPPORTED}")
    };
    error!(Unsupported, "{message}")
}

/// ONNX has no signature, but starts with its version, and then another field of a model.
pub(super) fn is_onnx(bytes: &[u8]) -> bool {
    matches!(bytes, [0x08, 1..=0x7f, 0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42, ..])
}

/// The old format may have no signature, but names its booster after a short binary header.
fn has_legacy_booster_name(bytes: &[u8]) -> bool {
    bytes.windows(8).take(256).any(|window| window == b"\0\0gbtree")
}

pub(super) fn json(document: &Value<'_>) -> Error {
    let message = if document.get("tree_info").is_some() {
        "this is a LightGBM dump; save the model with `save_model(\"model.txt\")`".to_owned()
    } else if document.get("nodeid").is_some() {
        XGBOOST_DUMP.to_owned()
    } else {
        format!("this JSON is not a model: it has no \"format\" or \"learner\". {SUPPORTED}")
    };
    error!(Unsupported, "{message}")
}
