//! What the recording knows of the JDK's classes. Fields are read by name, and a missing one is no error.

use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::descriptor::Kind;
use phin_vm::{ClassRef, FieldRef, Obj};

use crate::report::LoaderState;

const LONGEST_CAUSE_CHAIN: usize = 8;

/// The JDK's code that loads or initialises classes on behalf of its callers.
const MACHINERY: [&[u8]; 12] = [
    b"jdk/internal/loader/",
    b"jdk/internal/reflect/",
    b"jdk/internal/misc/Unsafe",
    b"java/lang/reflect/",
    b"java/lang/invoke/",
    b"java/lang/System$",
    b"java/net/URLClassLoader",
    b"java/security/AccessController",
    // As on JDK 8.
    b"sun/misc/Launcher",
    b"sun/misc/URLClassPath",
    b"sun/misc/Unsafe",
    b"sun/reflect/",
];

pub fn extends(class: ClassRef, name: &[u8]) -> bool {
    class.lineage().any(|class| class.name() == name)
}

pub fn is_machinery(class: ClassRef) -> bool {
    let name = class.name();
    name == b"java/lang/Class"
        || MACHINERY.iter().any(|prefix| name.starts_with(prefix))
        || extends(class, b"java/lang/ClassLoader")
}

pub fn instance_fields(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    class.lineage().flat_map(ClassRef::fields).filter(|field| !field.flags().is_static())
}

/// A field that the JDK declares, whatever a subclass calls its own.
fn jdk_field(object: Obj<'_>, name: &str) -> Option<FieldRef> {
    let mut fields = instance_fields(object.non_null()?.class());
    fields.find(|field| field.declaration().name() == name.as_bytes() && field.class.loader().is_boot())
}

fn load(object: Obj<'_>, field: FieldRef) -> Option<Obj<'_>> {
    (field.kind() == Kind::Reference).then(|| object.load_reference(field.offset() as usize, Relaxed))?.non_null()
}

fn is_set(object: Obj<'_>, field: FieldRef) -> bool {
    field.kind() == Kind::Boolean && object.load::<u8>(field.offset() as usize, Relaxed) != 0
}

/// Follows a chain of reference fields. `None` stands for null too.
pub fn follow<'t>(object: Obj<'t>, names: &[&str]) -> Option<Obj<'t>> {
    names.iter().try_fold(object, |object, name| load(object, jdk_field(object, name)?))
}

fn text(object: Obj<'_>, name: &str) -> Option<String> {
    follow(object, &[name]).map(Obj::to_rust_string)
}

pub fn thread_name(thread: Obj<'_>) -> Option<String> {
    text(thread, "name")
}

/// Whether the thread is blocked, or waits with no time limit.
pub fn waits_for_ever(thread: Obj<'_>) -> bool {
    use phin_vm::thread::Status::{Blocked, Parked, Waiting};
    let status = jdk_field(thread, "threadStatus").map(|field| thread.load::<i32>(field.offset() as usize, Relaxed));
    [Blocked, Parked, Waiting].into_iter().any(|stuck| status == Some(stuck as i32))
}

pub fn message(throwable: Obj<'_>) -> String {
    text(throwable, "detailMessage").unwrap_or_default()
}

/// The throwable and its causes.
pub fn chain(throwable: Obj<'_>) -> impl Iterator<Item = Obj<'_>> {
    let cause =
        |&effect: &_| follow(effect, &["cause"]).or_else(|| follow(effect, &["target"])).filter(|&it| it != effect);
    std::iter::successors(Some(throwable), cause).take(LONGEST_CAUSE_CHAIN)
}

pub fn url(url: Obj<'_>) -> Option<String> {
    let authority = text(url, "authority").filter(|it| !it.is_empty()).map(|it| format!("//{it}"));
    Some(format!("{}:{}{}", text(url, "protocol")?, authority.unwrap_or_default(), text(url, "path")?))
}

/// The URLs of a `URLClassLoader` or a built-in loader.
pub fn class_path(loader: Obj<'_>) -> Vec<String> {
    let Some(urls) = follow(loader, &["ucp", "path", "elementData"]) else { return Vec::new() };
    (0..urls.length()).filter_map(|index| url(urls.element(index))).collect()
}

/// The JDK's loaders can only be closed. Containers' own keep a flag, or a state of their life cycle.
pub fn retirement(loader: Obj<'_>) -> Option<LoaderState> {
    let path = follow(loader, &["ucp"]);
    if path.is_some_and(|path| jdk_field(path, "closed").is_some_and(|field| is_set(path, field))) {
        return Some(LoaderState::Closed);
    }
    let is_over = |word: &[u8]| {
        ["closed", "stopped", "destroyed", "disposed"].iter().any(|over| word.eq_ignore_ascii_case(over.as_bytes()))
    };
    let says_so = |field: FieldRef| {
        let constant = || load(loader, field).filter(|value| extends(value.class(), b"java/lang/Enum"));
        is_set(loader, field) && is_over(field.declaration().name())
            || constant().and_then(|constant| text(constant, "name")).is_some_and(|name| is_over(name.as_bytes()))
    };
    instance_fields(loader.non_null()?.class()).any(says_so).then_some(LoaderState::Stopped)
}
