//! A jar's signature block: a PKCS #7 `SignedData` (RFC 2315) over its signature file.
//!
//! As for a class loader, it does not matter who issued the certificate or when it expires.

use ring::digest::{self, SHA1_FOR_LEGACY_USE_ONLY, SHA256, SHA384, SHA512};
use ring::signature::{self, UnparsedPublicKey, VerificationAlgorithm};

const SEQUENCE: u8 = 0x30;
const SET: u8 = 0x31;
/// The first optional field of a structure.
const OPTIONAL: u8 = 0xa0;

// Object identifiers.
const MESSAGE_DIGEST: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x09\x04";
const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
const RSA_PSS: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x0a";
const P256: &[u8] = b"\x2a\x86\x48\xce\x3d\x03\x01\x07";
const P384: &[u8] = b"\x2b\x81\x04\x00\x22";
static DIGESTS: [(&[u8], &digest::Algorithm); 4] = [
    (b"\x2b\x0e\x03\x02\x1a", &SHA1_FOR_LEGACY_USE_ONLY),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x01", &SHA256),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x02", &SHA384),
    (b"\x60\x86\x48\x01\x65\x03\x04\x02\x03", &SHA512),
];

pub(super) struct Block<'a> {
    pub certificates: &'a [u8],
    signers: Vec<Element<'a>>,
}

impl<'a> Block<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let signed_data = elements(bytes).next()?.child(1)?.child(0)?;
        let certificates = signed_data.child(3).filter(|field| field.tag == OPTIONAL)?.contents;
        Some(Self { certificates, signers: signed_data.children().last()?.children().collect() })
    }

    /// Whether it is certain that none of its signers has signed `text`.
    pub fn is_forged(&self, text: &[u8]) -> bool {
        self.signers.iter().all(|&signer| self.has_signed(signer, text) == Some(false))
    }

    /// `None` if that cannot be told.
    fn has_signed(&self, signer: Element<'_>, text: &[u8]) -> Option<bool> {
        let mut fields = signer.children().skip(1).peekable();
        let (identity, digest_name) = (fields.next()?, fields.next()?.child(0)?.contents);
        let &(_, digest) = DIGESTS.iter().find(|(name, _)| *name == digest_name)?;
        let mut signed = text.to_vec();
        if let Some(attributes) = fields.next_if(|field| field.tag == OPTIONAL) {
            let is_digest =
                |attribute: &Element<'_>| attribute.child(0).is_some_and(|it| it.contents == MESSAGE_DIGEST);
            let stated = attributes.children().find(is_digest)?.child(1)?.child(0)?.contents;
            if stated != digest::digest(digest, text).as_ref() {
                return Some(false);
            }
            signed = [&[SET], &attributes.whole[1..]].concat();
        }
        let (scheme, signature) = (fields.next()?.child(0)?.contents, fields.next()?.contents);
        let key = elements(self.certificates).find_map(|certificate| public_key(certificate, identity))?;
        let (algorithm, key) = verifier(key, digest).filter(|_| scheme != RSA_PSS)?;
        Some(UnparsedPublicKey::new(algorithm, key).verify(&signed, signature).is_ok())
    }
}

/// The `SubjectPublicKeyInfo` of a certificate (RFC 5280), if it has the issuer and serial number in `identity`.
fn public_key<'a>(certificate: Element<'a>, identity: Element<'_>) -> Option<Element<'a>> {
    let fields: Vec<_> = certificate.child(0)?.children().skip_while(|field| field.tag == OPTIONAL).take(6).collect();
    let [serial_number, _, issuer, _, _, key] = fields[..] else { return None };
    (identity.tag == SEQUENCE && identity.contents == [issuer.whole, serial_number.whole].concat()).then_some(key)
}

/// How to verify with a key and a digest, and the key's own bytes.
fn verifier<'a>(
    key: Element<'a>,
    digest: &digest::Algorithm,
) -> Option<(&'static dyn VerificationAlgorithm, &'a [u8])> {
    let (kind, bytes) = (key.child(0)?, key.child(1)?.contents.get(1..)?);
    let bits = 8 * digest.output_len();
    let algorithm: &dyn VerificationAlgorithm = if kind.child(0)?.contents == RSA {
        let modulus = elements(bytes).next()?.child(0)?.contents;
        match (8 * modulus.strip_prefix(&[0]).unwrap_or(modulus).len(), bits) {
            (1024..=8192, 160) => &signature::RSA_PKCS1_1024_8192_SHA1_FOR_LEGACY_USE_ONLY,
            (1024..=8192, 256) => &signature::RSA_PKCS1_1024_8192_SHA256_FOR_LEGACY_USE_ONLY,
            (2048..=8192, 384) => &signature::RSA_PKCS1_2048_8192_SHA384,
            (1024..=8192, 512) => &signature::RSA_PKCS1_1024_8192_SHA512_FOR_LEGACY_USE_ONLY,
            _ => return None,
        }
    } else {
        match (kind.child(1)?.contents, bits) {
            (P256, 256) => &signature::ECDSA_P256_SHA256_ASN1,
            (P256, 384) => &signature::ECDSA_P256_SHA384_ASN1,
            (P384, 256) => &signature::ECDSA_P384_SHA256_ASN1,
            (P384, 384) => &signature::ECDSA_P384_SHA384_ASN1,
            _ => return None,
        }
    };
    Some((algorithm, bytes))
}

/// A value in DER.
#[derive(Clone, Copy)]
struct Element<'a> {
    tag: u8,
    contents: &'a [u8],
    /// With the tag and the length.
    whole: &'a [u8],
}

impl<'a> Element<'a> {
    fn children(self) -> impl Iterator<Item = Self> {
        elements(self.contents)
    }

    fn child(self, index: usize) -> Option<Self> {
        self.children().nth(index)
    }
}

/// Ends at the first that is malformed.
fn elements(mut bytes: &[u8]) -> impl Iterator<Item = Element<'_>> {
    std::iter::from_fn(move || {
        let (tag, header, length) = match *bytes {
            [tag, length @ ..=0x7f, ..] => (tag, 2, usize::from(length)),
            [tag, form @ 0x81..=0x84, ref rest @ ..] => {
                let digits = rest.get(..usize::from(form & 7))?;
                (tag, 2 + digits.len(), digits.iter().fold(0, |length, &digit| length << 8 | usize::from(digit)))
            }
            _ => return None,
        };
        let whole = bytes.split_off(..header + length)?;
        Some(Element { tag, contents: &whole[header..], whole })
    })
}
