//! An evaluator that fills a buffer allocates nothing, once its thread has working memory.

#[path = "model/random.rs"]
#[allow(dead_code)]
mod random;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use treeforge_model::{Evaluator, Inputs};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: both methods pass their arguments on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn only_the_first_row_allocates() {
    let rng = &mut fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let model = random::model(rng);
        let (rows, start) = (random::rows(rng, &model, 10), ALLOCATIONS.get());
        let evaluator = Evaluator::new(&model);
        let (mut outputs, mut classes) =
            (vec![0.0; model.n_outputs()], vec![0; model.targets.len()]);
        let counts = Vec::from_iter(rows.chunks(model.features.len()).map(|row| {
            let before = ALLOCATIONS.get();
            evaluator.predict_into(Inputs::by_rows(row, row.len()), &mut outputs);
            evaluator.predict_classes_into(Inputs::by_rows(row, row.len()), &mut classes);
            ALLOCATIONS.get() - before
        }));
        assert!(ALLOCATIONS.get() > start, "nothing is being counted");
        assert_eq!(counts[1..], [0; 9], "{}", model.to_json());
    }
}
