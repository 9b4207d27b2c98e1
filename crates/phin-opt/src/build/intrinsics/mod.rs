//! Methods of the JDK that the compiler knows how to do itself.
//!
//! An intrinsic handles only the calls that return normally. For any other it makes the real call, or deoptimises
//! before it has had any effect so that baseline code does.

mod arrays;
mod classes;
mod codecs;
mod integers;
mod numbers;
mod raw_memory;
mod strings;

use super::calls::Invocation;
use super::control::UNLIKELY;
use super::{Builder, Built, Path};
use crate::ir::*;
use crate::runtime::{MethodId, MethodInfo, Reason};
use phin_abi::{TypeCounts, class, object, thread};
use phin_classfile::descriptor;

/// What an intrinsic made of a call.
enum Outcome {
    /// Nothing: it is an ordinary call.
    Declined,
    Void,
    Value(Value),
}

impl Outcome {
    fn or_else(self, other: impl FnOnce() -> Built<Outcome>) -> Built<Outcome> {
        if let Outcome::Declined = self { other() } else { Ok(self) }
    }
}

/// The method called.
#[derive(Clone, Copy)]
struct Member<'m> {
    class: &'m [u8],
    name: &'m [u8],
    descriptor: &'m [u8],
    info: &'m MethodInfo<'m>,
}

impl Builder<'_> {
    /// If the compiled method is itself an intrinsic, does that in place of its bytecode, for the sake of callers that
    /// are not optimised. Deoptimising then runs the bytecode from the start.
    pub(super) fn intrinsic_body(&mut self, args: &[Value]) -> Built {
        let (method, mut outcomes) = (self.scope().method, Vec::new());
        let result = super::result_ty(descriptor::return_kind(self.scope().declaration.descriptor()));
        if !self.intrinsic(method, &self.vm.method(method), Invocation { args, result }, true, &mut outcomes)? {
            return Ok(());
        }
        self.merge(outcomes, self.scope().step)?;
        let result = self.path.state.stack.pop();
        self.leave_method(result)
    }

    /// Does the call like `call_direct`, or returns `false` and leaves the path as it was.
    pub(super) fn intrinsic(
        &mut self,
        method: MethodId,
        info: &MethodInfo,
        call: Invocation,
        is_body: bool,
        outcomes: &mut Vec<Path>,
    ) -> Built<bool> {
        let (Some(class), Some(declaration)) = (info.system_class, info.declaration) else { return Ok(false) };
        let (member, args) =
            (Member { class, name: declaration.name(), descriptor: declaration.descriptor(), info }, call.args);
        let outcome = match (class, member.name) {
            (b"java/lang/Object", b"<init>") => self.construct_object(args[0])?,
            // Its body is empty, so inlining it would let the argument die.
            (b"java/lang/ref/Reference", b"reachabilityFence") => {
                if self.graph[args[0]].op != Op::Const(0) {
                    self.append(Op::KeepAlive, Ty::Void, args);
                }
                Outcome::Void
            }
            _ if !self.options.intrinsics => Outcome::Declined,
            _ if self.has_trapped(Reason::Intrinsic) || self.has_trapped(Reason::Exception) => Outcome::Declined,
            (b"java/lang/Object", b"hashCode") | (b"java/lang/System", b"identityHashCode") => {
                return self.identity_hash(method, call, outcomes).map(|()| true);
            }
            (b"java/lang/StringUTF16", b"compress") if args.len() == 5 && !is_body => {
                return self.compress(method, call, outcomes).map(|()| true);
            }
            (b"java/lang/Class", b"isInstance") => {
                let class = self.class_in_mirror(args[0]);
                return self.test_instance(args[1], class, &TypeCounts::default(), outcomes).map(|()| true);
            }
            (b"java/lang/Thread", b"currentThread") => {
                Outcome::Value(self.pure(Op::ThreadField(thread::JAVA_THREAD), Ty::Ref, &[]))
            }
            (b"java/lang/invoke/MethodHandleImpl", b"profileBoolean") => Outcome::Value(args[0]),
            (b"java/lang/invoke/MethodHandleImpl", b"isCompileConstant") => {
                Outcome::Value(self.int(self.graph[args[0]].op.is_constant().into()))
            }
            (b"java/lang/ref/Reference" | b"java/lang/ref/PhantomReference", b"refersTo0") => {
                self.refers_to(member, args)
            }
            (b"jdk/internal/misc/Unsafe", _) => self.unsafe_intrinsic(member, args)?,
            _ => (self.number_intrinsic(member, args, call.result)?)
                .or_else(|| self.class_intrinsic(member, args))?
                .or_else(|| self.array_intrinsic(member, args))?
                .or_else(|| self.string_intrinsic(member, args, call.result))?
                .or_else(|| self.integer_intrinsic(member, args))?
                .or_else(|| self.codec_intrinsic(member, args, call.result))?,
        };
        match outcome {
            Outcome::Declined => return Ok(false),
            Outcome::Value(value) if call.result != Ty::Void => self.push(value),
            _ => {}
        }
        outcomes.push(self.take_path());
        Ok(true)
    }

    /// `Object.<init>` does nothing, except to register an object that has a finalizer (JLS 12.6).
    fn construct_object(&mut self, object: Value) -> Built<Outcome> {
        let class = self.class_of(object);
        let has_finalizer = self.has_flag(class, class::FLAG_FINALIZER);
        match self.decide(has_finalizer) {
            Some(false) => Ok(Outcome::Void),
            None if !self.has_trapped(Reason::Intrinsic) => {
                self.guard(has_finalizer.negated(), Reason::Intrinsic).map(|()| Outcome::Void)
            }
            _ => Ok(Outcome::Declined),
        }
    }

    fn identity_hash(&mut self, method: MethodId, call: Invocation, outcomes: &mut Vec<Path>) -> Built {
        let is_null = self.compared(Cond::Eq, call.args[0], 0);
        let ([null, object], zero) = (self.split(is_null, UNLIKELY), self.int(0));
        self.follow(null, outcomes, |builder| builder.complete(Some(zero)))?;
        self.resume(object)?;
        let mark = self.append(Op::Load(Access::new(Kind::Int, object::MARK, Alias::RAW)), Ty::Int, &call.args[..1]);
        let hash = self.binary_with(Binary::Ushr, mark, object::HASH_SHIFT.into());
        let is_assigned = self.compared(Cond::Ne, hash, 0);
        let [assigned, unassigned] = self.split(is_assigned, 1.0 - 10.0 * UNLIKELY);
        self.follow(assigned, outcomes, |builder| builder.complete(Some(hash)))?;
        self.resume(unassigned)?;
        self.call(Callee::Direct(method), call, outcomes)
    }

    fn refers_to(&mut self, member: Member, args: &[Value]) -> Outcome {
        let superclass = crate::runtime::ClassId(self.vm.class_word(member.info.class, class::SUPER));
        let Some(offset) =
            [member.info.class, superclass].into_iter().find_map(|class| self.vm.field_offset(class, b"referent"))
        else {
            return Outcome::Declined;
        };
        let referent = self.append(Op::Load(Access::new(Kind::Ref, offset, Alias::RAW)), Ty::Ref, &args[..1]);
        Outcome::Value(self.truth(Condition::int(Cond::Eq, referent, args[1])))
    }

    /// Calls a function from `leaves`.
    fn leaf(&mut self, function: *const (), written: u64, result: Ty, args: &[Value]) -> Value {
        self.append(Op::Leaf(function as usize, written), result, args)
    }

    /// Calls a function from `leaves` that returns `leaves::FAILED`, having done nothing, if the Java method throws.
    fn checked_leaf(&mut self, function: *const (), written: u64, args: &[Value]) -> Built<Value> {
        let result = self.leaf(function, written, Ty::Int, args);
        let succeeded = self.compared(Cond::Ne, result, crate::leaves::FAILED.into());
        self.guard(succeeded, Reason::Exception).map(|()| result)
    }
}
