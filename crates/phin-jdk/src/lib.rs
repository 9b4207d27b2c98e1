//! All that a JDK expects of its `libjvm.so`: JNI, the `JVM_*` functions that its own native libraries import, and the
//! native methods that only a VM can supply. This is the layer that knows the JDK's classes.

mod boundary;
mod foreign;
mod host;
mod instrument;
mod invoke;
mod jni;
mod legacy;
mod management;
mod reflect;
mod shortcuts;
mod system;
mod versions;
mod zip;

pub use system::{create_vm, main_stack_size, serve_vm};
