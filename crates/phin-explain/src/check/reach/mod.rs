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
use self::sites::Resolutions;
use super::class::{Class, MethodId, method_of};
use super::errors::Guard;
use super::fault::{Fault, Outcome, broken_rule};
use super::world::World;

pub(super) type NodeId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Event<'w> {
    Run(MethodId<'w>),
    /// Tracked only for classes that are contested.
    Load(Class<'w>),
    Initialise(Class<'w>),
    /// For an interface, the instance is a lambda.
    Instantiate(Class<'w>),
    /// A virtual call of `resolved`, through a reference that names the class.
    Call(Class<'w>, MethodId<'w>),
}

pub(super) enum Meaning<'w> {
    /// Why the check starts here.
    EntryPoint(String),
    Event(Event<'w>),
    Fault(Rc<Fault<'w>>),
}

pub(super) struct Node<'w> {
    pub meaning: Meaning<'w>,
    /// `None` until it is reached.
    pub guard: Option<Guard>,
    /// The node and instruction on the least guarded path here.
    pub parent: Option<(NodeId, usize)>,
    edges: Vec<Edge>,
    is_expanded: bool,
    is_queued: bool,
}

#[derive(Clone, Copy)]
struct Edge {
    to: NodeId,
    bci: usize,
    guard: Guard,
    /// A selection needs both a call and an instance. It is an edge of each, which names the other here.
    partner: Option<NodeId>,
}

/// Where edges start.
#[derive(Clone, Copy)]
struct Site {
    node: NodeId,
    bci: usize,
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

#[derive(Default)]
struct Receivers<'w> {
    instances: Vec<(NodeId, Class<'w>)>,
    calls: Vec<(NodeId, MethodId<'w>)>,
}

pub(super) struct Graph<'w> {
    pub world: World<'w>,
    pub nodes: Vec<Node<'w>>,
    pub methods_read: usize,
    /// The packages in which a probe has failed: the program knows that they may be absent.
    pub probed_packages: FxHashSet<Box<[u8]>>,
    events: FxHashMap<Event<'w>, NodeId>,
    /// By supertype.
    receivers: FxHashMap<Class<'w>, Receivers<'w>>,
    /// Each functional interface with the name of a method that a lambda implements.
    lambda_methods: FxHashSet<(Class<'w>, &'w [u8])>,
    probes: Probes<'w>,
    resolutions: Resolutions,
    /// Unguarded nodes go first, so that most are visited once, and by a shortest path.
    queues: [VecDeque<NodeId>; 2],
    /// Whether to follow code that a failed probe disables.
    follows_disabled: bool,
}

impl<'w> Graph<'w> {
    pub fn new(world: World<'w>, follows_disabled: bool) -> Self {
        let (nodes, probed_packages, events, receivers, lambda_methods, probes, resolutions, queues) =
            Default::default();
        Self {
            world,
            nodes,
            methods_read: 0,
            probed_packages,
            events,
            receivers,
            lambda_methods,
            probes,
            resolutions,
            queues,
            follows_disabled,
        }
    }

    /// Runs to a fixed point. `progress` hears how many classes and methods have been read.
    pub fn run(&mut self, progress: &mut dyn FnMut(usize, usize)) {
        while let Some(id) =
            self.queues.iter_mut().find_map(VecDeque::pop_front).filter(|_| self.world.exceeded.is_none())
        {
            if !std::mem::take(&mut self.nodes[id].is_queued) {
                continue;
            }
            if !std::mem::replace(&mut self.nodes[id].is_expanded, true) {
                self.expand(id);
                progress(self.world.classes_read, self.methods_read);
            }
            for index in 0..self.nodes[id].edges.len() {
                self.follow(id, self.nodes[id].edges[index]);
            }
        }
    }

    /// From `id` back to an entry point, with the instruction at which each node leads on.
    pub fn path_to(&self, id: NodeId) -> impl Iterator<Item = (&Meaning<'w>, usize)> {
        let mut seen = FxHashSet::default();
        let steps = std::iter::successors(self.nodes[id].parent, |&(node, _)| self.nodes[node].parent);
        steps.take_while(move |&(node, _)| seen.insert(node)).map(|(node, bci)| (&self.nodes[node].meaning, bci))
    }

    fn follow(&mut self, from: NodeId, edge: Edge) {
        let is_instance = matches!(self.nodes[from].meaning, Meaning::Event(Event::Instantiate(_)));
        let (from, instance) = match edge.partner {
            Some(call) if is_instance => (call, Some(from)),
            partner => (from, partner),
        };
        let Some(mut guard) = self.nodes[from].guard.map(|guard| guard | edge.guard) else { return };
        if let Some(instance) = instance {
            // An object that is only created under a guard exists only if what the guard protects has worked.
            let Some(creation) = self.nodes[instance].guard else { return };
            guard = guard | creation;
        }
        if let Meaning::Event(Event::Run(callee)) = self.nodes[edge.to].meaning
            && !matches!(self.nodes[from].meaning, Meaning::Event(Event::Run(caller)) if caller.class == callee.class)
        {
            guard = guard.one_class_away();
        }
        if self.follows_disabled || !guard.contains(Guard::DISABLED) {
            self.reach(edge.to, guard, Some((from, edge.bci)));
        }
    }

    fn reach(&mut self, id: NodeId, guard: Guard, parent: Option<(NodeId, usize)>) {
        let node = &mut self.nodes[id];
        let common = node.guard.map_or(guard, |known| known & guard);
        if node.guard.replace(common) != Some(common) {
            (node.parent, node.is_queued) = (parent, true);
            self.queues[usize::from(common != Guard::NONE)].push_back(id);
        }
    }

    fn add_node(&mut self, meaning: Meaning<'w>) -> NodeId {
        self.nodes.push(Node {
            meaning,
            guard: None,
            parent: None,
            edges: Vec::new(),
            is_expanded: false,
            is_queued: false,
        });
        self.nodes.len() - 1
    }

    fn node_of(&mut self, event: Event<'w>) -> Option<NodeId> {
        match event {
            Event::Run(method) if method.class.is_jdk() => return None,
            Event::Initialise(class) | Event::Instantiate(class) if class.is_jdk() => return None,
            Event::Load(class) if !class.0.is_contested => return None,
            _ => {}
        }
        Some(self.events.get(&event).copied().unwrap_or_else(|| {
            let id = self.add_node(Meaning::Event(event));
            self.events.insert(event, id);
            id
        }))
    }

    fn add_edge(&mut self, Site { node, bci, guard }: Site, to: NodeId) {
        if !self.is_settled(to) {
            self.nodes[node].edges.push(Edge { to, bci, guard, partner: None });
        }
    }

    /// Whether an unguarded path leads here, so that no other path can matter.
    fn is_settled(&self, id: NodeId) -> bool {
        self.nodes[id].guard == Some(Guard::NONE)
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

    /// JVMS 5.5: a class is linked before it is initialised.
    fn initialise(&mut self, site: Site, class: Class<'w>) -> Outcome<'w, ()> {
        self.world.link(class).map(|()| self.cause(site, Event::Initialise(class)))
    }

    fn expand(&mut self, id: NodeId) {
        let (Meaning::Event(event), site) = (&self.nodes[id].meaning, Site::of(id)) else { return };
        match *event {
            Event::Run(method) => self.read_method(id, method),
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
        for method in class.supertypes().filter(|supertype| !supertype.is_jdk()).flat_map(Class::methods) {
            let (key, flags) = (method_of(method).key(), method_of(method).flags());
            let overrides = |supertype: &Class<'w>| {
                supertype.0.file.as_ref().is_some_and(|file| file.find_method_by_key(&key).is_some())
            };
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
            // An interface may declare the methods of Object again, and every lambda has those.
            Err(_)
                if receiver.flags().is_interface()
                    && receiver.superclass().is_some_and(|object| {
                        phin_link::lookup_method(object, &method_of(resolved).key()).is_some()
                    }) =>
            {
                None
            }
            Err(problem) => Some(self.add_node(Meaning::Fault(broken_rule(*problem)))),
        };
        let Some(to) = target.filter(|&to| !self.is_settled(to)) else { return };
        for (from, partner) in [(call, instance), (instance, call)] {
            self.nodes[from].edges.push(Edge { to, bci: 0, guard: Guard::NONE, partner: Some(partner) });
        }
    }
}
