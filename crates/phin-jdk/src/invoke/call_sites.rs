//! Dynamically computed call sites (JVMS 5.4.3.6).

use phin_classfile::{CpIndex, descriptor};
use phin_vm::{Handle, JResult, KnownMethod, MethodRef, Thread, Value, classes, errors};

use super::constants::{bootstrap_arguments, throw_malformed, wrap_failure};
use super::{UPCALLS, method_of_member_name, native_linking, types};
use crate::versions::{Changed, LINKERS_TAKE_INDEX};

static LINK_CALL_SITE: Changed = Changed::new(
    UPCALLS,
    "linkCallSite",
    LINKERS_TAKE_INDEX,
    [
        "(Ljava/lang/Object;ILjava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
        "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
    ],
);

pub fn link_call_site(t: &mut Thread, caller: MethodRef, _bci: usize, index: CpIndex) -> JResult<MethodRef> {
    let (class, version) = (caller.class(), caller.version());
    let Some(site) = version.file().invoke_dynamic(index) else {
        return Err(throw_malformed(t, class, index));
    };
    if let Some(linked) = wrap_failure(t, |t| native_linking::link(t, version, site))? {
        return Ok(linked);
    }
    let (target, appendix) = wrap_failure(t, |t| {
        let arguments =
            bootstrap_arguments(t, version, index, site, |t| types::method_type(t, class, site.descriptor))?;
        link_with_appendix(t, LINK_CALL_SITE.current(), &arguments)
    })?;
    Ok(target.adapter(class, descriptor::parameters(site.descriptor).count(), false, t.get(appendix)))
}

/// Calls a linker of the JDK, which gives a static method, and an appendix in the array that it takes last.
pub(super) fn link_with_appendix(
    t: &mut Thread,
    linker: &KnownMethod,
    arguments: &[Value],
) -> JResult<(MethodRef, Handle)> {
    let object = classes::OBJECT.load(t)?;
    let appendix = t.new_object_array(object, [Handle::NULL], |_, null| Ok(null))?;
    let name = linker.call(t, &[arguments, &[appendix.into()]].concat())?.object();
    let Some(target) = t.get(name).non_null().and_then(method_of_member_name) else {
        return Err(t.throw(errors::LINKAGE, "bad value from MethodHandleNatives"));
    };
    t.initialise(target.class())?;
    Ok((target, t.handle(t.get(appendix).element(0))))
}
