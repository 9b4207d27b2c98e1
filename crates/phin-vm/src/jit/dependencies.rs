//! What optimised code assumes about the class hierarchy and call sites, and breaking the code when that changes.
//!
//! A change is made first and checked afterwards, under the registry's lock; code is checked and registered under the
//! same lock. So whichever comes second sees the other.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use phin_opt::runtime::{Dependency, ObjectId};
use rustc_hash::FxHashMap;

use super::Jit;
use super::code::Code;
use super::frames::OptimisedFrame;
use super::view::{class_of, method_of};
use crate::execution::FrameKind;
use crate::thread::World;
use crate::{ClassRef, Handle, KnownField, MethodRef, Reference, Thread, vm};

static TARGET: KnownField<Reference> = KnownField::new("java/lang/invoke/CallSite", "target");

/// A search for overriding methods gives up after this many classes.
const MOST_SUBCLASSES: usize = 500;

#[derive(Clone, Copy)]
pub(super) enum Assumption {
    UniqueTarget {
        class: ClassRef,
        method: MethodRef,
        target: MethodRef,
    },
    /// Indices of the code's objects.
    CallSiteTarget {
        site: u32,
        target: u32,
    },
}

impl Assumption {
    /// Adds the objects that it names to `objects`.
    pub fn of(dependency: Dependency, objects: &mut Vec<ObjectId>) -> Assumption {
        match dependency {
            Dependency::UniqueTarget { class, method, target } => Assumption::UniqueTarget {
                class: class_of(class),
                method: method_of(method),
                target: method_of(target),
            },
            Dependency::CallSiteTarget { site, target } => {
                objects.extend([site, target]);
                Assumption::CallSiteTarget { site: objects.len() as u32 - 2, target: objects.len() as u32 - 1 }
            }
        }
    }

    /// `None` stands for all call sites.
    fn subject(self) -> Option<ClassRef> {
        if let Assumption::UniqueTarget { class, .. } = self { Some(class) } else { None }
    }
}

/// The method that a call selects for every instance of `class`.
pub(super) fn unique_target(class: ClassRef, method: MethodRef) -> Option<MethodRef> {
    // `Object` does not know its subclasses.
    class.superclass()?;
    if class.is_array() {
        return method.select(class).ok();
    }
    let key = method.declaration().key();
    let (mut work, mut unique) = (vec![(class, None)], None);
    for _ in 0..MOST_SUBCLASSES {
        let Some((class, inherited)) = work.pop() else { return unique };
        // Only a declaration can hide a method of a class, but a new interface can displace a default method.
        let still_applies = |selected: &MethodRef| {
            !selected.class().is_interface() && class.file().is_some_and(|file| file.find_method_by_key(&key).is_none())
        };
        let selected = inherited.filter(still_applies).or_else(|| method.select(class).ok());
        if class.is_instantiable() && *unique.get_or_insert(selected?) != selected? {
            return None;
        }
        work.extend(class.direct_subtypes().into_iter().map(|subclass| (subclass, selected)));
    }
    None
}

fn call_sites_hold(t: &Thread, code: &Code) -> bool {
    code.assumptions.iter().all(|&assumption| match assumption {
        Assumption::CallSiteTarget { site, target } => {
            code.object(t, site).reference(&TARGET) == code.object(t, target)
        }
        Assumption::UniqueTarget { .. } => true,
    })
}

/// The code that assumes something of each subject.
#[derive(Default)]
pub(super) struct Dependents(FxHashMap<Option<ClassRef>, Vec<Arc<Code>>>);

impl Dependents {
    /// Refuses code whose assumptions no longer hold. It was begun at this version of the hierarchy.
    pub fn add(&mut self, t: &Thread, code: &Arc<Code>, hierarchy_version: usize) -> bool {
        let is_current = hierarchy_version == vm().jit.hierarchy_version.load(SeqCst);
        let target_holds = |&assumption: &Assumption| match assumption {
            Assumption::UniqueTarget { class, method, target } => {
                is_current || unique_target(class, method) == Some(target)
            }
            Assumption::CallSiteTarget { .. } => true,
        };
        if !code.assumptions.iter().all(target_holds) || !call_sites_hold(t, code) {
            return false;
        }
        for assumption in &code.assumptions {
            let codes = self.0.entry(assumption.subject()).or_default();
            if codes.last().is_none_or(|last| !Arc::ptr_eq(last, code)) {
                codes.push(code.clone());
            }
        }
        true
    }

    pub fn remove(&mut self, code: &Arc<Code>) {
        for subject in code.assumptions.iter().map(|assumption| assumption.subject()) {
            if let Some(codes) = self.0.get_mut(&subject) {
                codes.retain(|other| !Arc::ptr_eq(other, code));
                if codes.is_empty() {
                    self.0.remove(&subject);
                }
            }
        }
    }

    fn of(&self, subject: Option<ClassRef>) -> impl Iterator<Item = &Arc<Code>> {
        self.0.get(&subject).into_iter().flatten().filter(|code| !code.broken.load(Relaxed))
    }
}

impl Jit {
    /// `class` has joined the hierarchy, and has no instances yet.
    pub(crate) fn class_defined(&self, t: &mut Thread, class: ClassRef) {
        self.hierarchy_version.fetch_add(1, SeqCst);
        self.keyed_classes.note(class);
        if !class.is_instantiable() {
            return;
        }
        self.break_code(t, |_, dependents| {
            // Much code assumes the same few things.
            let mut selections = FxHashMap::default();
            let mut fails = |&assumption: &Assumption| match assumption {
                Assumption::UniqueTarget { class: above, method, target } => {
                    class.is_subtype_of(above)
                        && *selections.entry(method).or_insert_with(|| method.select(class).ok()) != Some(target)
                }
                Assumption::CallSiteTarget { .. } => false,
            };
            let affected = class.lineage().flat_map(|above| dependents.of(Some(above)));
            affected.filter(|code| code.assumptions.iter().any(&mut fails)).cloned().collect()
        });
    }

    /// The target of a `java.lang.invoke.CallSite` has been changed.
    pub fn call_site_changed(&self, t: &mut Thread, _call_site: Handle) {
        self.break_code(t, |t, dependents| {
            dependents.of(None).filter(|code| !call_sites_hold(t, code)).cloned().collect()
        });
    }

    /// The marking is done with the world stopped, so that no other thread takes it as done too early.
    fn break_code(&self, t: &mut Thread, failed: impl Fn(&Thread, &Dependents) -> Vec<Arc<Code>>) {
        let Some(optimiser) = self.started() else { return };
        if failed(t, &optimiser.registry.lock().dependents).is_empty() {
            return;
        }
        t.stop_the_world(|t, world| self.mark_broken(world, &failed(t, &optimiser.registry.lock().dependents)));
    }

    /// Until the first redefinition, code does not list what it has inlined, so that one breaks all of it.
    pub(crate) fn classes_redefined(&self, world: &World, classes: &[ClassRef]) {
        self.redefinitions.fetch_add(1, Relaxed);
        self.rewrites_constants.lock().retain(|class, _| !classes.contains(class));
        let Some(optimiser) = self.started() else { return };
        let mut codes = optimiser.registry.lock().codes.clone();
        codes.retain(|code| code.holders.is_empty() || code.holders.iter().any(|holder| classes.contains(holder)));
        self.mark_broken(world, &codes);
    }

    fn mark_broken(&self, world: &World, codes: &[Arc<Code>]) {
        for code in codes {
            self.log(format_args!("broken {:?}", code.method));
            code.broken.store(true, Relaxed);
            code.retire();
        }
        let frames = world.threads.iter().flat_map(|thread| thread.frames(world));
        let optimised =
            frames.filter(|frame| matches!(frame.kind, FrameKind::Optimised)).map(|frame| OptimisedFrame::of(&frame));
        optimised.filter(|frame| frame.code.broken.load(Relaxed)).for_each(|frame| frame.trap_on_return());
    }
}
