//! The signatures and digests of a signed jar, by the JAR File Specification.
//!
//! A jar whose signature block cannot be parsed counts as unsigned, which stops nothing. So does one that has only SHA-1
//! or MD5 digests, since current JDKs have disabled those.

mod block;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use phin_classpath::Manifest;
use ring::digest::{SHA256, SHA384, SHA512, digest};
use rustc_hash::FxHashMap;

use self::block::Block;
use super::Entry;
use crate::text::{lossy, package_of};

pub struct Signing {
    /// Such as `META-INF/VENDOR.SF`.
    pub signature_files: Vec<String>,
    /// Equal for jars that have the same signers.
    pub certificates: Vec<Vec<u8>>,
    /// The JDK's message, if no class at all can be loaded from the jar.
    broken: Option<String>,
    /// The manifest's section for each signed file.
    sections: FxHashMap<Vec<u8>, Manifest>,
}

impl Signing {
    pub(super) fn of(entry: &Entry) -> Option<Self> {
        let files = if entry.store.is_folder() { Vec::new() } else { entry.files(b"META-INF/") };
        let stems =
            files.iter().filter(|name| package_of(name) == b"META-INF").filter_map(|name| name.strip_suffix(b".SF"));
        let read = |stem: &[u8], extension: &str| entry.read(&[stem, extension.as_bytes()].concat()).ok();
        let signer = |stem| {
            Some((stem, read(stem, ".SF")?, [".RSA", ".DSA", ".EC"].iter().find_map(|block| read(stem, block))?))
        };
        let mut signers = stems.filter_map(signer).peekable();
        signers.peek()?;

        let mut manifest = Manifest::sections(&entry.manifest_text).ok()?.into_iter();
        let main_text = manifest.next()?.1;
        let mut named: FxHashMap<_, _> =
            manifest.filter_map(|(section, text)| Some((section.get("Name")?.to_vec(), (section, text)))).collect();
        let (signature_files, certificates, sections) = Default::default();
        let mut signing = Self { signature_files, certificates, broken: None, sections };
        let mut signed = Vec::new();
        for (stem, text, block) in signers {
            let Ok(sections) = Manifest::sections(&text) else { continue };
            let Some(((main, _), sections)) = sections.split_first() else { continue };
            let Some(block) = Block::parse(&block).filter(|_| main.get("Signature-Version") == Some(b"1.0")) else {
                continue;
            };
            if block.is_forged(&text) {
                signing.signature_files.push(lossy(stem) + ".SF");
                let message = format!("cannot verify signature block file {}", lossy(stem).to_uppercase());
                signing.broken.get_or_insert(message);
                continue;
            }
            let Some((_, is_intact)) = compare(main, "-Digest-Manifest", &entry.manifest_text) else { continue };
            signing.signature_files.push(lossy(stem) + ".SF");
            signing.certificates.push(block.certificates.to_vec());
            if !is_intact && matches!(compare(main, "-Digest-Manifest-Main-Attributes", main_text), Some((_, false))) {
                signing.broken = Some("Invalid signature file digest for Manifest main attributes".to_owned());
            }
            for (name, section) in sections.iter().filter_map(|(section, _)| Some((section.get("Name")?, section))) {
                signed.push(name.to_vec());
                let refusal = || match named.get(name) {
                    None => Some(format!("no manifest section for signature file entry {}", lossy(name))),
                    Some((_, text)) => mismatch(section, text)
                        .map(|algorithm| format!("invalid {algorithm} signature file digest for {}", lossy(name))),
                };
                if !is_intact && signing.broken.is_none() {
                    signing.broken = refusal();
                }
            }
        }
        signing.certificates.sort();
        signing.sections = signed
            .iter()
            .filter_map(|name| named.remove_entry(name))
            .map(|(name, (section, _))| (name, section))
            .collect();
        (!signing.signature_files.is_empty()).then_some(signing)
    }

    /// Whether the file is signed. The error is the message of the `SecurityException` that reading it throws.
    pub fn check(&self, stored: &[u8], bytes: &[u8]) -> Result<bool, String> {
        if let Some(message) = &self.broken {
            return Err(message.clone());
        }
        let Some(section) = self.sections.get(stored) else { return Ok(false) };
        mismatch(section, bytes)
            .map_or(Ok(true), |algorithm| Err(format!("{algorithm} digest error for {}", lossy(stored))))
    }
}

fn mismatch(section: &Manifest, bytes: &[u8]) -> Option<&'static str> {
    compare(section, "-Digest", bytes).and_then(|(algorithm, matches)| (!matches).then_some(algorithm))
}

/// The algorithm for which `section` has an attribute ending in `suffix`, and whether that is the digest of `bytes`.
fn compare(section: &Manifest, suffix: &str, bytes: &[u8]) -> Option<(&'static str, bool)> {
    [("SHA-256", &SHA256), ("SHA-384", &SHA384), ("SHA-512", &SHA512)].into_iter().find_map(|(name, algorithm)| {
        let stated = section.get(&format!("{name}{suffix}"))?;
        Some((name, BASE64_STANDARD.encode(digest(algorithm, bytes)).as_bytes() == stated.trim_ascii()))
    })
}
