//! The launcher's JNI calls, behind a safe interface.
//!
//! A [`Vm`] stays on the thread that created it, and references borrow it, so none outlives the thread's attachment.
//! A call that throws returns [`Pending`]; the caller then only describes or clears the exception, or shuts down.

use std::ffi::{CStr, CString};
use std::marker::PhantomData;
use std::ptr::null_mut;

use jni_sys::{JNIEnv, JavaVM, jmethodID, jobject, jsize, jvalue};
use phin_classpath::Jdk;
use phin_options::Options;

/// Calls a function of the JNI table. It must be used in an `unsafe` block.
macro_rules! jni {
    ($vm:expr, $function:ident $(, $argument:expr)*) => {
        ((**$vm.env).v1_2.$function)($vm.env $(, $argument)*)
    };
}

/// An exception is pending.
pub(super) struct Pending;

pub(super) struct Vm {
    vm: *mut JavaVM,
    env: *mut JNIEnv,
}

/// A local reference.
#[derive(Clone, Copy)]
pub(super) struct Object<'vm>(jobject, PhantomData<&'vm Vm>);

/// A local reference to a class, never null.
#[derive(Clone, Copy)]
pub(super) struct Class<'vm>(Object<'vm>);

#[derive(Clone, Copy)]
pub(super) enum Value<'vm> {
    Boolean(bool),
    Int(i32),
    Long(i64),
    Object(Object<'vm>),
}

impl<'vm> From<Object<'vm>> for Value<'vm> {
    fn from(object: Object<'vm>) -> Value<'vm> {
        Value::Object(object)
    }
}

impl Vm {
    /// Starts the VM, with the calling thread as `main`.
    pub fn create(options: &Options, jdk: Jdk) -> Result<Vm, String> {
        phin_jdk::create_vm(options, jdk).map(|(vm, env)| Vm { vm, env })
    }

    /// Ends the main thread, which reports a pending exception as uncaught, and waits for the other threads.
    pub fn shut_down(self) {
        // SAFETY: the thread is attached and has no Java frames, and nothing borrows `self` any more.
        unsafe {
            ((**self.vm).v1_1.DetachCurrentThread)(self.vm);
            ((**self.vm).v1_1.DestroyJavaVM)(self.vm);
        }
    }

    pub fn describe_exception(&self) {
        // SAFETY: it may be called at any time on an attached thread.
        unsafe { jni!(self, ExceptionDescribe) }
    }

    pub fn clear_exception(&self) {
        // SAFETY: it may be called at any time on an attached thread.
        unsafe { jni!(self, ExceptionClear) }
    }

    pub fn class(&self, name: &CStr) -> Result<Class<'_>, Pending> {
        // SAFETY: the name is a C string.
        self.object(unsafe { jni!(self, FindClass, name.as_ptr()) }).map(Class)
    }

    pub fn static_method<'vm>(
        &'vm self,
        class: Class<'vm>,
        name: &CStr,
        descriptor: &'static CStr,
    ) -> Result<StaticMethod<'vm>, Pending> {
        // SAFETY: the class is live, and the others are C strings.
        let id = unsafe { jni!(self, GetStaticMethodID, class.0.0, name.as_ptr(), descriptor.as_ptr()) };
        self.check().map(|()| StaticMethod { vm: self, class, id, descriptor: descriptor.to_bytes() })
    }

    pub fn static_int(&self, class: Class<'_>, name: &CStr) -> Result<i32, Pending> {
        // SAFETY: the class is live, and the field is one of its static `int`s.
        self.static_field(class, name, c"I").map(|id| unsafe { jni!(self, GetStaticIntField, class.0.0, id) })
    }

    pub fn static_boolean(&self, class: Class<'_>, name: &CStr) -> Result<bool, Pending> {
        // SAFETY: the class is live, and the field is one of its static `boolean`s.
        self.static_field(class, name, c"Z").map(|id| unsafe { jni!(self, GetStaticBooleanField, class.0.0, id) })
    }

    fn static_field(&self, class: Class<'_>, name: &CStr, descriptor: &CStr) -> Result<jni_sys::jfieldID, Pending> {
        // SAFETY: the class is live, and the others are C strings.
        let id = unsafe { jni!(self, GetStaticFieldID, class.0.0, name.as_ptr(), descriptor.as_ptr()) };
        self.check().map(|()| id)
    }

    /// Constructs an instance without arguments, and calls a `void` method that takes `strings` if there are any. The
    /// inner result is that of those two calls, and the outer one that of finding them.
    pub fn call_on_new_instance(
        &self,
        class: Class<'_>,
        name: &CStr,
        strings: Option<Object<'_>>,
    ) -> Result<Result<(), Pending>, Pending> {
        let find = |name: &CStr, descriptor: &CStr| {
            // SAFETY: the class is live, and the others are C strings.
            let id = unsafe { jni!(self, GetMethodID, class.0.0, name.as_ptr(), descriptor.as_ptr()) };
            self.check().map(|()| id)
        };
        let constructor = find(c"<init>", c"()V")?;
        let method = find(name, if strings.is_some() { c"([Ljava/lang/String;)V" } else { c"()V" })?;
        let argument = jvalue { l: strings.map_or(null_mut(), |strings| strings.0) };
        // SAFETY: both methods belong to the class, and take no more than the one argument.
        Ok(unsafe {
            self.object(jni!(self, NewObjectA, class.0.0, constructor, &argument)).and_then(|instance| {
                jni!(self, CallVoidMethodA, instance.0, method, &argument);
                self.check()
            })
        })
    }

    /// `None` unless `text` is ASCII without NUL.
    pub fn ascii_string(&self, text: &[u8]) -> Option<Result<Object<'_>, Pending>> {
        let text = CString::new(text).ok().filter(|text| text.as_bytes().is_ascii())?;
        // SAFETY: such a C string is valid modified UTF-8.
        Some(self.object(unsafe { jni!(self, NewStringUTF, text.as_ptr()) }))
    }

    /// A system property, or "" if it is not set.
    pub fn property(&self, name: Object<'_>) -> Result<String, Pending> {
        let descriptor = c"(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;";
        let get = self.static_method(self.class(c"java/lang/System")?, c"getProperty", descriptor)?;
        // SAFETY: "" is valid modified UTF-8.
        let empty = self.object(unsafe { jni!(self, NewStringUTF, c"".as_ptr()) })?;
        let value = get.call_object(&[name.into(), empty.into()])?;
        // SAFETY: the value is a string, and its characters are copied before they are released.
        unsafe {
            let characters = jni!(self, GetStringUTFChars, value.0, null_mut());
            self.check()?;
            let text = CStr::from_ptr(characters).to_string_lossy().into_owned();
            jni!(self, ReleaseStringUTFChars, value.0, characters);
            Ok(text)
        }
    }

    pub fn byte_array(&self, bytes: &[u8]) -> Result<Object<'_>, Pending> {
        let length = array_length(bytes.len());
        // SAFETY: any length may be asked for.
        let array = self.object(unsafe { jni!(self, NewByteArray, length) })?;
        // SAFETY: both the array and the slice hold `length` bytes.
        unsafe { jni!(self, SetByteArrayRegion, array.0, 0, length, bytes.as_ptr().cast()) };
        Ok(array)
    }

    pub fn string_array<'vm>(
        &'vm self,
        strings: impl ExactSizeIterator<Item = Result<Object<'vm>, Pending>>,
    ) -> Result<Object<'vm>, Pending> {
        let (class, length) = (self.class(c"java/lang/String")?, array_length(strings.len()));
        // SAFETY: the class is live, and null may fill any array.
        let array = self.object(unsafe { jni!(self, NewObjectArray, length, class.0.0, null_mut()) })?;
        for (index, string) in (0..length).zip(strings) {
            let string = string?;
            // SAFETY: both references are live, and the VM checks the index and the element's class.
            unsafe { jni!(self, SetObjectArrayElement, array.0, index, string.0) };
            self.check()?;
        }
        Ok(array)
    }

    fn object(&self, reference: jobject) -> Result<Object<'_>, Pending> {
        self.check().map(|()| Object(reference, PhantomData))
    }

    fn check(&self) -> Result<(), Pending> {
        // SAFETY: it may be called at any time on an attached thread.
        if unsafe { jni!(self, ExceptionCheck) } { Err(Pending) } else { Ok(()) }
    }
}

/// The VM throws OutOfMemoryError for a length that had to be capped.
fn array_length(length: usize) -> jsize {
    jsize::try_from(length).unwrap_or(jsize::MAX)
}

pub(super) struct StaticMethod<'vm> {
    vm: &'vm Vm,
    class: Class<'vm>,
    id: jmethodID,
    descriptor: &'static [u8],
}

impl<'vm> StaticMethod<'vm> {
    pub fn call_void(&self, arguments: &[Value<'_>]) -> Result<(), Pending> {
        let arguments = self.checked(arguments, b")V");
        // SAFETY: the method belongs to the class, and the arguments and result fit its descriptor.
        unsafe { jni!(self.vm, CallStaticVoidMethodA, self.class.0.0, self.id, arguments.as_ptr()) };
        self.vm.check()
    }

    pub fn call_object(&self, arguments: &[Value<'_>]) -> Result<Object<'vm>, Pending> {
        let arguments = self.checked(arguments, b";");
        // SAFETY: the method belongs to the class, and the arguments and result fit its descriptor.
        self.vm.object(unsafe { jni!(self.vm, CallStaticObjectMethodA, self.class.0.0, self.id, arguments.as_ptr()) })
    }

    pub fn call_class(&self, arguments: &[Value<'_>]) -> Result<Class<'vm>, Pending> {
        let class = self.call_object(arguments)?;
        assert!(self.descriptor.ends_with(b")Ljava/lang/Class;") && !class.0.is_null());
        Ok(Class(class))
    }

    /// Converts the arguments, asserting that their kinds, and the descriptor's `ending`, are as declared.
    fn checked(&self, arguments: &[Value<'_>], ending: &[u8]) -> Vec<jvalue> {
        let mut declared = self.descriptor[1..].iter();
        let convert = |argument: &Value<'_>| match (*argument, declared.next()) {
            (Value::Boolean(z), Some(b'Z')) => jvalue { z },
            (Value::Int(i), Some(b'I')) => jvalue { i },
            (Value::Long(j), Some(b'J')) => jvalue { j },
            (Value::Object(object), Some(first @ (b'L' | b'['))) => {
                if std::iter::once(first).chain(&mut declared).find(|&&letter| letter != b'[') == Some(&b'L') {
                    declared.find(|&&letter| letter == b';');
                }
                jvalue { l: object.0 }
            }
            _ => panic!("wrong argument for {}", self.descriptor.escape_ascii()),
        };
        let values = arguments.iter().map(convert).collect();
        assert!(declared.next() == Some(&b')') && self.descriptor.ends_with(ending));
        values
    }
}
