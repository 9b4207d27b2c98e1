//! Sends each instruction to its translation. Constants, monitors and moves are done here.

use super::{Builder, Built, refuse, ty_of};
use crate::ir::*;
use crate::runtime::Reason;
use phin_classfile::Constant as Pooled;
use phin_classfile::CpIndex;
use phin_classfile::bytecode::{self, Instruction, Operands, Unordered};

impl Builder<'_> {
    pub(super) fn execute(&mut self, step: usize) -> Built {
        use Instruction as I;
        self.begin_step(step);
        let result = match self.scope().flow.steps[step].instruction {
            I::Nop => return Ok(()),
            I::Null => self.null(),
            I::Int(number) => self.int(number),
            I::Long(number) => self.graph.constant(Ty::Long, number),
            I::Float(number) => self.graph.constant(Ty::Float, number.to_bits().into()),
            I::Double(number) => self.graph.constant(Ty::Double, number.to_bits() as i64),
            I::Ldc(index) | I::Ldc2(index) => self.pooled_constant(index)?,
            I::Load(ty, local) => self.local(local, ty_of(ty))?,
            I::Store(_, local) => {
                self.path.state.locals[usize::from(local)] = self.pop()?;
                return Ok(());
            }
            I::Increment(local, amount) => {
                let (value, amount) = (self.local(local, Ty::Int)?, self.int(amount.into()));
                self.path.state.locals[usize::from(local)] = self.binary(Binary::Add, value, amount);
                return Ok(());
            }
            I::Pop => return self.pop_slots(1).map(drop),
            I::Pop2 => return self.pop_slots(2).map(drop),
            I::Dup => return self.duplicate(1, 0),
            I::DupX1 => return self.duplicate(1, 1),
            I::DupX2 => return self.duplicate(1, 2),
            I::Dup2 => return self.duplicate(2, 0),
            I::Dup2X1 => return self.duplicate(2, 1),
            I::Dup2X2 => return self.duplicate(2, 2),
            I::Swap => {
                let (top, below) = (self.pop()?, self.pop()?);
                self.push(top);
                below
            }
            I::Binary(op, _) => {
                let (right, left) = (self.pop()?, self.pop()?);
                self.arithmetic(op, left, right)?
            }
            I::Negate(ty) => {
                let operand = self.pop()?;
                self.pure(Op::Unary(Unary::Neg), ty_of(ty), &[operand])
            }
            I::Convert(_, to) => {
                let (operand, to) = (self.pop()?, kind_of(to)?);
                if self.graph[operand].ty == to.ty() {
                    self.narrow(operand, to)
                } else {
                    self.convert(operand, to.ty())
                }
            }
            I::Compare(_, unordered) => {
                let operands = self.pop_many(2)?;
                self.pure(Op::Compare(if unordered == Unordered::Less { -1 } else { 1 }), Ty::Int, &operands)
            }
            I::If { condition, operands, target } => {
                let right = match operands {
                    Operands::Zero => self.int(0),
                    Operands::Null => self.null(),
                    Operands::Int | Operands::Reference => self.pop()?,
                };
                let left = self.pop()?;
                return self.branch(Condition::int(cond_of(condition), left, right), target);
            }
            I::Goto(target) => return self.jump(target),
            I::Switch(switch) => return self.switch(switch),
            I::Jsr(_) | I::Ret(_) => return refuse("subroutines"),
            I::Return(ty) => {
                let result = ty.map(|_| self.pop()).transpose()?;
                return self.leave_method(result);
            }
            I::Throw => {
                let exception = self.pop_object()?;
                return self.throw(exception);
            }
            I::ArrayLength => {
                let array = self.pop_object()?;
                self.length(array)
            }
            I::ArrayLoad(kind) => self.load_element(kind_of(kind)?)?,
            I::ArrayStore(kind) => return self.store_element(kind_of(kind)?),
            I::Field(op, index) => return self.access_field(op, index),
            I::Invoke(kind, index) => {
                let member = self.scope().declaration.class_file().member_ref(index);
                return self.invoke(member.map(|member| member.descriptor), kind.has_receiver());
            }
            I::InvokeDynamic(index) => {
                let site = self.scope().declaration.class_file().invoke_dynamic(index);
                return self.invoke(site.map(|site| site.descriptor), false);
            }
            I::New(_) => {
                let class = self.resolved(self.vm.class_at(self.spot()))?;
                self.new_instance(class)
            }
            I::NewArray(kind) => self.new_array_instruction(self.vm.basic_array(kind_of(kind)?))?,
            I::NewReferenceArray(_) => self.new_array_instruction(self.vm.class_at(self.spot()))?,
            I::MultiNewArray(_, dimensions) => self.new_multi_array(dimensions)?,
            I::CheckCast(_) => return self.check_cast(),
            I::InstanceOf(_) => return self.instance_of(),
            I::MonitorEnter => return self.monitor_enter(step),
            I::MonitorExit => return self.monitor_exit(),
        };
        self.push(result);
        Ok(())
    }

    fn local(&self, local: u16, ty: Ty) -> Built<Value> {
        let value = self.path.state.locals[usize::from(local)];
        if value != Value::NONE && self.graph[value].ty == ty {
            Ok(value)
        } else {
            refuse("a local has the wrong type")
        }
    }

    fn pop_object(&mut self) -> Built<Value> {
        let object = self.pop()?;
        self.null_check(object).map(|()| object)
    }

    /// Pops the values that fill this many JVM stack slots, and gives them deepest first.
    fn pop_slots(&mut self, mut slots: usize) -> Built<Args> {
        let mut values = Args::new();
        while slots > 0 {
            values.insert(0, self.pop()?);
            slots = slots.saturating_sub(1 + usize::from(self.graph[values[0]].ty.is_wide()));
        }
        Ok(values)
    }

    fn duplicate(&mut self, copied: usize, skipped: usize) -> Built {
        let (copied, skipped) = (self.pop_slots(copied)?, self.pop_slots(skipped)?);
        self.path.state.stack.extend(copied.iter().chain(&skipped).chain(&copied).copied());
        Ok(())
    }

    fn pooled_constant(&mut self, index: CpIndex) -> Built<Value> {
        let ty = match self.scope().declaration.class_file().constant(index) {
            Pooled::Integer(number) => return Ok(self.int(number)),
            Pooled::Long(number) => return Ok(self.graph.constant(Ty::Long, number)),
            Pooled::Float(number) => return Ok(self.graph.constant(Ty::Float, number.to_bits().into())),
            Pooled::Double(number) => return Ok(self.graph.constant(Ty::Double, number.to_bits() as i64)),
            Pooled::Dynamic(dynamic) => super::result_ty(bytecode::Kind::of(dynamic.descriptor)),
            _ => Ty::Ref,
        };
        let constant = self.resolved(self.vm.constant_at(self.spot()))?;
        Ok(self.constant(ty, constant))
    }

    fn monitor_enter(&mut self, step: usize) -> Built {
        let object = self.pop_object()?;
        if step + 1 == self.scope().flow.steps.len() {
            return refuse("execution runs off the end");
        }
        // A thread that has waited for the lock cannot take it again, so it resumes at the next instruction.
        self.hold_lock(object)?;
        self.begin_step(step + 1);
        self.append_at(Op::Lock, Ty::Void, &[object], Resume::Before);
        Ok(())
    }

    fn monitor_exit(&mut self) -> Built {
        let own = usize::from(self.scope().declaration.flags().is_synchronized());
        let Some(&[.., last]) = self.path.state.locks.get(own..) else { return refuse("unstructured locking") };
        let object = self.pop()?;
        self.guard(Condition::int(Cond::Eq, object, last), Reason::Exception)?;
        self.append_at(Op::Unlock, Ty::Void, &[last], Resume::Before);
        self.path.state.locks.pop();
        Ok(())
    }
}

fn kind_of(kind: bytecode::Kind) -> Built<Kind> {
    Kind::of(kind).map_or_else(|| refuse("a void value"), Ok)
}

fn cond_of(condition: bytecode::Condition) -> Cond {
    match condition {
        bytecode::Condition::Eq => Cond::Eq,
        bytecode::Condition::Ne => Cond::Ne,
        bytecode::Condition::Lt => Cond::Lt,
        bytecode::Condition::Ge => Cond::Ge,
        bytecode::Condition::Gt => Cond::Gt,
        bytecode::Condition::Le => Cond::Le,
    }
}
