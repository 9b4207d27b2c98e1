//! `phin trace`: what a running VM's loaders did, and why some of it failed.
//!
//! [`record`] follows the VM and keeps plain data. [`explain`] turns that into problems, reading jars where it must but
//! never the VM. [`report`] is the result and its three forms. [`session`] decides when a report is due.
#![deny(unsafe_code)]

mod arguments;
mod explain;
mod process;
mod record;
mod report;
mod session;

pub use arguments::{HELP, Settings};
pub use session::{explain_uncaught_errors, start};
