//! Compile decision trees and ensembles to dependency-free Rust or C, from build.rs.
