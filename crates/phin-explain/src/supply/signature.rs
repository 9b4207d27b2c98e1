//! The digests of a signed jar, by the JAR File Specification.
//!
//! The signature block itself is not verified: a jar whose block is bad counts as unsigned, which stops nothing. So
//! does one that has only SHA-1 or MD5 digests, since current JDKs have disabled those.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use phin_classpath::Manifest;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256, Sha384, Sha512};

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
            let Some((_, is_intact)) = compare(main, "-Digest-Manifest", &entry.manifest_text) else { continue };
            signing.signature_files.push(lossy(stem) + ".SF");
            signing.certificates.push(certificates_of(&block).unwrap_or(&block).to_vec());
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
    ["SHA-256", "SHA-384", "SHA-512"].into_iter().find_map(|algorithm| {
        let stated = section.get(&format!("{algorithm}{suffix}"))?;
        let actual = match algorithm {
            "SHA-256" => BASE64_STANDARD.encode(Sha256::digest(bytes)),
            "SHA-384" => BASE64_STANDARD.encode(Sha384::digest(bytes)),
            _ => BASE64_STANDARD.encode(Sha512::digest(bytes)),
        };
        Some((algorithm, actual.as_bytes() == stated.trim_ascii()))
    })
}

/// The certificates in a PKCS #7 block: the fourth field of the `SignedData` that follows the content type.
fn certificates_of(block: &[u8]) -> Option<&[u8]> {
    let content = der_element(der_element(block)?.0)?.1;
    let signed_data = der_element(der_element(content)?.0)?.0;
    let rest = (0..3).try_fold(signed_data, |rest, _| Some(der_element(rest)?.1))?;
    Some(der_element(rest)?.0)
}

/// The contents of the first DER element, and what follows it.
fn der_element(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match *bytes {
        [_, length @ ..=0x7f, ref rest @ ..] => rest.split_at_checked(length.into()),
        [_, form @ 0x81..=0x84, ref rest @ ..] => {
            let (digits, rest) = rest.split_at_checked((form & 7).into())?;
            rest.split_at_checked(digits.iter().fold(0, |length, &digit| length << 8 | usize::from(digit)))
        }
        _ => None,
    }
}
