//! One test program, so that the crate is linked once. The comparisons with HotSpot need JDK 17 on the path.

mod bytecode;
mod hotspot;
mod reading;
mod robustness;
mod samples;
mod views;
