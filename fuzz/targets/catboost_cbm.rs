//! CatBoost's binary models.

#![no_main]

treeforge_fuzz::model_target!(|bytes| bytes.starts_with(b"CBM1"));
