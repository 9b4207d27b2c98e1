//! The objects of `java.lang.reflect` that stand for members. A member's `slot` is its index in the class file.
//!
//! Members are listed in the order of the file. HotSpot lists methods by where their names happen to lie in memory.

use phin_classfile::{ClassFile, Method, RecordComponent, descriptor};
use phin_vm::{
    ClassRef, FieldRef, Handle, JResult, KnownClass, KnownField, KnownMethod, MethodRef, Obj, Reference, Thread,
    classes, errors,
};

use super::annotations::{Layout, raw};
use super::class::is_record;
use super::{export, fill, string_or_null};

const FIELD: &str = "java/lang/reflect/Field";
const METHOD: &str = "java/lang/reflect/Method";
const CONSTRUCTOR: &str = "java/lang/reflect/Constructor";
const COMPONENT: &str = "java/lang/reflect/RecordComponent";
const PARAMETER: &str = "java/lang/reflect/Parameter";

/// A class of reflected members, and the fields that all such classes have.
struct MemberClass {
    class: KnownClass,
    holder: KnownField<Reference>,
    signature: KnownField<Reference>,
    annotations: KnownField<Reference>,
}

/// What methods and constructors have besides.
struct ExecutableClass {
    member: MemberClass,
    slot: KnownField<i32>,
    modifiers: KnownField<i32>,
    parameter_types: KnownField<Reference>,
    exception_types: KnownField<Reference>,
    parameter_annotations: KnownField<Reference>,
}

static METHODS: ExecutableClass = ExecutableClass::new(METHOD);
static METHOD_NAME: KnownField<Reference> = KnownField::new(METHOD, "name");
static RETURN_TYPE: KnownField<Reference> = KnownField::new(METHOD, "returnType");
static ANNOTATION_DEFAULT: KnownField<Reference> = KnownField::new(METHOD, "annotationDefault");
static CONSTRUCTORS: ExecutableClass = ExecutableClass::new(CONSTRUCTOR);

static FIELDS: MemberClass = MemberClass::new(FIELD);
static FIELD_SLOT: KnownField<i32> = KnownField::new(FIELD, "slot");
static FIELD_MODIFIERS: KnownField<i32> = KnownField::new(FIELD, "modifiers");
static FIELD_NAME: KnownField<Reference> = KnownField::new(FIELD, "name");
static FIELD_TYPE: KnownField<Reference> = KnownField::new(FIELD, "type");
static TRUSTED_FINAL: KnownField<u8> = KnownField::new(FIELD, "trustedFinal");

static COMPONENTS: MemberClass = MemberClass::new(COMPONENT);
static COMPONENT_NAME: KnownField<Reference> = KnownField::new(COMPONENT, "name");
static COMPONENT_TYPE: KnownField<Reference> = KnownField::new(COMPONENT, "type");
static ACCESSOR: KnownField<Reference> = KnownField::new(COMPONENT, "accessor");
static TYPE_ANNOTATIONS: KnownField<Reference> = KnownField::new(COMPONENT, "typeAnnotations");

static NEW_PARAMETER: KnownMethod =
    KnownMethod::new(PARAMETER, "<init>", "(Ljava/lang/String;ILjava/lang/reflect/Executable;I)V");

export! {
    JVM_GetClassDeclaredFields(class: Handle, public_only: bool) -> Handle = declared_fields;
    JVM_GetClassDeclaredMethods(class: Handle, public_only: bool) -> Handle = declared_methods;
    JVM_GetClassDeclaredConstructors(class: Handle, public_only: bool) -> Handle = declared_constructors;
    JVM_GetRecordComponents(class: Handle) -> Handle = record_components;
    JVM_GetMethodParameters(executable: Handle) -> Handle = parameters;
    JVM_GetMethodTypeAnnotations(executable: Handle) -> Handle = method_type_annotations;
    JVM_GetFieldTypeAnnotations(field: Handle) -> Handle = field_type_annotations;
}

impl MemberClass {
    const fn new(class: &'static str) -> Self {
        MemberClass {
            class: KnownClass::new(class),
            holder: KnownField::new(class, "clazz"),
            signature: KnownField::new(class, "signature"),
            annotations: KnownField::new(class, "annotations"),
        }
    }

    fn create(
        &self,
        t: &mut Thread,
        holder: ClassRef,
        signature: Option<&[u8]>,
        annotations: Option<&[u8]>,
    ) -> JResult<Handle> {
        let class = self.class.initialised(t)?;
        let member = t.new_instance(class)?;
        t.get(member).set_reference(&self.holder, holder.mirror(t));
        fill(t, member, &self.signature, |t| string_or_null(t, signature))?;
        fill(t, member, &self.annotations, |t| raw(t, holder, Layout::Annotations, annotations))?;
        Ok(member)
    }
}

impl ExecutableClass {
    const fn new(class: &'static str) -> Self {
        ExecutableClass {
            member: MemberClass::new(class),
            slot: KnownField::new(class, "slot"),
            modifiers: KnownField::new(class, "modifiers"),
            parameter_types: KnownField::new(class, "parameterTypes"),
            exception_types: KnownField::new(class, "exceptionTypes"),
            parameter_annotations: KnownField::new(class, "parameterAnnotations"),
        }
    }

    fn of(executable: Obj<'_>) -> &'static Self {
        if METHODS.member.class.lookup() == Some(executable.class()) { &METHODS } else { &CONSTRUCTORS }
    }
}

/// The method behind a `Method` or a `Constructor`.
pub fn method_of(executable: Obj<'_>) -> MethodRef {
    let fields = ExecutableClass::of(executable);
    executable.reference(&fields.member.holder).mirrored_class().method(executable.get(&fields.slot) as usize)
}

pub fn field_of(field: Obj<'_>) -> FieldRef {
    FieldRef { class: field.reference(&FIELDS.holder).mirrored_class(), index: field.get(&FIELD_SLOT) as usize }
}

pub(super) fn parameter_types(executable: Obj<'_>) -> Obj<'_> {
    executable.reference(&ExecutableClass::of(executable).parameter_types)
}

fn type_mirror(t: &mut Thread, holder: ClassRef, descriptor: &[u8]) -> JResult<Handle> {
    t.load_type(holder, descriptor).map(|class| t.mirror(class))
}

/// A new `Method` or `Constructor`.
pub fn new_executable(t: &mut Thread, method: MethodRef) -> JResult<Handle> {
    t.scope_keeping(|t| reflect_method(t, method.class(), method.declared().declaration()))
}

/// Works from the declaration, so that listing methods gives none of them a record.
fn reflect_method(t: &mut Thread, holder: ClassRef, method: Method<'_>) -> JResult<Handle> {
    let is_constructor = method.name().starts_with(b"<");
    let fields = if is_constructor { &CONSTRUCTORS } else { &METHODS };
    let executable = fields.member.create(t, holder, method.signature(), method.annotations())?;
    t.get(executable).set(&fields.slot, method.index() as i32);
    t.get(executable).set(&fields.modifiers, method.flags().bits().into());
    let class = classes::CLASS.load(t)?;
    fill(t, executable, &fields.parameter_types, |t| {
        let types: smallvec::SmallVec<[&[u8]; 8]> = descriptor::parameters(method.descriptor()).collect();
        t.new_object_array(class, types, |t, parameter| type_mirror(t, holder, parameter))
    })?;
    if !is_constructor {
        fill(t, executable, &RETURN_TYPE, |t| type_mirror(t, holder, descriptor::return_type(method.descriptor())))?;
        fill(t, executable, &METHOD_NAME, |t| t.intern(method.name()))?;
        fill(t, executable, &ANNOTATION_DEFAULT, |t| {
            raw(t, holder, Layout::DefaultValue, method.annotation_default())
        })?;
    }
    fill(t, executable, &fields.exception_types, |t| {
        t.new_object_array(class, method.checked_exceptions(), |t, index| {
            t.resolve_class(holder, index).map(|exception| t.mirror(exception))
        })
    })?;
    fill(t, executable, &fields.parameter_annotations, |t| {
        raw(t, holder, Layout::OfParameters, method.parameter_annotations())
    })?;
    Ok(executable)
}

/// Whether not even `setAccessible` lets the field be written.
pub fn is_trusted_final(t: &Thread, field: FieldRef) -> bool {
    let (holder, flags) = (field.class, field.flags());
    flags.is_final() && (flags.is_static() || holder.is_hidden() || is_record(holder.mirror(t)))
}

pub fn new_field(t: &mut Thread, field: FieldRef) -> JResult<Handle> {
    let (holder, declaration, flags) = (field.class, field.declaration(), field.flags());
    let reflected = FIELDS.create(t, holder, declaration.signature(), declaration.annotations())?;
    fill(t, reflected, &FIELD_NAME, |t| t.intern(declaration.name()))?;
    fill(t, reflected, &FIELD_TYPE, |t| type_mirror(t, holder, declaration.descriptor()))?;
    t.get(reflected).set(&TRUSTED_FINAL, is_trusted_final(t, field).into());
    t.get(reflected).set(&FIELD_SLOT, field.index as i32);
    t.get(reflected).set(&FIELD_MODIFIERS, flags.bits().into());
    Ok(reflected)
}

pub(super) fn declared_fields(t: &mut Thread, class: Handle, public_only: bool) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    t.link(class)?;
    let fields: Vec<_> = class.fields().filter(|field| !public_only || field.flags().is_public()).collect();
    let component = FIELDS.class.load(t)?;
    t.new_object_array(component, fields, new_field)
}

fn declared_executables(
    t: &mut Thread,
    class: Handle,
    public_only: bool,
    kind: &ExecutableClass,
    has_name: impl Fn(&[u8]) -> bool,
) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    t.link(class)?;
    let wanted = |method: &Method<'_>| (!public_only || method.flags().is_public()) && has_name(method.name());
    let methods: Vec<_> = class.file().into_iter().flat_map(ClassFile::methods).filter(wanted).collect();
    let component = kind.member.class.load(t)?;
    t.new_object_array(component, methods, |t, method| reflect_method(t, class, method))
}

pub(super) fn declared_methods(t: &mut Thread, class: Handle, public_only: bool) -> JResult<Handle> {
    declared_executables(t, class, public_only, &METHODS, |name| !name.starts_with(b"<"))
}

pub(super) fn declared_constructors(t: &mut Thread, class: Handle, public_only: bool) -> JResult<Handle> {
    declared_executables(t, class, public_only, &CONSTRUCTORS, |name| name == b"<init>")
}

fn reflect_component(t: &mut Thread, holder: ClassRef, component: RecordComponent<'_>) -> JResult<Handle> {
    let reflected = COMPONENTS.create(t, holder, component.signature(), component.annotations())?;
    let accessor = holder.declared_method(component.name(), &[b"()", component.descriptor()].concat());
    fill(t, reflected, &COMPONENT_NAME, |t| t.intern(component.name()))?;
    fill(t, reflected, &COMPONENT_TYPE, |t| type_mirror(t, holder, component.descriptor()))?;
    fill(t, reflected, &ACCESSOR, |t| accessor.map_or(Ok(Handle::NULL), |method| new_executable(t, method)))?;
    fill(t, reflected, &TYPE_ANNOTATIONS, |t| raw(t, holder, Layout::OfTypes, component.type_annotations()))?;
    Ok(reflected)
}

fn record_components(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    let Some(components) = class.file().and_then(ClassFile::record_components) else { return Ok(Handle::NULL) };
    let component_class = COMPONENTS.class.load(t)?;
    t.new_object_array(component_class, components, |t, component| reflect_component(t, class, component))
}

/// `MethodParameters` is not checked when a class is parsed (JVMS 4.8).
fn parameters(t: &mut Thread, executable: Handle) -> JResult<Handle> {
    let method = method_of(t.get(executable)).declaration();
    let Some(rows) = method.method_parameters() else { return Ok(Handle::NULL) };
    let (file, class) = (method.class_file(), NEW_PARAMETER.resolve(t)?.class());
    t.new_object_array(class, rows.enumerate(), |t, (position, row)| {
        let name = row.name.map(|index| {
            super::constant_pool::check_bounds(t, file, index.0.into())?;
            file.utf8(index).ok_or_else(|| t.throw(errors::ILLEGAL_ARGUMENT, super::constant_pool::WRONG_TYPE))
        });
        let (name, flags) = (string_or_null(t, name.transpose()?)?, i32::from(row.flags.bits()));
        NEW_PARAMETER.construct(t, &[name.into(), flags.into(), executable.into(), (position as i32).into()])
    })
}

fn method_type_annotations(t: &mut Thread, executable: Handle) -> JResult<Handle> {
    let method = method_of(t.get(executable));
    raw(t, method.class(), Layout::OfTypes, method.declaration().type_annotations())
}

fn field_type_annotations(t: &mut Thread, field: Handle) -> JResult<Handle> {
    let field = field_of(t.get(field));
    raw(t, field.class, Layout::OfTypes, field.declaration().type_annotations())
}
