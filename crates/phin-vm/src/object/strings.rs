//! Java strings, and the weak table of interned ones.
//!
//! A string is stored as Latin-1 whenever it can be, so equal strings have equal coders and bytes. JDK 8 has no
//! coder, and stores every string as a `char[]`.

use std::borrow::Cow;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use parking_lot::Mutex;
use phin_classfile::descriptor::Kind;
use phin_classfile::mutf8;
use phin_heap::{Ref, Scope, Survivors};
use rustc_hash::FxBuildHasher;

use crate::versions::COMPACT_STRINGS;
use crate::{Handle, JResult, KnownField, Obj, Reference, Thread, classes, vm};

static VALUE: KnownField<Reference> = KnownField::new("java/lang/String", "value");
static CODER: KnownField<u8> = KnownField::new("java/lang/String", "coder");

/// A string's contents as the JDK stores them.
#[derive(PartialEq, Eq, Hash)]
struct Text<'a> {
    utf16: bool,
    bytes: Cow<'a, [u8]>,
}

impl<'a> Text<'a> {
    fn from_units(units: impl Iterator<Item = u16> + Clone) -> Text<'static> {
        match units.clone().map(u8::try_from).collect() {
            Ok(bytes) if COMPACT_STRINGS.apply() => Text { utf16: false, bytes: Cow::Owned(bytes) },
            _ => Text { utf16: true, bytes: units.flat_map(u16::to_ne_bytes).collect() },
        }
    }

    fn from_mutf8(bytes: &'a [u8]) -> Text<'a> {
        if bytes.is_ascii() && COMPACT_STRINGS.apply() {
            Text { utf16: false, bytes: bytes.into() }
        } else {
            Text::from_units(mutf8::units(bytes))
        }
    }

    fn of(string: Obj<'a>) -> Text<'a> {
        let (coder, bytes) = string.coder_and_bytes();
        Text { utf16: coder != 0, bytes: bytes.into() }
    }

    fn hash_code(&self) -> u32 {
        FxBuildHasher.hash_one(self) as u32
    }
}

impl<'t> Obj<'t> {
    #[inline]
    fn coder_and_bytes(self) -> (u8, &'t [u8]) {
        match COMPACT_STRINGS.apply() {
            true => (self.get(&CODER), self.reference(&VALUE).elements()),
            false => (1, bytemuck::cast_slice(self.reference(&VALUE).elements::<u16>())),
        }
    }

    /// The number of UTF-16 code units in a string.
    pub fn string_length(self) -> usize {
        let (coder, bytes) = self.coder_and_bytes();
        bytes.len() >> coder
    }

    /// The characters of a string, if it is stored as Latin-1.
    pub fn latin1(self) -> Option<&'t [u8]> {
        let (coder, bytes) = self.coder_and_bytes();
        (coder == 0).then_some(bytes)
    }

    /// The UTF-16 code units of a string.
    pub fn units(self) -> impl ExactSizeIterator<Item = u16> + Clone + use<'t> {
        self.units_from(0)
    }

    /// As [`units`](Self::units), without the first `start`, which the string must have.
    pub fn units_from(self, start: usize) -> impl ExactSizeIterator<Item = u16> + Clone + use<'t> {
        let (coder, bytes) = self.coder_and_bytes();
        let bytes = bytes[start << coder..].chunks_exact(1 << coder);
        bytes.map(|unit| u16::from_le_bytes([unit[0], unit.get(1).copied().unwrap_or(0)]))
    }

    /// A string in modified UTF-8, the encoding of names.
    pub fn to_mutf8(self) -> Vec<u8> {
        let text = Text::of(self);
        let plain = !text.utf16 && text.bytes.is_ascii() && !text.bytes.contains(&0);
        if plain { text.bytes.into_owned() } else { mutf8::from_utf16(self.units()) }
    }

    /// A string, with unpaired surrogates replaced.
    pub fn to_rust_string(self) -> String {
        char::decode_utf16(self.units()).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

impl Thread {
    fn new_text(&mut self, text: &Text<'_>) -> JResult<Handle> {
        self.scope_keeping(|t| {
            let value = match COMPACT_STRINGS.apply() {
                true => t.new_array_of(Kind::Byte, &text.bytes)?,
                false => {
                    let units: Vec<u16> = text.bytes.chunks_exact(2).map(bytemuck::pod_read_unaligned).collect();
                    t.new_array_of(Kind::Char, &units)?
                }
            };
            let class = classes::STRING.load(t)?;
            let string = t.new_instance(class)?;
            t.get(string).set_reference(&VALUE, t.get(value));
            if COMPACT_STRINGS.apply() {
                t.get(string).set(&CODER, text.utf16.into());
            }
            Ok(string)
        })
    }

    pub fn new_string(&mut self, text: &str) -> JResult<Handle> {
        self.new_string_from_mutf8(&mutf8::from_str(text))
    }

    pub fn new_string_from_mutf8(&mut self, bytes: &[u8]) -> JResult<Handle> {
        self.new_text(&Text::from_mutf8(bytes))
    }

    pub fn new_string_from_units(&mut self, units: &[u16]) -> JResult<Handle> {
        self.new_text(&Text::from_units(units.iter().copied()))
    }

    /// The interned string with these contents, which are in modified UTF-8.
    pub fn intern(&mut self, bytes: &[u8]) -> JResult<Handle> {
        let text = Text::from_mutf8(bytes);
        if let Some(found) = vm().strings.0.lock().find(self, &text, text.hash_code()) {
            return Ok(self.handle(found));
        }
        let string = self.new_text(&text)?;
        Ok(self.handle(self.intern_string(self.get(string))))
    }

    /// The table's hash of a string, if this very object is the interned one.
    pub(crate) fn hash_if_interned(&self, string: Obj<'_>) -> Option<u32> {
        let text = Text::of(string);
        Some(text.hash_code()).filter(|&hash| vm().strings.0.lock().find(self, &text, hash) == Some(string))
    }

    /// `String.intern`.
    pub fn intern_string<'t>(&'t self, string: Obj<'t>) -> Obj<'t> {
        let (text, mut table) = (Text::of(string), vm().strings.0.lock());
        let hash = text.hash_code();
        table.find(self, &text, hash).unwrap_or_else(|| {
            let generation = if string.raw().is_young() { &mut table.young } else { &mut table.old };
            insert(generation, (hash, string.raw()));
            string
        })
    }
}

#[derive(Default)]
pub struct Strings(Mutex<Table>);

/// Young strings are kept apart, so that a young collection need not look at the rest.
#[derive(Default)]
struct Table {
    young: HashTable<(u32, Ref)>,
    old: HashTable<(u32, Ref)>,
}

/// The table takes its tag from the top bits.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn insert(table: &mut HashTable<(u32, Ref)>, entry: (u32, Ref)) {
    table.insert_unique(widened(entry.0), entry, |entry| widened(entry.0));
}

impl Table {
    fn find<'t>(&self, t: &'t Thread, text: &Text<'_>, hash: u32) -> Option<Obj<'t>> {
        // SAFETY: each collection updates or removes every entry.
        let string = |entry: &(u32, Ref)| unsafe { t.obj_from_word(entry.1.0.into()) };
        let equal = |entry: &(u32, Ref)| entry.0 == hash && Text::of(string(entry)) == *text;
        self.old.find(widened(hash), equal).or_else(|| self.young.find(widened(hash), equal)).map(string)
    }
}

impl Strings {
    /// Adds old strings, with their hashes, that are equal to none in the table.
    pub(crate) fn adopt(&self, entries: impl ExactSizeIterator<Item = (u32, Ref)>) {
        let old = &mut self.0.lock().old;
        old.reserve(entries.len(), |entry| widened(entry.0));
        entries.for_each(|entry| insert(old, entry));
    }

    pub(super) fn sweep(&self, survivors: &Survivors<'_>) {
        let Table { young, old } = &mut *self.0.lock();
        let survives = |entry: &mut (u32, Ref)| {
            // SAFETY: every entry was valid when the pass began.
            entry.1 = unsafe { survivors.forward(entry.1) };
            !entry.1.is_null()
        };
        if survivors.scope() == Scope::Full {
            old.retain(survives);
        }
        young.retain(survives);
        young.extract_if(|entry| !entry.1.is_young()).for_each(|entry| insert(old, entry));
    }
}
