//! Pipelines and wrappers that the Python exporter wrote.

#![no_main]

treeforge_fuzz::model_target!(|bytes| treeforge_fuzz::mentions(bytes, "\"inner\""));
