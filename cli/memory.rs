//! Running out of memory ends the run with a message and status 1, where Rust would abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::{self, Write};
use std::process;
use std::sync::atomic::{AtomicBool, Ordering};

/// Off until the command runs, since the Python package's other functions share this allocator.
static IS_ON: AtomicBool = AtomicBool::new(false);

pub(crate) fn exit_when_full() {
    IS_ON.store(true, Ordering::Relaxed);
}

struct ExitWhenFull;

#[global_allocator]
static ALLOCATOR: ExitWhenFull = ExitWhenFull;

// SAFETY: every call goes to the system's allocator as it came, and nothing here unwinds.
unsafe impl GlobalAlloc for ExitWhenFull {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8, bytes: usize) -> *mut u8 {
    if block.is_null() && IS_ON.load(Ordering::Relaxed) { out_of_memory(bytes) } else { block }
}

/// Allocates nothing. The lock is never given back, so no other thread says the same.
#[cold]
fn out_of_memory(bytes: usize) -> ! {
    let mut stderr = io::stderr().lock();
    let _ = writeln!(
        stderr,
        "error: out of memory: the system refused {bytes} more bytes; the table or the model is \
         too large, so use fewer rows, columns or trees, or a machine with more memory"
    );
    process::exit(1)
}
