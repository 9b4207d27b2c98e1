//! `java.lang.Module` tells the VM of modules, and of what they read and export. Java code has checked the names.

use phin_vm::execution::NativeTable;
use phin_vm::loading::{Audience, Module, ModuleDefinition, ModuleId};
use phin_vm::{Handle, JResult, KnownField, Obj, Reference, Thread, errors, natives};

use super::{export, internal_name};

static NAME: KnownField<Reference> = KnownField::new("java/lang/Module", "name");

pub(super) static NATIVES: NativeTable = natives! { "java/lang/Module";
    entry "defineModule0" "(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/Object;)V" => define;
    entry "defineModule0" "(Ljava/lang/Module;ZLjava/lang/String;Ljava/lang/String;[Ljava/lang/String;)V" => define;
    entry "addReads0" "(Ljava/lang/Module;Ljava/lang/Module;)V" => add_reads;
    entry "addExports0" "(Ljava/lang/Module;Ljava/lang/String;Ljava/lang/Module;)V" => export_to;
    entry "addExportsToAll0" "(Ljava/lang/Module;Ljava/lang/String;)V" => export_to_all;
    entry "addExportsToAllUnnamed0" "(Ljava/lang/Module;Ljava/lang/String;)V" => export_to_unnamed;
};

export! {
    JVM_DefineModule(module: Handle, is_open: bool, version: Handle, location: Handle, packages: Handle) = define;
    JVM_AddReadsModule(from: Handle, to: Handle) = add_reads;
    JVM_AddModuleExports(from: Handle, package: Handle, to: Handle) = export_to;
    JVM_AddModuleExportsToAll(from: Handle, package: Handle) = export_to_all;
    JVM_AddModuleExportsToAllUnnamed(from: Handle, package: Handle) = export_to_unnamed;
    JVM_SetBootLoaderUnnamedModule(module: Handle) = set_boot_unnamed;
}

fn require_named(t: &mut Thread, object: Handle, name: &str) -> JResult<()> {
    if object.is_null() { Err(t.throw(errors::NULL_POINTER, format!("{name} is null"))) } else { Ok(()) }
}

fn define(
    t: &mut Thread,
    module: Handle,
    is_open: bool,
    version: Handle,
    location: Handle,
    packages: Handle,
) -> JResult<()> {
    if module.is_null() {
        return Err(t.throw(errors::NULL_POINTER, "Null module object"));
    }
    let text = |string: Obj<'_>| string.non_null().map(Obj::to_rust_string);
    let Some(name) = text(t.get(module).reference(&NAME)) else {
        return Err(t.throw(errors::ILLEGAL_ARGUMENT, "Module name cannot be null"));
    };
    let count = t.get(packages).non_null().map_or(0, Obj::length);
    let packages = (0..count).map(|index| t.scope(|t| internal_name(t, t.handle(t.get(packages).element(index)))));
    let packages = packages.collect();
    let definition =
        ModuleDefinition { name, version: text(t.get(version)), location: text(t.get(location)), is_open, packages };
    t.define_module(t.get(module), definition).map_err(|(error, message)| t.throw(error, message))
}

fn set_boot_unnamed(t: &mut Thread, module: Handle) -> JResult<()> {
    require_named(t, module, "module").map(|()| t.set_boot_unnamed_module(t.get(module)))
}

/// A null `to` stands for all unnamed modules.
fn add_reads(t: &mut Thread, from: Handle, to: Handle) -> JResult<()> {
    require_named(t, from, "from_module")?;
    if let Some(module) = Module::of(t.get(from)) {
        module.add_reads(t.get(to).non_null().map_or(Audience::AllUnnamed, |to| Audience::One(ModuleId::of(to))));
    }
    Ok(())
}

fn add_exports(t: &mut Thread, from: Handle, package: Handle, audience: Audience) -> JResult<()> {
    require_named(t, package, "package")?;
    require_named(t, from, "from_module")?;
    let Some(module) = Module::of(t.get(from)) else { return Ok(()) };
    let name = internal_name(t, package);
    let found = module.loader().lookup_package(&name);
    match found.filter(|package| package.module().is_some_and(|owner| owner.id() == module.id())) {
        Some(package) => package.add_exports(audience),
        None => {
            let message = format!("Package {} not found in from_module {}", name.escape_ascii(), module.name());
            return Err(t.throw(errors::ILLEGAL_ARGUMENT, message));
        }
    }
    Ok(())
}

fn export_to(t: &mut Thread, from: Handle, package: Handle, to: Handle) -> JResult<()> {
    require_named(t, to, "to_module")?;
    add_exports(t, from, package, Audience::One(ModuleId::of(t.get(to))))
}

fn export_to_all(t: &mut Thread, from: Handle, package: Handle) -> JResult<()> {
    add_exports(t, from, package, Audience::All)
}

fn export_to_unnamed(t: &mut Thread, from: Handle, package: Handle) -> JResult<()> {
    add_exports(t, from, package, Audience::AllUnnamed)
}
