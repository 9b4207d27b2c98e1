//! Looking at a stopped heap without changing it: a walk over the object graph, and the verifier built on it.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;

use phin_abi::object::{ALIGNMENT, CLASS, MIRROR_CLASS};
use phin_abi::space::METADATA;

use crate::config::Layout;
use crate::memory::cards::{self, CARD_SIZE};
use crate::memory::{LiveMap, Spaces};
use crate::object::{Kind, Object, Ref, Shape, Slot, Tracer};
use crate::roots::{IdSet, RootVisitor, Roots, Scope};

/// Where a reference was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// The strong root at this address, or a slot in a stack that was reached.
    Root(usize),
    PendingList,
    /// A cell of a unit, which `reached_by` keeps alive. That is null if the VM kept the unit itself.
    Unit {
        unit: u32,
        reached_by: Ref,
    },
    Field {
        object: Ref,
        offset: usize,
    },
}

/// The first thing that the verifier found wrong.
#[derive(Debug)]
pub struct Corruption(String);

impl fmt::Display for Corruption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Corruption {}

/// The references and units that one object or one list of roots holds.
#[derive(Default)]
struct Edges {
    slots: Vec<Slot>,
    units: Vec<u32>,
    stack: u32,
}

impl Edges {
    fn add_roots(&mut self, list: impl FnOnce(&mut RootVisitor<'_>)) {
        list(&mut RootVisitor::new(&mut |slot| self.slots.push(slot), &mut |unit| self.units.push(unit)));
    }
}

impl Tracer for Edges {
    fn slot(&mut self, slot: Slot) {
        if !slot.get().is_null() {
            self.slots.push(slot);
        }
    }

    fn unit(&mut self, unit: u32) {
        self.units.push(unit);
    }

    fn stack(&mut self, stack: u32) {
        self.stack = stack;
    }
}

fn field(object: Object, slot: Slot) -> Holder {
    Holder::Field { object: object.reference(), offset: slot.address() - object.address() }
}

struct Frontier<'a> {
    entered: &'a LiveMap,
    queue: VecDeque<Ref>,
    follow: &'a mut dyn FnMut(Holder, Ref) -> bool,
}

impl Frontier<'_> {
    fn offer(&mut self, holder: Holder, target: Ref) {
        if !target.is_null() && !self.entered.is_marked(target) && (self.follow)(holder, target) {
            self.entered.mark(target, ALIGNMENT, false);
            self.queue.push_back(target);
        }
    }

    fn offer_roots(&mut self, edges: &mut Edges) {
        edges.slots.drain(..).for_each(|slot| self.offer(Holder::Root(slot.address()), slot.get()));
    }
}

/// Reads no object before `follow` has accepted it.
pub(crate) fn walk(
    spaces: &mut Spaces,
    layout: &Layout,
    roots: &mut dyn Roots,
    pending: Ref,
    follow: &mut dyn FnMut(Holder, Ref) -> bool,
) {
    let mut frontier = Frontier { entered: &spaces.live, queue: VecDeque::new(), follow };
    let (mut edges, mut units) = (Edges::default(), IdSet::default());
    frontier.offer(Holder::PendingList, pending);
    edges.add_roots(|visitor| roots.strong_roots(Scope::Full, visitor));
    frontier.offer_roots(&mut edges);
    let mut reached_by = Ref::NULL;
    loop {
        while let Some(unit) = edges.units.pop() {
            if units.insert(unit) {
                edges.add_roots(|visitor| roots.trace_unit(unit, visitor));
                edges.slots.drain(..).for_each(|slot| frontier.offer(Holder::Unit { unit, reached_by }, slot.get()));
            }
        }
        let Some(next) = frontier.queue.pop_front() else { break };
        reached_by = next;
        Object::from(next).scan(layout, &mut edges);
        edges.slots.drain(..).for_each(|slot| frontier.offer(field(next.into(), slot), slot.get()));
        if let stack @ 1.. = std::mem::take(&mut edges.stack) {
            edges.add_roots(|visitor| roots.trace_stack(stack, visitor));
            frontier.offer_roots(&mut edges);
        }
    }
    spaces.occupied().iter().for_each(|range| spaces.live.clear(range));
}

pub(crate) fn verify(
    spaces: &mut Spaces,
    layout: &Layout,
    roots: &mut dyn Roots,
    pending: Ref,
) -> Result<(), Corruption> {
    verify_old_space(spaces, layout)?;
    let occupied = spaces.occupied();
    let mut result = Ok(());
    walk(spaces, layout, roots, pending, &mut |holder, target| {
        if result.is_ok() {
            result = check_target(&occupied, holder, target);
        }
        result.is_ok()
    });
    result
}

/// Dead old objects count too, since a young collection scans those that lie on dirty cards.
fn verify_old_space(spaces: &Spaces, layout: &Layout) -> Result<(), Corruption> {
    let occupied = spaces.occupied();
    let Range { start: mut address, end } = spaces.old.occupied();
    let mut edges = Edges::default();
    while address < end {
        let object = Object::at(address);
        let corrupt = |problem: &str| Corruption(format!("the old object at {address:#x} {problem}"));
        let gap = object.gap_size().filter(|&size| size > 0 && size <= end - address);
        let size = gap.map_or_else(|| checked_size(&occupied, object), Ok).map_err(corrupt)?;
        let mut card_starts = (address.next_multiple_of(CARD_SIZE)..address + size).step_by(CARD_SIZE);
        if card_starts.any(|card_start| spaces.starts.covering(card_start).address() != address) {
            return Err(corrupt("is missing from the table of object starts"));
        }
        if gap.is_none() {
            object.scan(layout, &mut edges);
        }
        edges.units.clear();
        for slot in edges.slots.drain(..) {
            check_target(&occupied, field(object, slot), slot.get())?;
            if slot.get().is_young() && !cards::is_dirty(slot.address()) {
                let (offset, class) = (slot.address() - address, object.read::<u32>(CLASS as usize));
                return Err(corrupt(&format!("(class {class:#x}) has a young reference on a clean card at +{offset}")));
            }
        }
        address += size;
    }
    Ok(())
}

fn check_target(occupied: &[Range<usize>], holder: Holder, target: Ref) -> Result<(), Corruption> {
    let corrupt = |problem| Corruption(format!("{holder:x?} refers to {:#x}, which {problem}", target.address()));
    checked_size(occupied, target.into()).map(drop).map_err(corrupt)
}

fn checked_size(occupied: &[Range<usize>], object: Object) -> Result<usize, &'static str> {
    let space = occupied.iter().find(|range| range.contains(&object.address())).ok_or("is in no occupied space")?;
    let holds_class = |offset: i32| {
        let address = object.read::<u32>(offset as usize) as usize;
        METADATA.contains(&address) && address.is_multiple_of(align_of::<Shape>())
    };
    if !holds_class(CLASS) || (object.shape().kind() == Kind::Mirror && !holds_class(MIRROR_CLASS)) {
        return Err("has no class");
    }
    let size = object.size();
    let fits = size > 0 && size.is_multiple_of(ALIGNMENT) && size <= space.end - object.address();
    if fits { Ok(size) } else { Err("has an impossible size") }
}
