//! Verification by type checking (JVMS 4.10.1): one pass over each method, against its `StackMapTable`.

mod assignment;
mod frame;
mod instructions;
mod members;
mod report;
mod stack_map;
mod stack_map_entries;

use phin_classfile::bytecode::{DecodeError, Instruction, decode, opcode};
use phin_classfile::{Code, Method};

use crate::context::Context;
use crate::error::{Stop, Verdict};
use crate::scan::{next_bci, reserved_length};
use crate::types::Type;
use frame::Frame;
use report::{Place, Reason};
use stack_map::StackMap;

/// What is known about a bci.
mod mark {
    pub const INSTRUCTION: u8 = 1;
    pub const HANDLER_RANGE_START: u8 = 2;
}

struct Handler {
    start: usize,
    end: usize,
    target: usize,
    caught: Type,
}

/// The state of checking one method. Its vectors are kept for the next.
struct Checker<'a> {
    cx: Context<'a>,
    method: Method<'a>,
    code: Code<'a>,
    /// `Top` for void.
    result: Type,
    marks: Vec<u8>,
    handlers: Vec<Handler>,
    map: StackMap,
    frame: Frame,
    bci: usize,
    /// Locals that differ from a stack map frame's, awaiting a closer look.
    differences: Vec<(usize, Type)>,
}

pub(crate) fn verify(cx: Context<'_>) -> Verdict {
    let mut bodies = cx.bodies().peekable();
    let Some(&(method, code)) = bodies.peek() else { return Ok(()) };
    let mut checker = Checker {
        cx,
        method,
        code,
        result: Type::TOP,
        marks: Vec::with_capacity(256),
        handlers: Vec::new(),
        map: StackMap::default(),
        frame: Frame::default(),
        bci: 0,
        differences: Vec::new(),
    };
    bodies.try_for_each(|body| {
        (checker.method, checker.code) = body;
        checker.check_method()
    })
}

impl Checker<'_> {
    fn check_method(&mut self) -> Verdict {
        self.frame.reset(self.code.max_stack);
        self.result = self.cx.enter(&self.method, &self.code, &mut self.frame.locals);
        self.frame.this_uninitialised = self.frame.locals.first() == Some(&Type::UNINITIALISED_THIS);
        self.mark_instructions()?;
        self.read_handlers()?;
        self.check_local_variable_table()?;
        self.read_stack_map()?;
        self.check_instructions()
    }

    fn mark_instructions(&mut self) -> Verdict {
        let code = self.code.bytes;
        self.marks.clear();
        self.marks.resize(code.len(), 0);
        let mut bci = 0;
        while bci < code.len() {
            self.marks[bci] = mark::INSTRUCTION;
            let next = match next_bci(code, bci) {
                Err(DecodeError::BadOpcode(_)) => reserved_length(code, bci).map(|length| bci + length),
                next => next.ok(),
            };
            let next = next.filter(|&next| next <= code.len());
            bci = next.ok_or_else(|| self.refuse_at(bci, "Bad instruction", Reason::Bytecode))?;
        }
        Ok(())
    }

    fn is_instruction(&self, bci: usize) -> bool {
        self.marks.get(bci).is_some_and(|&marks| marks != 0)
    }

    fn is_range_end(&self, bci: usize) -> bool {
        bci == self.marks.len() || self.is_instruction(bci)
    }

    fn read_handlers(&mut self) -> Verdict {
        self.handlers.clear();
        for row in self.code.handlers() {
            let (start, end, target) = (row.start, row.end, row.handler);
            let bounds = [
                ("start", start, self.is_instruction(start)),
                ("end", end, self.is_range_end(end)),
                ("handler", target, self.is_instruction(target)),
            ];
            if let Some((name, bci, _)) = bounds.into_iter().find(|&(_, _, is_valid)| !is_valid) {
                return Err(self.malformed(&format!("Illegal exception table {name}_pc {bci}")));
            }
            let mut caught = Type::THROWABLE;
            if let Some(index) = row.catch_type {
                caught = self.cx.class_at(index).unwrap_or(Type::TOP);
                // Loaded now, so that catching an `OutOfMemoryError` need not load it.
                self.cx.is_interface(Type::THROWABLE)?;
                if !self.is_assignable(caught, Type::THROWABLE)? {
                    let headline = format!("Catch type is not a subclass of Throwable in exception handler {target}");
                    let reason = Reason::Mismatch((caught, Place::Constant(index)), (Type::THROWABLE, Place::Implicit));
                    return Err(self.refuse_at(target, &headline, reason));
                }
            }
            self.marks[start] |= mark::HANDLER_RANGE_START;
            self.handlers.push(Handler { start, end, target, caught });
        }
        Ok(())
    }

    fn check_local_variable_table(&self) -> Verdict {
        for variable in self.code.local_variables() {
            if !self.is_instruction(variable.start) {
                return Err(self.malformed(&format!("Illegal local variable table start_pc {}", variable.start)));
            }
            if !self.is_range_end(variable.end) {
                let length = variable.end - variable.start;
                return Err(self.malformed(&format!("Illegal local variable table length {length}")));
            }
        }
        Ok(())
    }

    fn check_instructions(&mut self) -> Verdict {
        let code = self.code.bytes;
        let has_handlers = !self.handlers.is_empty();
        let (mut next, mut next_frame, mut is_reached) = (0, 0, true);
        while next < code.len() {
            self.bci = next;
            self.frame.start_instruction();
            if self.map.offset(next_frame) == Some(self.bci) {
                self.enter_frame(next_frame, is_reached)?;
                next_frame += 1;
            } else if !is_reached {
                let reason = if self.map.offset(next_frame).is_some() { Reason::NoFrame } else { Reason::Bytecode };
                return Err(self.refuse("Expecting a stack map frame", reason));
            }
            let instruction;
            (instruction, next) = decode(code, self.bci).map_err(|error| self.refuse_operands(error))?;
            is_reached = instruction.falls_through();
            if !has_handlers {
                self.check(instruction)?;
                continue;
            }
            self.frame.handlers_unchecked |= self.marks[self.bci] & mark::HANDLER_RANGE_START != 0;
            // A handler never sees the effect of a store that throws.
            if matches!(instruction, Instruction::Store(..)) {
                self.check_handlers(false)?;
            }
            self.check(instruction)?;
            if !matches!(instruction, Instruction::Store(..)) {
                self.check_handlers(false)?;
            }
        }
        if is_reached {
            return Err(self.refuse_at(code.len(), "Control flow falls through code end", Reason::Bytecode));
        }
        Ok(())
    }

    #[cold]
    fn refuse_operands(&self, error: DecodeError) -> Box<Stop> {
        match error {
            DecodeError::BadArrayType(_) => self.refuse("Illegal newarray instruction", Reason::Bytecode),
            _ => self.refuse_opcode(),
        }
    }

    #[cold]
    fn refuse_opcode(&self) -> Box<Stop> {
        // The one wide instruction that gets here is `ret`.
        match self.code.bytes[self.bci] {
            opcode::WIDE => self.refuse("Bad wide instruction", Reason::Bytecode),
            opcode => self.refuse(&format!("Bad instruction: {opcode:02x}"), Reason::Bytecode),
        }
    }
}
