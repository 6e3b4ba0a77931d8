"""The Python package, beside its peers and the Rust library."""
