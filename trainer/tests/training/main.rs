//! Tests of training through the library's public interface.

mod boost;
mod brute_force;
mod cancel;
mod copies;
mod dates;
mod defaults;
mod edge_cases;
mod forests;
mod inputs;
mod intervals;
mod metrics;
mod options;
mod oracle;
mod pruning;
mod selection;
mod support;
