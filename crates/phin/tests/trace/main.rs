//! `phin trace`, on small programs that go wrong in each way that it explains.

mod problems;
mod project;
mod reporting;
