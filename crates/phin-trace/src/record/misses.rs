//! Searches that may come to nothing without an error: for classes, and for providers of services.
//!
//! The VM sees its own requests fail. Of a direct call to `loadClass` it sees only the beginning, and the
//! `ClassNotFoundException` being caught outside the loaders.

use std::ops::ControlFlow::{Break, Continue};

use phin_classfile::descriptor::external_name;
use phin_vm::{ClassRef, LoaderRef, Obj, Thread};

use super::faults::Family;
use super::{Miss, Recording, library, now};
use crate::report::{LoaderId, ThreadId};

const LAUNCHER: &[u8] = b"sun/launcher/LauncherHelper";
const MOST_MISSES: usize = 50_000;
const MOST_SOUGHT: usize = 16;
const FRAMES_OF_A_MISS: usize = 12;

impl Recording {
    pub(super) fn seek(&mut self, t: &Thread, thread: ThreadId, loader: LoaderRef, name: &[u8]) {
        if self.threads[thread].sought.iter().all(|(sought, _)| **sought != *name) {
            let (loader, sought) = (self.loader(t, loader), &mut self.threads[thread].sought);
            if sought.len() == MOST_SOUGHT {
                sought.remove(0);
            }
            sought.push((name.into(), loader));
        }
    }

    pub(super) fn stop_seeking(&mut self, thread: ThreadId, name: &[u8]) {
        self.threads[thread].sought.retain(|(sought, _)| **sought != *name);
    }

    pub(super) fn fail_to_find(&mut self, t: &Thread, thread: ThreadId, loader: LoaderRef, name: &[u8], threw: bool) {
        if loader.is_boot() {
            return;
        }
        let id = self.loader(t, loader);
        self.threads[thread].sought.retain(|(sought, first)| **sought != *name || *first != id);
        // A loader that asks another through `Class.forName` is only delegating.
        let asker = t.walk_stack(|frame| match frame.method.class() {
            class if class.name() == b"java/lang/Class" => Continue(()),
            class => Break(class),
        });
        let is_delegation = asker.is_some_and(|asker| library::extends(asker, b"java/lang/ClassLoader"));
        if !is_delegation && (!threw || Family::of(t.pending_exception()) == Some(Family::NotFound)) {
            self.miss(t, id, external_name(name));
        }
    }

    pub(super) fn catch_not_found(&mut self, t: &Thread, thread: ThreadId, exception: Obj<'_>) {
        let (name, sought) = (library::message(exception), &mut self.threads[thread].sought);
        if let Some(at) = sought.iter().position(|(sought, _)| external_name(sought) == name) {
            let (_, loader) = sought.remove(at);
            self.miss(t, loader, name);
        }
    }

    fn miss(&mut self, t: &Thread, loader: LoaderId, name: String) {
        let key = (loader, name);
        if self.misses.len() == MOST_MISSES {
            self.note("too many classes were not found for all of them to be looked into");
        } else if self.misses.insert(key.clone()) {
            let mut frames = Vec::new();
            t.walk_stack(|frame| {
                frames.extend((!frames.is_empty() || !library::is_machinery(frame.method.class())).then_some(frame));
                if frames.len() == FRAMES_OF_A_MISS { Break(()) } else { Continue(()) }
            });
            let is_fatal = frames.first().is_some_and(|frame| frame.method.class().name() == LAUNCHER);
            let stack = self.sites(t, frames);
            self.found.misses.push(Miss { at: now(), name: key.1, loader, stack, is_fatal });
        }
    }

    pub(super) fn seek_service(&mut self, t: &Thread, service: ClassRef) {
        let Some(service) = service.file().map(|_| self.class(t, service)) else { return };
        if self.found.services.iter().all(|&(known, _)| known != service) {
            let site =
                self.caller(t, |frame, depth| depth > 0 && frame.method.class().name() != b"java/util/ServiceLoader");
            self.found.services.push((service, site));
        }
    }
}
