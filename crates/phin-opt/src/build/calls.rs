//! Calls: finding their targets, and inlining them.
//!
//! Every function here that takes `outcomes` ends the current path, and adds to `outcomes` the paths on which the
//! call has returned with its result pushed.

use super::control::survivor;
use super::flow::Flow;
use super::types::seen_classes;
use super::{Builder, Built, Path, refuse, result_ty};
use crate::ir::*;
use crate::runtime::{ClassId, Dependency, Inlining, Linker, MethodId, MethodInfo, Reason};
use phin_abi::{TypeCounts, class};
use phin_classfile::{Method, descriptor};
use std::rc::Rc;

// Sizes are in bytes of bytecode, frequencies relative to entries of the compiled code.
const TRIVIAL_SIZE: usize = 10;
const SMALL_SIZE: usize = 36;
const SMALL_FREQUENCY: f32 = 0.02;
const HOT_SIZE: usize = 330;
const HOT_FREQUENCY: f32 = 0.3;
/// A callee whose own optimised code is larger than this is called instead.
const LARGE_CODE: u32 = 1400;
/// Beyond these numbers of nodes, first large methods and then small ones are no longer inlined.
const HOT_BUDGET: usize = 1200;
const SMALL_BUDGET: usize = 2500;
const FORCED_BUDGET: usize = 20_000;
const DEEPEST: usize = 14;
const DEEPEST_FORCED: usize = 60;
/// A call before a hot loop has run only a few times, and a wrong guess costs one compilation.
const TRUSTED_RECEIVERS: u64 = 4;
/// At a call with many receiver classes, one with this share gets a test of its own.
const COMMON_RECEIVER: f32 = 0.3;

/// The arguments of a call, and the type of its result.
#[derive(Clone, Copy)]
pub struct Invocation<'v> {
    pub args: &'v [Value],
    pub result: Ty,
}

impl<'a> Builder<'a> {
    pub(super) fn invoke(&mut self, descriptor: Option<&'a [u8]>, has_receiver: bool) -> Built {
        let Some(descriptor) = descriptor else { return refuse("a malformed call") };
        let call = self.resolved(self.vm.call_at(self.spot()))?;
        let mut args = self.pop_many(descriptor::parameters(descriptor).count() + usize::from(has_receiver))?;
        if has_receiver {
            self.null_check(args[0])?;
        }
        args.extend(call.appendix.map(|appendix| self.graph.object(appendix)));
        let (invocation, mut outcomes) =
            (Invocation { args: &args, result: result_ty(descriptor::return_kind(descriptor)) }, Vec::new());
        survivor(match call.receiver_class {
            Some(class) => {
                self.call_virtual(class, call.method, invocation, self.vm.type_counts(self.spot()), &mut outcomes)
            }
            None => self.call_direct(call.method, invocation, &mut outcomes),
        })?;
        // The result of a call in an inlined method has been declared there.
        for result in outcomes.iter().filter_map(|path| path.state.stack.last().copied()) {
            if invocation.result == Ty::Ref && matches!(self.graph[result].op, Op::Call(_)) {
                self.declare(result, descriptor::return_type(descriptor));
            }
        }
        self.join(outcomes)
    }

    fn call_virtual(
        &mut self,
        declared: ClassId,
        method: MethodId,
        call: Invocation,
        counts: TypeCounts,
        outcomes: &mut Vec<Path>,
    ) -> Built {
        let (vm, receiver, callee) = (self.vm, call.args[0], self.vm.dispatch(method));
        // The verifier lets any object pass for an interface.
        let select = |class: ClassId| vm.is_subtype(class, declared).then(|| vm.select(class, method)).flatten();
        let is_class = |class| vm.class_word(class, class::FLAGS) & class::FLAG_INTERFACE == 0;
        // Nor does it check the elements of an array of an interface.
        let is_enforced = is_class(declared) && vm.class_word(declared, class::COMPONENT) == 0;
        if is_enforced && self.known_instance(receiver, declared).is_none() {
            self.learn_type(receiver, declared, false);
        }
        if let Callee::Direct(target) = callee {
            return self.call_direct(target, call, outcomes);
        }
        if let Some(target) = self.exact_class(receiver).and_then(select) {
            return self.call_direct(target, call, outcomes);
        }
        let class = self.sharpest_class(receiver, declared);
        if is_class(class)
            && let Some(target) = vm.unique_target(class, method)
        {
            let dependency = Dependency::UniqueTarget { class, method, target };
            if !self.dependencies.contains(&dependency) {
                self.dependencies.push(dependency);
            }
            return self.call_direct(target, call, outcomes);
        }
        let (seen, total) = seen_classes(&counts);
        let targets: Vec<_> = seen
            .iter()
            .filter(|row| vm.is_subtype(row.0, class))
            .filter_map(|&(class, count)| Some((class, count, select(class)?)))
            .collect();
        let is_complete = counts.others == 0
            && total >= TRUSTED_RECEIVERS
            && self.exact_class(receiver).is_none()
            && !self.has_trapped(Reason::Class);
        let mut remaining = total as f32;
        for (index, &(class, count, target)) in targets.iter().enumerate() {
            let condition = self.is_exactly(receiver, class);
            let [matched, other] = if is_complete && index + 1 == targets.len() {
                self.guard(condition, Reason::Class)?;
                [Some(self.take_path()), None]
            } else if is_complete || count as f32 >= COMMON_RECEIVER * total as f32 {
                self.split(condition, count as f32 / (remaining + 1.0))
            } else {
                break;
            };
            remaining -= count as f32;
            self.follow(matched, &mut Vec::new(), |builder| {
                builder.learn_type(receiver, class, true);
                builder.call_direct(target, call, outcomes)
            })?;
            self.resume(other)?;
        }
        self.call(callee, call, outcomes)
    }

    fn call_direct(&mut self, method: MethodId, call: Invocation, outcomes: &mut Vec<Path>) -> Built {
        let info = self.vm.method(method);
        if let Some(linker) = info.linker {
            return self.call_linker(linker, method, call, outcomes);
        }
        if self.intrinsic(method, &info, call, false, outcomes)? {
            return Ok(());
        }
        match self.inlinable(method, &info, call) {
            Some((declaration, flow)) => self.inline(method, declaration, flow, call, outcomes),
            None => self.call(Callee::Direct(method), call, outcomes),
        }
    }

    /// Sees through a constant `MethodHandle` or `MemberName`.
    fn call_linker(&mut self, linker: Linker, method: MethodId, call: Invocation, outcomes: &mut Vec<Path>) -> Built {
        let (named, args) = match (linker, call.args) {
            (Linker::InvokeBasic, [handle, ..]) => (*handle, call.args),
            (_, [args @ .., member]) => (*member, args),
            _ => return refuse("a malformed call"),
        };
        let target =
            if let Op::Object(object) = self.graph[named].op { self.vm.linked_target(linker, object) } else { None };
        let Some(target) = target else { return self.call(Callee::Direct(method), call, outcomes) };
        let call = Invocation { args, ..call };
        if matches!(linker, Linker::Special | Linker::Virtual) {
            self.null_check(args[0])?;
        }
        match linker {
            Linker::Virtual => {
                self.call_virtual(self.vm.method(target).class, target, call, TypeCounts::default(), outcomes)
            }
            _ => self.call_direct(target, call, outcomes),
        }
    }

    pub(super) fn call(&mut self, callee: Callee, call: Invocation, outcomes: &mut Vec<Path>) -> Built {
        let result = self.append_at(Op::Call(callee), call.result, call.args, Resume::After);
        self.catch_from_call()?;
        self.path.state.stack.extend((call.result != Ty::Void).then_some(result));
        outcomes.push(self.take_path());
        Ok(())
    }

    fn inlinable(
        &mut self,
        method: MethodId,
        info: &MethodInfo<'a>,
        call: Invocation,
    ) -> Option<(Method<'a>, Rc<Flow<'a>>)> {
        let declaration = info.declaration?;
        let code = declaration.code()?;
        let (size, nodes, depth, frequency) =
            (code.bytes.len(), self.graph.nodes.len(), self.scopes.len(), self.frequency());
        let recursion = self.scopes.iter().filter(|scope| scope.method == method).count();
        let is_compact = info.optimised_size <= LARGE_CODE;
        let worthwhile = match info.inlining {
            Inlining::Never => false,
            Inlining::Forced => depth < DEEPEST_FORCED && nodes < FORCED_BUDGET && recursion < DEEPEST,
            _ if recursion > 1 || depth >= DEEPEST_FORCED => false,
            _ if size <= TRIVIAL_SIZE && recursion == 0 => nodes < FORCED_BUDGET,
            _ if self
                .scopes
                .iter()
                .filter(|scope| self.vm.method(scope.method).inlining != Inlining::Forced)
                .count()
                >= DEEPEST =>
            {
                false
            }
            _ if size <= SMALL_SIZE => frequency >= SMALL_FREQUENCY && nodes < SMALL_BUDGET && is_compact,
            _ => size <= HOT_SIZE && frequency >= HOT_FREQUENCY && nodes < HOT_BUDGET && is_compact,
        };
        // A method handle may discard a result, or pass one on as another type of the same width.
        if !worthwhile || !info.has_run || result_ty(descriptor::return_kind(declaration.descriptor())) != call.result {
            return None;
        }
        let vm = self.vm;
        let flow = self.flows.entry(method).or_insert_with(|| Flow::new(vm, method, code, None).ok().map(Rc::new));
        Some((declaration, flow.clone()?))
    }

    fn inline(
        &mut self,
        method: MethodId,
        declaration: Method<'a>,
        flow: Rc<Flow<'a>>,
        call: Invocation,
        outcomes: &mut Vec<Path>,
    ) -> Built {
        let state = self.path.state.clone();
        let caller = self.frame(self.scopes.len() - 1, &state.stack);
        self.scope_mut().suspended = state;
        self.push_scope(method, declaration, flow, Some(caller));
        self.start_method(call.args)?;
        self.parse_method()?;
        let callee = self.scopes.pop().expect("pushed above");
        outcomes.extend(callee.returns.into_iter().map(|mut path| {
            let result = path.state.stack.pop();
            path.state.clone_from(&self.scope().suspended);
            path.state.stack.extend(result);
            path
        }));
        Ok(())
    }
}
