//! What the VM needs to know about compiled code: why it calls out where it does, and where it can be entered.

use bytemuck::{Pod, Zeroable};

use crate::FrameLayout;

/// The words of a resolution table slot. The code treats a slot as unresolved while its first word is zero, and
/// then takes that word from the VM's answer; the VM fills in the others in any case.
pub mod slot_word {
    /// A field's offset, a static field's class, a method, a class, or the root cell of a constant.
    pub const PRIMARY: usize = 0;
    /// For `getstatic` and `putstatic`: the offset in the class's mirror.
    pub const STATIC_OFFSET: usize = 1;
    /// For `putfield` and `putstatic`: nonzero if the field is volatile.
    pub const fn volatile(is_static: bool) -> usize {
        1 + is_static as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Reason {
    /// A call to Java code. The arguments have left the stack.
    Call,
    /// The slot `operand` is unresolved.
    Resolve,
    /// An access that faults on null. Its `pc` is one past the start of the instruction.
    NullCheck,
    /// The instruction's own check failed: an index, a cast, a store or a divisor. `athrow` always does.
    Fail,
    /// The VM does the whole instruction and gives its result: an allocation (`rax` is the class), a floating-point
    /// remainder, a conversion out of range, or a monitor operation.
    Perform,
    /// The counter ran out or the poll word tripped, on entry.
    Entry,
    /// The same, on the way to a loop header, which is the site's `bci`.
    BackEdge,
    /// The frame is too large for the stack, and holds nothing yet.
    Overflow,
    /// Lock the receiver or class of a synchronized method.
    MethodLock,
    /// Release that lock, or complain of unbalanced locking, before a return.
    MethodUnlock,
}

/// A place where the code may call out. Unless its reason says otherwise, the frame is as it was before the
/// instruction at `bci`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Site {
    /// The offset of the return address, above the reason.
    packed: u32,
    pub bci: u16,
    /// For `Resolve`, the slot's index in the table's words; else the number of values on the stack.
    pub operand: u16,
}

impl Site {
    pub(crate) fn new(pc: u32, reason: Reason, bci: usize, operand: usize) -> Site {
        Site { packed: pc << 8 | reason as u32, bci: bci as u16, operand: operand as u16 }
    }

    pub fn pc(self) -> u32 {
        self.packed >> 8
    }

    pub fn reason(self) -> Reason {
        use Reason::*;
        const ALL: [Reason; 10] =
            [Call, Resolve, NullCheck, Fail, Perform, Entry, BackEdge, Overflow, MethodLock, MethodUnlock];
        ALL[usize::from(self.packed as u8)]
    }
}

/// Ends a compiled method, after its code, its sites and its entries.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Trailer {
    code_length: u32,
    site_count: u32,
    table_words: u16,
    max_locals: u16,
    max_stack: u16,
    locks: u8,
    tagged: u8,
}

/// Appends the map to a method's code. `sites` are sorted by `pc`. `entries` are `[bci, pc]`, sorted: the exception
/// handlers, or in the profiling flavour every reachable instruction.
pub(crate) fn append_map(
    code: &mut Vec<u8>,
    frame: FrameLayout,
    table_words: u16,
    sites: &[Site],
    entries: &[[u32; 2]],
) {
    let trailer = Trailer {
        code_length: code.len() as u32,
        site_count: sites.len() as u32,
        table_words,
        max_locals: frame.max_locals,
        max_stack: frame.max_stack,
        locks: frame.locks.into(),
        tagged: frame.tagged.into(),
    };
    code.resize(code.len().next_multiple_of(4), 0);
    code.extend_from_slice(bytemuck::cast_slice(sites));
    code.extend_from_slice(bytemuck::cast_slice(entries));
    code.extend_from_slice(bytemuck::bytes_of(&trailer));
}

/// Describes one method's code. Positions are offsets from its start, which is also its entry.
pub struct CodeMap {
    pub frame: FrameLayout,
    /// The size of the resolution table in 32-bit words, header included.
    pub table_words: u16,
    compiled: &'static [u8],
}

impl CodeMap {
    /// Reads, in place, a copy of what the compiler gave that is aligned to 4 bytes.
    pub fn of(compiled: &'static [u8]) -> CodeMap {
        let Trailer { table_words, max_locals, max_stack, locks, tagged, .. } = trailer_of(compiled);
        let frame = FrameLayout { max_locals, max_stack, locks: locks != 0, tagged: tagged != 0 };
        CodeMap { frame, table_words, compiled }
    }

    pub fn code(&self) -> &[u8] {
        &self.compiled[..trailer_of(self.compiled).code_length as usize]
    }

    #[inline]
    fn tables(&self) -> (&[Site], &[[u32; 2]]) {
        let Trailer { code_length, site_count, .. } = trailer_of(self.compiled);
        let tables = (code_length as usize).next_multiple_of(4)..self.compiled.len() - size_of::<Trailer>();
        let (sites, entries) = self.compiled[tables].split_at(site_count as usize * size_of::<Site>());
        (bytemuck::cast_slice(sites), bytemuck::cast_slice(entries))
    }

    pub fn site_at(&self, pc: u32) -> Option<Site> {
        let sites = self.tables().0;
        sites.binary_search_by_key(&pc, |site| site.pc()).ok().map(|index| sites[index])
    }

    /// Where to enter to run the instruction at `bci`.
    pub fn entry_of(&self, bci: usize) -> Option<u32> {
        let entries = self.tables().1;
        entries.binary_search_by_key(&bci, |entry| entry[0] as usize).ok().map(|index| entries[index][1])
    }

    /// Where the invocation at `bci` returns to, with its result in `rax`. Needs the profiling flavour.
    pub fn return_of(&self, bci: usize) -> Option<u32> {
        let (start, sites) = (self.entry_of(bci)?, self.tables().0);
        let later = &sites[sites.partition_point(|site| site.pc() <= start)..];
        later.iter().find(|site| site.reason() == Reason::Call).map(|site| site.pc())
    }
}

#[inline]
fn trailer_of(compiled: &[u8]) -> Trailer {
    bytemuck::pod_read_unaligned(&compiled[compiled.len() - size_of::<Trailer>()..])
}
