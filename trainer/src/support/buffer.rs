//! Helpers for the inner loops: buffers that only grow, and stores to computed places.

/// The first `length` items of a buffer. They are zero if it had to grow, and else as last left.
#[inline]
pub(crate) fn at_least<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) -> &mut [T] {
    if buffer.len() < length {
        grow(buffer, length);
    }
    &mut buffer[..length]
}

#[cold]
fn grow<T: Copy + Default>(buffer: &mut Vec<T>, length: usize) {
    let length = length.max(2 * buffer.len());
    drop(std::mem::take(buffer));
    *buffer = vec![T::default(); length];
}

/// Calls `store(load(at))` for each `at` below `length`, with several loads before their stores.
///
/// Where speculative store bypass is off, as in many virtual machines, a load waits until every
/// earlier store has its address. A loop that stores to a place it has just looked up then crawls.
#[inline(always)]
pub(crate) fn staged<T>(length: usize, load: impl Fn(usize) -> T, mut store: impl FnMut(T)) {
    let whole = length & !3;
    for at in (0..whole).step_by(4) {
        let (a, b, c, d) = (load(at), load(at + 1), load(at + 2), load(at + 3));
        store(a);
        store(b);
        store(c);
        store(d);
    }
    for at in whole..length {
        store(load(at));
    }
}
