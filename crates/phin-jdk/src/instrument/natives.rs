//! The native methods of `InstrumentationImpl`. Each takes the object, then the index of its agent.

use std::path::Path;

use phin_classfile::MemberKey;
use phin_vm::class::Redefinition;
use phin_vm::execution::NativeTable;
use phin_vm::{ClassRef, Handle, JResult, KnownField, LoaderRef, MethodRef, Obj, Reference, Thread};
use phin_vm::{classes, errors, natives, vm};

use super::start::{Occasion, append_to_class_path, start};
use super::transform::{Round, transform_again};
use super::{AGENTS, Agent, IMPLEMENTATION};

const DEFINITION: &str = "java/lang/instrument/ClassDefinition";
static DEFINED_CLASS: KnownField<Reference> = KnownField::new(DEFINITION, "mClass");
static DEFINING_BYTES: KnownField<Reference> = KnownField::new(DEFINITION, "mClassFile");

pub(crate) static NATIVES: &[&NativeTable] = &[&natives! { IMPLEMENTATION;
    leaf "isModifiableClass0" "(JLjava/lang/Class;)Z" =>
        |_: Obj<'_>, _: i64, class: Obj<'_>| class.mirrored_class().is_modifiable();
    leaf "isRetransformClassesSupported0" "(J)Z" =>
        |_: Obj<'_>, agent: i64| Agent::with(agent, |agent| agent.can_retransform) == Some(true);
    leaf "setHasTransformers" "(JZ)V" =>
        |_: Obj<'_>, agent: i64, has: bool| set_has_transformers(agent, Round::Ordinary, has);
    leaf "setHasRetransformableTransformers" "(JZ)V" =>
        |_: Obj<'_>, agent: i64, has: bool| set_has_transformers(agent, Round::Retransforming, has);
    leaf "getObjectSize0" "(JLjava/lang/Object;)J" => |_: Obj<'_>, _: i64, object: Obj<'_>| object.size() as i64;
    entry "retransformClasses0" "(J[Ljava/lang/Class;)V" => retransform;
    entry "redefineClasses0" "(J[Ljava/lang/instrument/ClassDefinition;)V" => redefine;
    entry "getAllLoadedClasses0" "(J)[Ljava/lang/Class;" => loaded_classes;
    entry "getInitiatedClasses0" "(JLjava/lang/ClassLoader;)[Ljava/lang/Class;" => initiated_classes;
    entry "appendToClassLoaderSearch0" "(JLjava/lang/String;Z)V" => append_to_search;
    entry "setNativeMethodPrefixes" "(J[Ljava/lang/String;Z)V" => set_prefixes;
    entry "jarFile" "(J)Ljava/lang/String;" => jar_of;
    entry "loadAgent0" "(Ljava/lang/String;)V" => start_launcher_agent;
}];

fn set_has_transformers(agent: i64, round: Round, has: bool) {
    Agent::with(agent, |agent| agent.has_transformers[round as usize] = has);
}

fn jar_of(t: &mut Thread, _: Handle, agent: i64) -> JResult<Handle> {
    let jar = Agent::with(agent, |agent| agent.jar.clone());
    jar.map_or(Ok(Handle::NULL), |jar| crate::system::platform_string(t, jar.as_os_str()))
}

fn start_launcher_agent(t: &mut Thread, jar: Handle) -> JResult<()> {
    let jar = t.get(jar).to_rust_string();
    start(t, Occasion::ExecutableJar, Path::new(&jar), Some("".as_ref())).map_err(|failure| failure.into_thrown(t))
}

fn retransform(t: &mut Thread, _: Handle, _: i64, classes: Handle) -> JResult<()> {
    let requests = elements(t, classes)?.into_iter().map(|mirror| (t.class_of_mirror(mirror), None)).collect();
    replace(t, requests)
}

fn redefine(t: &mut Thread, _: Handle, _: i64, definitions: Handle) -> JResult<()> {
    let requests = elements(t, definitions)?.into_iter().map(|definition| {
        let [class, bytes] = [&DEFINED_CLASS, &DEFINING_BYTES].map(|field| t.get(definition).reference(field));
        (class.mirrored_class(), Some(bytes.elements::<u8>().to_vec()))
    });
    let requests = requests.collect();
    replace(t, requests)
}

/// Handles to the elements of an array, none of which may be null.
fn elements(t: &mut Thread, array: Handle) -> JResult<Vec<Handle>> {
    let all = (0..t.get(array).length()).map(|index| t.handle(t.get(array).element(index)).non_null());
    all.collect::<Option<_>>().ok_or_else(|| t.throw_null_pointer())
}

/// Changes all of the classes or none. Those without new bytes are retransformed.
fn replace(t: &mut Thread, requests: Vec<(ClassRef, Option<Vec<u8>>)>) -> JResult<()> {
    if requests.iter().any(|request| !request.0.is_modifiable()) {
        return Err(t.throw_with("java/lang/instrument/UnmodifiableClassException", None, Handle::NULL));
    }
    let prepare = |(class, bytes): (ClassRef, Option<Vec<u8>>)| {
        let first = if bytes.is_some() { Round::Ordinary } else { Round::Retransforming };
        t.scope(|t| {
            let new = transform_again(t, class, bytes.unwrap_or_else(|| class.retransformation_base()), first);
            t.prepare_redefinition(class, new)
        })
    };
    let redefinitions: Vec<Redefinition> = requests.into_iter().map(prepare).collect::<JResult<_>>()?;
    t.redefine(redefinitions);
    Ok(())
}

fn loaded_classes(t: &mut Thread, _: Handle, _: i64) -> JResult<Handle> {
    let all = vm().metadata.units().into_iter().flat_map(|unit| unit.classes());
    // A unit also holds the classes whose definitions have failed.
    let is_defined = |class: &ClassRef| class.is_hidden() || class.loader().lookup(class.name()) == Some(*class);
    mirrors_with_arrays(t, all.filter(|class| class.file().is_some()).filter(is_defined).collect())
}

fn initiated_classes(t: &mut Thread, _: Handle, _: i64, loader: Handle) -> JResult<Handle> {
    mirrors_with_arrays(t, LoaderRef::of(t.get(loader)).initiated_classes())
}

/// The classes, with the array classes of these and of the primitive types.
fn mirrors_with_arrays(t: &mut Thread, elements: Vec<ClassRef>) -> JResult<Handle> {
    let primitives =
        b"ZBCSIJFD".map(|letter| ClassRef::primitive_array(phin_classfile::descriptor::Kind::of(&[letter])));
    let with_arrays = |element| std::iter::successors(Some(element), |class: &ClassRef| class.known_array_class());
    // The handles come first, since making the array may unload classes.
    let all = elements.into_iter().chain(primitives).flat_map(with_arrays);
    let mirrors: Vec<_> = all.filter_map(|class| t.mirror(class).non_null()).collect();
    let class = classes::CLASS.load(t)?;
    t.new_object_array(class, mirrors, |_, mirror| Ok(mirror))
}

fn append_to_search(t: &mut Thread, _: Handle, _: i64, jar: Handle, is_boot: bool) -> JResult<()> {
    let jar = t.get(jar).to_rust_string();
    if t.blocking(|| phin_classpath::Jar::open(Path::new(&jar)).is_err()) {
        return Err(t.throw_with(errors::ILLEGAL_ARGUMENT, None, Handle::NULL));
    }
    if !is_boot {
        return append_to_class_path(t, jar.as_ref());
    }
    vm().loaders.append_to_boot_path(Path::new(&jar));
    Ok(())
}

fn set_prefixes(t: &mut Thread, _: Handle, agent: i64, prefixes: Handle, can_retransform: bool) -> JResult<()> {
    let prefixes = t.get(prefixes);
    let prefixes = (0..prefixes.length()).filter_map(|index| prefixes.element(index).non_null()).map(Obj::to_mutf8);
    let prefixes = prefixes.collect();
    Agent::with(agent, |agent| agent.native_prefixes[usize::from(can_retransform)] = prefixes);
    Ok(())
}

/// The name of the wrapper, if an agent has renamed this native method in order to wrap it. The function has that name.
pub(crate) fn unprefixed_name(method: MethodRef) -> Option<&'static [u8]> {
    let agents = AGENTS.lock();
    let prefixes = agents.iter().flat_map(|agent| agent.native_prefixes.iter().flatten());
    let name = prefixes.rev().fold(method.name(), |name, prefix| name.strip_prefix(&**prefix).unwrap_or(name));
    let wrapper = phin_link::lookup_method(method.class(), &MemberKey::new(name, method.descriptor()))?;
    (!MethodRef::of(wrapper).flags().is_native()).then_some(name)
}
