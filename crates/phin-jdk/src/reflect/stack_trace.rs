//! Stack traces as Java code sees them: `StackTraceElement`s, and the messages of `NullPointerException`s.

use phin_classfile::{mutf8, null_message};
use phin_vm::exception::Backtrace;
use phin_vm::execution::{JavaFrame, NativeTable};
use phin_vm::{Handle, JResult, KnownClass, KnownField, MethodRef, Obj, Reference, Thread, natives, vm};

use super::{class, export, fill, interned_or_null, require};
use crate::versions::MODULES;

const ELEMENT: &str = "java/lang/StackTraceElement";
const UNKNOWN_LINE: i32 = -1;
const NATIVE_LINE: i32 = -2;

static ELEMENT_CLASS: KnownClass = KnownClass::new(ELEMENT);
static CLASS: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClassObject");
static CLASS_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "declaringClass");
static LOADER_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "classLoaderName");
static MODULE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "moduleName");
static MODULE_VERSION: KnownField<Reference> = KnownField::new(ELEMENT, "moduleVersion");
static METHOD_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "methodName");
static FILE_NAME: KnownField<Reference> = KnownField::new(ELEMENT, "fileName");
static LINE: KnownField<i32> = KnownField::new(ELEMENT, "lineNumber");
static NAME_OF_LOADER: KnownField<Reference> = KnownField::new("java/lang/ClassLoader", "name");

pub(super) static NATIVES: NativeTable = natives! { "java/lang/Throwable";
    entry "fillInStackTrace" "(I)Ljava/lang/Throwable;" => fill_in;
};

pub(super) static ELEMENT_NATIVES: NativeTable = natives! { ELEMENT;
    entry "initStackTraceElements" "([Ljava/lang/StackTraceElement;Ljava/lang/Object;I)V" => describe_raw_backtrace;
};

export! {
    JVM_FillInStackTrace(throwable: Handle) = Thread::fill_in_stack_trace;
    JVM_InitStackTraceElementArray(elements: Handle, throwable: Handle) = describe_backtrace;
    JVM_GetExtendedNPEMessage(exception: Handle) -> Handle = explain_null;
}

fn fill_in(t: &mut Thread, throwable: Handle, _unused: i32) -> JResult<Handle> {
    t.fill_in_stack_trace(throwable).map(|()| throwable)
}

pub(super) fn describe_frame(t: &mut Thread, element: Handle, method: MethodRef, bci: usize) -> JResult<()> {
    let (holder, declaration) = (method.class(), method.declaration());
    fill(t, element, &CLASS_NAME, |t| class::name(t, t.mirror(holder)))?;
    fill(t, element, &METHOD_NAME, |t| t.intern(declaration.name()))?;
    fill(t, element, &FILE_NAME, |t| interned_or_null(t, declaration.class_file().source_file()))?;
    if let Some(module) = holder.module() {
        fill(t, element, &MODULE_NAME, |t| t.intern(&mutf8::from_str(module.name())))?;
        fill(t, element, &MODULE_VERSION, |t| interned_or_null(t, module.version().map(mutf8::from_str).as_deref()))?;
    }
    let (element, loader) = (t.get(element), holder.loader().object(t).non_null());
    if MODULES.apply() {
        element.set_reference(&CLASS, holder.mirror(t));
        element.set_reference(&LOADER_NAME, loader.map_or(Obj::NULL, |loader| loader.reference(&NAME_OF_LOADER)));
    }
    let line = declaration.code().and_then(|code| code.line_of(bci)).map_or(UNKNOWN_LINE, i32::from);
    element.set(&LINE, if method.flags().is_native() { NATIVE_LINE } else { line });
    Ok(())
}

/// A `StackTraceElement[]` for a thread dump. As in HotSpot 17, it shows hidden frames too.
pub fn stack_trace_elements(t: &mut Thread, frames: &[JavaFrame]) -> JResult<Handle> {
    // The frames may be another thread's, and may be gone by the next collection.
    let _loaded: Vec<_> = frames.iter().map(|frame| frame.method.class().unit().pin()).collect();
    let class = ELEMENT_CLASS.initialised(t)?;
    t.new_object_array(class, frames, |t, frame| new_trace_element(t, frame.method, frame.bci))
}

pub fn new_trace_element(t: &mut Thread, method: MethodRef, bci: usize) -> JResult<Handle> {
    let class = ELEMENT_CLASS.initialised(t)?;
    let element = t.new_instance(class)?;
    describe_frame(t, element, method, bci).map(|()| element)
}

fn describe_backtrace(t: &mut Thread, elements: Handle, throwable: Handle) -> JResult<()> {
    let (elements, throwable) = (require(t, elements)?, require(t, throwable)?);
    describe_entries(t, elements, Backtrace::of(t.get(throwable)))
}

fn describe_raw_backtrace(t: &mut Thread, elements: Handle, raw: Handle) -> JResult<()> {
    let (elements, raw) = (require(t, elements)?, require(t, raw)?);
    describe_entries(t, elements, Backtrace::in_raw_form(t.get(raw)))
}

fn describe_entries(t: &mut Thread, elements: Handle, trace: Option<Backtrace>) -> JResult<()> {
    let entries = trace.map(|trace| trace.entries).unwrap_or_default();
    if entries.len() != t.get(elements).length() {
        return Err(t.throw_with("java/lang/IndexOutOfBoundsException", None, Handle::NULL));
    }
    entries.into_iter().enumerate().try_for_each(|(index, entry)| {
        t.scope(|t| {
            let element = require(t, t.handle(t.get(elements).element(index)))?;
            describe_frame(t, element, entry.method, entry.bci)
        })
    })
}

/// JEP 358.
fn explain_null(t: &mut Thread, exception: Handle) -> JResult<Handle> {
    let trace =
        Backtrace::of(t.get(exception)).filter(|trace| vm().options.helpful_null_messages && !trace.top_is_hidden);
    let message = trace.and_then(|trace| {
        let top = trace.entries.first()?;
        null_message::describe(top.method.version().file(), top.method.index(), top.bci)
    });
    message.map_or(Ok(Handle::NULL), |message| t.new_string(&message))
}
