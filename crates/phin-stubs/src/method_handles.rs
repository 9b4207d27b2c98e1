//! The entries that `java.lang.invoke` needs. None builds a frame: each finds a method and jumps to it.

use phin_abi::{REGISTER_ARGUMENTS, method};
use phin_asm::Reg::*;
use phin_asm::Size::{S32, S64};
use phin_asm::{Assembler, Condition, JAVA_ARGUMENTS, Mem};

use crate::{Emitter, Stubs, dispatch, field};

/// Field offsets in the JDK's classes.
pub struct HandleOffsets {
    /// `MethodHandle.form`
    pub form: i32,
    /// `LambdaForm.vmentry`
    pub entry: i32,
    /// The hidden field of `MemberName` that holds a method record.
    pub target: i32,
}

/// One stub for each register that the last argument may be in, and one for the stack.
#[derive(Clone, Copy)]
pub struct ByPosition([usize; REGISTER_ARGUMENTS + 1]);

impl ByPosition {
    /// The stub for a last argument with this index.
    pub fn at(self, index: usize) -> usize {
        self.0[index.min(REGISTER_ARGUMENTS)]
    }

    fn generate(e: &mut Emitter, body: impl Fn(&mut Assembler, usize)) -> ByPosition {
        ByPosition(std::array::from_fn(|index| e.stub(|a| body(a, index))))
    }

    /// Stubs that add the adapter's appendix as a last argument and enter its target. They need no class.
    pub fn appending(e: &mut Emitter) -> ByPosition {
        ByPosition::generate(e, |a, index| {
            let register = JAVA_ARGUMENTS.get(index).copied();
            a.mov(S32, Rcx, Rax.at(method::TARGET + 4));
            a.mov(S32, register.unwrap_or(Rcx), Rcx.at(0));
            if register.is_none() {
                let word = stack_argument(a, 0);
                a.store(S64, word, Rcx);
            }
            a.mov(S32, Rax, Rax.at(method::TARGET));
            dispatch::enter(a);
        })
    }
}

pub struct HandleStubs {
    /// These enter the method that the last argument, a `MemberName`, stands for.
    pub link_to_static: ByPosition,
    pub link_to_special: ByPosition,
    pub link_to_virtual: ByPosition,
}

/// The stack word of the argument whose index is `ARGUMENT_COUNT + relative`.
fn stack_argument(a: &mut Assembler, relative: i32) -> Mem {
    a.mov(S32, Rdx, Rax.at(method::ARGUMENT_COUNT));
    Rsp.at(8 * (1 + relative - REGISTER_ARGUMENTS as i32)).indexed(Rdx, 3)
}

impl HandleOffsets {
    /// Generates the stub that enters its receiver's lambda form.
    pub fn invoke_basic(&self, e: &mut Emitter) -> usize {
        e.stub(|a| {
            a.mov(S32, Rax, field(Rdi, self.form));
            a.mov(S32, Rax, field(Rax, self.entry));
            a.mov(S32, Rax, field(Rax, self.target));
            dispatch::enter(a);
        })
    }
}

impl HandleStubs {
    /// `target` is [`HandleOffsets::target`].
    pub fn generate(e: &mut Emitter, stubs: &Stubs, target: i32) -> HandleStubs {
        let link_to = |a: &mut Assembler, index: usize, has_receiver: bool, through: i32| {
            if has_receiver {
                a.test(S32, Rdi, Rdi);
                let not_null = a.skip_if(Condition::NotEqual);
                a.jump_address(stubs.null_receiver);
                a.land(not_null);
            }
            let member = JAVA_ARGUMENTS.get(index).copied().unwrap_or_else(|| {
                let word = stack_argument(a, -1);
                a.mov(S32, Rcx, word);
                Rcx
            });
            a.mov(S32, Rax, field(member, target));
            a.jump_indirect(Rax.at(through));
        };
        HandleStubs {
            link_to_static: ByPosition::generate(e, |a, index| link_to(a, index, false, method::ENTRY)),
            link_to_special: ByPosition::generate(e, |a, index| link_to(a, index, true, method::ENTRY)),
            link_to_virtual: ByPosition::generate(e, |a, index| link_to(a, index, true, method::DISPATCH)),
        }
    }
}
