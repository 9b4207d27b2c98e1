//! Just enough of a VM to run compiled programs: method records, one array, and a made-up profile.

use crate::program::{ARRAY_LENGTH, Function, Number};
use phin_abi::{TypeCounts, object};
use phin_asm::Reg::*;
use phin_asm::Size::S64;
use phin_asm::{Alu, Assembler, JAVA_ARGUMENTS, THREAD};
use phin_classfile::bytecode::{Instruction, decode};
use phin_classfile::{ClassFile, CpIndex};
use phin_opt::runtime::*;
use phin_opt::{Callee, Entry, Kind, Options};

const SIZE: usize = 4 << 20;
// Offsets in the mapping. The thread record, all zeros, comes first.
const METHODS: usize = 0x400;
const ARRAY: usize = 0x800;
const CODE: usize = 0x1000;
const INT_ARRAY: ClassId = ClassId(0x4000_0000);

/// Executable memory at an address that fits in 31 bits.
pub struct Memory(&'static mut [u8]);

impl Memory {
    pub fn map() -> Memory {
        let (access, kind) = (
            libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_32BIT,
        );
        // SAFETY: a new mapping, which is checked and never unmapped.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), SIZE, access, kind, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            Memory(std::slice::from_raw_parts_mut(start.cast(), SIZE))
        }
    }

    fn base(&self) -> usize {
        self.0.as_ptr() as usize
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.0[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

pub struct Machine {
    class: ClassFile,
    base: usize,
    seed: u64,
}

impl Machine {
    pub fn compile(memory: &mut Memory, functions: &[Function], seed: u64) -> Machine {
        let machine = Machine { class: crate::bytecode::class_file(functions), base: memory.base(), seed };
        let (mut glue, mut next) = (caller(machine.method_id(functions.len() - 1), machine.base), CODE + 0x100);
        // No program deoptimises or needs a service, so both stubs just crash.
        let crash = machine.base + CODE + glue.position() as usize;
        glue.trap();
        memory.write(CODE, glue.finish());
        for index in 0..functions.len() {
            let options = Options { trap_stub: crash, service_stub: crash, intrinsics: true, dump: false };
            let mut compiled = phin_opt::Draft::new(&machine, machine.method_id(index), Entry::Call, &options)
                .unwrap()
                .finish(&options);
            let code = compiled.code.finish_at(machine.base + next);
            memory.write(METHODS + 8 * index, &(machine.base + next).to_le_bytes());
            memory.write(next, code);
            next = (next + code.len()).next_multiple_of(phin_opt::CODE_ALIGNMENT);
        }
        memory.write(ARRAY + object::ARRAY_LENGTH as usize, &(ARRAY_LENGTH as u32).to_le_bytes());
        machine
    }

    pub fn run(&self, arguments: &[Number], array: [i32; ARRAY_LENGTH]) -> (i64, [i32; ARRAY_LENGTH]) {
        let bits = arguments.iter().map(|&number| match number {
            Number::Int(number) => u64::from(number as u32),
            Number::Long(number) => number as u64,
            Number::Double(number) => number.to_bits(),
        });
        let words: Vec<u64> = [(self.base + ARRAY) as u64 >> object::REFERENCE_SHIFT].into_iter().chain(bits).collect();
        let elements = (self.base + ARRAY + object::ARRAY_DATA as usize) as *mut [i32; ARRAY_LENGTH];
        // SAFETY: `compile` put the array and the code there, and the code reads nine words.
        unsafe {
            elements.write(array);
            let enter: extern "C" fn(*const u64) -> i64 = std::mem::transmute(self.base + CODE);
            (enter(words.as_ptr()), elements.read())
        }
    }

    fn method_id(&self, index: usize) -> MethodId {
        MethodId((self.base + METHODS + 8 * index) as u32)
    }

    fn index(&self, method: MethodId) -> usize {
        (method.0 as usize - self.base - METHODS) / 8
    }

    /// The same for each question about one instruction.
    fn random(&self, spot: Spot) -> fastrand::Rng {
        fastrand::Rng::with_seed(self.seed << 20 | (self.index(spot.method) as u64) << 16 | u64::from(spot.bci))
    }
}

/// A C function that calls the method with the nine words that its argument points to.
fn caller(method: MethodId, thread: usize) -> Assembler {
    let (mut a, saved) = (Assembler::new(), [Rbx, R12, R13, R14, R15]);
    saved.into_iter().for_each(|register| a.push(register));
    a.mov_imm(THREAD, thread as i64);
    a.mov(S64, Rbx, Rdi);
    [8, 8, 7, 6].into_iter().for_each(|word| a.push_memory(Rbx.at(8 * word)));
    (0..).zip(JAVA_ARGUMENTS).for_each(|(word, register)| a.mov(S64, register, Rbx.at(8 * word)));
    a.mov_imm(Rax, method.0.into());
    a.call(Rax.at(phin_abi::method::ENTRY));
    a.alu_imm(Alu::Add, S64, Rsp, 32);
    saved.into_iter().rev().for_each(|register| a.pop(register));
    a.ret();
    a
}

#[rustfmt::skip]
impl Runtime for Machine {
    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let inlining = if self.random(Spot { method, bci: 0 }).u8(..3) == 0 { Inlining::Forced } else { Inlining::Allowed };
        let declaration = self.class.methods().nth(self.index(method));
        MethodInfo { class: INT_ARRAY, declaration, system_class: None, linker: None, inlining, has_run: true, may_be_glue: false, is_built_in: false, optimised_size: 0 }
    }

    fn call_at(&self, spot: Spot) -> Option<Call> {
        let code = self.method(spot.method).declaration?.code()?;
        let (Instruction::Invoke(_, index), _) = decode(code.bytes, spot.bci as usize).ok()? else { return None };
        let method = self.method_id((self.class.member_ref(index)?.name[1] - b'0').into());
        Some(Call { method, receiver_class: None, appendix: None })
    }

    /// Never zero, so nothing is pruned.
    fn branch_counts(&self, spot: Spot) -> [u32; 2] {
        let mut random = self.random(spot);
        [(); 2].map(|()| 1 << random.u8(..10))
    }

    fn basic_array(&self, _: Kind) -> Option<ClassId> { Some(INT_ARRAY) }
    fn class_word(&self, _: ClassId, _: i32) -> u32 { Kind::Int.shift().into() }
    fn switch_counts(&self, _: Spot) -> Vec<u32> { Vec::new() }
    fn has_trapped(&self, _: Spot, _: Reason) -> bool { false }

    // The programs have no objects, fields or handlers.
    fn dispatch(&self, _: MethodId) -> Callee { unreachable!() }
    fn select(&self, _: ClassId, _: MethodId) -> Option<MethodId> { None }
    fn unique_target(&self, _: ClassId, _: MethodId) -> Option<MethodId> { None }
    fn linked_target(&self, _: Linker, _: ObjectId) -> Option<MethodId> { None }
    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool { class == supertype }
    fn is_final(&self, _: ClassId) -> bool { true }
    fn can_instantiate(&self, _: ClassId) -> bool { false }
    fn mirror(&self, _: ClassId) -> Option<ObjectId> { None }
    fn system_class(&self, _: &str) -> Option<ClassId> { None }
    fn declared_class(&self, _: MethodId, _: &[u8]) -> Option<ClassId> { None }
    fn array_of(&self, _: ClassId) -> Option<ClassId> { None }
    fn box_cache(&self, _: ClassId) -> Option<ObjectId> { None }
    fn field_offset(&self, _: ClassId, _: &[u8]) -> Option<i32> { None }
    fn read(&self, _: ObjectId, _: i32, _: Kind) -> Constant { unreachable!() }
    fn class_at(&self, _: Spot) -> Option<ClassId> { None }
    fn field_at(&self, _: Spot) -> Option<Field> { None }
    fn constant_at(&self, _: Spot) -> Option<Constant> { None }
    fn catch_class(&self, _: MethodId, _: CpIndex) -> Option<ClassId> { None }
    fn type_counts(&self, _: Spot) -> TypeCounts { TypeCounts::default() }
    fn handler_entered(&self, _: Spot) -> bool { false }
}
