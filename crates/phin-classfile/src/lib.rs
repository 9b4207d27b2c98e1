//! Class file parsing, format checks, descriptors and bytecode.
