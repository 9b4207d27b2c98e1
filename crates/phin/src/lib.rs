//! A drop-in java that starts in milliseconds and explains class loading.

pub mod allocator;
