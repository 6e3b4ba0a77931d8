//! LightGBM's text models.

#![no_main]

treeforge_fuzz::model_target!(|bytes| bytes.starts_with(b"tree"));
