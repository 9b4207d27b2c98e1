//! Intrinsics for ciphers, digests, checksums and Base64. They pass the arrays in the receiver's fields to `leaves`.

use super::arrays::elements_of;
use super::{Builder, Built, Member, Outcome};
use crate::build::memory::Place;
use crate::ir::*;
use crate::leaves::{aes, base64, digests, ghash};
use crate::runtime::{ClassId, Reason};
use phin_abi::class;

const AES: &str = "com/sun/crypto/provider/AESCrypt";

impl Builder<'_> {
    pub(super) fn codec_intrinsic(&mut self, member: Member, args: &[Value], ty: Ty) -> Built<Outcome> {
        let (function, fields, args): (_, &[&[u8]], _) = match (member.class, member.name) {
            (b"sun/security/provider/SHA", b"implCompress0") => (digests::sha1 as *const (), &[b"state"], args),
            (b"sun/security/provider/SHA2", b"implCompress0") => (digests::sha256 as *const (), &[b"state"], args),
            (b"sun/security/provider/SHA5", b"implCompress0") => (digests::sha512 as *const (), &[b"state"], args),
            (b"java/util/zip/CRC32C", b"updateBytes") => (digests::crc32c as *const (), &[], args),
            (b"java/util/zip/CRC32C", b"updateDirectByteBuffer") => (digests::crc32c_direct as *const (), &[], args),
            (b"java/util/Base64$Encoder", b"encodeBlock") => (base64::encode as *const (), &[], &args[1..]),
            (b"java/util/Base64$Decoder", b"decodeBlock") => (base64::decode as *const (), &[], &args[1..7]),
            (b"com/sun/crypto/provider/GHASH", b"processBlocks") if args.len() == 5 && ghash::is_supported() => {
                (ghash::process as *const (), &[], args)
            }
            (class, _) if class.starts_with(b"com/sun/crypto/provider/") && aes::is_supported() => {
                return self.aes_intrinsic(member, args);
            }
            _ => return Ok(Outcome::Declined),
        };
        let Some(mut operands) = self.references_in(args[0], member.info.class, fields) else {
            return Ok(Outcome::Declined);
        };
        operands.extend_from_slice(&args[usize::from(!fields.is_empty())..]);
        let result = self.codec(function, &operands)?;
        Ok(if ty == Ty::Void { Outcome::Void } else { Outcome::Value(result) })
    }

    fn aes_intrinsic(&mut self, member: Member, args: &[Value]) -> Built<Outcome> {
        let class = member.class.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let (function, fields): (_, &[&[u8]]) = match (class, member.name) {
            (b"AESCrypt", b"implEncryptBlock") | (b"ElectronicCodeBook", b"implECBEncrypt") => {
                (aes::codebook::<false> as *const (), &[])
            }
            (b"AESCrypt", b"implDecryptBlock") | (b"ElectronicCodeBook", b"implECBDecrypt") => {
                (aes::codebook::<true> as *const (), &[])
            }
            (b"CipherBlockChaining", b"implEncrypt") => (aes::chained::<false> as *const (), &[b"r"]),
            (b"CipherBlockChaining", b"implDecrypt") => (aes::chained::<true> as *const (), &[b"r"]),
            (b"CounterMode", b"implCrypt") => (aes::counted as *const (), &[b"counter", b"encryptedCounter"]),
            _ => return Ok(Outcome::Declined),
        };
        let (holder, receiver) = (member.info.class, args[0]);
        let (Some(mut operands), Some(state)) =
            (self.aes_keys(receiver, holder)?, self.references_in(receiver, holder, fields))
        else {
            return Ok(Outcome::Declined);
        };
        let used = self.field_of(receiver, holder, b"used", Kind::Int);
        operands
            .extend(state.into_iter().chain(used.map(|used| self.load(used, false))).chain(args[1..].iter().copied()));
        if class == b"AESCrypt" {
            operands.insert(3, self.int(16));
            return self.codec(function, &operands).map(|_| Outcome::Void);
        }
        let result = self.codec(function, &operands)?;
        used.into_iter().for_each(|used| self.store(used, result, false));
        Ok(Outcome::Value(args[3]))
    }

    /// The round keys of an AES cipher, or of the one that a mode is using. Any other cipher deoptimises.
    fn aes_keys(&mut self, mut cipher: Value, holder: ClassId) -> Built<Option<Args>> {
        let Some(aes) = self.vm.system_class(AES) else { return Ok(None) };
        if holder != aes {
            let mode = ClassId(self.vm.class_word(holder, class::SUPER));
            let Some(embedded) = self.references_in(cipher, mode, &[b"embeddedCipher"]) else { return Ok(None) };
            cipher = embedded[0];
            self.null_check(cipher)?;
            let is_aes = self.is_exactly(cipher, aes);
            self.guard(is_aes, Reason::Intrinsic)?;
        }
        Ok(self.references_in(cipher, aes, &[b"K"]))
    }

    fn field_of(&self, object: Value, holder: ClassId, name: &[u8], kind: Kind) -> Option<Place> {
        let offset = self.vm.field_offset(holder, name)?;
        Some(Place::field(object, Access::new(kind, offset, Alias::field(holder, offset))))
    }

    fn references_in(&mut self, object: Value, holder: ClassId, names: &[&[u8]]) -> Option<Args> {
        names.iter().map(|name| Some(self.load(self.field_of(object, holder, name, Kind::Ref)?, false))).collect()
    }

    fn codec(&mut self, function: *const (), args: &[Value]) -> Built<Value> {
        self.checked_leaf(function, elements_of(&[Kind::Byte, Kind::Int, Kind::Long]), args)
    }
}
