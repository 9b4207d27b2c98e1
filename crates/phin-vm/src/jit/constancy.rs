//! Which fields the optimiser may take as constant.

use phin_classfile::bytecode::{FieldOp, Instruction, instructions, opcode};
use phin_classfile::descriptor;
use phin_opt::runtime::Mutability;

use crate::{ClassRef, FieldRef, MethodRef, vm};

/// From this version on, only initialisers may write final fields (JVMS 6.5, `putfield`).
const STRICT_FINALS: u16 = 53;

/// The JDK's classes whose final instance fields nothing sets by reflection, by the start of their names.
const TRUSTED: [&[u8]; 5] = [
    b"java/lang/invoke/",
    b"sun/invoke/",
    b"java/util/concurrent/atomic/Atomic",
    b"jdk/internal/reflect/Unsafe",
    b"sun/reflect/Unsafe",
];

fn is_lenient(class: ClassRef) -> bool {
    class.file().is_some_and(|file| file.version().major < STRICT_FINALS)
}

/// Whether `method` is sure to be allowed to write a field that its class has resolved.
pub(super) fn may_write(method: MethodRef, field: FieldRef) -> bool {
    let initialiser: &[u8] = if field.flags().is_static() { b"<clinit>" } else { b"<init>" };
    !field.flags().is_final()
        || field.class == method.class() && (method.name() == initialiser || is_lenient(field.class))
}

pub(super) fn mutability(field: FieldRef) -> Mutability {
    let (class, flags, declaration) = (field.class, field.flags(), field.declaration());
    match (class.loader().is_boot().then(|| class.name()), declaration.name()) {
        _ if flags.is_volatile() => Mutability::Volatile,
        (Some(b"java/lang/ref/Reference"), b"referent") => Mutability::Referent,
        (Some(b"java/lang/invoke/CallSite"), b"target") => Mutability::CallSiteTarget,
        // JLS 17.5.4.
        (Some(b"java/lang/System"), b"in" | b"out" | b"err") => Mutability::Mutable,
        _ if flags.is_static() && !class.is_initialised() => Mutability::Mutable,
        _ if class.loader().is_privileged()
            && declaration.has_annotation(crate::versions::running_name(b"Ljdk/internal/vm/annotation/Stable;")) =>
        {
            Mutability::Stable(descriptor::dimensions(declaration.descriptor()) as u8)
        }
        _ if flags.is_final() && flags.is_static() && !rewrites_constants(class) => Mutability::Constant,
        _ if flags.is_final() && !flags.is_static() && has_trusted_finals(class) => Mutability::Constant,
        _ => Mutability::Mutable,
    }
}

fn has_trusted_finals(class: ClassRef) -> bool {
    let is_record = class.superclass().is_some_and(|superclass| superclass.name() == b"java/lang/Record");
    let is_box = || {
        class.superclass().is_some_and(|superclass| superclass.name() == b"java/lang/Number")
            && class.flags().is_final()
    };
    let is_listed = || TRUSTED.iter().any(|start| class.name().starts_with(start)) && !class.name().ends_with(b"Array");
    (class.is_hidden() || is_record) && !is_lenient(class)
        || class.loader().is_boot() && (class.is_hidden() || is_listed() || is_box())
}

/// Whether an old class has code, outside its initialiser, that writes one of its static final fields.
fn rewrites_constants(class: ClassRef) -> bool {
    let Some(file) = class.file().filter(|_| is_lenient(class)) else { return false };
    let names_constant = |index| {
        let declared = file.member_ref(index).and_then(|member| file.find_field(member.name, member.descriptor));
        declared.is_some_and(|declared| file.field(declared).flags().is_final())
    };
    let search = || {
        let codes = file.methods().filter(|method| method.name() != b"<clinit>").filter_map(|method| method.code());
        let mut all = codes
            .filter(|code| code.bytes.contains(&opcode::PUTSTATIC))
            .flat_map(|code| instructions(code.bytes).flatten());
        all.any(|(_, instruction)| matches!(instruction, Instruction::Field(FieldOp::PutStatic, index) if names_constant(index)))
    };
    *vm().jit.rewrites_constants.lock().entry(class).or_insert_with(search)
}
