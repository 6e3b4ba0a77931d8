//! Reading tables from delimited text.
