//! Calls from C to a method handle. Each has an address of its own, whose code names its target and jumps to `enter`.

use std::arch::naked_asm;
use std::cell::Cell;
use std::sync::Arc;

use parking_lot::Mutex;
use phin_classfile::descriptor::Kind;
use phin_vm::execution::NativeTable;
use phin_vm::object::Strength;
use phin_vm::thread::ThreadRecord;
use phin_vm::{Handle, JResult, KnownField, KnownMethod, Reference, Thread, Value, errors, natives, vm};
use smallvec::SmallVec;

use super::{Place, Registers, in_buffer, places};
use crate::invoke::{kinds_of, method_of_member_name};
use crate::jni::narrow_word;
use crate::system;

const CALL_REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
static ARGUMENTS: KnownField<Reference> = KnownField::new(CALL_REGISTERS, "argRegs");
static RESULTS: KnownField<Reference> = KnownField::new(CALL_REGISTERS, "retRegs");
static TYPE: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodHandle", "type");
static FORM: KnownField<Reference> = KnownField::new("java/lang/invoke/MethodHandle", "form");
static FORM_ENTRY: KnownField<Reference> = KnownField::new("java/lang/invoke/LambdaForm", "vmentry");
static PRINT_TRACE: KnownMethod = KnownMethod::new("java/lang/Throwable", "printStackTrace", "()V");

/// Their code must leave room in the stubs' space for the VM's own.
const MOST_UPCALLS: usize = 24_000;

pub(super) static LINKER_NATIVES: NativeTable = natives! { "jdk/internal/foreign/abi/UpcallLinker";
    leaf "registerNatives" "()V" => || ();
    entry "makeUpcallStub" "(Ljava/lang/invoke/MethodHandle;Ljdk/internal/foreign/abi/ABIDescriptor;Ljdk/internal/foreign/abi/UpcallLinker$CallRegs;ZJ)J"
        => create;
};

pub(super) static STUB_NATIVES: NativeTable = natives! { "jdk/internal/foreign/abi/UpcallStubs";
    leaf "registerNatives" "()V" => || ();
    leaf "freeUpcallStub0" "(J)Z" => free;
};

struct Target {
    /// The address of a global handle.
    handle: usize,
    arguments: Vec<(Kind, Place)>,
    results: Vec<Place>,
}

/// Code is never freed, but is used again.
struct Upcalls {
    /// In the order of their addresses.
    all: Vec<(usize, Option<Arc<Target>>)>,
    free: Vec<usize>,
}

static UPCALLS: Mutex<Upcalls> = Mutex::new(Upcalls { all: Vec::new(), free: Vec::new() });

/// Detaches a thread that an upcall has attached, when it ends.
struct Attachment(Cell<bool>);

thread_local!(static ATTACHMENT: Attachment = const { Attachment(Cell::new(false)) });

impl Drop for Attachment {
    fn drop(&mut self) {
        if let Some(record) = Thread::current_record().filter(|_| self.0.get()) {
            // SAFETY: the thread is ending, so it is in native code with no Java frames.
            system::detach_current_thread(unsafe { record.return_from_native() });
        }
    }
}

fn create(t: &mut Thread, handle: Handle, _abi: Handle, registers: Handle) -> JResult<i64> {
    let [arguments, results] = [&ARGUMENTS, &RESULTS].map(|field| t.handle(t.get(registers).reference(field)));
    let kinds = kinds_of(t.get(handle).reference(&TYPE)).0;
    let arguments = kinds.into_iter().zip(places(t, arguments)?.into_iter().flatten()).collect();
    let results = places(t, results)?.into_iter().flatten().collect();
    let mut upcalls = UPCALLS.lock();
    let index = upcalls.free.pop().unwrap_or(upcalls.all.len());
    if index == MOST_UPCALLS {
        drop(upcalls);
        return Err(t.throw(errors::OUT_OF_MEMORY, "Failed to allocate upcall stub"));
    }
    if index == upcalls.all.len() {
        // Stubs are installed a cache line at a time, and two of these fit one.
        let jump =
            |index: usize, e: &mut phin_stubs::Emitter| e.numbered_jump(index as u32, enter as *const () as usize);
        let addresses = vm().machine.install_stubs(|e| [jump(index, e), jump(index + 1, e)]);
        upcalls.all.extend(addresses.map(|address| (address, None)));
        upcalls.free.push(index + 1);
    }
    let handle = vm().globals.create(t.get(handle), Strength::Strong).address();
    upcalls.all[index].1 = Some(Arc::new(Target { handle, arguments, results }));
    Ok(upcalls.all[index].0 as i64)
}

fn free(address: i64) -> bool {
    let Upcalls { all, free } = &mut *UPCALLS.lock();
    let Ok(index) = all.binary_search_by_key(&(address as usize), |upcall| upcall.0) else { return false };
    let Some(target) = all[index].1.take() else { return false };
    // SAFETY: the address is that of a global handle.
    vm().globals.delete(unsafe { Handle::from_address(target.handle) });
    free.push(index);
    true
}

/// `r10d` is the upcall's index.
#[unsafe(naked)]
unsafe extern "C" fn enter() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "sub rsp, 144",
        "mov [rsp + 8], rcx",
        "mov [rsp + 16], rdx",
        "mov [rsp + 48], rsi",
        "mov [rsp + 56], rdi",
        "mov [rsp + 64], r8",
        "mov [rsp + 72], r9",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd [rsp + 80 + 8 * \\n], xmm\\n",
        ".endr",
        "mov edi, r10d",
        "mov rsi, rsp",
        "lea rdx, [rbp + 16]",
        "call {serve}",
        "mov rax, [rsp]",
        "mov rdx, [rsp + 16]",
        "movsd xmm0, [rsp + 80]",
        "movsd xmm1, [rsp + 88]",
        "leave",
        "ret",
        serve = sym serve,
    )
}

fn attached_thread() -> &'static ThreadRecord {
    Thread::current_record().unwrap_or_else(|| {
        ATTACHMENT.with(|attachment| attachment.0.set(true));
        let attached = system::attach_current_thread(None, Handle::NULL, true);
        attached.unwrap_or_else(|()| phin_vm::execution::fatal("the thread of an upcall cannot be attached"))
    })
}

unsafe extern "C" fn serve(index: usize, registers: &mut Registers, stack: *const u64) {
    let target = UPCALLS.lock().all[index].1.clone();
    let target =
        target.unwrap_or_else(|| phin_vm::execution::fatal("native code has called an upcall stub that was freed"));
    let run = |t: &mut Thread| {
        // SAFETY: C has passed the arguments that the stub was made for.
        if let Err(thrown) = unsafe { target.call(t, registers, stack) } {
            let exception = t.catch(thrown);
            _ = PRINT_TRACE.call(t, &[exception.into()]);
            phin_vm::execution::fatal("an upcall has thrown an exception");
        }
    };
    // SAFETY: native code has called, on an attached thread.
    unsafe { attached_thread().enter_from_native(|t| t.scope(run)) }
}

impl Target {
    /// # Safety
    /// The registers and the stack hold the arguments.
    unsafe fn call(&self, t: &mut Thread, registers: &mut Registers, stack: *const u64) -> JResult<()> {
        // Room for two vector registers.
        let mut buffer = [0u64; 4];
        // SAFETY: the handle is global, and lasts while the stub may be called.
        let handle = unsafe { Handle::from_address(self.handle) };
        let mut arguments = SmallVec::<[Value; 8]>::from_slice(&[handle.into()]);
        for &(kind, place) in &self.arguments {
            let word = match place {
                // SAFETY: as the caller promises.
                Place::Stack(index) => unsafe { stack.add(index).read() },
                Place::ReturnBuffer => buffer.as_mut_ptr() as u64,
                register => *registers.at(register),
            };
            // SAFETY: every parameter is primitive.
            arguments.push(unsafe { t.value_of(kind, narrow_word(kind, word)) });
        }
        let entry = method_of_member_name(t.get(handle).reference(&FORM).reference(&FORM_ENTRY));
        let result = t.invoke(entry.expect("a handle's form is prepared"), &arguments)?;
        match self.results[..] {
            [place] => *registers.at(place) = t.word_of(result),
            _ => in_buffer(&self.results).for_each(|(place, offset)| *registers.at(place) = buffer[offset / 8]),
        }
        Ok(())
    }
}
