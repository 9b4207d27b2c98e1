//! Descriptors as classes and `MethodType`s, and back (JVMS 5.4.3.5).

use phin_classfile::descriptor;
use phin_vm::{ClassRef, Handle, JResult, KnownField, KnownMethod, LoaderRef, Obj, Reference, Thread, classes};

use super::UPCALLS;

const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

static RESULT: KnownField<Reference> = KnownField::new(METHOD_TYPE, "rtype");
static PARAMETERS: KnownField<Reference> = KnownField::new(METHOD_TYPE, "ptypes");
static FIND_TYPE: KnownMethod = KnownMethod::new(
    UPCALLS,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);

/// The classes of a method descriptor.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Signature {
    pub parameters: Vec<ClassRef>,
    pub result: ClassRef,
}

impl Signature {
    /// Loads each class, and checks that `caller` may access it.
    ///
    /// As in HotSpot, the caller's loader is not asked until a class comes that some loader might see differently.
    pub fn resolve(t: &mut Thread, caller: ClassRef, method: &[u8]) -> JResult<Signature> {
        let mut universal_so_far = true;
        let mut resolve = |descriptor| {
            let universal = if universal_so_far { find_universal(t, descriptor)? } else { None };
            universal_so_far = universal.is_some();
            universal.map_or_else(|| resolve_type(t, caller, descriptor), Ok)
        };
        let parameters = descriptor::parameters(method).map(&mut resolve).collect::<JResult<_>>()?;
        Ok(Signature { parameters, result: resolve(descriptor::return_type(method))? })
    }

    pub fn method_type(&self, t: &mut Thread) -> JResult<Handle> {
        let class = classes::CLASS.load(t)?;
        let parameters = t.new_object_array(class, &self.parameters, |t, &parameter| Ok(t.mirror(parameter)))?;
        Ok(FIND_TYPE.call(t, &[t.mirror(self.result).into(), parameters.into()])?.object())
    }
}

/// A primitive, a public class of `java.lang` or `java.lang.invoke`, or an array of one.
fn find_universal(t: &mut Thread, descriptor: &[u8]) -> JResult<Option<ClassRef>> {
    let Some(name) = descriptor::class_name(descriptor) else {
        return Ok(Some(ClassRef::primitive(descriptor::Kind::of(descriptor))));
    };
    let in_core = |element: &[u8]| {
        let simple = element.strip_prefix(b"java/lang/").map(|rest| rest.strip_prefix(b"invoke/").unwrap_or(rest));
        simple.is_some_and(|simple| !simple.contains(&b'/'))
    };
    if !descriptor::class_name(&descriptor[descriptor::dimensions(descriptor)..]).is_none_or(in_core) {
        return Ok(None);
    }
    Ok(t.find_class(LoaderRef::boot(), name)?.filter(|class| class.element().flags().is_public()))
}

/// Loads the class of a field descriptor, and checks that `caller` may access it.
pub(super) fn resolve_type(t: &mut Thread, caller: ClassRef, descriptor: &[u8]) -> JResult<ClassRef> {
    let class = t.load_type(caller, descriptor)?;
    if !class.element().is_primitive() {
        t.obey(phin_link::check_class_access(caller, class))?;
    }
    Ok(class)
}

pub(super) fn method_type(t: &mut Thread, caller: ClassRef, descriptor: &[u8]) -> JResult<Handle> {
    Signature::resolve(t, caller, descriptor)?.method_type(t)
}

/// The descriptor of a `MethodType`, a `Class` or a `String`.
pub(super) fn descriptor_of(object: Obj<'_>) -> Option<Vec<u8>> {
    match object.non_null()?.class().name() {
        b"java/lang/String" => Some(object.to_mutf8()),
        b"java/lang/Class" => Some(object.mirrored_class().descriptor()),
        name if name == METHOD_TYPE.as_bytes() => {
            let (parameters, mut text) = (object.reference(&PARAMETERS), vec![b'(']);
            text.extend((0..parameters.length()).flat_map(|at| parameters.element(at).mirrored_class().descriptor()));
            text.push(b')');
            text.extend(object.reference(&RESULT).mirrored_class().descriptor());
            Some(text)
        }
        _ => None,
    }
}

/// The kinds of a `MethodType`'s parameters, and of its result.
pub fn kinds_of(method_type: Obj<'_>) -> (Vec<descriptor::Kind>, descriptor::Kind) {
    let (parameters, kind) = (method_type.reference(&PARAMETERS), |mirror: Obj<'_>| mirror.mirrored_class().kind());
    ((0..parameters.length()).map(|at| kind(parameters.element(at))).collect(), kind(method_type.reference(&RESULT)))
}
