//! JNI, the JVM_* functions and the natives that a JDK expects of its VM.
