//! The one-pass baseline compiler.
