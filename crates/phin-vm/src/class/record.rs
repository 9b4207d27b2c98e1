//! The record of a loaded class, array class or primitive type. Its vtable lies just below it.

use std::fmt;
use std::mem::offset_of;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use phin_abi::class::{self as abi, DISPLAY_DEPTH};
use phin_classfile::descriptor::{Kind, external_name};
use phin_classfile::{AccessFlags, ClassFile, CpIndex};
use phin_heap::Shape;
use phin_link::{Extent, Nest};
use rustc_hash::FxHashMap;

use super::constants::{ConstantWords, Failure, Site};
use super::version::{Revision, Version};
use super::{MethodRef, Selection};
use crate::LoaderRef;
use crate::cache::ClassKey;
use crate::loading::{Module, Package};
use crate::metadata::{RootCell, UnitRef};

/// JVMS 5.4 and 5.5. Array classes and primitive types start out initialised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub enum State {
    Loaded,
    Linked,
    Initialising,
    Initialised,
    Erroneous,
}

#[repr(C)]
pub struct Class {
    pub(super) shape: Shape,
    pub(super) mirror: AtomicU32,
    pub(super) component: Option<ClassRef>,
    pub(super) kind_flags: u32,
    pub(super) display_offset: u32,
    pub(super) display: [Option<ClassRef>; DISPLAY_DEPTH],
    pub(super) own_bit: u64,
    pub(super) secondary_bits: u64,
    pub(super) secondaries: u32,
    pub(super) itable: AtomicU32,
    pub(super) modifiers: u32,
    pub(super) superclass: Option<ClassRef>,

    pub(super) state: AtomicU8,
    /// What a field of this type is.
    pub(super) kind: Kind,
    pub(super) element_kind: Option<Kind>,
    pub(super) flags: AccessFlags,
    /// The verifier leaves the class alone.
    pub(super) trusted: bool,
    pub(super) magic_accessor: bool,
    pub(super) secondary_count: u32,
    /// The parent in the display, which for an array class is another array class if it can be.
    pub(super) display_parent: Option<ClassRef>,
    /// The vtable has a slot for each method of each class that can be extended, from `Object` down to this one.
    pub(super) vtable_length: u32,
    pub(super) array_class: AtomicU32,
    pub(super) name: Box<[u8]>,
    pub(super) file: Option<Arc<ClassFile>>,
    pub(crate) cache_key: Option<ClassKey>,
    pub(super) loader: LoaderRef,
    pub(super) unit: UnitRef,
    /// An array class has its element's; a primitive type has `java/lang`.
    pub(super) package: Arc<Package>,
    pub(super) interfaces: Box<[ClassRef]>,
    pub(super) extent: Extent,
    /// Of the file's fields, then of the injected ones.
    pub(super) field_offsets: Box<[u32]>,
    /// The address of each method's record, once it has one.
    pub(super) methods: OnceLock<Box<[AtomicU32]>>,
    /// What each constant has resolved to; see `constants`.
    pub(super) constants: OnceLock<ConstantWords>,
    /// Null until the class is redefined; then it stands in for `file`, `methods` and `constants`.
    pub(super) revision: AtomicPtr<Revision>,
    /// The record of the thread that is running the initialiser.
    pub(super) initialiser: AtomicUsize,
    pub(super) rare: Mutex<Option<Box<Rare>>>,
}

/// What most classes never need.
#[derive(Default)]
pub(super) struct Rare {
    pub nest: Option<Nest<ClassRef>>,
    pub subtypes: Vec<ClassRef>,
    pub itable_entries: usize,
    /// The checked calls that name this class.
    pub checked_calls: FxHashMap<(MethodRef, Selection), MethodRef>,
    pub call_sites: FxHashMap<Site, MethodRef>,
    pub failures: FxHashMap<Site, Failure>,
    /// A stand-in for what the initialiser threw.
    pub initialisation_error: Option<RootCell>,
    #[expect(clippy::vec_box, reason = "method records point to their revisions")]
    pub revisions: Vec<Box<Revision>>,
    /// See [`ClassRef::reflected_index`].
    pub reflected_constants: Vec<(Version, CpIndex)>,
    pub obsolete_methods: Vec<MethodRef>,
    /// Absent unless it differs from the current file.
    pub retransformation_base: Option<Box<[u8]>>,
}

const _: () = {
    assert!(
        offset_of!(Class, mirror) == abi::MIRROR as usize && offset_of!(Class, component) == abi::COMPONENT as usize
    );
    assert!(
        offset_of!(Class, kind_flags) == abi::FLAGS as usize && offset_of!(Class, display) == abi::DISPLAY as usize
    );
    assert!(offset_of!(Class, display_offset) == abi::DISPLAY_OFFSET as usize);
    assert!(offset_of!(Class, own_bit) == abi::OWN_BIT as usize && offset_of!(Class, itable) == abi::ITABLE as usize);
    assert!(offset_of!(Class, secondary_bits) == abi::SECONDARY_BITS as usize);
    assert!(offset_of!(Class, secondaries) == abi::SECONDARIES as usize);
    assert!(
        offset_of!(Class, modifiers) == abi::MODIFIERS as usize && offset_of!(Class, superclass) == abi::SUPER as usize
    );
};

/// The address of a class's record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ClassRef(NonZeroU32);

impl Deref for ClassRef {
    type Target = Class;

    #[inline]
    fn deref(&self) -> &Class {
        self.record()
    }
}

impl fmt::Debug for ClassRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.external_name())
    }
}

impl ClassRef {
    /// # Safety
    /// `address` is 0, or that of a class which stays loaded while the result is used.
    #[inline]
    pub unsafe fn from_address(address: u32) -> Option<ClassRef> {
        NonZeroU32::new(address).map(ClassRef)
    }

    #[inline]
    pub fn address(self) -> u32 {
        self.0.get()
    }

    /// The result, and whatever borrows from it, is valid while the class stays loaded.
    #[inline]
    pub(super) fn record<'a>(self) -> &'a Class {
        // SAFETY: a `ClassRef` is used only while its class is loaded.
        unsafe { &*(self.0.get() as usize as *const Class) }
    }

    /// # Safety
    /// Nothing will use the class again.
    pub(crate) unsafe fn drop_record(self) {
        // SAFETY: as the caller promises.
        unsafe { (self.0.get() as usize as *mut Class).drop_in_place() }
    }

    /// In internal form: `a/B`, `[La/B;` or `int`. A hidden class's ends in `+0x` and an address.
    #[inline]
    pub fn name<'a>(self) -> &'a [u8] {
        &self.record().name
    }

    /// That of the current [`Version`]. `None` for array classes and primitive types.
    #[inline]
    pub fn file<'a>(self) -> Option<&'a ClassFile> {
        Version::from(self).file_if_any()
    }

    #[inline]
    pub fn shape<'a>(self) -> &'a Shape {
        &self.record().shape
    }

    /// The direct superinterfaces.
    pub fn interfaces<'a>(self) -> &'a [ClassRef] {
        &self.record().interfaces
    }

    /// The supertypes that are not in the display; the nearest come first.
    #[inline]
    pub(super) fn secondaries<'a>(self) -> &'a [ClassRef] {
        // SAFETY: the list was written when the class was created, and belongs to its unit.
        unsafe {
            std::slice::from_raw_parts(self.secondaries as usize as *const ClassRef, self.secondary_count as usize)
        }
    }

    #[inline]
    pub fn is_subtype_of(self, other: ClassRef) -> bool {
        match other.display_offset.checked_sub(abi::DISPLAY as u32) {
            Some(offset) => self.display[offset as usize / 4] == Some(other),
            None => self.secondary_bits & other.own_bit != 0 && self.secondaries().contains(&other),
        }
    }

    /// This class, then its superclasses.
    pub fn lineage(self) -> impl Iterator<Item = ClassRef> {
        std::iter::successors(Some(self), |class| class.superclass)
    }

    /// The innermost component of an array class, or else the class itself.
    pub fn element(self) -> ClassRef {
        std::iter::successors(Some(self), |class| class.component).last().unwrap_or(self)
    }

    /// As `Class.getName` spells it, in modified UTF-8.
    pub fn external_name_bytes(self) -> Vec<u8> {
        let mut name: Vec<u8> = self.name().iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        if let Some(plus) = name.iter_mut().rfind(|byte| **byte == b'+').filter(|_| self.element().is_hidden()) {
            *plus = b'/';
        }
        name
    }

    /// As `Class.getName` spells it.
    pub fn external_name(self) -> String {
        match self.element().is_hidden() {
            true => phin_classfile::mutf8::to_string_lossy(&self.external_name_bytes()).into_owned(),
            false => external_name(self.name()),
        }
    }

    /// The field descriptor of this type.
    pub fn descriptor(self) -> Vec<u8> {
        match self.kind {
            Kind::Reference if self.is_array() => self.name().to_vec(),
            Kind::Reference => [b"L", self.name(), b";"].concat(),
            primitive => vec![primitive.letter()],
        }
    }

    /// The loaded classes that name this one as their superclass or as a superinterface. `Object` does not keep track.
    pub fn direct_subtypes(self) -> Vec<ClassRef> {
        self.rare.lock().as_ref().map(|rare| rare.subtypes.clone()).unwrap_or_default()
    }

    pub(crate) fn forget_subtypes(self, is_dead: impl Fn(ClassRef) -> bool) {
        self.rare().subtypes.retain(|&subtype| !is_dead(subtype));
    }

    /// The direct supertypes that list this class among their subtypes.
    pub(crate) fn tracking_supertypes(self) -> impl Iterator<Item = ClassRef> {
        let superclass = self.superclass.filter(|superclass| superclass.superclass.is_some());
        superclass.into_iter().chain(self.interfaces().iter().copied())
    }

    pub(crate) fn join_hierarchy(self) {
        self.tracking_supertypes().for_each(|supertype| supertype.rare().subtypes.push(self));
    }
}

impl Class {
    pub(super) fn rare(&self) -> MappedMutexGuard<'_, Rare> {
        MutexGuard::map(self.rare.lock(), |rare| &mut **rare.get_or_insert_default())
    }

    #[inline]
    pub fn state(&self) -> State {
        [State::Loaded, State::Linked, State::Initialising, State::Initialised, State::Erroneous]
            [usize::from(self.state.load(Acquire))]
    }

    pub(super) fn set_state(&self, state: State) {
        self.state.store(state as u8, Release);
    }

    #[inline]
    pub fn is_initialised(&self) -> bool {
        self.state.load(Acquire) == State::Initialised as u8
    }

    /// `Object` for interfaces and arrays.
    #[inline]
    pub fn superclass(&self) -> Option<ClassRef> {
        self.superclass
    }

    #[inline]
    pub fn component(&self) -> Option<ClassRef> {
        self.component
    }

    /// What a field of this type is.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// What the elements of an array class are.
    #[inline]
    pub fn element_kind(&self) -> Option<Kind> {
        self.element_kind
    }

    /// The class file's flags.
    pub fn flags(&self) -> AccessFlags {
        self.flags
    }

    /// What `Class.getModifiers` returns.
    pub fn modifiers(&self) -> u32 {
        self.modifiers
    }

    /// The defining loader.
    #[inline]
    pub fn loader(&self) -> LoaderRef {
        self.loader
    }

    #[inline]
    pub fn unit(&self) -> UnitRef {
        self.unit
    }

    pub fn package(&self) -> &Package {
        &self.package
    }

    /// `None` for an unnamed module.
    pub fn module(&self) -> Option<&Module> {
        self.package.module()
    }

    /// Where a subtype's record names this class, or 0 if it is a secondary supertype.
    pub fn display_offset(&self) -> u32 {
        self.display_offset
    }

    #[inline]
    pub fn is_array(&self) -> bool {
        self.kind_flags & abi::FLAG_ARRAY != 0
    }

    #[inline]
    pub fn is_interface(&self) -> bool {
        self.kind_flags & abi::FLAG_INTERFACE != 0
    }

    pub fn is_primitive(&self) -> bool {
        self.kind_flags & abi::FLAG_PRIMITIVE != 0
    }

    pub fn is_hidden(&self) -> bool {
        self.kind_flags & abi::FLAG_HIDDEN != 0
    }

    pub fn has_finalizer(&self) -> bool {
        self.kind_flags & abi::FLAG_FINALIZER != 0
    }

    pub fn is_cloneable(&self) -> bool {
        self.kind_flags & abi::FLAG_CLONEABLE != 0
    }

    /// Whether the class extends `MagicAccessorImpl`, as reflection's generated accessors do.
    pub fn is_magic_accessor(&self) -> bool {
        self.magic_accessor
    }

    /// Whether `new` can create one.
    pub fn is_instantiable(&self) -> bool {
        !self.flags.intersects(AccessFlags::ABSTRACT | AccessFlags::INTERFACE)
    }

    pub(crate) fn mirror_slot(&self) -> *mut u32 {
        self.mirror.as_ptr()
    }
}
