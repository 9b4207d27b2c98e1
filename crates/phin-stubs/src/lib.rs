//! Hand-written machine code that joins compiled Java to the VM.
