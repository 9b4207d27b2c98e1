//! Method records, which are made when a method is first asked for.

use std::fmt;
use std::mem::offset_of;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};

use phin_abi::method as abi;
use phin_classfile::AccessFlags;
use phin_classfile::descriptor::{self, Kind};
use phin_link::Member;

use super::version::{Revision, Version};
use super::{ClassRef, dispatch};
use crate::execution::MethodCode;
use crate::metadata::{RootCell, UnitRef};
use crate::{Obj, vm};

/// The annotations that the VM honours in the JDK's own classes. Each one's bit in `traits` is its position here.
const ANNOTATIONS: [&[u8]; 6] = [
    b"Ljdk/internal/vm/annotation/Hidden;",
    b"Ljdk/internal/reflect/CallerSensitive;",
    b"Ljava/lang/invoke/LambdaForm$Compiled;",
    b"Ljdk/internal/vm/annotation/ReservedStackAccess;",
    b"Ljdk/internal/vm/annotation/ChangesCurrentThread;",
    // An earlier name of the first.
    b"Ljava/lang/invoke/LambdaForm$Hidden;",
];
const TRAITS_KNOWN: u8 = 0x80;

/// What a record stands for. All but the first are ways to call the declared method, and never have a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Declared,
    /// A call through the interface dispatch cache, whose receiver must be a subtype of `named`.
    Checked {
        named: ClassRef,
        selection: Selection,
    },
    /// Calls a static method with one more argument; see [`MethodRef::adapted`].
    Adapter,
    Intrinsic(Intrinsic),
}

/// The instruction whose rules a checked call follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    Virtual,
    Interface,
    Special,
}

/// The signature polymorphic methods that the VM itself implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    InvokeBasic,
    LinkToStatic,
    LinkToSpecial,
    /// `linkToVirtual` and `linkToInterface`.
    LinkToVirtual,
    /// Calls a C function; see [`MethodRef::link_to_native`].
    LinkToNative,
}

#[repr(C)]
pub struct Method {
    entry: AtomicUsize,
    dispatch: usize,
    pub(crate) table: AtomicU32,
    /// The vtable offset or the interface hash.
    pub(super) selector: u32,
    pub(crate) target: AtomicUsize,
    argument_count: u32,
    class: ClassRef,
    role: Role,
    index: u16,
    flags: AccessFlags,
    result: Kind,
    traits: AtomicU8,
    /// The address of a JNI method's function, or 0 while it is unbound. It belongs to the host.
    pub jni_function: AtomicUsize,
    revision: Option<&'static Revision>,
    pub(crate) code: OnceLock<Box<MethodCode>>,
}

const _: () = {
    assert!(offset_of!(Method, entry) == abi::ENTRY as usize && offset_of!(Method, dispatch) == abi::DISPATCH as usize);
    assert!(
        offset_of!(Method, table) == abi::TABLE as usize && offset_of!(Method, selector) == abi::VTABLE_OFFSET as usize
    );
    assert!(offset_of!(Method, target) == abi::TARGET as usize);
    assert!(offset_of!(Method, argument_count) == abi::ARGUMENT_COUNT as usize);
};

/// The address of a method's record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct MethodRef(NonZeroU32);

impl Deref for MethodRef {
    type Target = Method;

    #[inline]
    fn deref(&self) -> &Method {
        self.record()
    }
}

impl fmt::Debug for MethodRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = String::from_utf8_lossy;
        write!(f, "{:?}.{}{}", self.class, text(self.name()), text(self.descriptor()))
    }
}

impl ClassRef {
    /// The method with this index in the class's file.
    #[inline]
    pub fn method(self, index: usize) -> MethodRef {
        let count = || self.file().map_or(0, |file| file.methods().len());
        let slot =
            &Version::from(self).methods().get_or_init(|| (0..count()).map(|_| AtomicU32::new(0)).collect())[index];
        NonZeroU32::new(slot.load(Acquire)).map(MethodRef).unwrap_or_else(|| {
            let method = Method::declared(self, index).place(self.unit);
            let lost = slot.compare_exchange(0, method.address(), AcqRel, Acquire).err();
            lost.and_then(NonZeroU32::new).map_or(method, MethodRef)
        })
    }

    /// A method that this very class declares.
    pub fn declared_method(self, name: &[u8], descriptor: &[u8]) -> Option<MethodRef> {
        Some(self.method(self.file()?.find_method(name, descriptor)?))
    }

    /// The methods of the current version that have a record.
    pub fn used_methods(self) -> impl Iterator<Item = MethodRef> {
        let slots = Version::from(self).methods().get().into_iter().flatten();
        slots.filter_map(|slot| NonZeroU32::new(slot.load(Acquire))).map(MethodRef)
    }
}

impl Method {
    fn declared(class: ClassRef, index: usize) -> Method {
        let version = Version::from(class);
        let declaration = version.file().method(index);
        let (flags, stubs) = (declaration.flags(), &vm().machine.stubs);
        let fixed = flags.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE | AccessFlags::FINAL)
            || class.flags.is_final()
            || declaration.name() == b"<init>";
        let (dispatch, selector) = match (fixed, class.is_interface()) {
            (true, _) => (stubs.dispatch_direct, 0),
            (false, true) => (stubs.dispatch_interface, dispatch::fresh_itable_hash()),
            (false, false) => (stubs.dispatch_virtual, dispatch::vtable_offset(class, index) as u32),
        };
        let mut parameters = descriptor::parameters(declaration.descriptor());
        Method {
            entry: AtomicUsize::new(stubs.first_call),
            dispatch,
            table: AtomicU32::new(0),
            selector,
            target: AtomicUsize::new(0),
            argument_count: parameters.by_ref().count() as u32 + u32::from(!flags.is_static()),
            class,
            role: Role::Declared,
            index: index as u16,
            flags,
            result: Kind::of(parameters.return_type()),
            traits: AtomicU8::new(0),
            jni_function: AtomicUsize::new(0),
            revision: version.revision,
            code: OnceLock::new(),
        }
    }

    /// Another way to call `method`, with one piece of code as both its entry and its dispatch.
    fn derived(method: MethodRef, role: Role, code: usize, argument_count: usize) -> Method {
        let declared = Method::declared(method.class, method.index());
        Method {
            entry: AtomicUsize::new(code),
            dispatch: code,
            role,
            argument_count: argument_count as u32,
            ..declared
        }
    }

    fn place(self, unit: UnitRef) -> MethodRef {
        let address = unit.allocate(size_of::<Method>());
        // SAFETY: the unit has just handed out room for the record.
        unsafe { (address as usize as *mut Method).write(self) };
        let method = MethodRef(NonZeroU32::new(address).expect("metadata does not lie at 0"));
        unit.adopt_method(method);
        method
    }

    /// The declaring class.
    #[inline]
    pub fn class(&self) -> ClassRef {
        self.class
    }

    /// The version of its class that the method's code belongs to.
    #[inline]
    pub fn version(&self) -> Version {
        Version { class: self.class, revision: self.revision }
    }

    /// In the class's file.
    #[inline]
    pub fn index(&self) -> usize {
        self.index.into()
    }

    #[inline]
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    pub fn role(&self) -> Role {
        self.role
    }

    /// The receiver counts.
    #[inline]
    pub fn argument_count(&self) -> usize {
        self.argument_count as usize
    }

    #[inline]
    pub fn result(&self) -> Kind {
        self.result
    }

    pub fn entry(&self) -> usize {
        self.entry.load(Acquire)
    }

    pub fn set_entry(&self, code: usize) {
        self.entry.store(code, Release);
    }

    /// Returns whether the entry was `old`.
    pub(crate) fn replace_entry(&self, old: usize, new: usize) -> bool {
        self.entry.compare_exchange(old, new, AcqRel, Acquire).is_ok()
    }

    /// Whether a virtual call runs this very method, whatever the receiver.
    pub fn is_fixed(&self) -> bool {
        self.dispatch == vm().machine.stubs.dispatch_direct
    }

    /// Where probing starts, if calls go through the interface dispatch cache.
    pub fn itable_hash(&self) -> Option<u32> {
        (self.dispatch == vm().machine.stubs.dispatch_interface).then_some(self.selector)
    }

    /// Where a receiver's class record holds the selected method, if calls go through the vtable.
    pub fn vtable_offset(&self) -> Option<i32> {
        (self.dispatch == vm().machine.stubs.dispatch_virtual).then_some(self.selector as i32)
    }
}

impl MethodRef {
    #[inline]
    pub fn of(member: Member<ClassRef>) -> MethodRef {
        member.class.method(member.index)
    }

    /// # Safety
    /// `address` is 0, or that of a method whose class stays loaded while the result is used.
    #[inline]
    pub unsafe fn from_address(address: u32) -> Option<MethodRef> {
        NonZeroU32::new(address).map(MethodRef)
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// The result, and whatever borrows from it, is valid while the class stays loaded.
    #[inline]
    pub(crate) fn record<'a>(self) -> &'a Method {
        // SAFETY: a `MethodRef` is used only while its unit is loaded.
        unsafe { &*(self.0.get() as usize as *const Method) }
    }

    /// # Safety
    /// Nothing will use the method again.
    pub(crate) unsafe fn drop_record(self) {
        // SAFETY: as the caller promises.
        unsafe { (self.0.get() as usize as *mut Method).drop_in_place() }
    }

    pub fn member(self) -> Member<ClassRef> {
        Member { class: self.class, index: self.index() }
    }

    /// The declared method behind a record of any role, in the current version of its class.
    pub fn declared(self) -> MethodRef {
        self.class.method(self.index())
    }

    #[inline]
    pub fn declaration<'a>(self) -> phin_classfile::Method<'a> {
        self.version().file().method(self.index())
    }

    pub fn name<'a>(self) -> &'a [u8] {
        self.declaration().name()
    }

    pub fn descriptor<'a>(self) -> &'a [u8] {
        self.declaration().descriptor()
    }

    /// As HotSpot's messages spell it: `void a.B.m(int)`.
    pub fn external_name(self) -> String {
        descriptor::java_method(self.class.name(), self.name(), self.descriptor())
    }

    fn has_trait(self, bit: usize) -> bool {
        let mut traits = self.traits.load(Relaxed);
        if traits == 0 {
            let honoured = self.class.loader.is_privileged() && self.declaration().annotations().is_some();
            let present = |&bit: &usize| {
                honoured && self.declaration().has_annotation(crate::versions::running_name(ANNOTATIONS[bit]))
            };
            traits = (0..ANNOTATIONS.len()).filter(present).fold(TRAITS_KNOWN, |traits, bit| traits | 1 << bit);
            self.traits.store(traits, Relaxed);
        }
        traits & 1 << bit != 0
    }

    /// Whether stack traces leave the method out.
    pub fn is_hidden(self) -> bool {
        self.class.is_hidden() || self.has_trait(0) || self.has_trait(5)
    }

    pub fn is_caller_sensitive(self) -> bool {
        self.has_trait(1)
    }

    pub fn is_lambda_form(self) -> bool {
        self.has_trait(2)
    }

    /// Access control reads the arguments of such a call from its frame, so it always runs as baseline code.
    pub fn is_privileged_call(self) -> bool {
        self.class.name() == b"java/security/AccessController"
            && (self.name() == b"executePrivileged" || self.flags.is_native() && self.name() == b"doPrivileged")
    }

    /// Optimised code also takes the current thread to stay the same, which mounting a virtual thread breaks.
    pub(crate) fn stays_baseline(self) -> bool {
        self.is_privileged_call() || self.class.name() == b"java/lang/VirtualThread" && self.has_trait(4)
    }

    pub fn has_reserved_stack_access(self) -> bool {
        self.has_trait(3)
    }

    /// What a call must dispatch on, given that its reference names `named` and resolved to this method.
    pub fn called_through(self, named: ClassRef, selection: Selection) -> MethodRef {
        let plain = match selection {
            Selection::Virtual => !self.class.is_interface(),
            Selection::Interface => named == self.class && !self.is_fixed(),
            Selection::Special => false,
        };
        if plain {
            return self;
        }
        *named.rare().checked_calls.entry((self, selection)).or_insert_with(|| {
            let (role, code) = (Role::Checked { named, selection }, vm().machine.stubs.dispatch_interface);
            let derived = Method::derived(self, role, code, self.argument_count());
            Method { selector: dispatch::fresh_itable_hash(), ..derived }.place(named.unit)
        })
    }

    /// A record for a call site in `owner` with `argument_count` arguments. It calls this static method with those
    /// and, unless it is null, `appendix`. The site is an instance call if `has_receiver`.
    pub fn adapter(self, owner: ClassRef, argument_count: usize, has_receiver: bool, appendix: Obj<'_>) -> MethodRef {
        owner.unit.keep_alive(self.class.unit);
        // Without an appendix, the stub appends a null that the target does not read.
        let cell = owner.unit.root(appendix);
        let code = vm().machine.append_stubs().at(argument_count);
        let target = AtomicUsize::new((cell.address() as usize) << 32 | self.address() as usize);
        let flags = if has_receiver { AccessFlags::FINAL } else { AccessFlags::STATIC };
        Method { target, flags, ..Method::derived(self, Role::Adapter, code, argument_count) }.place(owner.unit)
    }

    /// An adapter's target, and the cell of its appendix if the target takes one.
    pub fn adapted(self) -> Option<(MethodRef, Option<RootCell>)> {
        let cell = RootCell((self.target.load(Relaxed) >> 32) as u32);
        let target = (self.role == Role::Adapter).then(|| self.declared())?;
        Some((target, (target.argument_count > self.argument_count).then_some(cell)))
    }

    /// A record for a call site in `owner`, with `argument_count` arguments, of this signature polymorphic method.
    /// `MemberName` must be loaded, and for `invokeBasic` so must `LambdaForm`.
    pub fn intrinsic(self, owner: ClassRef, intrinsic: Intrinsic, argument_count: usize) -> MethodRef {
        let (stubs, last) = (vm().machine.handle_stubs(), argument_count.saturating_sub(1));
        let code = match intrinsic {
            Intrinsic::InvokeBasic => vm().machine.invoke_basic_stub(),
            Intrinsic::LinkToStatic => stubs.link_to_static.at(last),
            Intrinsic::LinkToSpecial => stubs.link_to_special.at(last),
            Intrinsic::LinkToVirtual => stubs.link_to_virtual.at(last),
            Intrinsic::LinkToNative => vm().machine.stubs.native,
        };
        Method::derived(self, Role::Intrinsic(intrinsic), code, argument_count).place(owner.unit)
    }

    /// As [`intrinsic`](Self::intrinsic), for `linkToNative`, whose arguments go to `call`.
    pub fn link_to_native(self, argument_count: usize, call: crate::execution::NativeFn) -> MethodRef {
        let linked = self.intrinsic(self.class, Intrinsic::LinkToNative, argument_count);
        linked.target.store(call as usize, Relaxed);
        linked
    }
}
