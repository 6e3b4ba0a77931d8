//! Sharing out work only where that is quicker than doing it.

/// Work that is worth handing to another thread, in additions to a histogram.
const HANDOVER: usize = 1 << 15;

/// How many threads some work may use.
#[derive(Debug, Clone, Copy)]
pub(super) struct Threads(pub(super) usize);

impl Threads {
    /// For `jobs` that could each use several threads: the fewest that a thread should take, and
    /// the threads of each. Threads work best on whole jobs, if there are enough to go round.
    pub(super) fn for_each_of(self, jobs: usize) -> (usize, Self) {
        let grain = if self.0 == 1 { jobs } else { 1 };
        (grain, if jobs >= 2 * self.0 { Self(1) } else { self })
    }

    /// How many of them this much work deserves, in histogram additions.
    pub(super) fn for_work(self, work: usize) -> usize {
        (work / HANDOVER).clamp(1, self.0)
    }

    /// The fewest of `items` that a thread should take, when together they hold this much work.
    pub(super) fn grain(self, items: usize, work: usize) -> usize {
        match self.for_work(work) {
            1 => items,
            threads => items / threads.next_power_of_two(),
        }
        .max(1)
    }
}
