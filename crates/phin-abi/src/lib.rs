//! Addresses, layouts and conventions that generated code, the heap and the VM share.
//!
//! The crates that own the Rust structures behind these offsets assert them at compile time.
//!
//! # Calling convention
//! Both compilers use one convention. Every value is a 64-bit word of raw bits: `float` and `double` travel in
//! general registers, `long` takes one word, and 32-bit values (`int`, `float`, references) are zero-extended.
//!
//! | what | where |
//! | --- | --- |
//! | current thread | `r15`, never changed |
//! | callee | `eax` holds its method record; call `[rax + method::ENTRY]`, or `method::DISPATCH` to select first |
//! | arguments 0 to 5, receiver first | `rdi rsi r8 r9 r10 r11` |
//! | argument `n >= 6` | `[rsp + 8 * (n - 6)]` at the call; the callee owns these words |
//! | result | `rax`, already narrowed to the declared type (`byte` and `short` sign-extended to 32 bits) |
//! | preserved | `rbp` and `r15` only |
//!
//! `rsp` is 16-byte aligned at a call. The caller checks the receiver for null. A call with six or more arguments
//! leaves one spare stack word after them, so that an adapter can append an argument and jump on. Every frame starts
//! with `push rbp; mov rbp, rsp`. Exceptions do not return: the VM unwinds the frame chain and resumes at a handler.
#![no_std]
#![forbid(unsafe_code)]

/// Arguments passed in registers.
pub const REGISTER_ARGUMENTS: usize = 6;

/// The fixed address map. Code and metadata lie below 2 GiB, so their addresses fit an instruction's immediate.
pub mod space {
    use core::ops::Range;

    /// An access below this address is a null dereference.
    pub const NULL_LIMIT: usize = 0x0010_0000;
    /// One byte per card, indexed by `address >> CARD_SHIFT`.
    pub const CARDS: Range<usize> = 0x0200_0000..0x0600_0000;
    pub const STUBS: Range<usize> = 0x0600_0000..0x0610_0000;
    /// Placeholders that stand in a vtable slot until its first use.
    pub const SELECTORS: Range<usize> = 0x0700_0000..0x0a00_0000;
    /// Baseline code lies in the cache's pack, among the cache's new records, or in a unit.
    pub const BASELINE_CODE: Range<usize> = CACHE_PACK.start..UNIT_CODE.end;
    pub const CACHE_PACK: Range<usize> = 0x0a00_0000..0x1a00_0000;
    pub const CACHE_ADDITIONS: Range<usize> = 0x1a00_0000..0x1e00_0000;
    pub const UNIT_CODE: Range<usize> = 0x1e00_0000..0x3000_0000;
    pub const OPTIMISED_CODE: Range<usize> = 0x3000_0000..0x4000_0000;
    /// Class and method records, resolution tables, profiles and root cells.
    pub const METADATA: Range<usize> = 0x4000_0000..0x8000_0000;
    pub const HEAP: Range<usize> = 0x8000_0000..0x8_0000_0000;
}

/// Objects. A reference is 32 bits: the object's address shifted right by three, with 0 for null.
pub mod object {
    pub const REFERENCE_SHIFT: u32 = 3;
    pub const ALIGNMENT: usize = 1 << REFERENCE_SHIFT;
    /// `u32`: lock bits, collector bits and identity hash. Zero in a new object.
    pub const MARK: i32 = 0;
    /// `u32`: the address of the class record.
    pub const CLASS: i32 = 4;
    pub const HEADER_SIZE: i32 = 8;
    pub const ARRAY_LENGTH: i32 = 8;
    pub const ARRAY_DATA: i32 = 16;
    /// `u32` in a `java.lang.Class` object: the address of the class record that it stands for.
    pub const MIRROR_CLASS: i32 = 8;

    /// Some thread has the object on its lock stack.
    pub const LOCKED: u32 = 1;
    /// A thread is queued for the lock, so unlocking must wake it.
    pub const QUEUED: u32 = 2;
    /// The collector's own bits.
    pub const COLLECTOR_BITS: u32 = 0b1_1100;
    /// The identity hash is `mark >> HASH_SHIFT`, or 0 while none is assigned.
    pub const HASH_SHIFT: u32 = 5;

    /// After storing a reference at `address`, write `CARD_DIRTY` to `space::CARDS.start + (address >> CARD_SHIFT)`.
    /// A store into an object just bumped from the thread's buffer, with no safepoint since, may skip this.
    pub const CARD_SHIFT: u32 = 9;
    pub const CARD_DIRTY: u8 = 1;
}

/// Class records.
pub mod class {
    /// The record starts with the collector's description of its instances, of at most this size.
    pub const SHAPE_SIZE: i32 = 48;
    /// `u32`: the aligned size of an instance, or log2 of the element size in an array class.
    pub const SIZE: i32 = 0;
    /// `u32`: a reference to the `java.lang.Class` object, which also holds the static fields.
    pub const MIRROR: i32 = 48;
    /// `u32`: the component's record in an array class, else 0.
    pub const COMPONENT: i32 = 52;
    /// `u32`: the `FLAG_*` bits.
    pub const FLAGS: i32 = 56;
    /// `u32`: the offset at which a subtype's display holds this class, or 0 if it is a secondary supertype.
    pub const DISPLAY_OFFSET: i32 = 60;
    /// `[u32; DISPLAY_DEPTH]`: the superclasses from `Object` down, this class included, then zeros.
    pub const DISPLAY: i32 = 64;
    pub const DISPLAY_DEPTH: usize = 8;
    /// `u64`: the one bit that this class sets in its subtypes' `SECONDARY_BITS`.
    pub const OWN_BIT: i32 = 96;
    /// `u64`: the union of `OWN_BIT` over `SECONDARIES`. A clear bit proves that a class is no supertype.
    pub const SECONDARY_BITS: i32 = 104;
    /// `u32`: the address of a zero-terminated `[u32]` of the supertypes (this class too) that are not in the display.
    pub const SECONDARIES: i32 = 112;
    /// `u32`: the address of the interface dispatch cache: a `u64` byte mask, then pairs of `u32` (interface method,
    /// selected method). Probing starts at byte `method.ITABLE_HASH & mask`, steps by 8, and ends at a zero key.
    pub const ITABLE: i32 = 116;
    /// `u32`: what `Class.getModifiers` returns.
    pub const MODIFIERS: i32 = 120;
    /// `u32`: the superclass's record, or 0.
    pub const SUPER: i32 = 124;

    pub const FLAG_ARRAY: u32 = 1;
    pub const FLAG_INTERFACE: u32 = 2;
    pub const FLAG_PRIMITIVE: u32 = 4;
    pub const FLAG_HIDDEN: u32 = 8;
    /// `Object.<init>` registers instances for finalisation.
    pub const FLAG_FINALIZER: u32 = 16;
    pub const FLAG_CLONEABLE: u32 = 32;
    /// `bastore` keeps only the low bit.
    pub const FLAG_BOOLEAN_ARRAY: u32 = 64;
}

/// Method records.
pub mod method {
    /// `u64`: the code that runs this very method. Callers always go through it, so code is never patched.
    pub const ENTRY: i32 = 0;
    /// `u64`: the code that selects on the receiver, then enters the selected method.
    pub const DISPATCH: i32 = 8;
    /// `u32`: the address of the baseline code's resolution table.
    pub const TABLE: i32 = 16;
    /// `u32`: in a class's virtual method, where a receiver's class record holds the selected method (a `u32`).
    pub const VTABLE_OFFSET: i32 = 20;
    /// `u32`: in an interface method, where probing starts (a multiple of 8).
    pub const ITABLE_HASH: i32 = 20;
    /// `u64`: a leaf native's function; in an adapter, the target method (`u32`) and the appendix's root cell (`u32`);
    /// in a method that has been redefined, its successor.
    pub const TARGET: i32 = 24;
    /// `u32`: the number of arguments, receiver included.
    pub const ARGUMENT_COUNT: i32 = 32;
}

/// The per-thread record that `r15` points to.
pub mod thread {
    /// `u64`: code calls the VM if `rsp` is below this. It is the stack limit, or all ones to request a safepoint.
    pub const POLL: i32 = 0;
    /// `u64` each: the free part of the allocation buffer, which is already zeroed.
    pub const TLAB_TOP: i32 = 8;
    pub const TLAB_END: i32 = 16;
    /// `u64`: the next free entry of the lock stack. An entry is a `u64`: a reference, plus `LOCK_RECURSIVE`.
    pub const LOCK_TOP: i32 = 24;
    /// `[u64; Stub::COUNT]`.
    pub const STUBS: i32 = 32;
    /// `u64` each: the bounds of the lock stack. The entry below the base is readable and zero.
    pub const LOCK_BASE: i32 = 128;
    pub const LOCK_END: i32 = 136;
    /// `u64`: the frame through which Java code last entered the VM, or 0.
    pub const EXIT_FRAME: i32 = 144;
    /// `u64`: the stack limit, whatever `POLL` holds.
    pub const STACK_LIMIT: i32 = 152;
    /// `u32`: a reference to the current `java.lang.Thread`.
    pub const JAVA_THREAD: i32 = 160;
    /// Where execution continues when the VM does not return to its caller.
    pub const RESUME: i32 = 168;

    /// Marks a lock stack entry for an object that the thread had already locked.
    pub const LOCK_RECURSIVE: u64 = 1 << 32;
}

/// Shared routines, reached by `call [r15 + stub.offset()]`. They take their inputs in `rax` and `rcx`, may change
/// `rax`, `rcx`, `rdx` and the flags, and keep every other register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stub {
    /// Baseline code only: lets the VM do the work that the call site stands for.
    Slow,
    /// Baseline code only: `eax` = class; gives the new instance in `eax`.
    New,
    /// Baseline code only: `eax` = array class, `ecx` = length; gives the new array in `eax`.
    NewArray,
    /// Baseline code only: counts the object `eax` in the type record at `rcx`.
    ProfileType,
    /// Leaf: sets ZF if class `eax` is a subtype of class `ecx`.
    IsSubtype,
    /// Leaf: sets ZF if the object `eax` may be stored in the array `ecx`.
    CanStore,
    /// Leaf: sets ZF if it locked the non-null object `eax`; otherwise nothing changed and the VM must do it.
    Lock,
    /// Leaf: as `Lock`, for unlocking.
    Unlock,
}

impl Stub {
    pub const COUNT: usize = 8;

    pub const fn offset(self) -> i32 {
        thread::STUBS + 8 * self as i32
    }
}

/// Baseline frames. The operand stack is counted in values, so a `long` is one entry; locals are counted in JVM
/// slots, and a `long` lies wholly in the first of its two. A 32-bit local's upper half is undefined. Between instructions, stack values 0 to 5 are in the
/// argument registers and `rbx` holds the resolution table. Whenever the frame calls out, they are in their homes.
pub mod baseline_frame {
    use super::REGISTER_ARGUMENTS;

    /// `u32`: the resolution table.
    pub const TABLE: i32 = -8;
    /// `u32`: in a method that locks, the height in bytes of the lock stack on entry.
    pub const LOCK_HEIGHT: i32 = -4;
    const HOMES: i32 = -16;

    /// In a resolution table, an `i32` that entries and back edges count down; the VM is called below zero.
    pub const TABLE_COUNTER: i32 = 0;
    /// In a resolution table, the `u32` address of its method.
    pub const TABLE_METHOD: i32 = 4;
    /// In a resolution table, the `u32` address of its method's class.
    pub const TABLE_CLASS: i32 = 8;
    /// In a resolution table, the `u32` address of the method's profile, once it has one. The slots follow.
    pub const TABLE_PROFILE: i32 = 12;

    /// The offset from `rbp` of a local.
    pub const fn local(index: usize) -> i32 {
        HOMES - 8 * (REGISTER_ARGUMENTS + index) as i32
    }

    /// The offset from `rbp` of the home of an operand stack value, counted from the bottom.
    pub const fn stack(index: usize, max_locals: usize) -> i32 {
        HOMES - 8 * if index < REGISTER_ARGUMENTS { index } else { max_locals + index } as i32
    }
}

/// What the profiling flavour of baseline code counts for an instruction that meets objects. Updates may race.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct TypeCounts {
    pub nulls: u32,
    /// Objects of any class but those in `classes`.
    pub others: u32,
    /// The first two classes seen (0 while unused), each with its count.
    pub classes: [[u32; 2]; 2],
}

/// At `thread::RESUME`: the state in which to continue when the VM does not return to its caller.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Resume {
    pub pc: usize,
    pub sp: usize,
    pub fp: usize,
    pub rax: u64,
    pub rbx: u64,
    pub arguments: [u64; REGISTER_ARGUMENTS],
    /// The address and byte length of new frames, which are first copied to `sp`.
    pub image: usize,
    pub image_length: usize,
}
