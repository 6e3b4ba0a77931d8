//! Files that are not models of ours say what they are, and what to do.

use crate::assert_refused;

#[test]
fn a_pickle_says_how_to_export() {
    let starts: [&[u8]; 5] = [
        b"\x80\x04\x95\x10",
        b"\x80\x05\x95",
        b"ccopy_reg\n_reconstructor",
        b"x^\xed",
        b"\x1f\x8b\x08",
    ];
    for start in starts {
        assert_refused(start, "never opens a pickle");
        assert_refused(start, "treeforge.export(estimator, \"model.json\")");
    }
}

#[test]
fn other_files_are_named() {
    let files: [(&[u8], &str); 10] = [
        (b" \n", "the file is empty"),
        (b"a,b\n1,2\n", "this is not a model file"),
        (b"{\"a\": 1}", "this JSON is not a model"),
        (b"\xff\xfe{\0", "UTF-16"),
        (b"[\n  { \"nodeid\": 0", "an XGBoost dump"),
        (b"booster[0]:\n0:[f0<1]", "an XGBoost dump"),
        (b"\0\0\0?\x06\0\0\0\0\0\0\0gbtree", "XGBoost's old binary format"),
        (b"{\"name\": \"tree\", \"tree_info\": []}", "a LightGBM dump"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        (b"\x08\x0a\x12\x08skl2onnx", "the ONNX file has no graph"),
    ];
    for (file, message) in files {
        assert_refused(file, message);
    }
}
