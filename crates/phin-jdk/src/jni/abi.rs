//! The C calling convention of x86-64 (System V), where Rust cannot express it: calls whose signature is known only at
//! run time, and variadic functions.

use std::arch::naked_asm;

use smallvec::SmallVec;

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// Both result registers, `rax` and `xmm0`. A function that returns this suits a caller who expects any scalar.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Returned {
    pub integer: u64,
    pub float: f64,
}

/// The arguments of a call to C.
#[derive(Default)]
pub(super) struct Outgoing {
    /// The integer registers, then the floating-point ones.
    registers: [u64; INTEGER_REGISTERS + FLOAT_REGISTERS],
    integers: usize,
    floats: usize,
    stack: SmallVec<[u64; 8]>,
}

impl Outgoing {
    #[inline]
    pub fn push_integer(&mut self, word: u64) {
        match self.registers[..INTEGER_REGISTERS].get_mut(self.integers) {
            Some(register) => *register = word,
            None => self.stack.push(word),
        }
        self.integers += 1;
    }

    /// The bits of a `float` or a `double`.
    #[inline]
    pub fn push_float(&mut self, word: u64) {
        match self.registers[INTEGER_REGISTERS..].get_mut(self.floats) {
            Some(register) => *register = word,
            None => self.stack.push(word),
        }
        self.floats += 1;
    }

    /// # Safety
    /// `function` is a C function that takes these arguments.
    #[inline]
    pub unsafe fn call(&self, function: usize) -> Returned {
        // SAFETY: as the caller promises.
        unsafe { call(function, self.registers.as_ptr(), self.stack.as_ptr(), self.stack.len()) }
    }
}

#[unsafe(naked)]
unsafe extern "C" fn call(function: usize, registers: *const u64, stack: *const u64, stack_words: usize) -> Returned {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "test cl, 1",
        "jz 3f",
        "push rax",
        "2: push qword ptr [rdx + 8 * rcx - 8]",
        "dec rcx",
        "3: test rcx, rcx",
        "jnz 2b",
        "mov r11, rdi",
        "mov r10, rsi",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        "movsd xmm\\n, [r10 + 48 + 8 * \\n]",
        ".endr",
        "mov rdi, [r10]",
        "mov rsi, [r10 + 8]",
        "mov rdx, [r10 + 16]",
        "mov rcx, [r10 + 24]",
        "mov r8, [r10 + 32]",
        "mov r9, [r10 + 40]",
        "mov eax, 8",
        "call r11",
        "leave",
        "ret",
    )
}

/// What a `va_list` points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    const FLOATS_START: u32 = 8 * INTEGER_REGISTERS as u32;
    const FLOATS_END: u32 = Self::FLOATS_START + 16 * FLOAT_REGISTERS as u32;

    /// The next argument's bits. A `float` has been promoted to a `double`.
    ///
    /// # Safety
    /// There is another argument, and it is of this class.
    pub unsafe fn next(&mut self, is_float: bool) -> u64 {
        let (offset, end, step) = match is_float {
            true => (&mut self.float_offset, Self::FLOATS_END, 16),
            false => (&mut self.integer_offset, Self::FLOATS_START, 8),
        };
        let place = if *offset < end {
            *offset += step;
            self.registers.wrapping_add((*offset - step) as usize).cast()
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: as the caller promises.
        unsafe { place.read() }
    }
}

/// The body of a naked variadic function with `$fixed` named parameters, all integers. It passes those on to `$target`,
/// and after them, in `$register`, a `va_list` of the rest.
macro_rules! forward_variadic {
    ($fixed:literal, $register:literal, $target:path) => {
        std::arch::naked_asm!(
            "push rbp",
            "mov rbp, rsp",
            "sub rsp, 208",
            "mov [rsp + 16], rdx",
            "mov [rsp + 24], rcx",
            "mov [rsp + 32], r8",
            "mov [rsp + 40], r9",
            ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
            "movups [rsp + 48 + 16 * \\n], xmm\\n",
            ".endr",
            "mov dword ptr [rsp + 176], 8 * {fixed}",
            "mov dword ptr [rsp + 180], 48",
            "lea rax, [rbp + 16]",
            "mov [rsp + 184], rax",
            "mov [rsp + 192], rsp",
            concat!("lea ", $register, ", [rsp + 176]"),
            "call {target}",
            "leave",
            "ret",
            fixed = const $fixed,
            target = sym $target,
        )
    };
}
