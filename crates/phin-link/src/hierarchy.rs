//! Walks over supertypes. Each visits a type once and keeps its stack on the heap, whatever the hierarchy's shape.

use std::iter;

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use crate::Class;

/// `class`, then its superclasses.
#[inline]
pub fn ancestry<C: Class>(class: C) -> impl Iterator<Item = C> {
    iter::successors(Some(class), |class| class.superclass())
}

/// What [`Class::all_interfaces`] answers for a class with these direct supertypes: the superclass's interfaces,
/// then each direct superinterface after its own.
pub fn all_interfaces_of<C: Class>(superclass: Option<C>, direct: impl IntoIterator<Item = C>) -> Vec<C> {
    let mut all = Distinct::new();
    superclass.into_iter().flat_map(C::all_interfaces).for_each(|interface| _ = all.insert(interface));
    for interface in direct {
        interface.all_interfaces().chain([interface]).for_each(|interface| _ = all.insert(interface));
    }
    all.list.into_vec()
}

/// The superinterfaces to initialise after the superclass and before `class`, in order (JVMS 5.5, step 7).
pub fn interfaces_to_initialise<C: Class>(class: C) -> impl Iterator<Item = C> {
    let mut order = SmallVec::<[C; 8]>::new();
    if !class.flags().is_interface() {
        depth_first(class, C::interfaces, |step| {
            if let Step::Leave(interface) = step
                && interface != class
                && interface.declares_default_methods()
            {
                order.push(interface);
            }
        });
    }
    order.into_iter()
}

/// `root` and all that `parents` reaches from it, each before its parents.
pub(crate) fn preorder<C: Class, I: Iterator<Item = C>>(root: C, parents: impl Fn(C) -> I) -> Vec<C> {
    let mut order = Vec::new();
    depth_first(root, parents, |step| {
        if let Step::Enter(class) = step {
            order.push(class);
        }
    });
    order
}

enum Step<C> {
    Enter(C),
    Leave(C),
}

fn depth_first<C: Class, I: Iterator<Item = C>>(root: C, parents: impl Fn(C) -> I, mut visit: impl FnMut(Step<C>)) {
    let mut seen = Distinct::new();
    let mut path: SmallVec<[(C, I); 8]> = smallvec![(root, parents(root))];
    visit(Step::Enter(root));
    while let Some((class, unvisited)) = path.last_mut() {
        if let Some(parent) = unvisited.find(|&parent| seen.insert(parent)) {
            visit(Step::Enter(parent));
            path.push((parent, parents(parent)));
        } else {
            visit(Step::Leave(*class));
            path.pop();
        }
    }
}

const LARGEST_SCANNED: usize = 16;

/// A set in order of insertion, which is hashed only once it is large.
struct Distinct<C> {
    list: SmallVec<[C; LARGEST_SCANNED]>,
    index: FxHashSet<C>,
}

impl<C: Class> Distinct<C> {
    fn new() -> Self {
        Self { list: SmallVec::new(), index: FxHashSet::default() }
    }

    fn insert(&mut self, class: C) -> bool {
        let is_new = if self.list.len() < LARGEST_SCANNED {
            !self.list.contains(&class)
        } else {
            if self.index.is_empty() {
                self.index.extend(&self.list);
            }
            self.index.insert(class)
        };
        if is_new {
            self.list.push(class);
        }
        is_new
    }
}
