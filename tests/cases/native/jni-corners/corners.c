#include <jni.h>
#include <pthread.h>
#include <stdio.h>

#define NATIVE(type, name, ...) JNIEXPORT type Java_Main_##name(JNIEnv *env, jclass main, ##__VA_ARGS__)
#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)
#define TEXT(string) ((string) ? JNI(GetStringUTFChars, string, NULL) : NULL)

NATIVE(jclass, find, jstring name) { return JNI(FindClass, TEXT(name)); }

NATIVE(jobject, method, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    jmethodID id = (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(env, type, TEXT(name), TEXT(descriptor));
    jobject method = id ? JNI(ToReflectedMethod, type, id, is_static) : NULL;
    return method && JNI(FromReflectedMethod, method) == id ? method : NULL;
}

NATIVE(jobject, field, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    jfieldID id = (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, type, TEXT(name), TEXT(descriptor));
    jobject field = id ? JNI(ToReflectedField, type, id, is_static) : NULL;
    return field && JNI(FromReflectedField, field) == id ? field : NULL;
}

NATIVE(jobject, alloc, jclass type) { return JNI(AllocObject, type); }

NATIVE(jobject, construct, jclass type, jclass owner) { return JNI(NewObject, type, JNI(GetMethodID, owner, "<init>", "()V")); }

NATIVE(jobject, call, jobject receiver, jclass type, jstring name, jstring descriptor, jboolean virtual) {
    jmethodID id = JNI(GetMethodID, type, TEXT(name), TEXT(descriptor));
    return virtual ? JNI(CallObjectMethod, receiver, id) : JNI(CallNonvirtualObjectMethod, receiver, type, id);
}

static jint answer(JNIEnv *env, jclass type) { return 42; }

NATIVE(void, register, jclass type, jstring name, jstring descriptor) {
    JNINativeMethod method = {(char *) TEXT(name), (char *) TEXT(descriptor), answer};
    JNI(RegisterNatives, type, &method, 1);
}

NATIVE(void, unregister, jclass type) { JNI(UnregisterNatives, type); }

NATIVE(void, throwNew, jclass type, jstring message) { JNI(ThrowNew, type, TEXT(message)); }

NATIVE(void, describe, jthrowable thrown) {
    JNI(Throw, thrown);
    JNI(ExceptionDescribe);
}

NATIVE(void, callWhilePending, jthrowable first, jobject action) {
    JNI(Throw, first);
    JNI(CallVoidMethod, action, JNI(GetMethodID, JNI(FindClass, "java/lang/Runnable"), "run", "()V"));
}

NATIVE(void, region, jintArray array, jint start, jint length) {
    jint buffer[4];
    JNI(GetIntArrayRegion, array, start, length, buffer);
}

NATIVE(jstring, substring, jstring text, jint start, jint length) {
    char buffer[32] = "unterminated";
    JNI(GetStringUTFRegion, text, start, length, buffer);
    return JNI(NewStringUTF, buffer);
}

NATIVE(void, store, jobjectArray array, jint index, jobject value) { JNI(SetObjectArrayElement, array, index, value); }

NATIVE(jobject, newArray, jint length, jclass component) { return JNI(NewObjectArray, length, component, NULL); }

NATIVE(jint, unlock, jobject object) { return JNI(MonitorExit, object); }

/* Deletes each reference only once the next exists, which must not use up references. */
NATIVE(jint, walk, jobject node, jint steps) {
    jclass type = JNI(GetObjectClass, node);
    jfieldID next = JNI(GetFieldID, type, "next", "LMain$Node;");
    jmethodID step = JNI(GetMethodID, type, "step", "()LMain$Node;");
    jint taken = 0;
    for (; node && taken < steps; taken++) {
        jobject following = taken % 16 ? JNI(GetObjectField, node, next) : JNI(CallObjectMethod, node, step);
        JNI(DeleteLocalRef, node);
        node = following;
    }
    return taken;
}

NATIVE(jstring, frames) {
    char text[64];
    jstring outer = JNI(NewStringUTF, "outer");
    jint negative = JNI(PushLocalFrame, -1), huge = JNI(EnsureLocalCapacity, 1 << 30);
    JNI(PushLocalFrame, 4);
    jstring inner = JNI(PopLocalFrame, JNI(NewStringUTF, "inner"));
    JNI(PopLocalFrame, NULL); /* Matches no push. */
    JNI(NewStringUTF, "later");
    snprintf(text, sizeof text, "%d %d %s %s %d", negative, huge, TEXT(outer), TEXT(inner), JNI(GetObjectRefType, NULL));
    JNI(PushLocalFrame, 4); /* Is never popped. */
    return JNI(NewStringUTF, text);
}

NATIVE(jlong, capacity, jobject buffer) { return JNI(GetDirectBufferCapacity, buffer); }

NATIVE(jobject, module, jobject type) { return JNI(GetModule, type); }

NATIVE(jboolean, assignable, jclass from, jclass to) { return JNI(IsAssignableFrom, from, to); }

NATIVE(jclass, superclass, jclass type) { return JNI(GetSuperclass, type); }

NATIVE(jclass, define, jstring name, jobject loader, jbyteArray bytes) {
    return JNI(DefineClass, TEXT(name), loader, JNI(GetByteArrayElements, bytes, NULL), JNI(GetArrayLength, bytes));
}

static char report[64];

static void *visit(void *argument) {
    JavaVM *vm = argument;
    JNIEnv *env;
    jint before = (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_1_8), idle = (*vm)->DetachCurrentThread(vm), found = 0;
    for (int round = 0; round < 20; round++) {
        (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
        found += JNI(FindClass, "Main$Node") != NULL;
        (*vm)->DetachCurrentThread(vm);
    }
    snprintf(report, sizeof report, "%d %d %d", before, idle, found);
    return NULL;
}

NATIVE(jstring, fromThread) {
    JavaVM *vm;
    pthread_t thread;
    void *other;
    char text[96];
    JNI(GetJavaVM, &vm);
    pthread_create(&thread, NULL, visit, vm);
    pthread_join(thread, NULL);
    snprintf(text, sizeof text, "%s %d %d", report, (*vm)->DetachCurrentThread(vm), (*vm)->GetEnv(vm, &other, 0x7fff));
    return JNI(NewStringUTF, text);
}

NATIVE(jboolean, wideTruth) { return 2; }
