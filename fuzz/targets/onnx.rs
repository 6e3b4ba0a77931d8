//! ONNX models, which start with the field that holds their version.

#![no_main]

treeforge_fuzz::model_target!(|bytes| bytes.first() == Some(&0x08));
