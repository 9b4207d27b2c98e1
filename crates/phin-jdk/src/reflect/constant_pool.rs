//! `jdk.internal.reflect.ConstantPool`, through which annotations are parsed. Its `constantPoolOop` is a mirror.

use phin_classfile::{ClassFile, Constant, CpIndex, MemberKey, MemberKind, MemberRef};
use phin_vm::{ClassRef, FieldRef, Handle, JResult, KnownClass, KnownField, Reference, Thread, Version, errors};

use super::{mirror_or_null, new_executable, new_field, string_array};
use crate::boundary::jvm;

pub(super) const WRONG_TYPE: &str = "Wrong type at constant pool index";
const OUT_OF_BOUNDS: &str = "Constant pool index out of bounds";

static POOL: KnownClass = KnownClass::new("jdk/internal/reflect/ConstantPool");
static HOLDER: KnownField<Reference> = KnownField::new("jdk/internal/reflect/ConstantPool", "constantPoolOop");

#[derive(Clone, Copy)]
struct Entry {
    holder: ClassRef,
    version: Version,
    file: &'static ClassFile,
    index: CpIndex,
}

pub(super) fn check_bounds(t: &mut Thread, file: &ClassFile, index: i32) -> JResult<CpIndex> {
    match u16::try_from(index) {
        Ok(index) if usize::from(index) < file.constant_count() => Ok(CpIndex(index)),
        _ => Err(t.throw(errors::ILLEGAL_ARGUMENT, OUT_OF_BOUNDS)),
    }
}

impl Entry {
    fn at(t: &mut Thread, holder: Handle, index: i32) -> JResult<Entry> {
        let holder = t.class_of_mirror(holder);
        let found = holder.reflected_constant(index as usize);
        let (version, index) = found.ok_or_else(|| t.throw(errors::ILLEGAL_ARGUMENT, OUT_OF_BOUNDS))?;
        Ok(Entry { holder, version, file: version.file(), index })
    }

    /// The class that another constant of this pool names. Without `load`, only one that is already there.
    fn class(self, t: &mut Thread, index: CpIndex, load: bool) -> JResult<Option<ClassRef>> {
        if load {
            return t.resolve_class(self.version, index).map(Some);
        }
        let name = self.file.class_name(index).unwrap_or_default();
        let loaded = self.version.resolved_class(index).or_else(|| self.holder.loader().lookup(name));
        Ok(loaded.filter(|&class| phin_link::check_class_access(self.holder, class).is_ok()))
    }

    fn member(self, t: &mut Thread, member: MemberRef<'_>, load: bool) -> JResult<Handle> {
        let Some(class) = self.class(t, member.class, load)? else { return Ok(Handle::NULL) };
        let key = MemberKey::new(member.name, member.descriptor);
        let (what, reflected) = match member.kind {
            MemberKind::Field => {
                ("field", phin_link::lookup_field(class, &key).map(|field| new_field(t, FieldRef::of(field))))
            }
            _ => {
                ("method", class.declared_method(key.name(), key.descriptor()).map(|method| new_executable(t, method)))
            }
        };
        reflected.unwrap_or_else(|| {
            Err(t.throw("java/lang/RuntimeException", format!("Unable to look up {what} in target class")))
        })
    }
}

/// Exports functions that read one constant, which must match the pattern.
macro_rules! readers {
    ($($name:ident($t:ident, $entry:ident, $constant:pat $(if $guard:expr)?) -> $result:ty = $body:expr;)*) => {
        jvm! {$(
            fn $name($t, _pool: Handle, holder: Handle, index: i32) -> $result {
                let $entry = Entry::at($t, holder, index)?;
                match $entry.file.constant($entry.index) {
                    $constant $(if $guard)? => $body,
                    _ => Err($t.throw(errors::ILLEGAL_ARGUMENT, WRONG_TYPE)),
                }
            }
        )*}
    };
}

readers! {
    JVM_ConstantPoolGetIntAt(t, entry, Constant::Integer(value)) -> i32 = Ok(value);
    JVM_ConstantPoolGetLongAt(t, entry, Constant::Long(value)) -> i64 = Ok(value);
    JVM_ConstantPoolGetFloatAt(t, entry, Constant::Float(value)) -> f32 = Ok(value);
    JVM_ConstantPoolGetDoubleAt(t, entry, Constant::Double(value)) -> f64 = Ok(value);
    JVM_ConstantPoolGetStringAt(t, entry, Constant::String(text)) -> Handle = t.intern(text);
    JVM_ConstantPoolGetUTF8At(t, entry, Constant::Utf8(text)) -> Handle = t.new_string_from_mutf8(text);
    JVM_ConstantPoolGetClassAt(t, entry, Constant::Class(_)) -> Handle =
        entry.class(t, entry.index, true).map(|class| mirror_or_null(t, class));
    JVM_ConstantPoolGetClassAtIfLoaded(t, entry, Constant::Class(_)) -> Handle =
        entry.class(t, entry.index, false).map(|class| mirror_or_null(t, class));
    JVM_ConstantPoolGetFieldAt(t, entry, Constant::Member(member) if member.kind == MemberKind::Field) -> Handle =
        entry.member(t, member, true);
    JVM_ConstantPoolGetFieldAtIfLoaded(t, entry, Constant::Member(member) if member.kind == MemberKind::Field)
        -> Handle = entry.member(t, member, false);
    JVM_ConstantPoolGetMethodAt(t, entry, Constant::Member(member) if member.kind != MemberKind::Field) -> Handle =
        entry.member(t, member, true);
    JVM_ConstantPoolGetMethodAtIfLoaded(t, entry, Constant::Member(member) if member.kind != MemberKind::Field)
        -> Handle = entry.member(t, member, false);
    JVM_ConstantPoolGetMemberRefInfoAt(t, entry, Constant::Member(member)) -> Handle =
        string_array(t, &[member.class_name, member.name, member.descriptor]);
    JVM_ConstantPoolGetClassRefIndexAt(t, entry, Constant::Member(member)) -> i32 = Ok(member.class.0.into());
    JVM_ConstantPoolGetNameAndTypeRefIndexAt(t, entry, Constant::Member(_) | Constant::InvokeDynamic(_)) -> i32 =
        Ok(entry.file.name_and_type_index(entry.index).0.into());
    JVM_ConstantPoolGetNameAndTypeRefInfoAt(t, entry, Constant::NameAndType { name, descriptor }) -> Handle =
        string_array(t, &[name, descriptor]);
}

jvm! {
    fn JVM_GetClassConstantPool(t, holder: Handle) -> Handle {
        if t.class_of_mirror(holder).file().is_none() {
            return Ok(Handle::NULL);
        }
        let class = POOL.initialised(t)?;
        let pool = t.new_instance(class)?;
        t.get(pool).set_reference(&HOLDER, t.get(holder));
        Ok(pool)
    }

    fn JVM_ConstantPoolGetSize(t, _pool: Handle, holder: Handle) -> i32 {
        Ok(t.class_of_mirror(holder).first_version().file().constant_count() as i32)
    }

    fn JVM_ConstantPoolGetTagAt(t, _pool: Handle, holder: Handle, index: i32) -> u8 {
        Entry::at(t, holder, index).map(|entry| entry.file.tag(entry.index))
    }
}
