//! Exception dispatch within compiled code.
//!
//! Only handlers that have been seen to run are compiled. Whenever another might apply, the exception goes to the
//! VM's unwinder, which deoptimises the frame if one does.

use super::control::UNLIKELY;
use super::{Builder, Built, Stop};
use crate::ir::*;

impl Builder<'_> {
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
            let locks = u32::from(self.scopes[depth].declaration.flags().is_synchronized());
            if depth == 0 || self.path.state.locks != locks || !self.may_catch(depth - 1) {
                // The unwinder tries this frame's handlers again, and finds that none applies.
                break;
            }
            if locks == 1 {
                let (object, frame) = (self.append(Op::LastLocked, Ty::Ref, &[]), self.frame(depth, &[]));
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
