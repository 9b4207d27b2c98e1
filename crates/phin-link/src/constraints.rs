//! Loading constraints (JVMS 5.3.4): promises that two loaders will mean the same class by a name.
//!
//! For each name, a loader is either pinned to a class or tied to other loaders, none of which is pinned. Pinning one
//! pins all that it is tied to. Loaders that have both loaded the name can never change, and need no entry.

use std::hash::Hash;

use phin_classfile::descriptor::{class_name, dimensions, parameters};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Class, Linker};

/// The constraints of one VM, over loader ids `L` and class handles `C`. It keeps neither alive: see
/// [`purge`](Self::purge). One lock must cover a call and the reading or recording of loaded classes that goes with it.
#[derive(Debug)]
pub struct LoaderConstraints<L, C> {
    names: FxHashMap<Box<[u8]>, Bindings<L, C>>,
}

/// A loader may not load a class, since it is bound to `expected`.
/// See [`LinkProblem::LoadConstraint`](crate::LinkProblem::LoadConstraint).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation<C> {
    pub expected: C,
}

#[derive(Debug)]
struct Bindings<L, C> {
    pinned: FxHashMap<L, C>,
    /// Symmetric.
    ties: FxHashMap<L, FxHashSet<L>>,
}

impl<L, C> Default for LoaderConstraints<L, C> {
    fn default() -> Self {
        Self { names: FxHashMap::default() }
    }
}

impl<L: Copy + Eq + Hash, C: Copy + Eq> LoaderConstraints<L, C> {
    /// Requires two loaders to agree on `name`. Each comes with the class that it has initiated under that name so
    /// far, if any. Returns false, and changes nothing, if they cannot agree.
    #[must_use]
    pub fn add(&mut self, name: &[u8], a: (L, Option<C>), b: (L, Option<C>)) -> bool {
        let bindings = self.names.get(name);
        let bound = |(loader, loaded): (L, Option<C>)| loaded.or_else(|| bindings?.pinned.get(&loader).copied());
        match (bound(a), bound(b)) {
            (Some(first), Some(second)) => return first == second,
            (Some(class), None) => self.bindings(name).pin(b.0, class),
            (None, Some(class)) => self.bindings(name).pin(a.0, class),
            (None, None) => {
                let ties = &mut self.bindings(name).ties;
                ties.entry(a.0).or_default().insert(b.0);
                ties.entry(b.0).or_default().insert(a.0);
            }
        }
        true
    }

    /// To be called just before `loader` is recorded as a defining or initiating loader of `class`.
    pub fn check_load(&mut self, name: &[u8], loader: L, class: C) -> Result<(), Violation<C>> {
        let Some(bindings) = self.names.get_mut(name) else { return Ok(()) };
        match bindings.pinned.get(&loader) {
            Some(&expected) if expected != class => return Err(Violation { expected }),
            None if bindings.ties.contains_key(&loader) => bindings.pin(loader, class),
            _ => {}
        }
        Ok(())
    }

    /// Forgets unloaded loaders and classes. No object can pass through a dead loader's code, so ties through it end.
    pub fn purge(&mut self, loader_is_dead: impl Fn(L) -> bool, class_is_dead: impl Fn(C) -> bool) {
        self.names.retain(|_, Bindings { pinned, ties }| {
            pinned.retain(|&loader, &mut class| !loader_is_dead(loader) && !class_is_dead(class));
            ties.retain(|&loader, others| {
                others.retain(|&other| !loader_is_dead(other));
                !loader_is_dead(loader) && !others.is_empty()
            });
            !(pinned.is_empty() && ties.is_empty())
        });
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    fn bindings(&mut self, name: &[u8]) -> &mut Bindings<L, C> {
        let empty = || Bindings { pinned: FxHashMap::default(), ties: FxHashMap::default() };
        self.names.entry(name.into()).or_insert_with(empty)
    }
}

impl<L: Copy + Eq + Hash, C: Copy> Bindings<L, C> {
    fn pin(&mut self, loader: L, class: C) {
        let mut pending = Vec::new();
        let mut next = Some(loader);
        while let Some(loader) = next {
            self.pinned.insert(loader, class);
            pending.extend(self.ties.remove(&loader).into_iter().flatten());
            next = pending.pop();
        }
    }
}

/// Constrains the loaders of `a` and `b` on each class in a field or method descriptor. The error is the type that
/// they disagree on, as a `CONSTANT_Class` would spell it.
#[inline]
pub(crate) fn constrain_descriptor<'d, C: Class>(
    linker: &mut impl Linker<C>,
    descriptor: &'d [u8],
    a: C,
    b: C,
) -> Result<(), &'d [u8]> {
    if a.same_loader(b) {
        return Ok(());
    }
    match constrained_types(descriptor).find(|(_, element)| !linker.constrain(element, a, b)) {
        Some((disputed, _)) => Err(disputed),
        None => Ok(()),
    }
}

/// Each reference type of a descriptor with its element class. Only the JDK's loaders may define classes in `java.*`,
/// so no loaders can disagree on those, and they are left out.
pub(crate) fn constrained_types(descriptor: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut unread = descriptor.starts_with(b"(").then(|| parameters(descriptor));
    let mut field = unread.is_none().then_some(descriptor);
    let types = std::iter::from_fn(move || {
        field.take().or_else(|| unread.as_mut()?.next()).or_else(|| Some(unread.take()?.return_type()))
    });
    types.filter_map(|descriptor| {
        let element = class_name(&descriptor[dimensions(descriptor)..]).filter(|name| !name.starts_with(b"java/"))?;
        Some((class_name(descriptor)?, element))
    })
}
