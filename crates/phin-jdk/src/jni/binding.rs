//! Binding native methods to C functions (JVMS 5.6): by name at the first call, or through `RegisterNatives`.

use std::ffi::CString;
use std::fmt::Write;
use std::sync::atomic::Ordering::{Acquire, Release};

use phin_classfile::descriptor::{self, Kind};
use phin_classfile::{MemberKey, mutf8};
use phin_vm::versions::quoted_method;
use phin_vm::{ClassRef, Handle, JResult, KnownMethod, MethodRef, Thread, Value, errors};

use super::classes::is_known_name;
use super::{Status, c_slice, libraries};
use crate::boundary::CText;

static FIND_NATIVE: KnownMethod =
    KnownMethod::new("java/lang/ClassLoader", "findNative", "(Ljava/lang/ClassLoader;Ljava/lang/String;)J");
static FIND_CHECKED_NATIVE: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "findNative",
    "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J",
);

const ADDRESS_BITS: u32 = 48;
const PACKED_PARAMETERS: usize = (usize::BITS - ADDRESS_BITS) as usize / 2;

/// How an argument travels to C.
#[derive(Clone, Copy)]
pub(super) enum Passing {
    Integer = 1,
    Float = 2,
    Reference = 3,
}

fn parameters(method: MethodRef) -> impl Iterator<Item = Passing> {
    descriptor::parameters(method.descriptor()).map(|parameter| match Kind::of(parameter) {
        Kind::Float | Kind::Double => Passing::Float,
        Kind::Reference => Passing::Reference,
        _ => Passing::Integer,
    })
}

/// A function's address, or 0. Above it are two bits for the [`Passing`] of each parameter, if they fit, so that most
/// calls need not read the descriptor.
#[derive(Clone, Copy)]
pub(super) struct Binding(usize);

impl Binding {
    #[inline]
    pub fn of(method: MethodRef) -> Binding {
        Binding(method.jni_function.load(Acquire))
    }

    fn set(method: MethodRef, function: usize) {
        let fits = parameters(method).count() <= PACKED_PARAMETERS;
        let packed =
            parameters(method).enumerate().filter(|_| fits).map(|(at, passing)| (passing as usize) << (2 * at));
        method.jni_function.store(packed.sum::<usize>() << ADDRESS_BITS | function, Release);
    }

    #[inline]
    pub fn function(self) -> Option<usize> {
        Some(self.0 & ((1 << ADDRESS_BITS) - 1)).filter(|&address| address != 0)
    }

    #[inline]
    pub fn for_each_parameter(self, method: MethodRef, mut visit: impl FnMut(Passing)) {
        let mut packed = self.0 >> ADDRESS_BITS;
        if packed == 0 && method.argument_count() > usize::from(!method.flags().is_static()) {
            return parameters(method).for_each(visit);
        }
        while packed != 0 {
            visit(match packed & 3 {
                1 => Passing::Integer,
                2 => Passing::Float,
                _ => Passing::Reference,
            });
            packed >>= 2;
        }
    }

    /// Finds the function by its name in the libraries of the class's loader, and binds it.
    #[cold]
    pub fn look_up(t: &mut Thread, method: MethodRef) -> JResult<usize> {
        let loader = method.class().loader();
        let java_names = [method.name()].into_iter().chain(crate::instrument::unprefixed_name(method));
        let names: Vec<_> =
            java_names.flat_map(|name| symbol_names(method.class().name(), name, method.descriptor())).collect();
        let mut found = names
            .iter()
            .filter(|_| loader.is_boot())
            .find_map(|name| libraries::libjava_symbol(&CString::new(&**name).ok()?));
        for name in &names {
            if found.is_none()
                && let Value::Long(address @ 1..) = find_in_libraries(t, method, name)?
            {
                found = Some(address as usize);
            }
        }
        let function = found.ok_or_else(|| t.throw(errors::UNSATISFIED_LINK, quoted(method)))?;
        Binding::set(method, function);
        Ok(function)
    }
}

fn quoted(method: MethodRef) -> String {
    quoted_method(method.class().name(), method.name(), method.descriptor())
}

fn find_in_libraries(t: &mut Thread, method: MethodRef, symbol: &str) -> JResult<Value> {
    let (loader, symbol) = (t.handle(method.class().loader().object(t)).into(), t.new_string(symbol)?.into());
    if !crate::versions::CHECKED_NATIVE_ACCESS.apply() {
        return FIND_NATIVE.call(t, &[loader, symbol]);
    }
    let arguments = [loader, t.mirror(method.class()).into(), symbol, t.intern(method.name())?.into()];
    FIND_CHECKED_NATIVE.call(t, &arguments)
}

/// The short name and the long one, less any that could be mistaken for another method's.
fn symbol_names(class: &[u8], name: &[u8], descriptor: &[u8]) -> Vec<String> {
    let Some(short) = mangle(class).zip(mangle(name)).map(|(class, name)| format!("Java_{class}_{name}")) else {
        return Vec::new();
    };
    let parameters = mangle(&descriptor::parameters(descriptor).collect::<Vec<_>>().concat());
    let long = parameters.map(|parameters| format!("{short}__{parameters}"));
    [short].into_iter().chain(long).collect()
}

/// `None` if a part starts with a digit from 0 to 3, which would read as an escape (JNI specification, chapter 2).
fn mangle(text: &[u8]) -> Option<String> {
    if text.split(|&byte| byte == b'/').any(|part| matches!(part, [b'0'..=b'3', ..])) {
        return None;
    }
    let mut mangled = String::with_capacity(text.len());
    for unit in mutf8::units(text) {
        match u8::try_from(unit) {
            Ok(b'/') => mangled.push('_'),
            Ok(b'_') => mangled.push_str("_1"),
            Ok(b';') => mangled.push_str("_2"),
            Ok(b'[') => mangled.push_str("_3"),
            Ok(byte) if byte.is_ascii_alphanumeric() => mangled.push(byte.into()),
            _ => _ = write!(mangled, "_0{unit:04x}"),
        }
    }
    Some(mangled)
}

/// A `JNINativeMethod`.
#[repr(C)]
pub(super) struct Registration<'a> {
    name: CText<'a>,
    descriptor: CText<'a>,
    function: usize,
}

fn register(t: &mut Thread, class: ClassRef, registration: &Registration<'_>) -> JResult<()> {
    let [name, descriptor] = [registration.name, registration.descriptor].map(|text| text.bytes().unwrap_or_default());
    let message = match phin_link::lookup_method(class, &MemberKey::new(name, descriptor)).map(MethodRef::of) {
        Some(method) if method.flags().is_native() => {
            Binding::set(method, registration.function);
            return Ok(());
        }
        Some(method) => format!("Method {} is not declared as native", quoted(method)),
        None if is_known_name(t, class, name) && descriptor.starts_with(b"(") && descriptor.contains(&b')') => {
            let method = quoted_method(class.name(), name, descriptor);
            format!("Method {method} name or signature does not match")
        }
        None => format!("Method {class:?}.{} not found", mutf8::to_string_lossy(&[name, descriptor].concat())),
    };
    Err(t.throw(errors::NO_SUCH_METHOD, message))
}

jni! {
    /// A method that is built into the VM never looks at its binding.
    entry fn register_natives(t, class: Handle, registrations: *const Registration<'_>, count: i32) -> Status {
        let class = t.class_of_mirror(class);
        // SAFETY: C passes so many registrations.
        let registrations = unsafe { c_slice(registrations, count.max(0) as usize) };
        registrations.iter().try_for_each(|registration| register(t, class, registration)).map(|()| Status::OK)
    }

    leaf fn unregister_natives(t, class: Handle) -> Status {
        t.class_of_mirror(class).used_methods().for_each(|method| method.jni_function.store(0, Release));
        Status::OK
    }
}

#[cfg(test)]
mod tests {
    use super::symbol_names;

    #[test]
    fn names_are_escaped() {
        assert_eq!(
            symbol_names(b"p/A$B", "f_é".as_bytes(), b"(I[Ljava/lang/String;)V"),
            ["Java_p_A_00024B_f_1_000e9", "Java_p_A_00024B_f_1_000e9__I_3Ljava_lang_String_2"]
        );
    }

    #[test]
    fn ambiguous_names_are_not_looked_up() {
        assert!(symbol_names(b"p/1A", b"f", b"()V").is_empty());
        assert_eq!(symbol_names(b"A", b"f", b"(Lp/2B;)V"), ["Java_A_f"]);
    }
}
