//! Replacing the code of loaded classes, under the restrictions that HotSpot puts on JVMTI's `RedefineClasses`.
//!
//! Nothing that refers to a method is patched. The records of the old version stay, for the frames that are running
//! them, but their entries now lead to their successors. So resolution tables, vtables, interface caches, method
//! handles and JNI's ids all reach the new code. Only optimised code, which inlines, has to be thrown away.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};

use phin_classfile::{AccessFlags, ClassFile, CpIndex, ErrorKind, ParseOptions};
use phin_verify::{Failure, LoadingOracle};

use super::version::{Revision, Version};
use super::{ClassRef, State};
use crate::{Handle, JResult, KnownField, Thread, Thrown, errors, vm};

/// Reflection drops what it remembers of a class when this changes.
static REDEFINITIONS: KnownField<i32> = KnownField::new("java/lang/Class", "classRedefinedCount");

/// A class file that an agent has had the chance to change.
pub struct Transformed {
    pub bytes: Vec<u8>,
    /// What a retransformation must start from, if that is not `bytes`.
    pub base: Option<Box<[u8]>>,
}

/// A new version that has passed every check. The caller keeps its class loaded.
pub struct Redefinition {
    class: ClassRef,
    file: ClassFile,
    base: Option<Box<[u8]>>,
}

impl ClassRef {
    /// Whether an agent may redefine the class.
    pub fn is_modifiable(self) -> bool {
        self.file().is_some() && !self.is_hidden()
    }

    /// The bytes that a retransformation starts from.
    pub fn retransformation_base(self) -> Vec<u8> {
        self.rare().retransformation_base.as_deref().unwrap_or(Version::from(self).file().bytes()).to_vec()
    }

    pub(crate) fn set_retransformation_base(self, base: Option<Box<[u8]>>) {
        self.rare().retransformation_base = base;
    }
}

impl Thread {
    /// Parses, compares and verifies. The errors are those of `java.lang.instrument`, which give few details.
    pub fn prepare_redefinition(&mut self, class: ClassRef, new: Transformed) -> JResult<Redefinition> {
        let options = ParseOptions { expected_name: Some(class.name()), ..vm().parse_options() };
        let mut file = ClassFile::parse(new.bytes, &options).map_err(|error| {
            let message = (error.kind == ErrorKind::NoClassDefFound).then_some("class names don't match");
            self.throw_with(error.kind.class_name(), message, Handle::NULL)
        })?;
        if class.state() == State::Erroneous {
            return Err(self.throw(errors::INTERNAL, "class redefinition failed: invalid class"));
        }
        self.link(class)?;
        let order = compare(Version::from(class).file(), &file).map_err(|change| {
            self.throw(errors::UNSUPPORTED_OPERATION, format!("class redefinition failed: attempted to {change}"))
        })?;
        file.reorder_methods(&order);
        if vm().options.verify != phin_options::Verify::None && !class.is_magic_accessor() {
            let mut oracle = LoadingOracle::new(class, |name: &[u8]| self.load_class_for(class, name));
            phin_verify::verify(&file, None, &mut oracle).map_err(|failure| self.throw_unverified(failure))?;
        }
        Ok(Redefinition { class, file, base: new.base })
    }

    fn throw_unverified(&mut self, failure: Failure<Thrown>) -> Thrown {
        match failure {
            Failure::Oracle(thrown) if self.pending_is(&thrown, errors::OUT_OF_MEMORY) => return thrown,
            Failure::Oracle(thrown) => _ = self.catch(thrown),
            Failure::Refused(_) => {}
        }
        self.throw_with(errors::VERIFY, None, Handle::NULL)
    }

    /// Other threads see all of the classes change at once.
    pub fn redefine(&mut self, redefinitions: Vec<Redefinition>) {
        let classes: Vec<_> = redefinitions.iter().map(|redefinition| redefinition.class).collect();
        self.stop_the_world(|t, world| {
            vm().jit.classes_redefined(world, &classes);
            redefinitions.into_iter().for_each(Redefinition::install);
            let is_affected = |class: &ClassRef| class.lineage().any(|above| classes.contains(&above));
            let loaded = vm().metadata.units().into_iter().flat_map(|unit| unit.classes());
            for mirror in loaded.filter(is_affected).filter_map(|class| class.mirror(t).non_null()) {
                mirror.set(&REDEFINITIONS, mirror.get(&REDEFINITIONS).wrapping_add(1));
            }
        });
    }
}

impl Redefinition {
    /// The world is stopped.
    fn install(self) {
        let Redefinition { class, file, base } = self;
        class.unit.charge(file.bytes().len());
        let mut obsolete: Vec<_> = class.used_methods().collect();
        let revision = Box::new(Revision { file, methods: OnceLock::new(), constants: OnceLock::new() });
        let mut rare = class.rare();
        rare.retransformation_base = base;
        rare.revisions.push(revision);
        let revision = rare.revisions.last().expect("it has just been added");
        class.revision.store((&raw const **revision).cast_mut(), Release);
        for method in &obsolete {
            method.declared().jni_function.store(method.jni_function.load(Relaxed), Relaxed);
        }
        // Older records skip the versions in between, so that a call never takes more than one extra jump.
        rare.obsolete_methods.append(&mut obsolete);
        for method in &rare.obsolete_methods {
            method.target.store(method.declared().address() as usize, Relaxed);
            method.set_entry(vm().machine.stubs.forward);
        }
    }
}

/// Gives the index in `new` of each method of `old`, or else the first change that is not allowed.
fn compare(old: &ClassFile, new: &ClassFile) -> Result<Vec<usize>, &'static str> {
    let require = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
    let same_supertypes = old.super_name() == new.super_name() && old.interfaces().eq(new.interfaces());
    require(same_supertypes, "change superclass or interfaces")?;
    require(old.flags() == new.flags(), "change the class modifiers")?;
    require(
        relatives(old) == relatives(new) && components(old) == components(new),
        "change the class NestHost, NestMembers, Record, or PermittedSubclasses attribute",
    )?;
    let [old_fields, new_fields] = [old, new].map(|file| file.fields().map(|field| (field.flags(), field.key())));
    require(old_fields.eq(new_fields), "change the schema (add/remove fields)")?;
    require(new.methods().all(|method| old.find_method_by_key(&method.key()).is_some()), "add a method")?;
    let successors = old.methods().map(|method| {
        let index = new.find_method_by_key(&method.key()).ok_or("delete a method")?;
        // A method may become native, or cease to be.
        let same_flags = method.flags() | AccessFlags::NATIVE == new.method(index).flags() | AccessFlags::NATIVE;
        require(same_flags, "change method modifiers").map(|()| index)
    });
    successors.collect()
}

/// The names of the nest's host, of its members and of the permitted subclasses, in no particular order.
fn relatives(file: &ClassFile) -> [Vec<Option<&[u8]>>; 3] {
    let permitted = file.permitted_subclasses().into_iter().flatten();
    let lists: [Vec<CpIndex>; 3] =
        [file.nest_host().into_iter().collect(), file.nest_members().collect(), permitted.collect()];
    lists.map(|list| {
        let mut names: Vec<_> = list.into_iter().map(|index| file.class_name(index)).collect();
        names.sort_unstable();
        names
    })
}

fn components(file: &ClassFile) -> Option<Vec<[&[u8]; 2]>> {
    Some(file.record_components()?.map(|component| [component.name(), component.descriptor()]).collect())
}
