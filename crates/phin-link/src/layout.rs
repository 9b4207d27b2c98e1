//! Where fields lie in an object.
//!
//! Space is handed out as by a buddy allocator with 8-byte blocks, so each field is aligned to its size and at most
//! one gap of each smaller size is open. A subclass carries on where its superclass stopped, and fills those gaps.

use phin_classfile::ClassFile;
use phin_classfile::descriptor::Kind;
use smallvec::SmallVec;

const BLOCK: u32 = 8;
const REFERENCE_SIZE: u32 = 4;

/// What a field needs, in the order of placement. References come first, so that they lie together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Reference,
    Long,
    Int,
    Short,
    Byte,
}

impl Storage {
    const ALL: [Self; 5] = [Self::Reference, Self::Long, Self::Int, Self::Short, Self::Byte];

    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::Reference => Self::Reference,
            Kind::Long | Kind::Double => Self::Long,
            Kind::Int | Kind::Float => Self::Int,
            Kind::Char | Kind::Short => Self::Short,
            Kind::Boolean | Kind::Byte | Kind::Void => Self::Byte,
        }
    }

    pub const fn size(self) -> u32 {
        [REFERENCE_SIZE, 8, 4, 2, 1][self as usize]
    }
}

/// The space that fields have taken so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    size: u32,
    /// The offset of the open gap of 1, 2 and 4 bytes, or zero.
    gaps: [u32; 3],
}

impl Extent {
    /// An object with only its header.
    pub const HEADER: Self = Self::starting_at(BLOCK);

    /// The size of the object: a multiple of 8.
    pub const fn size(self) -> u32 {
        self.size
    }

    /// Takes the space for one field and returns its offset. Placing a field before [`lay_out`] fixes its offset:
    /// the first after [`HEADER`](Self::HEADER) is at 8.
    pub fn place(&mut self, storage: Storage) -> u32 {
        let wanted = storage.size().ilog2() as usize;
        let (found, offset) = match (wanted..self.gaps.len()).find(|&order| self.gaps[order] != 0) {
            Some(order) => (order, std::mem::take(&mut self.gaps[order])),
            None => {
                self.size += BLOCK;
                (self.gaps.len(), self.size - BLOCK)
            }
        };
        for order in wanted..found {
            self.gaps[order] = offset + (1 << order);
        }
        offset
    }

    const fn starting_at(offset: u32) -> Self {
        Self { size: offset.next_multiple_of(BLOCK), gaps: [0; 3] }
    }
}

/// A run of adjacent reference fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct References {
    pub offset: u32,
    pub count: u32,
}

/// The fields that one class declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The offset of each field of the file, static or not, then of each injected one.
    pub offsets: Box<[u32]>,
    /// The instance size, and what a subclass starts from.
    pub instance: Extent,
    /// The class's own instance references, by rising offset: at most one in an inherited gap, and then the rest.
    pub references: SmallVec<[References; 2]>,
    /// The end of the static fields: a multiple of 8.
    pub static_end: u32,
    pub static_references: References,
}

/// Lays out the fields of `file` and the `injected` instance fields after the superclass's, and the static fields from
/// `static_start`, rounded up to a multiple of 8.
pub fn lay_out(file: &ClassFile, inherited: Extent, injected: &[Storage], static_start: u32) -> Layout {
    let declared = file.fields().map(|field| (Storage::of(field.kind()), field.flags().is_static()));
    let fields: SmallVec<[_; 64]> = declared.chain(injected.iter().map(|&storage| (storage, false))).collect();
    let mut statics = Extent::starting_at(static_start);
    let mut layout = Layout {
        offsets: vec![0; fields.len()].into(),
        instance: inherited,
        references: SmallVec::new(),
        static_end: 0,
        static_references: References { offset: statics.size, count: 0 },
    };
    for wanted in Storage::ALL {
        for (index, &(storage, is_static)) in fields.iter().enumerate().filter(|(_, field)| field.0 == wanted) {
            let offset = if is_static { statics.place(storage) } else { layout.instance.place(storage) };
            layout.offsets[index] = offset;
            match layout.references.last_mut() {
                _ if storage != Storage::Reference => {}
                _ if is_static => layout.static_references.count += 1,
                Some(run) if run.offset + run.count * REFERENCE_SIZE == offset => run.count += 1,
                _ => layout.references.push(References { offset, count: 1 }),
            }
        }
    }
    layout.static_end = statics.size;
    layout
}
