//! One short run through every form, which CI repeats on other architectures.

use treeforge_codegen::{Form, Layout};
use treeforge_model::Link;

use super::differential::{assert_forms_are_used, samples};
use super::random::{Recipe, Task};
use crate::support::generated::{Case, assert_agree_with_interpreter};

#[test]
fn every_form() {
    let ensemble = Recipe { trees: 11, leaves: 30, ..Recipe::SMALL };
    let recipes = [
        Recipe { leaves: 90, categories: 5, task: Task::Shares(3), ..Recipe::SMALL },
        Recipe { task: Task::Value(Link::Softplus), ..ensemble },
        Recipe { categories: 300, task: Task::Softmax(3), ..ensemble },
        Recipe { leaves: 16, symmetric: true, task: Task::Binary(1), ..ensemble },
    ];
    let samples = samples(recipes);
    let forms: Vec<Form> = Form::NAMES.iter().map(|name| name.parse().unwrap()).collect();
    let mut cases = Vec::new();
    for (recipe, (label, model, rows)) in recipes.iter().zip(&samples) {
        let is_tested = |form: &&Form| {
            recipe.suits(**form)
                && (!recipe.symmetric || matches!(form, Form::Symmetric | Form::Slices))
        };
        cases.extend(
            forms.iter().filter(is_tested).map(|form| Case::in_form(label, model, *form, rows)),
        );
    }
    let explained = samples.iter().map(|(label, model, rows)| {
        Case::new(label, model, Layout::Compact, &rows[..20]).with("contributions=true")
    });
    cases.extend(explained.skip(1).take(2));
    assert_forms_are_used(&cases, &forms);
    assert_agree_with_interpreter(&cases);
}
