//! An x86-64 assembler.
