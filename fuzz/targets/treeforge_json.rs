//! Treeforge's own model format.

#![no_main]

treeforge_fuzz::model_target!(|bytes| treeforge_fuzz::mentions(bytes, "\"format\""));
