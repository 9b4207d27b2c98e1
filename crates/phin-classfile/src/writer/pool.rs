//! Builds a constant pool in which equal constants share an index, and the bootstrap methods that go with it.

use rustc_hash::FxHashMap;

use super::{WriteError, narrow, words};
use crate::model::pool::tag;
use crate::{CpIndex, MemberKind, ReferenceKind};

#[derive(Default)]
pub struct PoolBuilder {
    entries: Vec<u8>,
    used_indexes: usize,
    index_of: FxHashMap<Vec<u8>, CpIndex>,
    bootstrap_methods: Vec<Vec<u8>>,
    /// The first failure anywhere in the class.
    error: Option<WriteError>,
}

impl PoolBuilder {
    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> CpIndex {
        let text = text.as_ref();
        let length = self.narrow(text.len());
        self.entry(tag::UTF8, &[&length.to_be_bytes(), text].concat())
    }

    pub fn integer(&mut self, value: i32) -> CpIndex {
        self.entry(tag::INTEGER, &value.to_be_bytes())
    }

    pub fn float(&mut self, value: f32) -> CpIndex {
        self.entry(tag::FLOAT, &value.to_be_bytes())
    }

    pub fn long(&mut self, value: i64) -> CpIndex {
        self.entry(tag::LONG, &value.to_be_bytes())
    }

    pub fn double(&mut self, value: f64) -> CpIndex {
        self.entry(tag::DOUBLE, &value.to_be_bytes())
    }

    pub fn class(&mut self, name: impl AsRef<[u8]>) -> CpIndex {
        self.naming(tag::CLASS, name.as_ref())
    }

    pub fn string(&mut self, text: impl AsRef<[u8]>) -> CpIndex {
        self.naming(tag::STRING, text.as_ref())
    }

    pub fn method_type(&mut self, descriptor: impl AsRef<[u8]>) -> CpIndex {
        self.naming(tag::METHOD_TYPE, descriptor.as_ref())
    }

    pub fn name_and_type(&mut self, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> CpIndex {
        let body = words([self.utf8(name).0, self.utf8(descriptor).0]);
        self.entry(tag::NAME_AND_TYPE, &body)
    }

    pub fn member_ref(
        &mut self,
        kind: MemberKind,
        class: impl AsRef<[u8]>,
        name: impl AsRef<[u8]>,
        descriptor: impl AsRef<[u8]>,
    ) -> CpIndex {
        let tag = match kind {
            MemberKind::Field => tag::FIELD,
            MemberKind::Method => tag::METHOD,
            MemberKind::InterfaceMethod => tag::INTERFACE_METHOD,
        };
        let body = words([self.class(class).0, self.name_and_type(name, descriptor).0]);
        self.entry(tag, &body)
    }

    pub fn method_handle(&mut self, kind: ReferenceKind, member: CpIndex) -> CpIndex {
        let [high, low] = member.0.to_be_bytes();
        self.entry(tag::METHOD_HANDLE, &[kind as u8, high, low])
    }

    /// Adds a row to `BootstrapMethods`, and returns its index.
    pub fn bootstrap_method(&mut self, handle: CpIndex, arguments: &[CpIndex]) -> u16 {
        let header = [handle.0, self.narrow(arguments.len())];
        self.bootstrap_methods.push(words(header.into_iter().chain(arguments.iter().map(|argument| argument.0))));
        self.narrow(self.bootstrap_methods.len() - 1)
    }

    pub fn dynamic(&mut self, bootstrap_method: u16, name_and_type: CpIndex) -> CpIndex {
        self.entry(tag::DYNAMIC, &words([bootstrap_method, name_and_type.0]))
    }

    pub fn invoke_dynamic(&mut self, bootstrap_method: u16, name_and_type: CpIndex) -> CpIndex {
        self.entry(tag::INVOKE_DYNAMIC, &words([bootstrap_method, name_and_type.0]))
    }

    /// Any constant, as its tag and the bytes after it.
    pub fn entry(&mut self, tag: u8, body: &[u8]) -> CpIndex {
        let entry = [&[tag], body].concat();
        if let Some(&index) = self.index_of.get(&entry) {
            return index;
        }
        let index = CpIndex(self.narrow(self.used_indexes + 1));
        self.used_indexes += if matches!(tag, tag::LONG | tag::DOUBLE) { 2 } else { 1 };
        self.entries.extend(&entry);
        self.index_of.insert(entry, index);
        index
    }

    pub(super) fn fail(&mut self, error: WriteError) {
        self.error.get_or_insert(error);
    }

    /// The body of the attribute, if one is needed.
    pub(super) fn bootstrap_methods(&self) -> Result<Option<Vec<u8>>, WriteError> {
        let count = narrow(self.bootstrap_methods.len())?;
        Ok((count > 0).then(|| [words([count]), self.bootstrap_methods.concat()].concat()))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), WriteError> {
        out.extend(u16::to_be_bytes(narrow(self.used_indexes + 1)?));
        out.extend(&self.entries);
        self.error.map_or(Ok(()), Err)
    }

    fn naming(&mut self, tag: u8, text: &[u8]) -> CpIndex {
        let text = self.utf8(text);
        self.entry(tag, &text.0.to_be_bytes())
    }

    fn narrow(&mut self, value: usize) -> u16 {
        narrow(value).inspect_err(|&error| self.fail(error)).unwrap_or(0)
    }
}
