//! Links the example as every program that embeds phin must be linked: so that it is the JDK's `libjvm.so`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libjvm.so,--build-id");
    for family in ["JVM_*", "JNI_*", "jio_*"] {
        println!("cargo::rustc-link-arg=-Wl,--export-dynamic-symbol={family}");
    }
}
