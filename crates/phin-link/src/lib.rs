//! Layout, resolution, access and method selection.
