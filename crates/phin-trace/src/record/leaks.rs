//! Finds the shortest path of strong references to each loader that should be dead (JLS 12.7).

use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

use phin_classfile::descriptor::java_type;
use phin_classfile::mutf8::to_string_lossy;
use phin_vm::execution::{Frame, JavaFrame};
use phin_vm::object::Referrer;
use phin_vm::thread::World;
use phin_vm::{KnownClass, KnownField, Obj, Reference, Thread, vm};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Anchor, Leak, Recording, library};
use crate::report::{LoaderId, LoaderState, Report};

const MOST_LEAKS: usize = 20;
const MOST_LINKS: usize = 20;

const ETERNAL: &str = "a loader that is never unloaded keeps";
const REFERENCE: &str = "java/lang/ref/Reference";
static REFERENCE_CLASS: KnownClass = KnownClass::new(REFERENCE);
static WEAK_FIELDS: [KnownField<Reference>; 2] =
    [KnownField::new(REFERENCE, "referent"), KnownField::new(REFERENCE, "discovered")];

type Edge<'t> = (Referrer<'t>, Obj<'t>);

/// A loader is replaced once a later one of its kind has defined its first class and most of the others again, if it
/// has defined nothing since. Siblings that merely share libraries start with different classes.
fn successors(report: &Report) -> FxHashMap<LoaderId, LoaderId> {
    let mut defined = vec![Vec::new(); report.loaders.len()];
    let named = report.classes.iter().enumerate().filter(|(_, class)| !class.name.contains('/'));
    named.for_each(|(id, class)| defined[class.loader].push(id));
    let name = |&class: &usize| report.classes[class].name.as_str();
    let (mut latest, mut successors) = (FxHashMap::default(), FxHashMap::default());
    for (new, classes) in defined.iter().enumerate() {
        // Supertypes are defined before the class that was asked for.
        let is_asked_for = |&&class: &&usize| report.classes[class].loaded.is_some_and(|cause| cause.step.is_none());
        let Some(first) = classes.iter().find(is_asked_for) else { continue };
        let Some(old) = latest.insert((&report.loaders[new].class, name(first)), new) else { continue };
        let names: FxHashSet<_> = classes.iter().map(name).collect();
        let repeated = defined[old].iter().filter(|class| names.contains(name(class))).count();
        if 2 * repeated >= defined[old].len() && defined[old].last() < classes.first() {
            successors.insert(old, new);
        }
    }
    successors
}

impl Recording {
    pub(super) fn find_leaks(&mut self, t: &Thread, world: &World) -> Vec<Leak> {
        let (successors, mut suspects) = (successors(&self.found.report), FxHashMap::default());
        for loader in vm().loaders.all().into_iter().filter(|loader| !loader.is_built_in()) {
            let id = self.loader(t, loader);
            let state = &mut self.found.report.loaders[id].state;
            if *state == LoaderState::Live && successors.contains_key(&id) {
                *state = LoaderState::Replaced;
            }
            if *state != LoaderState::Live && !loader.unit().classes().is_empty() {
                suspects.insert(loader.object(t).word(), id);
            }
        }
        let mut leaks = Vec::new();
        // A path from a local variable is the last resort, since it tells least.
        for from_frames in [false, true] {
            let (edges, found) = search(t, world, &mut suspects, from_frames, MOST_LEAKS - leaks.len());
            for (loader, at) in found {
                let (path, anchor) = self.describe_path(t, world, &path_to(&edges[..=at]));
                leaks.push(Leak { loader, successor: successors.get(&loader).copied(), path, anchor });
            }
        }
        if leaks.len() == MOST_LEAKS && !suspects.is_empty() {
            self.note("more loaders than these may be kept alive");
        }
        leaks.sort_by_key(|leak| leak.loader);
        leaks
    }

    fn describe_path(&mut self, t: &Thread, world: &World, path: &[Edge<'_>]) -> (Vec<String>, Anchor) {
        let (mut lines, mut anchor) = (Vec::new(), Anchor::Other);
        for &(referrer, object) in path {
            let link = match referrer {
                Referrer::Field { object: holder, offset } => {
                    let field = field_name(holder, offset);
                    match field.as_str() {
                        ".threadLocals" | ".inheritableThreadLocals" => anchor = Anchor::ThreadLocal,
                        ".contextClassLoader" => anchor = Anchor::ContextLoader,
                        _ => {}
                    }
                    format!("{field} ->")
                }
                Referrer::Unit { reached_by, .. } if !reached_by.is_null() => "its class keeps".to_owned(),
                Referrer::Unit { unit, .. } => match self.find_frame(t, world, |_, frame| is_running(frame, unit)) {
                    Some(frame) => {
                        anchor = Anchor::RunningCode;
                        format!("{frame}, which keeps")
                    }
                    None => ETERNAL.to_owned(),
                },
                Referrer::Root(slot) => match self.find_frame(t, world, |slots, _| slots.contains(&slot)) {
                    Some(frame) => {
                        anchor = Anchor::LocalVariable;
                        format!("{frame}, where a local variable holds")
                    }
                    None if is_thread(object) => "the live".to_owned(),
                    None if is_permanent_class(object) => ETERNAL.to_owned(),
                    None => "a JNI reference or the VM holds".to_owned(),
                },
                Referrer::PendingList => "the collector has queued".to_owned(),
            };
            lines.push(format!("{link} {}", self.describe_object(t, object)));
        }
        // The middle of a long linked list says nothing new.
        if let more @ 2.. = lines.len().saturating_sub(MOST_LINKS) {
            lines.splice(MOST_LINKS / 2..MOST_LINKS / 2 + more, [format!("({more} more references)")]);
        }
        (lines, anchor)
    }

    fn describe_object(&mut self, t: &Thread, object: Obj<'_>) -> String {
        let (what, class) = match object.class() {
            class if class.name() == b"java/lang/Class" => ("class ".to_owned(), object.mirrored_class()),
            class if is_thread(object) => {
                (format!("thread \"{}\", a ", library::thread_name(object).unwrap_or_default()), class)
            }
            class => (String::new(), class),
        };
        let source = self.source_of(t, class.element()).map(|source| &self.found.report.sources[source]);
        let source = source.filter(|source| !source.starts_with("jrt:/")).map(|source| format!(" (from {source})"));
        format!("{what}{}{}", java_type(&class.descriptor()), source.unwrap_or_default())
    }

    /// `is_wanted` gets the addresses that a frame covers, and one of its activations.
    fn find_frame(
        &mut self,
        t: &Thread,
        world: &World,
        is_wanted: impl Fn(&Range<usize>, JavaFrame) -> bool,
    ) -> Option<String> {
        let (record, found) = world.threads.iter().find_map(|record| {
            let found = record.frames(world).try_for_each(|frame| {
                frame.activations(&mut |it| if is_wanted(&slots_of(&frame), it) { Break(it) } else { Continue(()) })
            });
            Some((record, found.break_value()?))
        })?;
        let (site, thread) = (self.site(t, found.method, found.bci), library::thread_name(record.java_thread(t)));
        Some(format!("thread \"{}\" is running {}", thread.unwrap_or_default(), self.found.report.describe_site(site)))
    }
}

fn slots_of(frame: &Frame) -> Range<usize> {
    if frame.callee_fp == 0 { 0..0 } else { frame.callee_fp..frame.fp }
}

fn is_running(frame: JavaFrame, unit: u32) -> bool {
    let own = frame.method.class().unit();
    own.id() == unit && !own.is_permanent()
}

fn is_permanent_class(object: Obj<'_>) -> bool {
    object.class().name() == b"java/lang/Class" && object.mirrored_class().unit().is_permanent()
}

fn is_thread(object: Obj<'_>) -> bool {
    library::extends(object.class(), b"java/lang/Thread")
}

/// Gives the edges that were followed, in order, and the position among them of up to `limit` suspects.
fn search<'t>(
    t: &'t Thread,
    world: &World,
    suspects: &mut FxHashMap<u64, LoaderId>,
    from_frames: bool,
    limit: usize,
) -> (Vec<Edge<'t>>, Vec<(LoaderId, usize)>) {
    let (mut edges, mut found) = (Vec::new(), Vec::new());
    let Some(reference) = REFERENCE_CLASS.lookup().filter(|_| !suspects.is_empty()) else { return (edges, found) };
    let stacks = world.threads.iter().filter_map(|record| {
        record.frames(world).map(|frame| slots_of(&frame)).filter(|it| !it.is_empty()).reduce(|a, b| a.start..b.end)
    });
    let stacks: Vec<_> = stacks.collect();
    t.walk_references(world, |referrer, object| {
        let is_strong = match referrer {
            Referrer::Root(slot) => from_frames || !stacks.iter().any(|stack| stack.contains(&slot)),
            Referrer::PendingList => false,
            Referrer::Unit { .. } => true,
            Referrer::Field { object, offset } => {
                !(WEAK_FIELDS.iter().any(|field| field.offset() == offset) && object.is_instance_of(reference))
            }
        };
        let is_followed = is_strong && !suspects.is_empty() && found.len() < limit;
        if is_followed {
            found.extend(suspects.remove(&object.word()).map(|loader| (loader, edges.len())));
            edges.push((referrer, object));
        }
        is_followed
    });
    (edges, found)
}

/// The path to the last object, from its root. A holder always comes before what it holds.
fn path_to<'t>(edges: &[Edge<'t>]) -> Vec<Edge<'t>> {
    let mut path = Vec::<Edge<'t>>::new();
    for &edge in edges.iter().rev() {
        let is_next = match path.last() {
            None => true,
            Some((Referrer::Field { object: holder, .. } | Referrer::Unit { reached_by: holder, .. }, _)) => {
                *holder == edge.1
            }
            Some(_) => break,
        };
        path.extend(is_next.then_some(edge));
    }
    path.reverse();
    path
}

/// `.name`, `static a.B.name` or `[3]`.
fn field_name(holder: Obj<'_>, offset: usize) -> String {
    let class = holder.class();
    if class.is_array() {
        return format!("[{}]", (offset - holder.element_offset(0)) / size_of::<u32>());
    }
    let mirrored = (class.name() == b"java/lang/Class").then(|| holder.mirrored_class());
    let statics = mirrored.into_iter().flat_map(|class| class.fields()).filter(|field| field.flags().is_static());
    match library::instance_fields(class).chain(statics).find(|field| field.offset() as usize == offset) {
        Some(field) if field.flags().is_static() => {
            format!("static {}.{}", field.class.external_name(), to_string_lossy(field.declaration().name()))
        }
        Some(field) => format!(".{}", to_string_lossy(field.declaration().name())),
        None => "a field of the VM's".to_owned(),
    }
}
