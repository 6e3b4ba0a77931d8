use super::sets::{SetStorage, WideSets};
use super::*;
use crate::lower::Summation;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::forest::{Forest, Payload, View};
use crate::lower::samples::{INPUTS, forest, tree};
use crate::options::Entry;

const TREE: &str = "x0<=5 x1<=2 x2<=1 1 2 x3<=1 3 4 x1<=3 x2<=4 5 6 x3<=2 7 8";

fn job(forest: Forest, n_scores: usize) -> Job {
    let arithmetic = Arithmetic::Floats(INPUTS.comparison);
    let summation = Some(Summation { arithmetic, n_scores, substitute: None });
    Job { forest, summation, entries: vec![Entry::Predict], batches: vec![Entry::Predict] }
}

fn chosen(trees: usize, target: Target, layout: Layout, forced: Option<Form>) -> Choice {
    choose(&job(forest(TREE, trees), 1), INPUTS, target, layout, forced).unwrap()
}

#[test]
fn one_tree_is_readable_unless_the_layout_forbids_branches() {
    let choice = chosen(1, Target::SERVER, Layout::Auto, None);
    assert_eq!(choice.row_form(), Form::IfElse);
    assert_ne!(choice.batch_form(), Form::IfElse);
    assert_ne!(chosen(1, Target::SERVER, Layout::Branchless, None).row_form(), Form::IfElse);
}

#[test]
fn a_layout_that_names_a_form_has_no_tiles() {
    for (layout, form) in [(Layout::IfElse, Form::IfElse), (Layout::Compact, Form::Compact)] {
        let choice = chosen(100, Target::SERVER, layout, None);
        assert_eq!((choice.row_form(), choice.for_tiles), (form, None));
    }
}

#[test]
fn tiles_follow_the_stack_and_rows_the_flash() {
    let [small, either, server] = [Target::MICROCONTROLLER, Target::EITHER, Target::SERVER]
        .map(|target| chosen(100, target, Layout::Auto, None));
    assert_eq!([small.row_form(), small.batch_form()], [Form::Walk, Form::Walk]);
    assert_eq!([either.row_form(), either.batch_form()], [Form::Walk, Form::Slices]);
    assert_eq!([server.row_form(), server.batch_form()], [Form::Masks, Form::Slices]);
    assert!(small.for_tiles.is_none() && either.tiles_need_vectors);
}

#[test]
fn a_forced_form_is_used_or_refused() {
    let choice = chosen(3, Target::SERVER, Layout::Auto, Some(Form::Slices));
    assert_eq!([choice.row_form(), choice.batch_form()], [Form::Walk, Form::Slices]);
    let job = job(forest(TREE, 3), 1);
    assert!(choose(&job, INPUTS, Target::SERVER, Layout::Auto, Some(Form::TieredMasks)).is_err());
}

#[test]
fn wide_rows_are_not_converted_whole() {
    let form = |outline, trees, features| {
        let job = job(forest(outline, trees), 1);
        walk::cheapest_form(&Problem::new(&job, Inputs { features, ..INPUTS }, Target::SERVER))
    };
    assert_eq!(form(TREE, 1, 4), Form::Walk);
    assert_eq!(form(TREE, 1, 1000), Form::WalkOnDemand);
    assert_eq!(form(TREE, 50, 1000), Form::WalkListed);
}

#[test]
fn sparse_sets_become_lists() {
    let stored = |codes| {
        let mut split = tree("x0=1,3 1 2").nodes[0].split.take().unwrap();
        let View::Category(categories) = &mut split.column.view else { unreachable!() };
        categories.codes = codes;
        let sets = WideSets::new([&split].into_iter()).unwrap();
        (sets.storage, sets.handle(&split), sets.words())
    };
    assert_eq!(stored(63), (SetStorage::Bitmaps { bits: 128 }, 64, vec![0, 0, 0b1010, 0]));
    assert_eq!(stored(1 << 24), (SetStorage::SortedLists, 0, vec![2, 1, 3]));
}

#[test]
fn zeros_among_terms_are_left_out_sooner_in_small_flash() {
    let terms = |scores: usize, target| {
        let payload = Payload::Vector((0..scores).map(|score| vec![(score, 0.5)]).collect());
        Terms::new(&job(Forest { payload, ..forest(TREE, 1) }, scores), target)
    };
    assert_eq!(terms(8, Target::SERVER), Terms::Dense);
    assert_eq!(terms(60, Target::SERVER), Terms::Sparse { pool: None });
    let pool = Some(vec![0.5_f32.to_bits().into()]);
    assert_eq!(terms(8, Target::MICROCONTROLLER), Terms::Sparse { pool });
}
