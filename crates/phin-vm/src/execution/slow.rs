//! What baseline code leaves to the VM. The code passes nothing but its return address: the site says why it has
//! called, and the bytecode says the rest.

use std::ops::ControlFlow;
use std::sync::atomic::Ordering::{Relaxed, Release};

use phin_baseline::{Reason, slot_word};
use phin_classfile::bytecode::{Instruction, InvokeKind, Kind, ValueType, decode};
use phin_link::FieldUse;

use super::{BaselineFrame, FrameKind, Outcome};
use crate::observer::{Activity, Refusal};
use crate::versions::DETAILED_MESSAGES;
use crate::{ClassRef, Handle, JResult, Thread, Thrown, errors, jit};

/// How far past the limit a method with `@ReservedStackAccess` may go, and among how many frames it is looked for.
const RESERVED_STACK: usize = 48 << 10;
const RESERVED_DEPTH: usize = 32;

pub(super) fn serve(t: &mut Thread, rax: u64) -> JResult<Outcome> {
    let Some(FrameKind::Baseline(frame)) = t.frames().next().map(|frame| frame.kind) else {
        unreachable!("only baseline code calls the slow stub")
    };
    let instruction = || {
        let code = frame.method.declaration().code().expect("it was compiled");
        decode(code.bytes, frame.bci()).expect("it was compiled").0
    };
    let value = match frame.site.reason() {
        Reason::Resolve => resolve(t, &frame, instruction())?.into(),
        Reason::Perform => perform(t, &frame, instruction(), rax)?,
        Reason::Fail => return Err(fail(t, &frame, instruction())),
        Reason::NullCheck => return Err(t.throw_null_pointer()),
        Reason::Overflow => return Err(t.throw_stack_overflow()),
        Reason::Entry | Reason::BackEdge => return tick(t, &frame),
        Reason::MethodLock => {
            let object = match frame.method.flags().is_static() {
                true => frame.method.class().mirror(t),
                // SAFETY: the method has not begun, so its first local is the receiver.
                false => unsafe { t.obj_from_word(frame.local(0)) },
            };
            t.lock_or_unmount(t.handle(object)).map(|()| 0)?
        }
        Reason::MethodUnlock => {
            let floor = frame.lock_floor().unwrap_or_default();
            if t.lock_count() != floor + usize::from(frame.method.flags().is_synchronized()) {
                return Err(t.throw_with(errors::ILLEGAL_MONITOR_STATE, None, Handle::NULL));
            }
            t.release_locks_above(floor);
            0
        }
        Reason::Call => unreachable!("a call site calls Java code"),
    };
    Ok(Outcome::returning(value))
}

fn tick(t: &mut Thread, frame: &BaselineFrame) -> JResult<Outcome> {
    if frame.site.reason() == Reason::Entry && frame.fp - frame.flavour.map.frame.size() < t.record().stack_limit.get()
    {
        t.check_stack()?;
    }
    t.poll()?;
    let resume = if frame.code.counter() < 0 { jit::hot(t, frame) } else { None };
    Ok(resume.map_or(Outcome::returning(0), |resume| Outcome::resuming(t, resume)))
}

impl Thread {
    /// Whether a lock of `java.util.concurrent` is in a critical section, which an overflow would leave corrupt.
    #[cold]
    pub(super) fn may_use_reserved_stack(&self) -> bool {
        let mut depth = 0;
        let within_reserve = &raw const depth as usize + RESERVED_STACK > self.record().stack_limit.get();
        let reserved = self.walk_stack(|frame| {
            depth += 1;
            let reserved = frame.method.has_reserved_stack_access();
            if reserved || depth == RESERVED_DEPTH { ControlFlow::Break(reserved) } else { ControlFlow::Continue(()) }
        });
        within_reserve && reserved == Some(true)
    }

    /// Throws what `checkcast` does.
    pub fn throw_class_cast(&mut self, from: ClassRef, to: ClassRef) -> Thrown {
        self.announce_routine(Activity::Refusing(Refusal::Cast { from, to }));
        if !DETAILED_MESSAGES.apply() {
            return self.throw(errors::CLASS_CAST, format!("{from:?} cannot be cast to {to:?}"));
        }
        let origins = phin_link::describe_origin(from, Some(to));
        self.throw(errors::CLASS_CAST, format!("class {from:?} cannot be cast to class {to:?} ({origins})"))
    }
}

/// Gives the first word of the slot, and fills the slot in unless a class is still being initialised.
fn resolve(t: &mut Thread, frame: &BaselineFrame, instruction: Instruction<'_>) -> JResult<u32> {
    let (method, class, version) = (frame.method, frame.method.class(), frame.method.version());
    let slot = &frame.code.table()[frame.site.operand.into()..];
    let (word, needs) = match instruction {
        Instruction::Field(op, index) => {
            let field = t.resolve_field(version, index, FieldUse { op, method: method.name() })?;
            if op.is_put() {
                slot[slot_word::volatile(op.is_static())].store(field.flags().is_volatile().into(), Relaxed);
            }
            if op.is_static() {
                slot[slot_word::STATIC_OFFSET].store(field.offset(), Relaxed);
                (field.class.address(), Some(field.class))
            } else {
                (field.offset(), None)
            }
        }
        Instruction::Invoke(kind, index) => {
            let callee = t.resolve_method(version, index, kind)?;
            (callee.address(), (kind == InvokeKind::Static).then(|| callee.class()))
        }
        Instruction::InvokeDynamic(index) => (t.resolve_call_site(method, frame.bci(), index)?.address(), None),
        Instruction::New(index) => {
            let created = t.resolve_class(version, index)?;
            t.obey(phin_link::check_instantiable(created))?;
            (created.address(), Some(created))
        }
        Instruction::NewArray(kind) => (ClassRef::primitive_array(kind).address(), None),
        Instruction::NewReferenceArray(index) => {
            let component = t.resolve_class(version, index)?;
            (t.array_class(component)?.address(), None)
        }
        Instruction::CheckCast(index) | Instruction::InstanceOf(index) | Instruction::MultiNewArray(index, _) => {
            (t.resolve_class(version, index)?.address(), None)
        }
        Instruction::Ldc(index) | Instruction::Ldc2(index) => (t.resolve_constant_cell(version, index)?, None),
        other => unreachable!("{other:?} has no slot"),
    };
    needs.into_iter().try_for_each(|needed| t.initialise(needed))?;
    // Until a class is initialised, only the initialising thread can be in its static methods.
    if needs.is_none_or(|needed| needed.is_initialised() || needed == class && method.flags().is_static()) {
        slot[slot_word::PRIMARY].store(word, Release);
    }
    Ok(word)
}

fn perform(t: &mut Thread, frame: &BaselineFrame, instruction: Instruction<'_>, rax: u64) -> JResult<u64> {
    // SAFETY: an allocation passes its class, which the running method's class keeps loaded.
    let class = || unsafe { ClassRef::from_address(rax as u32) }.expect("the slot is resolved");
    let single = |down| f32::from_bits(frame.operand(down) as u32);
    let double = |down| f64::from_bits(frame.operand(down));
    let created = match instruction {
        Instruction::New(_) => t.new_instance(class())?,
        Instruction::NewArray(_) | Instruction::NewReferenceArray(_) => {
            t.new_multi_array(class(), &[frame.operand(0) as i32])?
        }
        Instruction::MultiNewArray(_, dimensions) => {
            let lengths: Vec<_> = (0..dimensions.into()).rev().map(|down| frame.operand(down) as i32).collect();
            t.new_multi_array(class(), &lengths)?
        }
        Instruction::Binary(_, ValueType::Float) => return Ok((single(1) % single(0)).to_bits().into()),
        Instruction::Binary(..) => return Ok((double(1) % double(0)).to_bits()),
        Instruction::Convert(from, to) => {
            let value = if from == ValueType::Float { single(0).into() } else { double(0) };
            return Ok(if to == Kind::Long { value as i64 as u64 } else { (value as i32 as u32).into() });
        }
        Instruction::MonitorEnter => return t.lock_or_unmount(t.handle(frame.object_operand(t, 0))).map(|()| 0),
        Instruction::MonitorExit => {
            let unlocked = t.unlock(frame.object_operand(t, 0), frame.lock_floor().unwrap_or_default());
            return if unlocked { Ok(0) } else { Err(t.throw_with(errors::ILLEGAL_MONITOR_STATE, None, Handle::NULL)) };
        }
        other => unreachable!("compiled code does {other:?} itself"),
    };
    Ok(t.get(created).word())
}

fn fail(t: &mut Thread, frame: &BaselineFrame, instruction: Instruction<'_>) -> Thrown {
    match instruction {
        Instruction::Throw => match frame.object_operand(t, 0).non_null() {
            Some(exception) => t.throw_object(exception),
            None => t.throw_null_pointer(),
        },
        Instruction::Binary(..) => t.throw_zero_divisor(),
        Instruction::CheckCast(index) => {
            let to = frame.method.version().resolved_class(index).expect("the slot is resolved");
            t.throw_class_cast(frame.object_operand(t, 0).class(), to)
        }
        Instruction::ArrayLoad(_) | Instruction::ArrayStore(_) => {
            let down = usize::from(matches!(instruction, Instruction::ArrayStore(_)));
            let (index, length) = (frame.operand(down) as i32, frame.object_operand(t, down + 1).length());
            if (index as usize) < length {
                t.throw(errors::ARRAY_STORE, frame.object_operand(t, 0).class().external_name())
            } else {
                t.throw_array_index(index, length)
            }
        }
        other => unreachable!("{other:?} has no check"),
    }
}
