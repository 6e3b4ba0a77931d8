use super::sets::{SetStorage, WideSets};
use super::sweep::fields::Leaves;
use super::*;
use crate::lower::Summation;
use crate::lower::arithmetic::Arithmetic;
use crate::lower::forest::{Forest, Payload, Test, View};
use crate::lower::samples::{INPUTS, forest};
use crate::options::Entry;
use crate::target::Extension;
use crate::types::Type;

const TREE: &str = "x0<=5 x1<=2 x2<=1 1 2 x3<=1 3 4 x1<=3 x2<=4 5 6 x3<=2 7 8";

fn job(forest: Forest, n_scores: usize) -> Job {
    let arithmetic = Arithmetic::Floats(INPUTS.comparison);
    let summation = Some(Summation { arithmetic, n_scores, substitute: None });
    Job {
        crossing_bytes: Some(0),
        recodings: Vec::new(),
        forest,
        summation,
        entries: vec![Entry::Predict],
        batches: vec![Entry::Predict],
    }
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
fn wider_vectors_do_not_change_the_form_of_one_tree() {
    fn lopsided(first: usize, leaves: usize) -> String {
        if leaves == 1 {
            return first.to_string();
        }
        let left = leaves.div_ceil(4);
        let sides = [lopsided(first, left), lopsided(first + left, leaves - left)];
        format!("x0<={} {}", first + left, sides.join(" "))
    }
    let wide = Target { extensions: &[Extension::Avx512, Extension::Avx2], ..Target::SERVER };
    let forms = |target| {
        let form = |bits: usize| {
            let job = job(forest(&lopsided(0, 1 << bits), 1), 1);
            choose(&job, INPUTS, target, Layout::Auto, None).unwrap().batch_form()
        };
        Vec::from_iter((3..=12).map(form))
    };
    let usual = forms(Target::SERVER);
    assert!(usual.contains(&Form::Slices) && usual.contains(&Form::Walk), "{usual:?}");
    assert_eq!(forms(wide), usual);
}

#[test]
fn a_forced_form_is_used_or_refused() {
    let choice = chosen(3, Target::SERVER, Layout::Auto, Some(Form::Slices));
    assert_eq!([choice.row_form(), choice.batch_form()], [Form::Walk, Form::Slices]);
    let job = job(forest(TREE, 3), 1);
    assert!(choose(&job, INPUTS, Target::SERVER, Layout::Auto, Some(Form::TieredMasks)).is_err());
}

/// [`TREE`], testing these features in place of the first four.
fn testing(features: [usize; 4], trees: usize) -> Job {
    let mut forest = forest(TREE, trees);
    let nodes = forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    let tested = nodes.filter_map(|node| Some(&mut node.split.as_mut()?.column));
    tested.chain(&mut forest.columns).for_each(|column| column.feature = features[column.feature]);
    job(forest, 1)
}

#[test]
fn wide_rows_are_not_converted_whole() {
    let form = |tested, trees| {
        let (job, inputs) = (testing(tested, trees), Inputs { features: 1000, ..INPUTS });
        walk::cheapest_form(&Problem::new(&job, inputs, Target::SERVER))
    };
    assert_eq!(form([500, 501, 502, 503], 1), Form::Walk);
    assert_eq!(form([0, 1, 500, 999], 1), Form::WalkOnDemand);
    assert_eq!(form([0, 1, 500, 999], 50), Form::WalkListed);
}

#[test]
fn a_span_is_whole_vectors_within_the_row() {
    let span = |tested, features| {
        let job = testing(tested, 1);
        let problem = Problem::new(&job, Inputs { features, ..INPUTS }, Target::SERVER);
        match walk::Walk::new(&problem, Form::Walk).unwrap().0.slots.numbers {
            walk::slots::Numbers::Span(span) => span,
            _ => panic!("not a span"),
        }
    };
    assert_eq!(span([1, 2, 3, 5], 16), 1..9);
    assert_eq!(span([3, 4, 5, 7], 9), 1..9);
    assert_eq!(span([0, 1, 2, 5], 6), 0..6);
}

#[test]
fn runs_of_trees_are_alike_in_length() {
    for (trees, walkers) in [(9, 9), (24, 12), (100, 13)] {
        let choice = chosen(trees, Target::SERVER, Layout::Auto, Some(Form::Walk));
        let Kernel::Walk(walk) = &choice.kernels[0] else { panic!("not a walk") };
        assert_eq!(walk.for_runs.walkers, walkers);
    }
}

/// Trees of one split, whose set has two of this many codes.
fn sparse_sets(trees: usize, codes: u32) -> Forest {
    let mut forest = forest("x0=1,3 1 2", trees);
    let View::Category(categories) = &mut forest.columns[0].view else { unreachable!() };
    categories.codes = codes;
    for (tree, first) in forest.trees.iter_mut().zip(1..) {
        let split = tree.nodes[0].split.as_mut().unwrap();
        (split.column, split.test) = (forest.columns[0], Test::OneOf([first, first + 2].into()));
    }
    forest
}

#[test]
fn sparse_sets_become_lists_and_sooner_in_small_flash() {
    let stored = |codes, target| {
        let forest = sparse_sets(1, codes);
        let sets = WideSets::new(forest.splits(), target).unwrap();
        (sets.storage, sets.handle(forest.splits().next().unwrap()), sets.words())
    };
    let lists = |ty| (SetStorage::SortedLists(ty), 0, vec![2, 1, 3]);
    let bitmaps = (SetStorage::Bitmaps { bits: 128 }, 64, vec![0, 0, 0b1010, 0]);
    assert_eq!(stored(63, Target::SERVER), bitmaps);
    assert_eq!(stored(63, Target::MICROCONTROLLER), bitmaps);
    assert_eq!(stored(1 << 24, Target::SERVER), lists(Type::U32));
    assert_eq!(stored(1000, Target::MICROCONTROLLER), lists(Type::U16));
}

#[test]
fn many_sparse_sets_are_marked_from_lists_of_their_members() {
    let job = job(sparse_sets(4000, 5000), 1);
    let choice = choose(&job, INPUTS, Target::SERVER, Layout::Auto, None).unwrap();
    let Kernel::Sweep(sweep) = &choice.kernels[choice.for_rows] else { panic!("not a sweep") };
    let (starts, lists) = sweep.marks.as_ref().unwrap().lists(&job.forest);
    assert_eq!(lists.len(), 2 * 4000 + starts[0].len());
    assert_eq!(lists[starts[0][7]..starts[0][8]], [4, 2, 3994]);
}

#[test]
fn many_small_trees_are_swept_with_nodes_of_four_bytes() {
    let choice = chosen(400, Target::SERVER, Layout::Auto, Some(Form::Sweep));
    let Kernel::Sweep(sweep) = &choice.kernels[choice.for_rows] else { panic!("not a sweep") };
    assert_eq!(sweep.fields.word, Type::U32);
    assert!(matches!(&sweep.fields.leaves, Leaves::Pooled(pool) if pool.len() == 8));
}

#[test]
fn a_sweep_finds_its_payloads_in_the_table_of_slices() {
    let mut forest = Forest { payload: Payload::Term(Type::F64), ..forest(TREE, 30) };
    let nodes = forest.trees.iter_mut().flat_map(|tree| &mut tree.nodes);
    nodes.zip(1..).for_each(|(node, payload)| node.payload = payload);
    let job = job(forest, 1);
    let problem = Problem::new(&job, INPUTS, Target::SERVER);
    let table = || slices::Slices::new(&problem).unwrap().0.leaf_table(&job.forest);
    let mut fields = sweep::Sweep::new(&problem).unwrap().0.fields;
    fields.share_leaves(table());
    let (table, shared) = (table(), Leaves::ByTree(table()));
    assert_eq!(fields.leaves, shared);
    for (index, tree) in job.forest.trees.iter().enumerate() {
        let (start, find) = (table.spans[index].start, table.finder(index));
        let found = |payload| table.payloads[start + find(payload) as usize];
        assert!(tree.leaves().all(|leaf| found(leaf.payload) == leaf.payload));
    }
}

#[test]
fn only_a_large_tree_on_a_server_has_keys_and_twigs() {
    let tuned = |trees, target| {
        let choice = chosen(trees, target, Layout::IfElse, None);
        let Kernel::IfElse(plan) = &choice.kernels[0] else { panic!("not `if` and `else`") };
        [plan.compares_keys, plan.is_twig[0].contains(&true)]
    };
    assert_eq!(tuned(10, Target::SERVER), [true; 2]);
    assert_eq!(tuned(1, Target::SERVER), [false; 2]);
    assert_eq!(tuned(10, Target::MICROCONTROLLER), [false; 2]);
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
