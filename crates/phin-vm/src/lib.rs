//! Loaders, initialisation, threads, monitors and unwinding.
