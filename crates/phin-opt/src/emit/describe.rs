//! Writes down where each value is at a site.

use super::Emitter;
use crate::ir::{FrameId, Op, Service, Site, Ty, Value, span};
use crate::regalloc::{Location, Placed, Registers};
use crate::sites::{Activation, Header, Place, Record, Source, VirtualObject};
use smallvec::SmallVec;

impl Emitter<'_> {
    pub(super) fn describe(&mut self, placed: &Placed, service: Option<Service>, landing_pad: Option<u32>) -> Record {
        if let Some(record) = self.records[placed.snapshot as usize] {
            return record;
        }
        let (graph, allocation) = (self.graph, self.allocation);
        let site = &graph[graph[placed.node].site.expect("the node has a site")];
        let snapshot = &allocation.snapshots[placed.snapshot as usize];
        let registers = &snapshot.registers;
        let mut roots = SmallVec::<[Place; 16]>::new();
        for &root in span(&allocation.roots, snapshot.roots.clone()) {
            let register = registers.find(root);
            roots.extend(register.map(|register| Place::Register(register.0)));
            if register.is_none_or(|register| registers.is_stored(register))
                || allocation.stored_at_definition[root.index()]
            {
                roots.push(Place::Stack(self.slot(root)));
            }
        }
        let frame = self.describe_frame(site.frame, site, registers);
        let objects: Vec<_> = (site.objects.iter())
            .map(|object| VirtualObject {
                class: object.class,
                length: object.length,
                cache: object.cache.map(|cache| self.object_index(cache)),
                fields: object
                    .fields
                    .iter()
                    .map(|&(access, value)| (access.offset, access.kind, self.source(value, site, registers)))
                    .collect(),
            })
            .collect();
        let passes_exceptions =
            graph.frames_from(site.frame).all(|frame| !graph[frame].has_handlers && graph[frame].locks == 0);
        let header = Header { resume: site.resume, service, landing_pad, passes_exceptions };
        let record = self.sites.site(header, frame, &roots, &objects);
        *self.records[placed.snapshot as usize].insert(record)
    }

    fn describe_frame(&mut self, id: FrameId, site: &Site, registers: &Registers) -> Record {
        let (graph, frame) = (self.graph, &self.graph[id]);
        let caller = frame.caller.map(|caller| self.describe_frame(caller, site, registers));
        let values = graph.values_of(id);
        let (values, locked) = values.split_at(values.len() - frame.locks as usize);
        let mut sources: SmallVec<[Source; 16]> =
            values.iter().map(|&value| self.source(value, site, registers)).collect();
        let mut activation =
            Activation { method: frame.method, bci: frame.bci, locks: 0, elided_locks: 0, locals: frame.locals };
        for (position, &object) in locked.iter().enumerate() {
            match self.source(object, site, registers) {
                source @ Source::Virtual(_) => {
                    activation.elided_locks |= 1 << position;
                    sources.push(source);
                }
                _ => activation.locks += 1,
            }
        }
        self.sites.frame(caller, activation, &sources)
    }

    fn source(&mut self, value: Value, site: &Site, registers: &Registers) -> Source {
        if value == Value::NONE {
            return Source::Bits(0);
        }
        if let Some(index) = site.objects.iter().position(|object| object.allocation == value) {
            return Source::Virtual(index as u32);
        }
        let node = &self.graph[value];
        let place = match (node.op, registers.locate(self.graph, value)) {
            (Op::Const(bits), _) => {
                return Source::Bits(if node.ty.is_wide() { bits as u64 } else { (bits as u32).into() });
            }
            (Op::Object(object), _) => return Source::Object(self.object_index(object)),
            // The slot is the same at more sites, so more records are shared.
            (_, Location::Register(register)) if !self.allocation.stored_at_definition[value.index()] => {
                Place::Register(register.0)
            }
            _ => Place::Stack(self.slot(value)),
        };
        match node.ty {
            Ty::Ref => Source::Reference(place),
            ty if ty.is_wide() => Source::Wide(place),
            _ => Source::Narrow(place),
        }
    }
}
