//! The heap, driven through its public API by a mock VM.

mod capacity;
mod graphs;
mod inspection;
mod mock;
mod references;
mod threads;
mod units;
mod workers;
