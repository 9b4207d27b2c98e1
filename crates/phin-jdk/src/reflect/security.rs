//! What `AccessController` and a security manager need of the VM.

use std::cell::RefCell;
use std::ops::ControlFlow::{Break, Continue};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Acquire;

use phin_vm::execution::{FrameKind, NativeTable};
use phin_vm::{
    ClassRef, Handle, JResult, KnownClass, KnownField, KnownMethod, Obj, Reference, Thread, errors, natives,
};

use super::{export, fill};

const CONTEXT: &str = "java/security/AccessControlContext";

static CONTEXT_CLASS: KnownClass = KnownClass::new(CONTEXT);
static DOMAINS: KnownField<Reference> = KnownField::new(CONTEXT, "context");
static PRIVILEGED_CONTEXT: KnownField<Reference> = KnownField::new(CONTEXT, "privilegedContext");
static IS_PRIVILEGED: KnownField<u8> = KnownField::new(CONTEXT, "isPrivileged");
static IS_AUTHORIZED: KnownField<u8> = KnownField::new(CONTEXT, "isAuthorized");
static INHERITED: KnownField<Reference> = KnownField::new("java/lang/Thread", "inheritedAccessControlContext");
static DOMAIN_CLASS: KnownClass = KnownClass::new("java/security/ProtectionDomain");
static SYSTEM: KnownClass = KnownClass::new("java/lang/System");
static CHECK_PACKAGE_ACCESS: KnownMethod = KnownMethod::new(
    "java/lang/ClassLoader",
    "checkPackageAccess",
    "(Ljava/lang/Class;Ljava/security/ProtectionDomain;)V",
);

pub(super) static NATIVES: NativeTable = natives! { "java/security/AccessController";
    entry "getStackAccessControlContext" "()Ljava/security/AccessControlContext;" => stack_context;
    entry "getInheritedAccessControlContext" "()Ljava/security/AccessControlContext;" => inherited_context;
    leaf "ensureMaterializedForStackWalk" "(Ljava/lang/Object;)V" => |_: Obj<'_>| ();
};

export! {
    JVM_GetStackAccessControlContext(class: Handle) -> Handle = |t, _| stack_context(t);
    JVM_GetInheritedAccessControlContext(class: Handle) -> Handle = |t, _| inherited_context(t);
}

fn inherited_context(t: &mut Thread) -> JResult<Handle> {
    Ok(t.handle(t.current_thread().reference(&INHERITED)))
}

/// The protection domains on the stack, down to the caller of the nearest `doPrivileged`.
fn stack_context(t: &mut Thread) -> JResult<Handle> {
    let mut domains = Vec::<Handle>::new();
    let mut note = |t: &Thread, class: ClassRef| {
        let domain = class.protection_domain(t);
        if !domain.is_null() && domains.last().is_none_or(|&last| t.get(last) != domain) {
            domains.push(t.handle(domain));
        }
    };
    let privileged_frame = t.own_frames().find(|frame| {
        let visited = frame.activations(&mut |activation| {
            if activation.method.is_privileged_call() {
                return Break(());
            }
            note(t, activation.method.class());
            Continue(())
        });
        visited.is_break()
    });
    let privileged = match privileged_frame.map(|frame| frame.kind) {
        None => None,
        Some(FrameKind::Baseline(frame)) => {
            // SAFETY: these parameters are references, and the method keeps them live across its action.
            let [context, caller] = [1, 2].map(|local| unsafe { t.obj_from_word(frame.local(local)) });
            caller.non_null().into_iter().for_each(|caller| note(t, caller.mirrored_class()));
            Some(t.handle(context))
        }
        Some(FrameKind::Native(_)) => crate::legacy::innermost_privileged().map(|(caller, context)| {
            caller.into_iter().for_each(|caller| note(t, caller));
            context
        }),
        Some(_) => return Err(t.throw(errors::INTERNAL, "a privileged frame has been optimised")),
    };
    if domains.is_empty() && privileged.is_some_and(Handle::is_null) {
        return Ok(Handle::NULL);
    }

    let class = CONTEXT_CLASS.initialised(t)?;
    let context = t.new_instance(class)?;
    if !domains.is_empty() {
        let domain_class = DOMAIN_CLASS.load(t)?;
        fill(t, context, &DOMAINS, |t| t.new_object_array(domain_class, domains, |_, domain| Ok(domain)))?;
    }
    t.get(context).set_reference(&PRIVILEGED_CONTEXT, t.get(privileged.unwrap_or(Handle::NULL)));
    t.get(context).set(&IS_PRIVILEGED, privileged.is_some().into());
    t.get(context).set(&IS_AUTHORIZED, 1);
    Ok(context)
}

pub fn has_security_manager(t: &Thread) -> bool {
    static OFFSET: OnceLock<Option<u32>> = OnceLock::new();
    SYSTEM.lookup().is_some_and(|system| {
        let offset = OFFSET.get_or_init(|| system.offset_of_field("security"));
        offset.is_some_and(|offset| !system.mirror(t).load_reference(offset as usize, Acquire).is_null())
    })
}

/// Lets the security manager, if there is one, refuse `caller` the package of a class that `loader` gave it.
pub fn check_package_access(t: &mut Thread, loader: Handle, caller: ClassRef, class: ClassRef) -> JResult<()> {
    thread_local! {
        /// A security manager's own code needs classes too, perhaps the very one that it is being asked about.
        static CHECKING: RefCell<Vec<(ClassRef, ClassRef)>> = const { RefCell::new(Vec::new()) };
    }
    if !has_security_manager(t) {
        return Ok(());
    }
    let (domain, element) = (t.handle(caller.protection_domain(t)), class.element());
    let repeated = CHECKING.with_borrow(|checks| checks.contains(&(caller, element)));
    if loader.is_null() || domain.is_null() || element.is_primitive() || repeated {
        return Ok(());
    }
    CHECKING.with_borrow_mut(|checks| checks.push((caller, element)));
    let checked = CHECK_PACKAGE_ACCESS.call(t, &[loader.into(), t.mirror(element).into(), domain.into()]);
    CHECKING.with_borrow_mut(Vec::pop);
    checked.map(drop)
}
