//! Links the executable so that it is the JDK's `libjvm.so`.
//!
//! The JDK's native libraries need a library of that name. With the soname, the dynamic linker takes this executable
//! for it; without, it could map HotSpot's in silence.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bins=-Wl,-soname,libjvm.so");
    // The cache tells builds apart by this id.
    println!("cargo::rustc-link-arg-bins=-Wl,--build-id");
    // With its own copy of the unwinder, it starts without loading libgcc_s.
    println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    for family in ["JVM_*", "JNI_*", "jio_*"] {
        println!("cargo::rustc-link-arg-bins=-Wl,--export-dynamic-symbol={family}");
    }
}
