//! CatBoost's JSON models.

#![no_main]

treeforge_fuzz::model_target!(|bytes| treeforge_fuzz::mentions(bytes, "features_info"));
