//! How a class relates to others of its source: inner classes, nests and permitted subclasses.

use phin_classfile::{ClassFile, CpIndex, InnerClass};
use phin_vm::{ClassRef, Handle, JResult, Thread, classes, errors};

use super::{class_array, export, interned_or_null, mirror_or_null, string_or_null};

export! {
    JVM_GetDeclaredClasses(class: Handle) -> Handle = declared_classes;
    JVM_GetDeclaringClass(class: Handle) -> Handle = declaring_class;
    JVM_GetSimpleBinaryName(class: Handle) -> Handle = simple_name;
    JVM_GetEnclosingMethodInfo(class: Handle) -> Handle = enclosing_method;
    JVM_GetNestHost(class: Handle) -> Handle = nest_host;
    JVM_GetNestMembers(class: Handle) -> Handle = nest_members;
    JVM_GetPermittedSubclasses(class: Handle) -> Handle = permitted_subclasses;
}

fn rows(class: ClassRef) -> impl Iterator<Item = InnerClass> {
    class.file().into_iter().flat_map(ClassFile::inner_classes)
}

/// Whether a constant of `holder` means `class`. One of another name is not resolved.
fn means(t: &mut Thread, holder: ClassRef, index: CpIndex, class: ClassRef) -> JResult<bool> {
    if let Some(resolved) = holder.resolved_class(index) {
        return Ok(resolved == class);
    }
    let named = holder.file().and_then(|file| file.class_name(index)) == Some(class.name());
    Ok(named && t.resolve_class(holder, index)? == class)
}

fn own_row(t: &mut Thread, class: ClassRef) -> JResult<Option<InnerClass>> {
    for row in rows(class) {
        if means(t, class, row.inner, class)? {
            return Ok(Some(row));
        }
    }
    Ok(None)
}

fn declares(t: &mut Thread, class: ClassRef, row: InnerClass) -> JResult<bool> {
    row.outer.map_or(Ok(false), |outer| means(t, class, outer, class))
}

fn declared_classes(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let (class, mut members) = (t.class_of_mirror(class), Vec::new());
    for row in rows(class) {
        if declares(t, class, row)? {
            members.push(t.resolve_class(class, row.inner)?);
        }
    }
    class_array(t, &members)
}

/// Null for a local or anonymous class, although its enclosing class must acknowledge it all the same.
pub(super) fn declaring_class(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    let Some(own) = own_row(t, class)? else { return Ok(Handle::NULL) };
    let enclosing = || class.file()?.enclosing_method().map(|method| method.class);
    let Some(outer) = own.outer.or_else(enclosing) else { return Ok(Handle::NULL) };
    let (outer, is_member) = (t.resolve_class(class, outer)?, own.outer.is_some());
    for row in rows(outer) {
        let same_role = if is_member { declares(t, outer, row)? } else { row.outer.is_none() };
        if same_role && means(t, outer, row.inner, class)? {
            return Ok(mirror_or_null(t, is_member.then_some(outer)));
        }
    }
    Err(t.throw(
        errors::INCOMPATIBLE_CLASS_CHANGE,
        format!("{outer:?} and {class:?} disagree on InnerClasses attribute"),
    ))
}

pub(super) fn simple_name(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    let name = own_row(t, class)?.and_then(|row| class.file()?.utf8(row.name?));
    interned_or_null(t, name)
}

/// The class, and the name and descriptor of the method if there is one.
pub(super) fn enclosing_method(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    let Some(enclosing) = class.file().and_then(ClassFile::enclosing_method) else { return Ok(Handle::NULL) };
    let outer = t.resolve_class(class, enclosing.class)?;
    let (name, descriptor) = enclosing.method.and_then(|method| class.file()?.name_and_type(method)).unzip();
    let parts = [t.mirror(outer), string_or_null(t, name)?, string_or_null(t, descriptor)?];
    let object = classes::OBJECT.load(t)?;
    t.new_object_array(object, parts, |_, part| Ok(part))
}

pub(super) fn nest_host(t: &mut Thread, class: Handle) -> JResult<Handle> {
    t.nest_host(t.class_of_mirror(class)).map(|host| t.mirror(host))
}

/// Leaves out the classes that fail to resolve, unless the VM itself is in trouble.
fn resolve_listed(t: &mut Thread, holder: ClassRef, listed: impl Iterator<Item = CpIndex>) -> JResult<Vec<ClassRef>> {
    let mut classes = Vec::new();
    for index in listed {
        match t.resolve_class(holder, index) {
            Ok(class) => classes.extend(class.file().map(|_| class)),
            Err(thrown) if t.pending_is(&thrown, errors::VIRTUAL_MACHINE) => return Err(thrown),
            Err(thrown) => _ = t.catch(thrown),
        }
    }
    Ok(classes)
}

fn nest_members(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let host = t.nest_host(t.class_of_mirror(class))?;
    let mut members = vec![host];
    for member in resolve_listed(t, host, host.file().into_iter().flat_map(ClassFile::nest_members))? {
        if t.nest_host(member)? == host {
            members.push(member);
        }
    }
    class_array(t, &members)
}

fn permitted_subclasses(t: &mut Thread, class: Handle) -> JResult<Handle> {
    let class = t.class_of_mirror(class);
    let Some(listed) = class.file().and_then(ClassFile::permitted_subclasses) else { return Ok(Handle::NULL) };
    resolve_listed(t, class, listed).and_then(|permitted| class_array(t, &permitted))
}
