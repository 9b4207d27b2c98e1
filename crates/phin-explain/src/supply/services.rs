//! Service files, read by `ServiceLoader`'s rules.

use std::io;

use rustc_hash::FxHashSet;

use super::Entry;
use crate::text::{internal_name, lossy};

const FOLDER: &[u8] = b"META-INF/services/";

pub struct ServiceFile {
    pub name: String,
    /// In internal form.
    pub service: Vec<u8>,
    /// Each provider in internal form, with its line.
    pub providers: Vec<(usize, Vec<u8>)>,
    /// The first line that `ServiceLoader` refuses, and its message. None of the file's providers is then loaded.
    pub illegal: Option<(usize, String)>,
}

pub fn service_files(entry: &Entry) -> io::Result<Vec<ServiceFile>> {
    let names = entry.files(FOLDER).into_iter().filter(|name| !name[FOLDER.len()..].contains(&b'/'));
    names.map(|name| Ok(ServiceFile::parse(&name, &lossy(&entry.read(&name)?)))).collect()
}

impl ServiceFile {
    fn parse(name: &[u8], text: &str) -> Self {
        let mut file = Self {
            name: lossy(name),
            service: internal_name(&name[FOLDER.len()..]),
            providers: Vec::new(),
            illegal: None,
        };
        let (text, mut seen) = (text.replace("\r\n", "\n"), FxHashSet::default());
        for (number, line) in (1..).zip(text.split(['\n', '\r'])) {
            let provider = line.split('#').next().unwrap_or_default().trim_matches(|c| c <= ' ');
            if let Some(refusal) = refusal(provider) {
                file.illegal = Some((number, refusal));
                break;
            }
            if !provider.is_empty() && seen.insert(provider) {
                file.providers.push((number, internal_name(provider.as_bytes())));
            }
        }
        file
    }
}

fn refusal(provider: &str) -> Option<String> {
    if provider.contains([' ', '\t']) {
        return Some(format!("Illegal configuration-file syntax: {provider}"));
    }
    let is_start = |c: char| c.is_alphabetic() || matches!(c, '_' | '$');
    let is_legal =
        provider.chars().take(1).all(is_start) && provider.chars().all(|c| is_start(c) || c.is_numeric() || c == '.');
    let hint = if provider.starts_with('\u{feff}') { " (the file starts with a byte order mark)" } else { "" };
    (!is_legal).then(|| format!("Illegal provider-class name: {provider}{hint}"))
}
