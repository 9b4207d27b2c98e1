#include <jni.h>

JNIEXPORT void JNICALL Java_Crash_storeAt(JNIEnv *env, jclass class, jlong address) {
    *(volatile int *) address = 1;
}

JNIEXPORT void JNICALL Java_Crash_callAt(JNIEnv *env, jclass class, jlong address) {
    ((void (*)(void)) address)();
}
