//! A parsed class file, and the borrowed views that decode its parts on demand.

pub(crate) mod attributes;
pub(crate) mod class;
pub(crate) mod code;
mod excerpt;
pub(crate) mod member_table;
pub(crate) mod members;
pub(crate) mod pool;
mod tables;
