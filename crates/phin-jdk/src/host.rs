//! Answers the VM's questions about the class library.

use phin_classfile::CpIndex;
use phin_vm::class::Transformed;
use phin_vm::execution::{Arguments, Native};
use phin_vm::loading::Definition;
use phin_vm::versions::modern_name;
use phin_vm::{ClassRef, Event, Handle, Host, JResult, LoaderRef, MethodRef, Thread, Value, Version};

use crate::{instrument, invoke, jni, legacy, management, reflect, shortcuts, system};

pub(crate) struct Jdk;

impl Host for Jdk {
    fn builtin(&self, method: MethodRef) -> Option<Native> {
        if let Some(observed) = management::observed_builtin(method) {
            return Some(observed);
        }
        let name = modern_name(method.class().name());
        if let Some(legacy) = legacy::builtin(name, method) {
            return Some(legacy);
        }
        let tables = [
            system::NATIVES,
            crate::foreign::NATIVES,
            reflect::NATIVES,
            invoke::NATIVES,
            management::NATIVES,
            instrument::NATIVES,
        ]
        .into_iter()
        .flatten();
        let tables = tables.copied().filter(|table| table.class.as_bytes() == name);
        tables.chain(shortcuts::natives_of(name)).find_map(|table| table.find(method))
    }

    fn replaces_methods_of(&self, class_name: &[u8]) -> bool {
        shortcuts::natives_of(modern_name(class_name)).or_else(|| legacy::replaced_in(class_name)).is_some()
    }

    fn call_native(&self, t: &mut Thread, method: MethodRef, arguments: &Arguments<'_>) -> JResult<u64> {
        jni::call_native(t, method, arguments)
    }

    fn link_call_site(&self, t: &mut Thread, caller: MethodRef, bci: usize, index: CpIndex) -> JResult<MethodRef> {
        invoke::link_call_site(t, caller, bci, index)
    }

    fn link_polymorphic(
        &self,
        t: &mut Thread,
        caller: ClassRef,
        method: MethodRef,
        descriptor: &[u8],
    ) -> JResult<MethodRef> {
        invoke::link_polymorphic(t, caller, method, descriptor)
    }

    fn create_constant(&self, t: &mut Thread, version: Version, index: CpIndex) -> JResult<Value> {
        invoke::create_constant(t, version, index)
    }

    fn check_package_access(&self, t: &mut Thread, loader: Handle, caller: ClassRef, class: ClassRef) -> JResult<()> {
        reflect::check_package_access(t, loader, caller, class)
    }

    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
        shortcuts::load_class(t, loader, name)
    }

    fn note_loaded(&self, t: &mut Thread, loader: LoaderRef, class: ClassRef) -> JResult<()> {
        shortcuts::note_loaded(t, loader, class)
    }

    fn transform(&self, t: &mut Thread, definition: &Definition<'_>) -> Option<Transformed> {
        instrument::transform_definition(t, definition)
    }

    fn observe(&self, event: Event<'_>) {
        if matches!(event, Event::Collected { .. }) {
            system::wake_dormant_threads();
        }
        management::observe(event);
    }
}
