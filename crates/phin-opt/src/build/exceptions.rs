//! Exception dispatch within compiled code.
//!
//! Only handlers that have been seen to run are compiled. Whenever another might apply, the exception goes to the
//! VM's unwinder, which deoptimises the frame if one does.

use super::control::UNLIKELY;
use super::{Builder, Built, Stop};
use crate::ir::*;
use crate::runtime::Reason;

/// How likely a check is taken to pass once it has failed often.
const MOSTLY_PASSES: f32 = 0.95;

impl Builder<'_> {
    /// Carries on only if the condition holds. Otherwise the instruction throws: here if it has often done so, and
    /// else in baseline code.
    pub(super) fn check(&mut self, condition: Condition, fault: Fault, details: &[Value]) -> Built {
        let class = self.has_trapped(Reason::Exception).then(|| self.vm.system_class(fault.class_name())).flatten();
        let Some(class) = class else {
            // A check for `Reason::Null` may be left to a signal, which is too slow for one that fails at all often.
            let is_implicit = fault == Fault::Null && !self.has_trapped(Reason::Null);
            return self.guard(condition, if is_implicit { Reason::Null } else { Reason::Exception });
        };
        let [passed, failed] = self.split(condition, MOSTLY_PASSES);
        self.follow(failed, &mut Vec::new(), |builder| {
            let exception = builder.append_at(Op::Fault(fault), Ty::Ref, details, Resume::Before);
            builder.learn_type(exception, class, true);
            builder.throw(exception)
        })?;
        self.resume(passed)
    }

    /// Whether a compiled handler covers the current instruction, in the scope at `depth` or around it.
    fn may_catch(&self, depth: usize) -> bool {
        self.scopes[..=depth].iter().any(|scope| {
            let mut catchers = scope.flow.block(scope.node).handlers.iter().map(|&row| &scope.flow.handlers[row]);
            catchers.any(|catcher| catcher.entered)
        })
    }

    /// Gives the call just made a landing pad, if it needs one.
    pub(super) fn catch_from_call(&mut self) -> Built {
        if !self.may_catch(self.scopes.len() - 1) {
            return Ok(());
        }
        self.append(Op::Landing, Ty::Void, &[]);
        let (returned, thrown) = (self.successor(1.0), self.successor(10.0 * UNLIKELY));
        self.follow(Some(thrown), &mut Vec::new(), |builder| {
            let exception = builder.append(Op::Caught, Ty::Ref, &[]);
            builder.throw(exception)
        })?;
        self.resume(Some(returned))
    }

    /// JVMS 2.10.
    pub(super) fn throw(&mut self, exception: Value) -> Built {
        let mut depth = self.scopes.len() - 1;
        while self.may_catch(depth) {
            self.try_handlers(depth, exception)?;
            let locks = usize::from(self.scopes[depth].declaration.flags().is_synchronized());
            if depth == 0 || self.path.state.locks.len() != locks || !self.may_catch(depth - 1) {
                // The unwinder tries this frame's handlers again, and finds that none applies.
                break;
            }
            if let [object] = *self.path.state.locks {
                let frame = self.frame(depth, &[]);
                self.append_in(frame, Op::Unlock, Ty::Void, &[object], Resume::Before);
            }
            depth -= 1;
            self.path.state = self.scopes[depth].suspended.clone();
        }
        self.unwind(depth, exception)
    }

    fn unwind(&mut self, depth: usize, exception: Value) -> Built {
        let frame = self.frame(depth, &[]);
        self.append_in(frame, Op::Throw, Ty::Void, &[exception], Resume::Before);
        Err(Stop::Ended)
    }

    /// Carries on with the path on which no handler of the scope applies.
    fn try_handlers(&mut self, depth: usize, exception: Value) -> Built {
        let (flow, node, method) =
            (self.scopes[depth].flow.clone(), self.scopes[depth].node, self.scopes[depth].method);
        for catcher in flow.block(node).handlers.iter().map(|&row| &flow.handlers[row]) {
            let [caught, missed] = match catcher.row.catch_type.map(|index| self.vm.catch_class(method, index)) {
                None => [Some(self.take_path()), None],
                Some(None) => return self.unwind(depth, exception),
                Some(Some(class)) => {
                    let is_instance = self.is_instance(exception, class);
                    self.split(is_instance, if catcher.entered { 0.9 } else { UNLIKELY })
                }
            };
            let target = flow.target(node, catcher.row.handler);
            self.follow(caught, &mut Vec::new(), |builder| {
                if !catcher.entered || !flow.is_forward(node, target) {
                    return builder.unwind(depth, exception);
                }
                builder.path.state.stack = [exception].into_iter().collect();
                let path = builder.take_path();
                builder.scopes[depth].waiting[flow.position(target)].push(path);
                Err(Stop::Ended)
            })?;
            self.resume(missed)?;
        }
        Ok(())
    }
}
