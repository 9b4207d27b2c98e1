//! `LambdaMetafactory`: resolves a site's arguments, and decides whether they meet the factory's linkage rules.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::{Constant, CpIndex, ReferenceKind, descriptor};
use phin_vm::{ClassRef, JResult, KnownMethod, MethodRef, Thread, classes, errors, vm};

use super::conversions::{is_adaptable, is_assignable};
use super::{Site, lambda_class, regular};
use crate::invoke::constants::HandleConstant;
use crate::invoke::member_name::Member;
use crate::invoke::types::Signature;
use crate::reflect;

const SERIALIZABLE: i32 = 1;
const MARKERS: i32 = 2;
const BRIDGES: i32 = 4;
/// Beyond this, the limits on a method handle's arity come near.
const MOST_SLOTS: usize = 240;
/// The factory's switches, which only it can obey.
const FACTORY_PROPERTIES: [&str; 2] =
    ["jdk.internal.lambda.dumpProxyClasses", "jdk.internal.lambda.disableEagerInitialization"];

static IDENTITY: KnownMethod =
    KnownMethod::new("java/util/Objects", "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;");
static WRAP: KnownMethod = KnownMethod::new(errors::INTERNAL, "<init>", "(Ljava/lang/Throwable;)V");
static CLASSES_MADE: AtomicU32 = AtomicU32::new(0);

/// A `CONSTANT_MethodType`.
pub(super) struct MethodType<'a> {
    pub descriptor: &'a [u8],
    pub signature: Signature,
}

/// The method that a lambda forwards to.
pub(super) struct Implementation {
    pub kind: ReferenceKind,
    pub method: MethodRef,
    /// The class that a call names, and the one that the JDK takes to declare the method.
    pub named: ClassRef,
    pub declaring: ClassRef,
    /// That of a handle: with the receiver, or with a constructor's class as its result.
    pub signature: Signature,
}

pub(super) struct Lambda<'a> {
    /// The functional interface, then the markers.
    pub interfaces: Vec<ClassRef>,
    /// The erased type of the interface's method, then those of the bridges.
    pub methods: Vec<MethodType<'a>>,
    /// The type that the interface's method is checked against at run time.
    pub instantiated: MethodType<'a>,
    pub implementation: Implementation,
    pub serializable: bool,
}

pub(super) fn link_plain(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let arguments = regular!(<[CpIndex; 3]>::try_from(&*site.arguments).ok());
    let lambda = regular!(Lambda::resolve(t, site, arguments)?);
    lambda.link(t, site)
}

pub(super) fn link_with_options(t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
    let (&common, mut rest) = regular!(site.arguments.split_first_chunk());
    let flags = regular!(take_integer(site, &mut rest));
    let mut take_list = |flag| {
        let count = if flags & flag == 0 { 0 } else { take_integer(site, &mut rest)? };
        rest.split_off(..usize::try_from(count).ok()?)
    };
    let (markers, bridges) = (regular!(take_list(MARKERS)), regular!(take_list(BRIDGES)));
    if !rest.is_empty() || markers.iter().any(|&marker| site.file.class_name(marker).is_none()) {
        return Ok(None);
    }
    let mut lambda = regular!(Lambda::resolve(t, site, common)?);
    for &marker in markers {
        let marker = t.resolve_class(site.version, marker)?;
        if !lambda.interfaces.contains(&marker) {
            lambda.interfaces.push(marker);
        }
    }
    for &bridge in bridges {
        lambda.methods.push(regular!(MethodType::resolve(t, site, bridge)?));
    }
    lambda.serializable = flags & SERIALIZABLE != 0;
    if lambda.serializable && !lambda.inherits_serializable() {
        lambda.interfaces.push(classes::SERIALIZABLE.load(t)?);
    }
    lambda.link(t, site)
}

fn take_integer(site: &Site<'_>, arguments: &mut &[CpIndex]) -> Option<i32> {
    if let Constant::Integer(value) = site.file.constant(*arguments.split_off_first()?) { Some(value) } else { None }
}

impl<'a> MethodType<'a> {
    fn resolve(t: &mut Thread, site: &Site<'a>, index: CpIndex) -> JResult<Option<Self>> {
        let Constant::MethodType(descriptor) = site.file.constant(index) else { return Ok(None) };
        Ok(Some(MethodType { descriptor, signature: Signature::resolve(t, site.caller, descriptor)? }))
    }
}

impl Implementation {
    fn resolve(t: &mut Thread, site: &Site<'_>, index: CpIndex) -> JResult<Option<Self>> {
        let caller = site.caller;
        let handle = HandleConstant::resolve(t, site.version, regular!(site.is_handle(index).then_some(index)))?;
        let Some(member @ Member::Method { method, .. }) = handle.member else { return Ok(None) };
        let mut signature = Signature::resolve(t, caller, handle.reference.descriptor)?;
        let (kind, declaring) = (handle.kind, member.class());
        // These can only be called through a handle, or are checked further by the JDK.
        let needs_handle = kind == ReferenceKind::InvokeSpecial
            && !(method.flags().is_private() && declaring == caller)
            || method.flags().is_protected() && !phin_link::Class::same_package(caller, method.class())
            || method.member().is_signature_polymorphic()
            || handle.named.is_array()
            || phin_link::check_class_access(caller, declaring).is_err();
        if needs_handle || !sees_same_types(t, declaring, &signature) {
            return Ok(None);
        }
        let dispatches = matches!(kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface);
        let named = if dispatches { handle.named } else { declaring };
        match kind {
            ReferenceKind::InvokeStatic => {}
            ReferenceKind::NewInvokeSpecial => signature.result = named,
            _ => signature.parameters.insert(0, named),
        }
        Ok(Some(Implementation { kind, method, named, declaring, signature }))
    }

    pub fn has_receiver(&self) -> bool {
        !matches!(self.kind, ReferenceKind::InvokeStatic | ReferenceKind::NewInvokeSpecial)
    }
}

/// The JDK makes no handle unless the member's loader, when asked, gives the caller's types.
fn sees_same_types(t: &mut Thread, holder: ClassRef, signature: &Signature) -> bool {
    let loader = holder.loader();
    [signature.result].iter().chain(&signature.parameters).map(|class| class.element()).all(|class| {
        class.is_primitive()
            || class.loader() == loader
            || class.loader().is_boot() && class.name().starts_with(b"java/")
            || t.find_class(loader, class.name())
                .map_err(|thrown| t.catch(thrown))
                .is_ok_and(|seen| seen == Some(class))
    })
}

impl<'a> Lambda<'a> {
    fn resolve(t: &mut Thread, site: &Site<'a>, arguments: [CpIndex; 3]) -> JResult<Option<Self>> {
        Ok(Some(Lambda {
            interfaces: vec![site.signature.result],
            methods: vec![regular!(MethodType::resolve(t, site, arguments[0])?)],
            implementation: regular!(Implementation::resolve(t, site, arguments[1])?),
            instantiated: regular!(MethodType::resolve(t, site, arguments[2])?),
            serializable: false,
        }))
    }

    pub fn inherits_serializable(&self) -> bool {
        classes::SERIALIZABLE.lookup().is_some_and(|marker| self.interfaces.iter().any(|own| own.is_subtype_of(marker)))
    }

    /// Whether each method of the interface can be checked against the instantiated type, and no two are the same.
    fn has_regular_methods(&self) -> bool {
        let instantiated = &self.instantiated.signature;
        self.methods.iter().enumerate().all(|(index, MethodType { descriptor, signature })| {
            let mut parameters = instantiated.parameters.iter().zip(&signature.parameters);
            signature.parameters.len() == instantiated.parameters.len()
                && parameters.all(|(&checked, &declared)| is_assignable(checked, declared))
                && is_assignable(instantiated.result, signature.result)
                && self.methods[..index].iter().all(|earlier| earlier.descriptor != *descriptor)
        })
    }

    /// Whether the captured values and the interface's arguments suit the implementation, and its result the interface.
    fn fits_implementation(&self, t: &mut Thread, captured: &[ClassRef]) -> JResult<bool> {
        let (target, instantiated) = (&self.implementation.signature, &self.instantiated.signature);
        if captured.len() + instantiated.parameters.len() != target.parameters.len() {
            return Ok(false);
        }
        for (index, (&from, &to)) in captured.iter().chain(&instantiated.parameters).zip(&target.parameters).enumerate()
        {
            let fits = match index {
                0 if self.implementation.has_receiver() => is_assignable(from, to),
                _ if index < captured.len() => from == to,
                _ => is_adaptable(t, from, to, false)?,
            };
            if !fits {
                return Ok(false);
            }
        }
        is_adaptable(t, target.result, instantiated.result, true)
    }

    fn link(&self, t: &mut Thread, site: &Site<'_>) -> JResult<Option<MethodRef>> {
        let (caller, captured) = (site.caller, &site.signature.parameters);
        let slots = descriptor::parameter_slots(self.implementation.method.descriptor());
        let is_regular = !caller.is_hidden()
            && slots <= MOST_SLOTS
            && !site.name.starts_with(b"<")
            && !matches!(site.name, b"writeReplace" | b"writeObject" | b"readObject")
            && (caller.loader().is_boot() || !reflect::has_security_manager(t))
            && FACTORY_PROPERTIES.iter().all(|name| vm().options.property(name).is_none())
            && self.interfaces.iter().all(|interface| interface.is_interface())
            && self.has_regular_methods()
            && self.fits_implementation(t, captured)?;
        if !is_regular {
            return Ok(None);
        }
        let number = CLASSES_MADE.fetch_add(1, Relaxed) + 1;
        let serial = if crate::versions::NUMBERED_LAMBDAS.apply() { format!("${number}") } else { String::new() };
        let name = [caller.name(), b"$$Lambda", serial.as_bytes()].concat();
        let class = regular!(define(t, lambda_class::write(&name, site, self), caller)?);
        if !captured.is_empty() {
            return Ok(Some(class.method(lambda_class::FACTORY)));
        }
        // The site's one instance is its appendix, which the optimiser takes as a constant.
        let instance = t.construct(class.method(lambda_class::CONSTRUCTOR), &[])?;
        Ok(Some(IDENTITY.resolve(t)?.adapter(caller, 0, false, t.get(instance))))
    }
}

/// The factory reports whatever defining and initialising the class throws as an `InternalError`.
fn define(t: &mut Thread, class: super::assembler::Assembler, caller: ClassRef) -> JResult<Option<ClassRef>> {
    let defined = class.define_beside(t, caller);
    defined.and_then(|class| class.map_or(Ok(()), |class| t.initialise(class)).map(|()| class)).map_err(|thrown| {
        if t.pending_is(&thrown, errors::VIRTUAL_MACHINE) {
            return thrown;
        }
        let cause = t.catch(thrown);
        t.throw_made(errors::INTERNAL, |t| WRAP.construct(t, &[cause.into()]))
    })
}
