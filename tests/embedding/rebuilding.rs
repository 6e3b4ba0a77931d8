//! Editing only the model changes the next build's answer.

use std::fs;

use super::project::Project;
use crate::support::repository;

fn answers_change_with_the_model(project: &Project) {
    let model = fs::read_to_string(repository("macros/tests/models/price.json")).unwrap();
    project.write("price.json", &model);
    assert_eq!(project.run(), "100.25\n");
    project.write("price.json", &model.replace("100.25", "125.75"));
    assert_eq!(project.run(), "125.75\n");
}

#[test]
fn through_the_macro() {
    let project = Project::new("rebuild-macro");
    project.write(
        "src/main.rs",
        r#"#[treeforge_macros::model("price.json")]
        fn price(x: &[f32; 3]) -> f64;
        fn main() { println!("{}", price(&[0.0; 3])) }"#,
    );
    answers_change_with_the_model(&project);
}

#[test]
fn through_a_build_script() {
    let project = Project::new("rebuild-script");
    // Any `rerun-if-changed` line stops Cargo from watching the whole package.
    project.write(
        "build.rs",
        r#"fn main() {
            println!("cargo::rerun-if-changed=build.rs");
            treeforge_codegen::Build::new("price.json").name("price").compile().unwrap();
        }"#,
    );
    project.write(
        "src/main.rs",
        r#"include!(concat!(env!("OUT_DIR"), "/price.rs"));
        fn main() { println!("{}", predict(&[0.0; 3])) }"#,
    );
    answers_change_with_the_model(&project);
}
