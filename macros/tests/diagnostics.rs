//! The wording and place of each compile error. `TRYBUILD=overwrite` records new ones.

use std::fs;
use std::path::Path;

#[test]
fn mistakes_are_reported_on_their_tokens() {
    // A model's path is relative to the manifest, which here is that of trybuild's own project.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    let models = target.join("tests/trybuild/treeforge-macros/models");
    fs::create_dir_all(&models).unwrap();
    for model in fs::read_dir("tests/models").unwrap().map(Result::unwrap) {
        fs::copy(model.path(), models.join(model.file_name())).unwrap();
    }
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
