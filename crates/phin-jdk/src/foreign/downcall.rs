//! Calls from Java to C, through `MethodHandle.linkToNative`.

use std::arch::naked_asm;

use phin_classfile::descriptor::Kind;
use phin_vm::execution::{Arguments, NativeTable};
use phin_vm::{Handle, JResult, KnownField, Thread, natives};
use smallvec::SmallVec;

use super::{Place, Registers, in_buffer, places};
use crate::invoke::kinds_of;
use crate::jni::narrow_word;

const ENTRY_POINT: &str = "jdk/internal/foreign/abi/NativeEntryPoint";
static PLAN: KnownField<u64> = KnownField::new(ENTRY_POINT, "downcallStubAddress");

pub(super) static NATIVES: NativeTable = natives! { ENTRY_POINT;
    leaf "registerNatives" "()V" => || ();
    entry "makeDowncallStub" "(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;[Ljdk/internal/foreign/abi/VMStorage;[Ljdk/internal/foreign/abi/VMStorage;ZIZ)J"
        => plan;
    leaf "freeDowncallStub0" "(J)Z" => free;
};

struct Plan {
    arguments: Vec<(Kind, Option<Place>)>,
    stack_words: usize,
    results: Vec<Place>,
    result: Kind,
    /// The function is brief and does not call back, so the thread stays running and may pass it arrays.
    is_critical: bool,
}

#[allow(clippy::too_many_arguments)]
fn plan(
    t: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _has_buffer: bool,
    _captured: i32,
    leaves_vm: bool,
) -> JResult<i64> {
    let (kinds, result) = kinds_of(t.get(method_type));
    let (arguments, results) = (places(t, arguments)?, places(t, results)?.into_iter().flatten().collect());
    let end = |place: &Option<Place>| if let Some(Place::Stack(index)) = place { index + 1 } else { 0 };
    let stack_words = arguments.iter().map(end).max().unwrap_or(0).next_multiple_of(2);
    let arguments = kinds.into_iter().zip(arguments).collect();
    Ok(Box::into_raw(Box::new(Plan { arguments, stack_words, results, result, is_critical: !leaves_vm })) as i64)
}

fn free(plan: i64) -> bool {
    // SAFETY: the library frees each plan once, when its entry point is unreachable.
    drop(unsafe { Box::from_raw(plan as *mut Plan) });
    true
}

/// The last argument is the `NativeEntryPoint`.
pub(crate) fn call(t: &mut Thread, words: &Arguments<'_>) -> JResult<u64> {
    // SAFETY: nothing has collected since the call. The handle keeps the entry point, and so its plan.
    let plan = unsafe {
        let entry_point = t.handle(t.obj_from_word(words.word(words.count() - 1)));
        &*(t.get(entry_point).get(&PLAN) as *const Plan)
    };
    let (mut registers, mut stack) = (Registers::default(), SmallVec::<[u64; 16]>::from_elem(0, plan.stack_words));
    let (mut function, mut buffer, mut errno) = (0, 0, 0);
    for (index, &(kind, place)) in plan.arguments.iter().enumerate() {
        let Some(place) = place else { continue };
        let word = match kind {
            // SAFETY: as above. Only a critical function is given an array, so it does not move during the call.
            Kind::Reference => (unsafe { t.obj_from_word(words.word(index)) }.raw().address() as u64)
                .wrapping_add(words.word(index + 1)),
            _ => words.word(index),
        };
        *match place {
            Place::Stack(index) => &mut stack[index],
            Place::Function => &mut function,
            Place::ReturnBuffer => &mut buffer,
            Place::CapturedState => &mut errno,
            register => registers.at(register),
        } = word;
    }
    // SAFETY: the program answers for the function and its type, and the library for the two buffers.
    let mut run = || unsafe {
        call_with(function, &mut registers, stack.as_ptr(), stack.len());
        if errno != 0 {
            (errno as *mut i32).write_unaligned(*libc::__errno_location());
        }
    };
    if plan.is_critical {
        run();
    } else {
        t.in_native(run);
    }
    t.check_pending()?;
    if let [result] = plan.results[..] {
        return Ok(narrow_word(plan.result, *registers.at(result)));
    }
    for (place, offset) in in_buffer(&plan.results) {
        // SAFETY: the library has made the buffer for these results.
        unsafe { ((buffer as usize + offset) as *mut u64).write_unaligned(*registers.at(place)) };
    }
    Ok(0)
}

/// `stack_words` is even.
#[unsafe(naked)]
unsafe extern "C" fn call_with(function: u64, registers: &mut Registers, stack: *const u64, stack_words: usize) {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rsi",
        "push rdi",
        "jmp 3f",
        "2: push qword ptr [rdx + 8 * rcx]",
        "3: sub rcx, 1",
        "jae 2b",
        "mov r10, rsi",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, [r10 + 80 + 8 * \\n]",
        ".endr",
        "mov rax, [r10]",
        "mov rcx, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rsi, [r10 + 48]",
        "mov rdi, [r10 + 56]",
        "mov r8, [r10 + 64]",
        "mov r9, [r10 + 72]",
        "call [rbp - 16]",
        "mov r10, [rbp - 8]",
        "mov [r10], rax",
        "mov [r10 + 16], rdx",
        "movsd [r10 + 80], xmm0",
        "movsd [r10 + 88], xmm1",
        "leave",
        "ret",
    )
}
