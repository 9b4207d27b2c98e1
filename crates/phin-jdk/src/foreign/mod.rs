//! The foreign function API's linker. The library classifies arguments by the C calling convention, and tells the VM
//! only which register or stack word each goes in. The VM follows those plans at each call, and generates no code for
//! them but an upcall's address.

mod downcall;
mod upcall;

pub(crate) use downcall::call;
use phin_vm::execution::NativeTable;
use phin_vm::{JResult, KnownField, Obj, Thread, errors};

pub(crate) static NATIVES: &[&NativeTable] = &[&downcall::NATIVES, &upcall::LINKER_NATIVES, &upcall::STUB_NATIVES];

const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";
static TYPE: KnownField<i8> = KnownField::new(STORAGE, "type");
static INDEX: KnownField<i32> = KnownField::new(STORAGE, "indexOrOffset");

/// The registers that carry arguments and results. The assembly code here knows this layout.
#[derive(Default)]
#[repr(C)]
struct Registers {
    /// By their encoding: `rax`, `rcx`, `rdx`, four that are unused, and so on up to `r9`.
    general: [u64; 10],
    /// The low halves.
    vector: [u64; 8],
}

/// A `VMStorage`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    General(usize),
    Vector(usize),
    /// The index of a word.
    Stack(usize),
    Function,
    ReturnBuffer,
    CapturedState,
}

impl Place {
    /// `None` for what no C function on x86-64 uses.
    fn of(storage: Obj<'_>) -> Option<Place> {
        Some(match (storage.get(&TYPE), storage.get(&INDEX) as usize) {
            (0, index @ 0..10) => Place::General(index),
            (1, index @ 0..8) => Place::Vector(index),
            (3, offset) if offset.is_multiple_of(8) => Place::Stack(offset / 8),
            (4, 0) => Place::Function,
            (4, 1) => Place::ReturnBuffer,
            (4, 2) => Place::CapturedState,
            _ => return None,
        })
    }

    /// The room that the register takes in a return buffer.
    fn size(self) -> usize {
        if let Place::Vector(_) = self { 16 } else { 8 }
    }
}

/// Reads a `VMStorage[]`. A null element stands for the offset that follows an array's reference.
fn places(t: &mut Thread, array: phin_vm::Handle) -> JResult<Vec<Option<Place>>> {
    let array = t.get(array);
    let place = |index| array.element(index).non_null().map_or(Some(None), |storage| Place::of(storage).map(Some));
    let places: Option<Vec<_>> = (0..array.length()).map(place).collect();
    places.ok_or_else(|| t.throw(errors::UNSUPPORTED_OPERATION, "phin cannot pass a value in this register"))
}

/// Each of several results, with its offset in the return buffer.
fn in_buffer(results: &[Place]) -> impl Iterator<Item = (Place, usize)> {
    results.iter().scan(0, |end, &place| Some((place, std::mem::replace(end, *end + place.size()))))
}

impl Registers {
    fn at(&mut self, place: Place) -> &mut u64 {
        match place {
            Place::General(index) => &mut self.general[index],
            Place::Vector(index) => &mut self.vector[index],
            _ => unreachable!("the place is a register"),
        }
    }
}
