//! `java.lang.Class`: what a class says of itself.

use phin_classfile::ClassFile;
use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, Handle, JResult, KnownField, Obj, Reference, Thread, errors, natives};

use super::annotations::{Layout, raw};
use super::{class_array, export, members, nesting, require_class, string_or_null};
use crate::boundary::CText;

static NAME: KnownField<Reference> = KnownField::new("java/lang/Class", "name");
static SIGNERS: KnownField<Reference> = KnownField::new("java/lang/Class", "signers");

pub(super) static NATIVES: NativeTable = natives! { "java/lang/Class";
    leaf "isInstance" "(Ljava/lang/Object;)Z" => is_instance;
    entry "isAssignableFrom" "(Ljava/lang/Class;)Z" => is_assignable_from;
    leaf "isInterface" "()Z" => is_interface;
    leaf "isArray" "()Z" => is_array;
    leaf "isPrimitive" "()Z" => is_primitive;
    leaf "isHidden" "()Z" => is_hidden;
    leaf "isRecord0" "()Z" => is_record;
    leaf "getModifiers" "()I" => modifiers;
    entry "getSuperclass" "()Ljava/lang/Class;" => superclass;
    entry "initClassName" "()Ljava/lang/String;" => name;
    entry "getInterfaces0" "()[Ljava/lang/Class;" => interfaces;
    entry "getGenericSignature0" "()Ljava/lang/String;" => signature;
    entry "getRawAnnotations" "()[B" => annotations;
    entry "getProtectionDomain0" "()Ljava/security/ProtectionDomain;" => protection_domain;
    entry "setSigners" "([Ljava/lang/Object;)V" => set_signers;
    entry "desiredAssertionStatus0" "(Ljava/lang/Class;)Z" => super::assertions::assertion_status;
    entry "getDeclaredFields0" "(Z)[Ljava/lang/reflect/Field;" => members::declared_fields;
    entry "getDeclaredMethods0" "(Z)[Ljava/lang/reflect/Method;" => members::declared_methods;
    entry "getDeclaredConstructors0" "(Z)[Ljava/lang/reflect/Constructor;" => members::declared_constructors;
    entry "getDeclaringClass0" "()Ljava/lang/Class;" => nesting::declaring_class;
    entry "getEnclosingMethod0" "()[Ljava/lang/Object;" => nesting::enclosing_method;
    entry "getSimpleBinaryName0" "()Ljava/lang/String;" => nesting::simple_name;
    entry "getNestHost0" "()Ljava/lang/Class;" => nesting::nest_host;
};

export! {
    JVM_IsInterface(class: Handle) -> bool = |t: &Thread, class| Ok(is_interface(t.get(class)));
    JVM_IsArrayClass(class: Handle) -> bool = |t: &Thread, class| Ok(is_array(t.get(class)));
    JVM_IsPrimitiveClass(class: Handle) -> bool = |t: &Thread, class| Ok(is_primitive(t.get(class)));
    JVM_IsHiddenClass(class: Handle) -> bool = |t: &Thread, class| Ok(is_hidden(t.get(class)));
    JVM_IsRecord(class: Handle) -> bool = |t: &Thread, class| Ok(is_record(t.get(class)));
    JVM_GetClassModifiers(class: Handle) -> i32 = |t: &Thread, class| Ok(modifiers(t.get(class)));
    JVM_GetClassFileVersion(class: Handle) -> i32 = |t: &Thread, class| Ok(file_version(t.class_of_mirror(class)));
    JVM_InitClassName(class: Handle) -> Handle = name;
    JVM_GetClassInterfaces(class: Handle) -> Handle = interfaces;
    JVM_GetClassSignature(class: Handle) -> Handle = signature;
    JVM_GetClassAnnotations(class: Handle) -> Handle = annotations;
    JVM_GetClassTypeAnnotations(class: Handle) -> Handle = type_annotations;
    JVM_GetProtectionDomain(class: Handle) -> Handle = protection_domain;
    JVM_GetClassSigners(class: Handle) -> Handle = signers;
    JVM_SetClassSigners(class: Handle, signers: Handle) = set_signers;
    JVM_FindPrimitiveClass(name: CText<'_>) -> Handle = find_primitive;
}

fn is_instance(class: Obj<'_>, object: Obj<'_>) -> bool {
    object.is_instance_of(class.mirrored_class())
}

fn is_assignable_from(t: &mut Thread, class: Handle, other: Handle) -> JResult<bool> {
    Ok(require_class(t, other)?.is_subtype_of(t.class_of_mirror(class)))
}

fn is_interface(class: Obj<'_>) -> bool {
    class.mirrored_class().is_interface()
}

fn is_array(class: Obj<'_>) -> bool {
    class.mirrored_class().is_array()
}

fn is_primitive(class: Obj<'_>) -> bool {
    class.mirrored_class().is_primitive()
}

fn is_hidden(class: Obj<'_>) -> bool {
    class.mirrored_class().is_hidden()
}

pub(super) fn is_record(class: Obj<'_>) -> bool {
    let class = class.mirrored_class();
    class.flags().is_final()
        && class.superclass().is_some_and(|superclass| superclass.name() == b"java/lang/Record")
        && class.file().and_then(ClassFile::record_components).is_some()
}

fn modifiers(class: Obj<'_>) -> i32 {
    class.mirrored_class().modifiers() as i32
}

/// The minor version is in the upper half. A class without a file has the JDK's own.
fn file_version(class: ClassRef) -> i32 {
    const MAJOR_OF_JDK_0: i32 = 44;
    let of_file = |file: &ClassFile| i32::from(file.version().minor) << 16 | i32::from(file.version().major);
    class.file().map_or(MAJOR_OF_JDK_0 + phin_vm::vm().jdk.feature_version() as i32, of_file)
}

fn superclass(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    Ok(super::mirror_or_null(t, class.superclass().filter(|_| !class.is_interface())))
}

/// The interned name, which the mirror keeps.
pub fn name(t: &mut Thread, mirror: Handle) -> JResult<Handle> {
    if let Some(name) = t.get(mirror).reference(&NAME).non_null() {
        return Ok(t.handle(name));
    }
    let name = t.intern(&t.class_of_mirror(mirror).external_name_bytes())?;
    t.get(mirror).set_reference(&NAME, t.get(name));
    Ok(name)
}

fn interfaces(t: &mut Thread, class: Handle) -> JResult<Handle> {
    class_array(t, t.class_of_mirror(class).interfaces())
}

fn signature(t: &mut Thread, class: Handle) -> JResult<Handle> {
    string_or_null(t, t.class_of_mirror(class).file().and_then(ClassFile::signature))
}

fn annotations(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    raw(t, class, Layout::Annotations, class.file().and_then(ClassFile::annotations))
}

fn type_annotations(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    raw(t, class, Layout::OfTypes, class.file().and_then(ClassFile::type_annotations))
}

fn protection_domain(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    Ok(if class.is_array() { Handle::NULL } else { t.handle(class.protection_domain(t)) })
}

fn signers(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let signers = t.handle(t.get(class).reference(&SIGNERS));
    signers.non_null().map_or(Ok(Handle::NULL), |signers| t.clone_object(signers))
}

fn set_signers(t: &mut Thread, class: Handle, signers: Handle) -> JResult<()> {
    if t.class_of_mirror(class).file().is_some() {
        t.get(class).set_reference(&SIGNERS, t.get(signers));
    }
    Ok(())
}

fn find_primitive(t: &mut Thread, name: CText<'_>) -> JResult<Handle> {
    let name = name.bytes().unwrap_or_default();
    match ClassRef::primitive_named(name) {
        Some(class) => Ok(t.mirror(class)),
        None => Err(t.throw(errors::CLASS_NOT_FOUND, String::from_utf8_lossy(name))),
    }
}
