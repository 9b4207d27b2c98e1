//! Watching classes. Events go through a channel, because they arise where no code of the program may run.

use std::sync::mpsc::Sender;

use phin_vm::Thread;
use phin_vm::observer::{self, Activity, Detail, Milestone, Observer};

/// What has happened to the class with this name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Loaded(String),
    Initialising(String),
    Unloaded(String),
}

struct Watcher(Sender<Event>);

pub(crate) fn watch(sender: Sender<Event>) {
    observer::install(Box::leak(Box::new(Watcher(sender))), Detail::Failures);
}

impl Observer for Watcher {
    fn observe(&self, event: phin_vm::Event<'_>) {
        // The program may have dropped the receiver.
        _ = self.0.send(match event {
            phin_vm::Event::ClassLoaded { class, .. } => Event::Loaded(class.external_name()),
            phin_vm::Event::ClassInitialising(class) => Event::Initialising(class.external_name()),
            phin_vm::Event::ClassUnloaded(class) => Event::Unloaded(class.external_name()),
            _ => return,
        });
    }

    fn follow(&self, _: &Thread, _: Activity<'_>) {}

    fn pause(&self, _: &mut Thread, _: Milestone) {}
}
