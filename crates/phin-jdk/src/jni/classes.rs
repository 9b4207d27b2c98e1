//! Finding classes and their methods.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Acquire;

use phin_classfile::{ClassFile, CpIndex, MemberKey, mutf8};
use phin_vm::{ClassRef, Handle, JResult, KnownClass, KnownMethod, LoaderRef, MethodRef, Obj, Thread, errors};

use super::{Answer, c_slice};
use crate::boundary::{CText, Zero};
use crate::{legacy, reflect};

const NATIVE_LIBRARIES: &str = "jdk/internal/loader/NativeLibraries";
static FROM_CLASS: KnownMethod = KnownMethod::new(NATIVE_LIBRARIES, "getFromClass", "()Ljava/lang/Class;");
static CLASS_LOADER: KnownClass = KnownClass::new("java/lang/ClassLoader");

/// A `jmethodID`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct MethodId(usize);

impl MethodId {
    fn of(method: MethodRef) -> MethodId {
        MethodId(method.address() as usize)
    }

    pub fn get(self) -> MethodRef {
        // SAFETY: C may use an ID only while its class is loaded.
        unsafe { MethodRef::from_address(self.0 as u32) }.expect("native code has passed a null jmethodID")
    }
}

impl Zero for MethodId {
    const ZERO: MethodId = MethodId(0);
}

impl Answer for MethodId {}

fn calling_class(t: &Thread) -> Option<ClassRef> {
    t.walk_stack(|frame| ControlFlow::Break(frame.method.class()))
}

/// The loader of the native method, or of the class that is loading the library, or else the system loader.
fn context_loader(t: &mut Thread) -> JResult<LoaderRef> {
    let class = match calling_class(t) {
        Some(class) if class.loader().is_boot() && class.name() == NATIVE_LIBRARIES.as_bytes() => {
            FROM_CLASS.call(t, &[])?.object().non_null().map(|mirror| t.class_of_mirror(mirror))
        }
        Some(class) if class.loader().is_boot() && class.name() == legacy::NATIVE_LIBRARY.as_bytes() => {
            legacy::FROM_CLASS.call(t, &[])?.object().non_null().map(|mirror| t.class_of_mirror(mirror))
        }
        class => class,
    };
    let system = || {
        let class = CLASS_LOADER.lookup()?;
        Some(class.mirror(t).load_reference(class.offset_of_field("scl")? as usize, Acquire))
    };
    Ok(class.map_or_else(|| LoaderRef::of(system().unwrap_or(Obj::NULL)), |class| class.loader()))
}

/// HotSpot words a missing method in one way if it has met the name in any class, and in another if not. There is no
/// table of all names here, so this asks the classes that are likely to have it.
pub(super) fn is_known_name(t: &Thread, class: ClassRef, name: &[u8]) -> bool {
    let mentions = |file: &ClassFile| (1..file.constant_count()).any(|at| file.utf8(CpIndex(at as u16)) == Some(name));
    let interfaces = class.lineage().flat_map(|class| class.interfaces().iter().copied());
    class.lineage().chain(interfaces).chain(calling_class(t)).filter_map(|class| class.file()).any(mentions)
}

fn find_method(class: ClassRef, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
    match name {
        b"<init>" | b"<clinit>" => class.declared_method(name, descriptor),
        _ => {
            let class = class.lineage().find(|class| class.file().is_some())?;
            phin_link::lookup_method(class, &MemberKey::new(name, descriptor)).map(MethodRef::of)
        }
    }
}

jni! {
    entry fn define_class(t, name: CText<'_>, loader: Handle, bytes: *const u8, length: i32) -> Handle {
        // SAFETY: C passes so many bytes.
        let bytes = unsafe { c_slice(bytes, length.max(0) as usize) };
        reflect::define_class(t, loader, name.bytes(), bytes).map(|class| t.mirror(class))
    }

    entry fn find_class(t, name: CText<'_>) -> Handle {
        let name = name.bytes().ok_or_else(|| t.throw(errors::NO_CLASS_DEF, "No class name given"))?;
        // HotSpot takes a descriptor too.
        let name = if let [b'L', inner @ .., b';'] = name { inner } else { name };
        let loader = context_loader(t)?;
        let class = t.load_class(loader, name)?;
        let mirror = t.mirror(class);
        t.initialise(class).map(|()| mirror)
    }

    entry fn get_method_id[const STATIC: bool](t, class: Handle, name: CText<'_>, descriptor: CText<'_>) -> MethodId {
        let class = t.class_of_mirror(class);
        let (name, descriptor) = (name.bytes().unwrap_or(b"<init>"), descriptor.bytes().unwrap_or_default());
        t.initialise(class)?;
        let message = match find_method(class, name, descriptor) {
            Some(method) if method.flags().is_static() == STATIC => return Ok(MethodId::of(method)),
            _ if !crate::versions::FULL_JNI_NAMES.apply() => name.to_vec(),
            None if !is_known_name(t, class, name) => name.to_vec(),
            _ => [if STATIC { b"static " } else { &b""[..] }, &class.descriptor(), b".", name, descriptor].concat(),
        };
        Err(t.throw(errors::NO_SUCH_METHOD, mutf8::to_string_lossy(&message)))
    }

    entry fn from_reflected_method(t, executable: Handle) -> MethodId {
        let method = reflect::method_of(t.get(executable));
        t.initialise(method.class()).map(|()| MethodId::of(method))
    }

    entry fn to_reflected_method(t, _: Handle, method: MethodId, _: u8) -> Handle {
        reflect::new_executable(t, method.get())
    }

    leaf fn get_superclass(t, class: Handle) -> Handle {
        let class = t.class_of_mirror(class);
        let superclass = class.superclass().filter(|_| !class.is_interface());
        superclass.map_or(Handle::NULL, |superclass| t.new_local(superclass.mirror(t)))
    }

    leaf fn is_assignable_from(t, subtype: Handle, supertype: Handle) -> bool {
        let (subtype, supertype) = (t.class_of_mirror(subtype), t.class_of_mirror(supertype));
        subtype == supertype || !subtype.is_primitive() && !supertype.is_primitive() && subtype.is_subtype_of(supertype)
    }

    entry fn get_module(t, class: Handle) -> Handle {
        match t.get(class).non_null().map(|mirror| mirror.class().name() == b"java/lang/Class") {
            Some(true) => Ok(t.handle(t.class_of_mirror(class).module_object(t))),
            Some(false) => Err(t.throw(errors::ILLEGAL_ARGUMENT, "Invalid class")),
            None => Err(t.throw(errors::NULL_POINTER, "class is null")),
        }
    }
}
