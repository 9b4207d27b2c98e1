//! Writes and defines the hidden classes behind natively linked call sites.

use std::ops::{Deref, DerefMut};

use phin_classfile::bytecode::opcode::{INVOKESPECIAL, INVOKESTATIC, INVOKEVIRTUAL};
use phin_classfile::descriptor::{self, Kind};
use phin_classfile::writer::{ClassWriter, CodeBuilder, MemberWriter};
use phin_classfile::{AccessFlags, CpIndex, MemberKind};
use phin_vm::loading::{Definition, Hidden, Source};
use phin_vm::{ClassRef, Handle, JResult, LoaderRef, MethodRef, Thread};

use super::regular;

pub(super) const OBJECT: &str = "java/lang/Object";
pub(super) const STRING: &str = "java/lang/String";

/// A class, and the code of the method that is being written.
pub(super) struct Assembler {
    pub class: ClassWriter,
    code: CodeBuilder,
}

impl Deref for Assembler {
    type Target = CodeBuilder;

    fn deref(&self) -> &CodeBuilder {
        &self.code
    }
}

impl DerefMut for Assembler {
    fn deref_mut(&mut self) -> &mut CodeBuilder {
        &mut self.code
    }
}

impl Assembler {
    pub fn new(name: impl AsRef<[u8]>) -> Assembler {
        let flags = AccessFlags::FINAL | AccessFlags::SUPER | AccessFlags::SYNTHETIC;
        Assembler { class: ClassWriter::new(flags, name, OBJECT), code: CodeBuilder::default() }
    }

    /// Makes the code so far a method, whose operand stack needs at most `stack` slots.
    pub fn end_method(
        &mut self,
        flags: AccessFlags,
        name: impl AsRef<[u8]>,
        signature: impl AsRef<[u8]>,
        stack: usize,
    ) -> MemberWriter<'_> {
        let mut code = std::mem::take(&mut self.code);
        let arguments = descriptor::parameter_slots(signature.as_ref()) + usize::from(!flags.is_static());
        (code.max_stack, code.max_locals) = (stack as u16, code.max_locals.max(arguments as u16));
        let mut method = self.class.method(flags, name, signature);
        method.code(code);
        method
    }

    /// Reserves the next local variable. Parameters come first.
    pub fn local(&mut self, kind: Kind) -> Local {
        let slot = self.max_locals;
        self.max_locals += kind.slots() as u16;
        Local { kind, slot }
    }

    pub fn get(&mut self, local: Local) -> &mut Self {
        local.kind.value_type().inspect(|&value| _ = self.code.load(value, local.slot));
        self
    }

    pub fn set(&mut self, local: Local) -> &mut Self {
        local.kind.value_type().inspect(|&value| _ = self.code.store(value, local.slot));
        self
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.code.ldc(self.class.pool.string(text));
        self
    }

    /// An instruction that names a class.
    pub fn with_class(&mut self, opcode: u8, name: impl AsRef<[u8]>) -> &mut Self {
        self.code.op_with(opcode, self.class.pool.class(name));
        self
    }

    pub fn field(&mut self, class: impl AsRef<[u8]>, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> CpIndex {
        self.class.pool.member_ref(MemberKind::Field, class, name, descriptor)
    }

    pub fn call_static(&mut self, class: &str, name: &str, descriptor: impl AsRef<[u8]>) -> &mut Self {
        self.call(INVOKESTATIC, [class.as_bytes(), name.as_bytes(), descriptor.as_ref()])
    }

    pub fn call_virtual(&mut self, class: &str, name: &str, descriptor: impl AsRef<[u8]>) -> &mut Self {
        self.call(INVOKEVIRTUAL, [class.as_bytes(), name.as_bytes(), descriptor.as_ref()])
    }

    pub fn call_constructor(&mut self, class: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> &mut Self {
        self.call(INVOKESPECIAL, [class.as_ref(), b"<init>", descriptor.as_ref()])
    }

    fn call(&mut self, opcode: u8, [class, name, descriptor]: [&[u8]; 3]) -> &mut Self {
        self.code.op_with(opcode, self.class.pool.member_ref(MemberKind::Method, class, name, descriptor));
        self
    }

    /// Defines the class in the loader and nest of `host`. `None` means that it is too large for a class file.
    pub fn define_beside(self, t: &mut Thread, host: ClassRef) -> JResult<Option<ClassRef>> {
        let hidden = Hidden { nest_host: Some(t.nest_host(host)?), strong: true, class_data: Handle::NULL };
        self.define(t, host, (host.loader(), t.handle(host.protection_domain(t))), hidden)
    }

    /// Defines the class in the boot loader, for as long as `user` is loaded, and gives its first method.
    pub fn define_helper(self, t: &mut Thread, user: ClassRef) -> JResult<Option<MethodRef>> {
        let hidden = Hidden { nest_host: None, strong: user.unit().is_permanent(), class_data: Handle::NULL };
        let class = regular!(self.define(t, user, (LoaderRef::boot(), Handle::NULL), hidden)?);
        user.unit().keep_alive(class.unit());
        t.initialise(class)?;
        Ok(Some(class.method(0)))
    }

    fn define(
        self,
        t: &mut Thread,
        user: ClassRef,
        (loader, protection_domain): (LoaderRef, Handle),
        hidden: Hidden,
    ) -> JResult<Option<ClassRef>> {
        let (bytes, source) = (regular!(self.class.finish().ok()).into(), user.external_name_bytes());
        let (source, hidden) = (Source::Stated(&source), Some(hidden));
        t.define_generated_class(Definition { loader, name: None, bytes, protection_domain, source, hidden }).map(Some)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub kind: Kind,
    slot: u16,
}

/// The descriptor of a kind, with `Object` for any reference.
pub(super) fn erased(kind: Kind) -> &'static str {
    ["Z", "B", "C", "S", "I", "J", "F", "D", "Ljava/lang/Object;", "V"][kind as usize]
}
