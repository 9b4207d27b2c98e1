//! Explains class loading without running anything: `phin check` and `phin why`.
//!
//! [`supply`] knows where classes come from, and nothing of what they do. [`check`] parses, verifies and links them
//! with the code that the VM uses. Neither has a Java heap or Java threads, and no input may make them panic.
#![forbid(unsafe_code)]

pub mod check;
pub mod cli;
pub mod report;
pub mod supply;
pub mod text;
pub mod why;
