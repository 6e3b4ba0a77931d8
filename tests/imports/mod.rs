//! Imported models against their source libraries.
