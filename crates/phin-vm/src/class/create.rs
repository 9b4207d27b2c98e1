//! Building a class's record from its file and its supertypes: layout, the collector's shape, and subtype tables.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use phin_abi::class::{self as abi, DISPLAY_DEPTH};
use phin_classfile::bytecode::opcode;
use phin_classfile::descriptor::Kind;
use phin_classfile::{AccessFlags, ClassFile};
use phin_heap::{Kind as HeapKind, ReferenceLayout, Shape, Strength};
use phin_link::{Extent, Layout, Nest, Storage};

use super::field::injected_fields;
use super::{Class, ClassRef, State, dispatch};
use crate::cache::ClassKey;
use crate::loading::Package;
use crate::metadata::UnitRef;
use crate::{LoaderRef, vm};

/// What is known of a class once its supertypes are loaded.
pub(crate) struct Blueprint {
    pub file: Arc<ClassFile>,
    pub cache_key: Option<ClassKey>,
    /// Without the suffix that a hidden class gets.
    pub name: Box<[u8]>,
    pub loader: LoaderRef,
    pub unit: UnitRef,
    pub superclass: Option<ClassRef>,
    pub interfaces: Box<[ClassRef]>,
    pub hidden: bool,
    pub trusted: bool,
}

pub(super) fn lay_out(file: &ClassFile, is_boot: bool, mut inherited: Extent, static_start: u32) -> Layout {
    let injected: Vec<Storage> = injected_fields(file.name()).filter(|_| is_boot).map(|field| field.1).collect();
    if is_boot && file.name() == b"java/lang/Class" {
        assert_eq!(inherited.place(Storage::Int), phin_abi::object::MIRROR_CLASS as u32);
    }
    phin_link::lay_out(file, inherited, &injected, static_start)
}

impl Blueprint {
    /// The class has no mirror yet, and no loader knows of it.
    pub(crate) fn build(self) -> ClassRef {
        let Blueprint { file, cache_key, name, loader, unit, superclass, interfaces, hidden, trusted } = self;
        let inherited = superclass.map_or(Extent::HEADER, |class| class.extent);
        let layout = lay_out(&file, loader.is_boot(), inherited, vm().universe.mirror_size());
        let own_references =
            layout.references.iter().flat_map(|run| (0..run.count).map(|index| run.offset + 4 * index));
        let references = superclass.iter().flat_map(|class| class.shape().reference_offsets()).chain(own_references);
        let boot_name = if loader.is_boot() { &*name } else { b"" };
        let shape = Shape::instance(heap_kind(boot_name, superclass), layout.instance.size(), references, unit.id());
        shape.set_mirror_layout(layout.static_end, layout.static_references.offset, layout.static_references.count);

        let flags = file.flags();
        let mut secondaries = phin_link::all_interfaces_of(superclass, interfaces.iter().copied());
        let cloneable = secondaries.iter().any(|interface| interface.name() == b"java/lang/Cloneable");
        secondaries.reverse();
        secondaries
            .extend(superclass.iter().flat_map(|class| class.secondaries()).filter(|class| !class.is_interface()));
        let kind_flags = [
            (flags.is_interface(), abi::FLAG_INTERFACE),
            (hidden, abi::FLAG_HIDDEN),
            (has_finalizer(&file, superclass), abi::FLAG_FINALIZER),
            (cloneable, abi::FLAG_CLONEABLE),
        ];
        let own_slots = if flags.is_final() || flags.is_interface() { 0 } else { file.methods().len() as u32 };
        let magic_accessor = crate::versions::modern_name(boot_name) == b"jdk/internal/reflect/MagicAccessorImpl"
            || superclass.is_some_and(|c| c.magic_accessor)
            || hidden && crate::versions::ANONYMOUS_CLASSES.apply();
        let package = loader.package_of(&name);
        let class = Class {
            kind_flags: kind_flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
            modifiers: u32::from(file.source_flags().bits() & !AccessFlags::SUPER.bits() & 0x7fff),
            flags,
            trusted: trusted || magic_accessor,
            magic_accessor,
            vtable_length: superclass.map_or(0, |class| class.vtable_length) + own_slots,
            file: Some(file),
            cache_key,
            interfaces,
            extent: layout.instance,
            field_offsets: layout.offsets,
            ..Class::blank(shape, name, (loader, unit, package), superclass)
        };
        let class = class.place(flags.is_interface(), secondaries);
        if loader.is_boot() {
            describe_to_heap(class);
        }
        class
    }
}

impl Class {
    pub(super) fn blank(
        shape: Shape,
        name: Box<[u8]>,
        home: (LoaderRef, UnitRef, Arc<Package>),
        superclass: Option<ClassRef>,
    ) -> Class {
        Class {
            shape,
            mirror: AtomicU32::new(0),
            component: None,
            kind_flags: 0,
            display_offset: 0,
            display: [None; DISPLAY_DEPTH],
            own_bit: 0,
            secondary_bits: 0,
            secondaries: 0,
            itable: AtomicU32::new(vm().universe.empty_itable()),
            modifiers: 0,
            superclass,
            state: AtomicU8::new(State::Loaded as u8),
            kind: Kind::Reference,
            element_kind: None,
            flags: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            trusted: true,
            magic_accessor: false,
            secondary_count: 0,
            display_parent: superclass,
            vtable_length: 0,
            array_class: AtomicU32::new(0),
            name,
            file: None,
            cache_key: None,
            loader: home.0,
            unit: home.1,
            package: home.2,
            interfaces: Box::default(),
            extent: Extent::HEADER,
            field_offsets: Box::default(),
            methods: OnceLock::new(),
            constants: OnceLock::new(),
            revision: Default::default(),
            initialiser: AtomicUsize::new(0),
            rare: Mutex::new(None),
        }
    }

    /// Moves the record into its unit, with its vtable below it and its secondary supertypes above.
    pub(super) fn place(mut self, is_secondary: bool, mut secondaries: Vec<ClassRef>) -> ClassRef {
        let slots = if self.is_instantiable() || self.is_array() { self.vtable_length as usize } else { 0 };
        let below = (4 * slots).next_multiple_of(8);
        let (unit, size) = (self.unit, below + size_of::<Class>() + 4 * (secondaries.len() + 2));
        let address = unit.allocate(size) + below as u32;
        // SAFETY: the record is written below, before the reference is used for anything but its address.
        let class = unsafe { ClassRef::from_address(address) }.expect("metadata does not lie at 0");

        self.display = self.display_parent.map_or([None; DISPLAY_DEPTH], |parent| parent.display);
        match self.display.iter().position(Option::is_none).filter(|_| !is_secondary) {
            Some(depth) => {
                self.display[depth] = Some(class);
                self.display_offset = abi::DISPLAY as u32 + 4 * depth as u32;
            }
            None => {
                self.own_bit = 1 << (address.wrapping_mul(0x9e37_79b9) >> 26);
                secondaries.insert(0, class);
            }
        }
        self.secondary_bits =
            secondaries.iter().filter(|&&other| other != class).fold(self.own_bit, |bits, c| bits | c.own_bit);
        (self.secondaries, self.secondary_count) = (address + size_of::<Class>() as u32, secondaries.len() as u32);
        if self.is_hidden() {
            self.name = [&self.name, crate::versions::hidden_suffix(address).as_bytes()].concat().into();
        }
        unit.charge(size + self.file.as_ref().map_or(0, |file| file.bytes().len()));
        // SAFETY: the unit has just handed out room for the vtable, the record, and the list with its zero at the end.
        unsafe {
            (self.secondaries as usize as *mut ClassRef)
                .copy_from_nonoverlapping(secondaries.as_ptr(), secondaries.len());
            (address as usize as *mut Class).write(self);
        }
        dispatch::clear_vtable(class, slots);
        unit.adopt_class(class);
        class
    }
}

impl ClassRef {
    /// Puts a hidden class that is not yet in use into the nest of `host`.
    pub(crate) fn join_nest(self, host: ClassRef) {
        self.unit.keep_alive(host.unit);
        self.rare().nest = Some(Nest { host, problem: None });
    }
}

fn heap_kind(boot_name: &[u8], superclass: Option<ClassRef>) -> HeapKind {
    match boot_name {
        b"java/lang/Class" => HeapKind::Mirror,
        b"java/lang/ClassLoader" => HeapKind::Loader,
        b"jdk/internal/vm/StackChunk" => HeapKind::Stack,
        b"java/lang/ref/SoftReference" => HeapKind::Reference(Strength::Soft),
        b"java/lang/ref/WeakReference" => HeapKind::Reference(Strength::Weak),
        b"java/lang/ref/FinalReference" => HeapKind::Reference(Strength::Final),
        b"java/lang/ref/PhantomReference" => HeapKind::Reference(Strength::Phantom),
        _ => superclass.map_or(HeapKind::Instance, |class| class.shape.kind()),
    }
}

/// Tells the collector of the fields that it treats specially.
fn describe_to_heap(class: ClassRef) {
    let offset = |name| class.lineage().find_map(|class| class.offset_of_field(name)).unwrap_or(0);
    match class.name() {
        b"java/lang/ClassLoader" => vm().heap.set_loader_unit_offset(offset("unit")),
        b"jdk/internal/vm/StackChunk" => vm().heap.set_stack_key_offset(offset("sp")),
        b"java/lang/ref/Reference" | b"java/lang/ref/SoftReference" => {
            vm().heap.set_reference_layout(ReferenceLayout {
                referent: offset("referent"),
                next: offset("next"),
                discovered: offset("discovered"),
                timestamp: offset("timestamp"),
            })
        }
        _ => {}
    }
}

/// An empty `finalize` cancels an inherited one.
fn has_finalizer(file: &ClassFile, superclass: Option<ClassRef>) -> bool {
    match file.find_method(b"finalize", b"()V").map(|index| file.method(index)).filter(|m| !m.flags().is_static()) {
        Some(method) => method.code().is_none_or(|code| code.bytes != [opcode::RETURN]),
        None => superclass.is_some_and(|class| class.has_finalizer()),
    }
}
