//! Hand-written machine code that joins compiled Java to the VM.
//!
//! This crate only assembles; the VM supplies the Rust functions that the stubs call, and installs the code.
#![forbid(unsafe_code)]

pub mod continuations;
mod dispatch;
mod method_handles;
mod objects;
pub mod optimised;
pub mod transitions;

pub use method_handles::{ByPosition, HandleOffsets, HandleStubs};
use phin_abi::Stub;
use phin_asm::{Assembler, Mem, Reg};

/// The addresses of the VM's functions. Each is `extern "C"`, takes the thread first, and returns two words: a
/// value, and whether to continue at the thread's `Resume` record instead of returning.
pub struct Callbacks {
    /// `(thread, rax)`
    pub baseline_slow: usize,
    /// `(thread, method, register arguments, stack arguments)`
    pub native: usize,
    /// `(thread, rax, receiver)`, for this and those below; the value is the method to enter.
    pub first_call: usize,
    pub vtable_miss: usize,
    pub itable_miss: usize,
    pub null_receiver: usize,
    /// Unlike the others, a leaf: it takes the arguments of `System.arraycopy`, and may fail as an attempt does.
    pub copy_array: usize,
}

/// The addresses of the stubs.
pub struct Stubs {
    /// What each thread holds at `thread::STUBS`.
    pub table: [usize; Stub::COUNT],
    /// `extern "C" fn(thread, method, arguments, count, method::ENTRY or method::DISPATCH) -> u64`. It reads at
    /// least six words of `arguments`.
    pub call_java: usize,
    /// The return address of a method that `call_java` called.
    pub call_java_return: usize,
    /// Continues at the thread's `Resume` record.
    pub resume: usize,
    /// An entry that has the VM prepare the method, then enters it.
    pub first_call: usize,
    /// An entry that hands the arguments to the VM.
    pub native: usize,
    /// An entry that jumps to the C function at `method::TARGET`, which must not throw, collect or block.
    pub leaf: usize,
    /// As `leaf`, but if the function gives `i32::MIN`, the method's entry goes back to `first_call`.
    pub attempt: usize,
    /// As `native`, which it reaches only if the copy throws.
    pub copy_array: usize,
    /// The code of `attempt` and `copy_array`, the only stubs that call Rust without an exit frame.
    pub attempts: std::ops::Range<usize>,
    pub object_constructor: usize,
    pub current_thread: usize,
    /// The entry of a vtable placeholder.
    pub vtable_miss: usize,
    pub null_receiver: usize,
    /// The entry of a method whose class has been redefined.
    pub forward: usize,
    pub dispatch_direct: usize,
    pub dispatch_virtual: usize,
    pub dispatch_interface: usize,
}

/// Assembles stubs for a known address.
pub struct Emitter {
    pub asm: Assembler,
    origin: usize,
}

impl Emitter {
    pub fn new(origin: usize) -> Self {
        Emitter { asm: Assembler::new(), origin }
    }

    /// Assembles one stub and gives its address.
    pub fn stub(&mut self, body: impl FnOnce(&mut Assembler)) -> usize {
        self.asm.align(16);
        let address = self.origin + self.asm.position() as usize;
        body(&mut self.asm);
        address
    }

    /// A stub that C code may call, which jumps to `target` with `number` in `r10d`.
    pub fn numbered_jump(&mut self, number: u32, target: usize) -> usize {
        self.stub(|a| {
            a.mov_imm(Reg::R10, number.into());
            a.mov_imm(Reg::R11, target as i64);
            a.jump_indirect(Reg::R11);
        })
    }

    pub fn finish(&mut self) -> &[u8] {
        self.asm.finish_at(self.origin)
    }
}

/// The field at `offset` in the object that the compressed `reference` names.
fn field(reference: Reg, offset: i32) -> Mem {
    reference.scaled(phin_abi::object::REFERENCE_SHIFT as u8, offset)
}

impl Stubs {
    pub fn generate(e: &mut Emitter, vm: &Callbacks) -> Stubs {
        let resume = e.stub(transitions::resume);
        let slow = e.stub(|a| transitions::baseline_slow(a, vm.baseline_slow, resume));
        let native = e.stub(|a| transitions::native(a, vm.native, resume));
        let [first_call, vtable_miss, itable_miss, null_receiver] =
            [vm.first_call, vm.vtable_miss, vm.itable_miss, vm.null_receiver]
                .map(|callback| e.stub(|a| transitions::redirect(a, callback, resume)));
        let mut return_offset = 0;
        let call_java = e.stub(|a| return_offset = transitions::call_java(a));

        let mut table = [0; Stub::COUNT];
        table[Stub::Slow as usize] = slow;
        table[Stub::New as usize] = e.stub(|a| objects::new_instance(a, slow));
        table[Stub::NewArray as usize] = e.stub(|a| objects::new_array(a, slow));
        table[Stub::ProfileType as usize] = e.stub(objects::profile_type);
        table[Stub::IsSubtype as usize] = e.stub(objects::is_subtype);
        table[Stub::CanStore as usize] = e.stub(objects::can_store);
        table[Stub::Lock as usize] = e.stub(objects::lock);
        table[Stub::Unlock as usize] = e.stub(objects::unlock);
        let attempt = e.stub(|a| transitions::attempt(a, first_call));
        let copy_array = e.stub(|a| transitions::copy_array(a, vm.copy_array, native));
        let attempts = attempt..e.origin + e.asm.position() as usize;
        Stubs {
            table,
            call_java,
            call_java_return: e.origin + return_offset as usize,
            resume,
            first_call,
            native,
            leaf: e.stub(transitions::leaf),
            attempt,
            copy_array,
            attempts,
            object_constructor: e.stub(|a| objects::object_constructor(a, native)),
            current_thread: e.stub(objects::current_thread),
            vtable_miss,
            null_receiver,
            forward: e.stub(dispatch::forward),
            dispatch_direct: e.stub(dispatch::enter),
            dispatch_virtual: e.stub(dispatch::by_vtable),
            dispatch_interface: e.stub(|a| dispatch::by_itable(a, itable_miss)),
        }
    }
}
