//! Which code can run, and under which guards.
//!
//! This is rapid type analysis: a virtual call reaches the method selected for each class that reachable code
//! instantiates. Every node of the graph holds what *all* paths to it tolerate. That set only shrinks, and a node is
//! visited again when it does, so the work is linear in the edges. A fault is a node like any other.

mod catches;
mod probes;
mod roots;
mod sites;

use std::collections::VecDeque;
use std::rc::Rc;

use phin_link::{Class as _, Dispatch};
use rustc_hash::{FxHashMap, FxHashSet};

use self::probes::Probes;
pub(super) use self::probes::{Clue, is_helper};
pub(super) use self::roots::MAIN;
use self::sites::Resolutions;
use super::class::{Class, MethodId, method_of, number_of, slot};
pub(super) use super::execution::Event;
use super::execution::is_in_every_lambda;
use super::fault::{Fault, Outcome, broken_rule};
use super::guard::Guard;
use super::scout::{Hint, Hints};
use super::world::World;

pub(super) type NodeId = u32;

pub(super) enum Meaning<'w> {
    /// Why the check starts here.
    EntryPoint(String),
    Event(Event<'w>),
    Fault(Rc<Fault<'w>>),
}

pub(super) struct Node<'w> {
    pub meaning: Meaning<'w>,
    /// The node and instruction on the least guarded path here.
    parent: Option<(NodeId, u16)>,
    edges: Vec<Edge>,
    is_expanded: bool,
    is_queued: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    via: Via,
}

#[derive(Clone, Copy)]
enum Via {
    /// An instruction, with an index into the graph's `site_guards`.
    Site { bci: u16, guard: u32 },
    /// A selection needs both a call and an instance. It is an edge of each, which names the other here.
    Partner(NodeId),
}

/// Where edges start.
#[derive(Clone, Copy)]
struct Site {
    node: NodeId,
    bci: u16,
    guard: Guard,
}

impl Site {
    fn of(node: NodeId) -> Self {
        Self { node, bci: 0, guard: Guard::NONE }
    }

    fn under(self, guard: Guard) -> Self {
        Self { guard: self.guard | guard, ..self }
    }
}

/// The nodes of a class or method, each as one more than its id, or zero.
type NodesOf = [u32; 3];

#[derive(Default)]
struct Receivers<'w> {
    instances: Vec<(NodeId, Class<'w>)>,
    calls: Vec<(NodeId, MethodId<'w>)>,
}

pub(super) struct Graph<'w> {
    pub world: World<'w>,
    pub hints: Hints<'w>,
    pub nodes: Vec<Node<'w>>,
    /// By node. They lie apart from the rest, since most edges need to see no more of their target.
    guards: Vec<Guard>,
    /// Starts with [`Guard::NONE`], which most sites have.
    site_guards: Vec<Guard>,
    /// Gathers the edges of a method, so that they are allocated once.
    spare_edges: Vec<Edge>,
    pub methods_read: usize,
    /// The packages in which a probe has failed: the program knows that they may be absent.
    pub probed_packages: FxHashSet<Box<[u8]>>,
    /// By the number of a class or method.
    events: Vec<NodesOf>,
    /// The calls that name a subtype of the method's class, by the numbers of both.
    inherited_calls: FxHashMap<(u32, u32), u32>,
    /// By supertype.
    receivers: FxHashMap<Class<'w>, Receivers<'w>>,
    /// Each functional interface with the name of a method that a lambda implements.
    lambda_methods: FxHashSet<(Class<'w>, &'w [u8])>,
    probes: Probes<'w>,
    resolutions: Resolutions,
    /// Unguarded nodes go first, so that most are visited once, and by a shortest path.
    queues: [VecDeque<NodeId>; 2],
    /// While it is set, nodes that tolerate absent classes wait here.
    postponed: Option<Vec<NodeId>>,
    /// Whether to follow code that a failed probe disables.
    follows_disabled: bool,
}

impl<'w> Graph<'w> {
    pub fn new(world: World<'w>, hints: Hints<'w>, follows_disabled: bool) -> Self {
        let (nodes, probed_packages, events, receivers, lambda_methods, probes, resolutions, queues) =
            Default::default();
        Self {
            world,
            hints,
            nodes,
            guards: Vec::new(),
            site_guards: vec![Guard::NONE],
            spare_edges: Vec::new(),
            inherited_calls: FxHashMap::default(),
            methods_read: 0,
            probed_packages,
            events,
            receivers,
            lambda_methods,
            probes,
            resolutions,
            queues,
            postponed: None,
            follows_disabled,
        }
    }

    /// Runs to a fixed point. `progress` hears how many classes and methods have been read.
    pub fn run(&mut self, progress: &mut dyn FnMut(usize, usize)) {
        while let Some(id) =
            self.queues.iter_mut().find_map(VecDeque::pop_front).filter(|_| self.world.exceeded.is_none())
        {
            if let Some(postponed) = &mut self.postponed
                && self.guards[id as usize].contains(Guard::OPTIONAL)
            {
                postponed.push(id);
                continue;
            }
            if !std::mem::take(&mut self.node(id).is_queued) {
                continue;
            }
            if !std::mem::replace(&mut self.node(id).is_expanded, true) {
                self.expand(id);
                progress(self.world.classes_read, self.methods_read);
            }
            let edges = std::mem::take(&mut self.node(id).edges);
            let is_instance = matches!(self.node(id).meaning, Meaning::Event(Event::Instantiate(_)));
            edges.iter().for_each(|&edge| self.follow(id, is_instance, edge));
            self.node(id).edges = edges;
        }
    }

    /// Runs only through the code in which an absent class would count. The next `run` does the rest.
    pub fn run_where_absence_counts(&mut self, progress: &mut dyn FnMut(usize, usize)) {
        self.postponed = Some(Vec::new());
        self.run(progress);
        self.queues[1].extend(self.postponed.take().into_iter().flatten());
    }

    /// `None` until the node is reached.
    pub fn guard(&self, id: NodeId) -> Option<Guard> {
        Some(self.guards[id as usize]).filter(|&guard| guard != Guard::NO_PATH)
    }

    /// From `id` back to an entry point, with the instruction at which each node leads on.
    pub fn path_to(&self, id: NodeId) -> impl Iterator<Item = (&Meaning<'w>, usize)> {
        let (mut seen, node) = (FxHashSet::default(), |id: NodeId| &self.nodes[id as usize]);
        let steps = std::iter::successors(node(id).parent, move |&(id, _)| node(id).parent);
        steps.take_while(move |&(id, _)| seen.insert(id)).map(move |(id, bci)| (&node(id).meaning, bci.into()))
    }

    fn node(&mut self, id: NodeId) -> &mut Node<'w> {
        &mut self.nodes[id as usize]
    }

    fn follow(&mut self, from: NodeId, is_instance: bool, Edge { to, via }: Edge) {
        let (from, bci, added) = match via {
            Via::Site { bci, guard } => (from, bci, Some(self.site_guards[guard as usize])),
            // An object that is only created under a guard exists only if what the guard protects has worked.
            Via::Partner(call) if is_instance => (call, 0, self.guard(from)),
            Via::Partner(instance) => (from, 0, self.guard(instance)),
        };
        let Some(mut guard) = self.guard(from).zip(added).map(|(guard, added)| guard | added) else { return };
        if (guard & guard.one_class_away()).contains(self.guards[to as usize]) {
            return;
        }
        if let Meaning::Event(Event::Run(callee)) = self.node(to).meaning
            && !matches!(self.node(from).meaning, Meaning::Event(Event::Run(caller)) if caller.class == callee.class)
        {
            guard = guard.one_class_away();
        }
        if self.follows_disabled || !guard.contains(Guard::DISABLED) {
            self.reach(to, guard, Some((from, bci)));
        }
    }

    fn reach(&mut self, id: NodeId, guard: Guard, parent: Option<(NodeId, u16)>) {
        let common = self.guards[id as usize] & guard;
        if std::mem::replace(&mut self.guards[id as usize], common) != common {
            let node = self.node(id);
            (node.parent, node.is_queued) = (parent, true);
            self.queues[usize::from(common != Guard::NONE)].push_back(id);
        }
    }

    fn add_node(&mut self, meaning: Meaning<'w>) -> NodeId {
        self.nodes.push(Node { meaning, parent: None, edges: Vec::new(), is_expanded: false, is_queued: false });
        self.guards.push(Guard::NO_PATH);
        self.nodes.len() as NodeId - 1
    }

    fn node_of(&mut self, event: Event<'w>) -> Option<NodeId> {
        let known = match event {
            Event::Run(method) if method.class.is_jdk() => return None,
            Event::Initialise(class) | Event::Instantiate(class) if class.is_jdk() => return None,
            Event::Load(class) if !class.0.is_contested => return None,
            Event::Load(class) => &mut slot(&mut self.events, class.0.first_number)[0],
            Event::Initialise(class) => &mut slot(&mut self.events, class.0.first_number)[1],
            Event::Instantiate(class) => &mut slot(&mut self.events, class.0.first_number)[2],
            Event::Run(method) => &mut slot(&mut self.events, number_of(method))[0],
            Event::Call(named, method) if named == method.class => &mut slot(&mut self.events, number_of(method))[1],
            Event::Call(named, method) => {
                self.inherited_calls.entry((named.0.first_number as u32, number_of(method) as u32)).or_default()
            }
        };
        if *known != 0 {
            return Some(*known - 1);
        }
        *known = self.nodes.len() as u32 + 1;
        if let Event::Run(MethodId { class, index }) = event
            && let Some(loader) = class.0.loader
        {
            self.hints.give(Hint(loader, class.0.parsed, index));
        }
        Some(self.add_node(Meaning::Event(event)))
    }

    fn add_edge(&mut self, Site { node, bci, guard }: Site, to: NodeId) {
        if self.is_settled(to) {
            return;
        }
        if guard != Guard::NONE && self.site_guards.last() != Some(&guard) {
            self.site_guards.push(guard);
        }
        let guard = if guard == Guard::NONE { 0 } else { self.site_guards.len() as u32 - 1 };
        self.node(node).edges.push(Edge { to, via: Via::Site { bci, guard } });
    }

    /// Whether an unguarded path leads here, so that no other path can matter.
    fn is_settled(&self, id: NodeId) -> bool {
        self.guards[id as usize] == Guard::NONE
    }

    fn cause(&mut self, site: Site, event: Event<'w>) {
        if let Some(to) = self.node_of(event) {
            self.add_edge(site, to);
        }
    }

    /// Records that `site` meets the fault, if there is one.
    fn attempt<T>(&mut self, site: Site, outcome: Outcome<'w, T>) -> Option<T> {
        outcome
            .map_err(|fault| {
                let to = self.add_node(Meaning::Fault(fault));
                self.add_edge(site, to);
            })
            .ok()
    }

    fn expand(&mut self, id: NodeId) {
        let (Meaning::Event(event), site) = (&self.nodes[id as usize].meaning, Site::of(id)) else { return };
        match *event {
            Event::Run(method) => {
                self.node(id).edges = std::mem::take(&mut self.spare_edges);
                self.read_method(id, method);
                let edges = self.node(id).edges.clone();
                self.spare_edges = std::mem::replace(&mut self.node(id).edges, edges);
                self.spare_edges.clear();
            }
            Event::Load(class) => {
                class.direct_supertypes().for_each(|supertype| self.cause(site, Event::Load(supertype)))
            }
            Event::Initialise(class) => {
                let superclass = class.superclass().filter(|_| !class.flags().is_interface());
                for supertype in superclass.into_iter().chain(phin_link::interfaces_to_initialise(class)) {
                    self.cause(site, Event::Initialise(supertype));
                }
                self.cause(site, Event::Load(class));
                class.declared(b"<clinit>", b"()V").into_iter().for_each(|method| self.cause(site, Event::Run(method)));
            }
            Event::Instantiate(class) => {
                self.add_callbacks(site, class);
                for supertype in class.supertypes() {
                    let receivers = self.receivers.entry(supertype).or_default();
                    receivers.instances.push((id, class));
                    for call in receivers.calls.clone() {
                        self.select(supertype, call, (id, class));
                    }
                }
            }
            Event::Call(named, resolved) => {
                let receivers = self.receivers.entry(named).or_default();
                receivers.calls.push((id, resolved));
                for instance in receivers.instances.clone() {
                    self.select(named, (id, resolved), instance);
                }
                // The receiver may have been made by reflection.
                if self.world.link(resolved.class).is_ok() {
                    self.cause(site.under(Guard::OPTIONAL), Event::Run(resolved));
                }
            }
        }
    }

    /// The JDK's code is not read, so it may call whatever overrides its methods.
    fn add_callbacks(&mut self, site: Site, class: Class<'w>) {
        let inherited: Vec<_> = class.supertypes().filter(|supertype| supertype.is_jdk()).collect();
        // Their hashes rule out most methods without a look at any name.
        let mut is_inherited = [false; 1024];
        let bucket = |hash: u32| hash as usize % 1024;
        for &hash in inherited.iter().flat_map(|supertype| &supertype.0.parsed.method_hashes) {
            is_inherited[bucket(hash)] = true;
        }
        let methods = class.supertypes().filter(|supertype| !supertype.is_jdk()).flat_map(Class::methods);
        for method in methods.filter(|method| is_inherited[bucket(method.class.0.parsed.method_hashes[method.index])]) {
            let (key, flags) = (method_of(method).key(), method_of(method).flags());
            let overrides =
                |supertype: &Class<'w>| supertype.0.file.is_some_and(|file| file.find_method_by_key(&key).is_some());
            if !flags.is_static()
                && !flags.is_private()
                && key.name() != b"<init>"
                && inherited.iter().any(overrides)
                && phin_link::select(class, method, Dispatch::Virtual).is_ok_and(|selected| selected == method)
            {
                self.cause(site, Event::Run(method));
            }
        }
    }

    fn select(
        &mut self,
        named: Class<'w>,
        (call, resolved): (NodeId, MethodId<'w>),
        (instance, receiver): (NodeId, Class<'w>),
    ) {
        let dispatch = if named.flags().is_interface() { Dispatch::Interface } else { Dispatch::Virtual };
        let target = match phin_link::select(receiver, resolved, dispatch) {
            Ok(selected) => self.node_of(Event::Run(selected)),
            Err(_) if self.lambda_methods.contains(&(receiver, method_of(resolved).name())) => None,
            Err(_) if is_in_every_lambda(receiver, resolved) => None,
            Err(problem) => Some(self.add_node(Meaning::Fault(broken_rule(*problem)))),
        };
        let Some(to) = target.filter(|&to| !self.is_settled(to)) else { return };
        for (from, partner) in [(call, instance), (instance, call)] {
            self.node(from).edges.push(Edge { to, via: Via::Partner(partner) });
        }
    }
}
