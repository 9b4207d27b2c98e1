//! The records of a class: its parse, its verification, its code, and the deflate stream that it came out of.

use std::borrow::Cow;

use phin_baseline::profile::ProfileLayout;
use phin_cache::{Key, Lifetime, Store, hash, wide_hash};
use phin_classfile::{ClassFile, FormatError, Method, ParseOptions};

use super::provenance::Claim;
use super::{Cache, Kind};
use crate::loading::Source;

const CLASS_MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];

/// Names the bytes of a class that the cache holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct ClassKey(Key);

fn image_key(module: &[u8], name: &[u8]) -> Key {
    hash(name, Kind::ImageClass.key(module))
}

fn code_kind(method: Method<'_>, profiling: bool) -> Kind {
    match profiling {
        true => Kind::ProfilingCode,
        false if method.name() == b"<clinit>" => Kind::InitialiserCode,
        false => Kind::PlainCode,
    }
}

/// The class whose bytes are the record `key`. What is read of it gets marked.
pub(super) fn stored_class(store: &Store, key: Key) -> Option<ClassFile> {
    let bytes = store.get(key)?;
    ClassFile::from_tables(store.get(Kind::Tables.key_within(key, 0))?, bytes, store.marks(bytes))
}

impl Cache {
    pub(crate) fn image_class(&self, module: &str, name: &[u8]) -> Option<&'static [u8]> {
        self.store()?.get(image_key(module.as_bytes(), name))
    }

    /// As [`ClassFile::parse`]. The key is there if the cache holds the class, as it may if it comes from a file.
    pub(crate) fn parse(
        &self,
        bytes: Cow<'static, [u8]>,
        options: &ParseOptions<'_>,
        source: Source<'_>,
    ) -> Result<(ClassFile, Option<ClassKey>), FormatError> {
        let Some(session) = self.0.as_ref().filter(|_| !options.hidden) else {
            return Ok((ClassFile::parse(bytes, options)?, None));
        };
        let key = match (source, options.expected_name) {
            (Source::Image(module), Some(name)) if options.trusted => image_key(module.as_bytes(), name),
            _ => if options.trusted { Kind::TrustedClass } else { Kind::CheckedClass }.key(&bytes),
        };
        let holds_these_bytes = |file: &ClassFile| std::ptr::eq(file.bytes(), &*bytes) || file.bytes() == &*bytes;
        if let Some(file) = stored_class(&session.store, key) {
            return match holds_these_bytes(&file) && options.expected_name.is_none_or(|name| name == file.name()) {
                true => Ok((file, Some(ClassKey(key)))),
                false => Ok((ClassFile::parse(bytes, options)?, None)),
            };
        }

        let file = ClassFile::parse(bytes, options)?;
        // Whether a preview class is acceptable depends on the command line.
        let claims = match Claim::of(source) {
            _ if file.version().minor == u16::MAX => [None, None],
            Some(image @ Claim::Image(_)) => [Some(image), None],
            // A loader may give its own code source to classes that it reads elsewhere.
            stated => {
                let trail = session.trail.lock();
                [stated, trail.guess(key, file.name())]
                    .map(|claim| claim.filter(|claim| !trail.refuted.contains(claim)))
            }
        };
        let is_claimed = claims.iter().any(Option::is_some);
        session.log(|| {
            let reason =
                if is_claimed { "these bytes are new" } else { "it comes from no local file, so it is never kept" };
            format!("miss: {}: {reason}", String::from_utf8_lossy(file.name()).escape_debug())
        });
        let stored = is_claimed.then_some(claims).and_then(|claims| {
            // One of the two records may have outlived the other, and must then be of these very bytes.
            session.store.get(key).is_none_or(|stored| stored == file.bytes()).then_some(())?;
            session.store.add(key, key, Lifetime::Passing, &[file.bytes()])?;
            claims.into_iter().flatten().for_each(|claim| session.add_claim(key, claim));
            self.add_part(Kind::Tables, ClassKey(key), 0, &[&file.tables()])?;
            stored_class(&session.store, key).filter(|stored| stored.bytes() == file.bytes())
        });
        Ok(stored.map_or((file, None), |stored| (stored, Some(ClassKey(key)))))
    }

    fn part(&self, kind: Kind, class: ClassKey, index: usize) -> Option<&'static [u8]> {
        self.store()?.get(kind.key_within(class.0, index))
    }

    fn add_part(&self, kind: Kind, class: ClassKey, index: usize, parts: &[&[u8]]) -> Option<&'static [u8]> {
        self.store()?.add(kind.key_within(class.0, index), class.0, kind.lifetime(), parts)
    }

    /// What a successful verification of the class asked.
    pub(crate) fn transcript(&self, class: ClassKey) -> Option<&'static [u8]> {
        self.part(Kind::Transcript, class, 0)
    }

    pub(crate) fn add_transcript(&self, class: ClassKey, transcript: &[u8]) {
        self.add_part(Kind::Transcript, class, 0, &[transcript]);
    }

    /// What the baseline compiler gave for a method, ready to run where it lies.
    pub(crate) fn code(&self, class: ClassKey, method: Method<'_>, profiling: bool) -> Option<&'static [u8]> {
        self.part(code_kind(method, profiling), class, method.index())
    }

    /// Gives the copy to run.
    pub(crate) fn add_code(
        &self,
        class: ClassKey,
        method: Method<'_>,
        profiling: bool,
        compiled: &[u8],
    ) -> Option<&'static [u8]> {
        self.add_part(code_kind(method, profiling), class, method.index(), &[compiled])
    }

    pub(crate) fn profile_layout(&self, class: Option<ClassKey>, method: Method<'_>) -> ProfileLayout {
        let make = || ProfileLayout::of(method.code().map_or(&[], |code| code.bytes));
        let stored = class.and_then(|class| {
            let (kind, index) = (Kind::ProfileLayout, method.index());
            self.part(kind, class, index).or_else(|| self.add_part(kind, class, index, &[make().as_bytes()]))
        });
        stored.and_then(ProfileLayout::from_bytes).unwrap_or_else(make)
    }

    pub(crate) fn profile(&self, class: ClassKey, method: usize) -> Option<&'static [u8]> {
        self.part(Kind::Profile, class, method)
    }

    pub(crate) fn add_profile(&self, class: ClassKey, method: usize, parts: &[&[u8]]) {
        self.add_part(Kind::Profile, class, method, parts);
    }

    /// What `input`, exactly one whole raw deflate stream, inflates to, if that is a class which the cache holds.
    pub fn inflated(&self, input: &[u8]) -> Option<&'static [u8]> {
        let (store, (key, check)) = (self.store()?, stream_key(input));
        let class = store.get(key)?.strip_prefix(&check)?.try_into().ok()?;
        store.get(Key::from_le_bytes(class))
    }

    /// For a stream that [`inflated`](Self::inflated) knows: the counts of bytes read and written after each call but
    /// the last, when it was inflated in pieces of which the first had this size.
    pub fn inflation_stops(&self, input: &[u8], first_piece: usize) -> Option<&'static [[u32; 2]]> {
        bytemuck::try_cast_slice(self.store()?.get(stops_key(stream_key(input).0, first_piece))?).ok()
    }

    pub fn note_inflated(&self, input: &[u8], output: &[u8], stops: &[[u32; 2]]) {
        if let Some(session) = self.0.as_ref().filter(|_| output.starts_with(&CLASS_MAGIC)) {
            let ((key, check), class) = (stream_key(input), Kind::CheckedClass.key(output));
            // A class that is read but never defined has no record, and then this one is not saved.
            if session.store.add(key, class, Lifetime::Passing, &[&check, &class.to_le_bytes()]).is_some() {
                session.trail.lock().inflated.insert(class);
            }
            if let Some(&[_, first_piece]) = stops.first() {
                let key = stops_key(key, first_piece as usize);
                session.store.add(key, class, Lifetime::Passing, &[bytemuck::cast_slice(stops)]);
            }
        }
    }

    /// The program is opening this file.
    pub fn note_opened(&self, path: &[u8]) {
        self.0.iter().for_each(|session| session.trail.lock().note_opened(path));
    }
}

/// The stream itself is not stored, so it is told by all 128 bits of its hash.
fn stream_key(input: &[u8]) -> (Key, [u8; 8]) {
    let wide = wide_hash(input);
    (Kind::Inflated.key(&wide.to_le_bytes()), (wide as u64).to_le_bytes())
}

fn stops_key(stream: Key, first_piece: usize) -> Key {
    Kind::InflationStops.key(bytemuck::cast_slice(&[stream, first_piece as u64]))
}
