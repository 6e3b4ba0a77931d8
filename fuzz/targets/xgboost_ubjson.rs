//! XGBoost's UBJSON models.

#![no_main]

treeforge_fuzz::model_target!(|bytes| matches!(bytes, [b'{', b'A'..=b'z', ..]));
