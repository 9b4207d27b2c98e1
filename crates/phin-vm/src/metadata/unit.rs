//! A unit owns classes that are unloaded together: a loader's, or one hidden class. It owns their records, tables,
//! baseline code and root cells too, and frees them all when a full collection no longer reaches it.

use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::Mutex;
use phin_heap::RootVisitor;
use rustc_hash::FxHashSet;

use super::{Chunk, Metadata, Region};
use crate::execution::fatal;
use crate::{ClassRef, MethodRef, Obj, Thread, vm};

const FIRST_CHUNK: usize = 1 << 10;
const LARGEST_CHUNK: usize = 64 << 10;

pub struct Unit {
    id: u32,
    permanent: bool,
    pins: AtomicU32,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    records: Arena,
    code: Arena,
    classes: Vec<ClassRef>,
    methods: Vec<MethodRef>,
    cells: Vec<RootCell>,
    /// The other units whose classes this one's refer to.
    needs: FxHashSet<u32>,
    charged: usize,
}

#[derive(Default)]
struct Arena {
    free: Range<usize>,
    chunks: Vec<Chunk>,
}

impl Arena {
    fn allocate(&mut self, region: &Region, size: usize, alignment: usize) -> usize {
        let start = self.free.start.next_multiple_of(alignment);
        if start + size <= self.free.end {
            self.free.start = start + size;
            return start;
        }
        let usual = (FIRST_CHUNK << self.chunks.len().min(16)).min(LARGEST_CHUNK);
        let chunk = region.take(usual.max(size)).unwrap_or_else(|| fatal("the address space for classes is full"));
        let range = chunk.range();
        self.chunks.push(chunk);
        if range.len() - size > self.free.len() {
            self.free = range.start + size..range.end;
        }
        range.start
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UnitRef(NonNull<Unit>);

// SAFETY: a `UnitRef` is a shared reference to a `Unit`, which is `Sync`.
unsafe impl Send for UnitRef {}
// SAFETY: as above.
unsafe impl Sync for UnitRef {}

impl Deref for UnitRef {
    type Target = Unit;

    #[inline]
    fn deref(&self) -> &Unit {
        // SAFETY: a unit is freed only once it is unreachable, and with it every holder of a `UnitRef`.
        unsafe { self.0.as_ref() }
    }
}

/// Keeps a unit loaded although nothing in the heap may reach it.
pub struct Pin(UnitRef);

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.pins.fetch_sub(1, Release);
    }
}

impl UnitRef {
    /// Only for a running thread.
    pub fn pin(self) -> Pin {
        self.pins.fetch_add(1, Relaxed);
        Pin(self)
    }

    pub(super) fn leak(id: u32, permanent: bool) -> UnitRef {
        UnitRef(NonNull::from(Box::leak(Box::new(Unit {
            id,
            permanent,
            pins: AtomicU32::new(0),
            contents: Mutex::default(),
        }))))
    }

    /// # Safety
    /// Nothing will use the unit or what it owns again.
    pub(super) unsafe fn free(self, metadata: &Metadata) {
        // SAFETY: the unit came from `leak`; it and its records are dead, as the caller promises.
        unsafe {
            let contents = Box::from_raw(self.0.as_ptr()).contents.into_inner();
            contents.methods.into_iter().for_each(|method| method.drop_record());
            contents.classes.into_iter().for_each(|class| class.drop_record());
            contents.records.chunks.into_iter().for_each(|chunk| metadata.records.give_back(chunk));
            contents.code.chunks.into_iter().for_each(|chunk| metadata.baseline_code.give_back(chunk));
            metadata.used.fetch_sub(contents.charged, Relaxed);
            metadata.used_by_collectable.fetch_sub(contents.charged, Relaxed);
        }
    }
}

impl Unit {
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Whether the unit is a built-in loader's, and so is never unloaded.
    pub fn is_permanent(&self) -> bool {
        self.permanent
    }

    pub(crate) fn is_root(&self) -> bool {
        self.permanent || self.pins.load(Acquire) > 0
    }

    /// The address of `size` zeroed bytes, aligned to 8, that last as long as the unit.
    pub fn allocate(&self, size: usize) -> u32 {
        self.contents.lock().records.allocate(&vm().metadata.records, size, 8) as u32
    }

    /// Copies position-independent code into executable memory. The copy is valid while the unit stays loaded.
    pub(crate) fn install_code<'a>(&self, code: &[u8]) -> &'a [u8] {
        let address = self.contents.lock().code.allocate(&vm().metadata.baseline_code, code.len(), 16);
        // SAFETY: the arena has just handed out this many writable bytes.
        let copy = unsafe { std::slice::from_raw_parts_mut(address as *mut u8, code.len()) };
        copy.copy_from_slice(code);
        copy
    }

    /// Counts `bytes` against the metadata limit until the unit dies.
    pub(crate) fn charge(&self, bytes: usize) {
        self.contents.lock().charged += bytes;
        vm().metadata.used.fetch_add(bytes, Relaxed);
        if !self.permanent {
            vm().metadata.used_by_collectable.fetch_add(bytes, Relaxed);
        }
    }

    pub(crate) fn adopt_class(&self, class: ClassRef) {
        self.contents.lock().classes.push(class);
    }

    pub(crate) fn adopt_method(&self, method: MethodRef) {
        if !self.permanent {
            self.contents.lock().methods.push(method);
        }
    }

    /// Array classes and classes whose definition failed included.
    pub fn classes(&self) -> Vec<ClassRef> {
        self.contents.lock().classes.clone()
    }

    /// Keeps `other` loaded for as long as this unit is.
    pub fn keep_alive(&self, other: UnitRef) {
        if !other.permanent && other.id != self.id {
            self.contents.lock().needs.insert(other.id);
        }
    }

    /// A cell that keeps `object` alive for as long as the unit is.
    pub fn root(&self, object: Obj<'_>) -> RootCell {
        let cell = RootCell(self.allocate(8));
        self.contents.lock().cells.push(cell);
        cell.set(object);
        cell
    }

    /// A cell that holds a primitive value.
    pub(crate) fn primitive_cell(&self, word: u64) -> RootCell {
        let cell = RootCell(self.allocate(8));
        cell.atomic().store(word, Release);
        cell
    }

    pub(crate) fn trace(&self, visitor: &mut RootVisitor<'_>) {
        let contents = self.contents.lock();
        let slots =
            contents.cells.iter().map(|cell| cell.slot()).chain(contents.classes.iter().map(|c| c.mirror_slot()));
        // SAFETY: cells and mirror slots hold null or valid references, and never move.
        slots.for_each(|slot| unsafe { visitor.visit(slot) });
        contents.needs.iter().for_each(|&unit| visitor.keep_unit(unit));
    }
}

/// A word at a fixed address in a unit, which generated code can load a constant from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RootCell(pub(crate) u32);

impl RootCell {
    pub fn address(self) -> u32 {
        self.0
    }

    /// The cell's contents as a word of the calling convention.
    pub fn word(self) -> u64 {
        self.atomic().load(Acquire)
    }

    pub fn get(self, t: &Thread) -> Obj<'_> {
        // SAFETY: the collector keeps the cell's reference valid.
        unsafe { t.obj_from_word(self.word()) }
    }

    pub fn set(self, object: Obj<'_>) {
        self.atomic().store(object.word(), Release);
        if object.raw().is_young() {
            vm().metadata.young_cells.lock().push(self);
        }
    }

    pub(crate) fn slot(self) -> *mut u32 {
        self.0 as usize as *mut u32
    }

    fn atomic(&self) -> &AtomicU64 {
        // SAFETY: the cell is an aligned word of a live unit.
        unsafe { AtomicU64::from_ptr(self.slot().cast()) }
    }
}
