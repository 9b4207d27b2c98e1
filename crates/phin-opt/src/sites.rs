//! What the VM needs to know of an optimised frame that is stopped at a site: its roots, its bytecode frames, and
//! how to rebuild them.
//!
//! Everything is one stream of variable-length numbers, and equal records are stored once. Since no register
//! survives a call, the outer frames of all the calls in an inlined method are usually one record.
//!
//! ```text
//! site    resume << 1 | whether exceptions pass, service + 1, landing pad, frame, root registers, root words: count, masks; objects: count, each
//! frame   the caller's record + 1, method, bci, locks << 1 | whether any are elided, [which], locals, depth, sources
//! object  class, length + 1, cache + 1, fields: count, (offset, kind, source) each
//! source  payload << 3 | tag
//! ```

use crate::runtime::{ClassId, MethodId, Reason};
use crate::{Kind, Resume, Service};
use rustc_hash::FxHashMap;

/// A `u32` at this offset from `rbp` is free for the VM to keep the frame's true return address in.
pub const RETURN_ADDRESS_SLOT: i32 = -4;
/// General registers by their encoding, then the vector registers.
pub const REGISTER_COUNT: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    /// A negative multiple of four, from `rbp`.
    Stack(i32),
}

/// Where the value of a local, operand or field comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// A constant, or zero for a dead local.
    Bits(u64),
    Narrow(Place),
    Wide(Place),
    Reference(Place),
    /// An index into `Compiled::objects`.
    Object(u32),
    /// An index into the site's own objects.
    Virtual(u32),
}

/// An object whose allocation was optimised away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualObject {
    pub class: ClassId,
    pub length: Option<u32>,
    /// For a box, the index in `Compiled::objects` of the shared boxes, which start at [`crate::LEAST_CACHED`].
    pub cache: Option<u32>,
    pub fields: Vec<(i32, Kind, Source)>,
}

/// The fixed part of a site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub resume: Resume,
    pub service: Option<Service>,
    /// Where in the code an exception from this call goes, with the exception in `eax`.
    pub landing_pad: Option<u32>,
    /// Whether no activation has a handler or a lock here, so that unwinding has nothing to do.
    pub passes_exceptions: bool,
}

/// The fixed part of a bytecode frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Activation {
    pub method: MethodId,
    pub bci: u32,
    /// How many entries of the thread's lock stack are its own.
    pub locks: u32,
    /// A bit for each further lock, on a virtual object, at its position among all of the activation's locks.
    pub elided_locks: u32,
    /// How many of the sources are locals. Any further locals are dead.
    pub locals: u32,
}

impl Activation {
    /// How many locks the bytecode has taken.
    pub fn all_locks(&self) -> usize {
        (self.locks + self.elided_locks.count_ones()) as usize
    }
}

#[derive(Default)]
pub struct Sites {
    /// In order, each site's offset in the code and in `bytes`. A call's site is at its return address; that of an
    /// access which may fault is one byte into it.
    index: Box<[(u32, u32)]>,
    bytes: Box<[u8]>,
    methods: Box<[MethodId]>,
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub header: Header,
    sites: &'a Sites,
    frame: usize,
    roots: Reader<'a>,
}

#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub activation: Activation,
    count: u32,
    sources: Reader<'a>,
}

const RESUMES: [Resume; 3] = [Resume::Before, Resume::Entry, Resume::After];

impl Sites {
    #[inline(always)]
    pub fn at(&self, offset: u32) -> Option<Site<'_>> {
        let found = self.index.binary_search_by_key(&offset, |entry| entry.0).ok()?;
        let mut reader = Reader(&self.bytes[self.index[found].1 as usize..]);
        let first = reader.index();
        let resume = first >> 1;
        let header = Header {
            passes_exceptions: first & 1 != 0,
            resume: RESUMES.get(resume).copied().unwrap_or_else(|| Resume::Trap(Reason::ALL[resume - RESUMES.len()])),
            service: reader.index().checked_sub(1).map(|service| Service::ALL[service]),
            landing_pad: Some(reader.word()).filter(|&pad| pad != 0),
        };
        Some(Site { header, sites: self, frame: reader.index(), roots: reader })
    }

    /// The compiled method and all that are inlined and have a site.
    pub fn methods(&self) -> &[MethodId] {
        &self.methods
    }

    pub fn size(&self) -> usize {
        size_of_val(&*self.index) + self.bytes.len() + size_of_val(&*self.methods)
    }
}

impl<'a> Site<'a> {
    /// Visits the places that hold references. Only a site that can reach a safepoint has any.
    pub fn visit_roots(&self, visit: impl FnMut(Place)) {
        self.read_roots(visit);
    }

    fn read_roots(&self, mut visit: impl FnMut(Place)) -> Reader<'a> {
        let mut reader = self.roots;
        crate::ir::set_bits(reader.number()).for_each(|register| visit(Place::Register(register as u8)));
        for chunk in 0..reader.index() {
            crate::ir::set_bits(reader.number()).for_each(|bit| visit(Place::of_word((64 * chunk + bit) as u64)));
        }
        reader
    }

    /// Innermost first.
    #[inline]
    pub fn frames(&self) -> Frames<'a> {
        Frames { sites: self.sites, next: Some(self.frame) }
    }

    pub fn virtual_objects(&self) -> Vec<VirtualObject> {
        let mut reader = self.read_roots(|_| {});
        let count = reader.index();
        let object = |_| VirtualObject {
            class: ClassId(reader.word()),
            length: reader.word().checked_sub(1),
            cache: reader.word().checked_sub(1),
            fields: (0..reader.index())
                .map(|_| (reader.word() as i32, Kind::ALL[reader.index()], reader.source()))
                .collect(),
        };
        (0..count).map(object).collect()
    }
}

pub struct Frames<'a> {
    sites: &'a Sites,
    next: Option<usize>,
}

impl<'a> Iterator for Frames<'a> {
    type Item = Frame<'a>;

    // Most callers want only a few of the numbers.
    #[inline(always)]
    fn next(&mut self) -> Option<Frame<'a>> {
        let mut reader = Reader(&self.sites.bytes[self.next?..]);
        self.next = reader.index().checked_sub(1);
        let (method, bci, locks) = (self.sites.methods[reader.index()], reader.word(), reader.word());
        let elided_locks = if locks & 1 != 0 { reader.word() } else { 0 };
        let activation = Activation { method, bci, locks: locks >> 1, elided_locks, locals: reader.word() };
        Some(Frame { activation, count: activation.locals + reader.word(), sources: reader })
    }
}

impl<'a> Frame<'a> {
    /// The locals, the operand stack from the bottom, then the objects of the elided locks.
    pub fn sources(&self) -> impl Iterator<Item = Source> + use<'a> {
        let mut reader = self.sources;
        (0..self.count).map(move |_| reader.source())
    }
}

impl Place {
    fn of_word(word: u64) -> Place {
        Place::Stack(-4 * (word as i32 + 1))
    }

    fn word(offset: i32) -> u64 {
        u64::from(offset.unsigned_abs() / 4 - 1)
    }

    fn decode(number: u64) -> Place {
        number.checked_sub(REGISTER_COUNT as u64).map_or(Place::Register(number as u8), Place::of_word)
    }

    fn encode(self) -> u64 {
        match self {
            Place::Register(register) => register.into(),
            Place::Stack(offset) => REGISTER_COUNT as u64 + Place::word(offset),
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline(always)]
    fn number(&mut self) -> u64 {
        if let [byte @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return (*byte).into();
        }
        let (mut number, mut shift) = (0, 0);
        while let Some(&byte) = self.0.split_off_first() {
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
            shift += 7;
        }
        number
    }

    #[inline(always)]
    fn word(&mut self) -> u32 {
        self.number() as u32
    }

    #[inline(always)]
    fn index(&mut self) -> usize {
        self.number() as usize
    }

    fn source(&mut self) -> Source {
        let number = self.number();
        match (number & 7, number >> 3) {
            (0, bits) => Source::Bits(bits),
            (1, _) => Source::Bits(self.number()),
            (2, place) => Source::Narrow(Place::decode(place)),
            (3, place) => Source::Wide(Place::decode(place)),
            (4, place) => Source::Reference(Place::decode(place)),
            (5, index) => Source::Object(index as u32),
            (_, index) => Source::Virtual(index as u32),
        }
    }
}

/// The position of a record in the stream.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Record(u32);

#[derive(Default)]
pub(crate) struct Writer {
    index: Vec<(u32, u32)>,
    bytes: Vec<u8>,
    methods: Vec<MethodId>,
    /// Where the record being written starts.
    start: usize,
    /// Earlier records, by their hashes.
    known: FxHashMap<u64, Record>,
}

impl Writer {
    pub fn frame(&mut self, caller: Option<Record>, activation: Activation, sources: &[Source]) -> Record {
        let Activation { method, bci, locks, elided_locks, locals } = activation;
        let known = self.methods.iter().position(|&known| known == method).unwrap_or(self.methods.len());
        if known == self.methods.len() {
            self.methods.push(method);
        }
        let is_elided = elided_locks != 0;
        self.words(&[caller.map_or(0, |caller| caller.0 + 1), known as u32, bci, locks << 1 | u32::from(is_elided)]);
        self.words(is_elided.then_some(elided_locks).as_slice());
        self.words(&[locals, sources.len() as u32 - locals]);
        sources.iter().for_each(|&source| self.source(source));
        self.end_record()
    }

    pub fn site(&mut self, header: Header, frame: Record, roots: &[Place], objects: &[VirtualObject]) -> Record {
        let resume = match header.resume {
            Resume::Trap(reason) => RESUMES.len() + reason as usize,
            resume => RESUMES.iter().position(|&known| known == resume).expect("all but traps are listed"),
        };
        self.words(&[
            (resume as u32) << 1 | u32::from(header.passes_exceptions),
            Service::ALL
                .iter()
                .position(|&service| Some(service) == header.service)
                .map_or(0, |index| index as u32 + 1),
            header.landing_pad.unwrap_or(0),
            frame.0,
        ]);
        let (mut registers, mut masks) = (0, smallvec::SmallVec::<[u64; 2]>::new());
        for &root in roots {
            match root {
                Place::Register(register) => registers |= 1 << register,
                Place::Stack(offset) => {
                    let word = Place::word(offset) as usize;
                    masks.resize(masks.len().max(word / 64 + 1), 0);
                    masks[word / 64] |= 1 << (word % 64);
                }
            }
        }
        [registers, masks.len() as u64].into_iter().chain(masks).for_each(|number| self.number(number));
        self.number(objects.len() as u64);
        for object in objects {
            let [length, cache] = [object.length, object.cache].map(|word| word.map_or(0, |word| word + 1));
            self.words(&[object.class.0, length, cache, object.fields.len() as u32]);
            for &(offset, kind, source) in &object.fields {
                self.words(&[offset as u32, kind as u32]);
                self.source(source);
            }
        }
        self.end_record()
    }

    pub fn place(&mut self, code_offset: u32, site: Record) {
        self.index.push((code_offset, site.0));
    }

    pub fn forget_places(&mut self) {
        self.index.clear();
    }

    pub fn finish(mut self) -> Sites {
        self.index.sort_unstable();
        Sites { index: self.index.into(), bytes: self.bytes.into(), methods: self.methods.into() }
    }

    fn end_record(&mut self) -> Record {
        use std::hash::BuildHasher;
        let (earlier, record) = self.bytes.split_at(self.start);
        let new = Record(self.start as u32);
        let known = *self.known.entry(rustc_hash::FxBuildHasher.hash_one(record)).or_insert(new);
        if known != new && earlier[known.0 as usize..].starts_with(record) {
            self.bytes.truncate(self.start);
            return known;
        }
        self.start = self.bytes.len();
        new
    }

    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    fn words(&mut self, words: &[u32]) {
        words.iter().for_each(|&word| self.number(word.into()));
    }

    fn source(&mut self, source: Source) {
        let (tag, payload) = match source {
            Source::Bits(bits) if bits < 1 << 32 => (0, bits),
            Source::Bits(bits) => {
                self.number(1);
                return self.number(bits);
            }
            Source::Narrow(place) => (2, place.encode()),
            Source::Wide(place) => (3, place.encode()),
            Source::Reference(place) => (4, place.encode()),
            Source::Object(index) => (5, index.into()),
            Source::Virtual(index) => (6, index.into()),
        };
        self.number(payload << 3 | tag);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_reads_back_as_written() {
        let outer = Activation { method: MethodId(0x4000_0040), bci: 300, locks: 1, elided_locks: 2, locals: 2 };
        let inner = Activation { method: MethodId(0x4000_0080), bci: 0, locks: 0, elided_locks: 0, locals: 0 };
        let sources =
            [Source::Bits(u64::MAX), Source::Wide(Place::Register(30)), Source::Reference(Place::Stack(-400))];
        let header = Header {
            resume: Resume::Trap(Reason::Class),
            service: Some(Service::Lock),
            landing_pad: Some(70_000),
            passes_exceptions: true,
        };
        let roots = [Place::Register(3), Place::Stack(-8), Place::Stack(-400)];
        let objects = [VirtualObject {
            class: ClassId(7),
            length: Some(0),
            cache: None,
            fields: vec![(16, Kind::Char, Source::Virtual(0))],
        }];
        let mut writer = Writer::default();
        let caller = writer.frame(None, outer, &sources);
        assert!(writer.frame(None, outer, &sources) == caller, "equal records are shared");
        let frame = writer.frame(Some(caller), inner, &[Source::Object(200)]);
        let record = writer.site(header, frame, &roots, &objects);
        writer.place(12, record);
        let sites = writer.finish();

        let site = sites.at(12).unwrap();
        let mut found = Vec::new();
        site.visit_roots(|root| found.push(root));
        assert_eq!((site.header, found, site.virtual_objects()), (header, roots.to_vec(), objects.to_vec()));
        let frames: Vec<_> =
            site.frames().map(|frame| (frame.activation, frame.sources().collect::<Vec<_>>())).collect();
        assert_eq!(frames, [(inner, vec![Source::Object(200)]), (outer, sources.to_vec())]);
        assert!(sites.at(13).is_none());
    }
}
