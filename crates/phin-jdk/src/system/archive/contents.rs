//! What the boot archive holds: the objects, the modules, and which classes to initialise when.

use phin_classfile::descriptor::Kind;
use phin_vm::archive::{Capture, Image, Reader, Unarchivable, Words, Writer};
use phin_vm::loading::ArchivedModules;
use phin_vm::{ClassRef, FieldRef, JResult, KnownClass, LoaderRef, Thread};

/// The static fields in which the JDK looks for archived objects.
const ROOTS: [(&str, &str); 9] = [
    ("java/util/ImmutableCollections", "archivedObjects"),
    ("java/lang/Integer$IntegerCache", "archivedCache"),
    ("java/lang/Module$ArchivedData", "archivedData"),
    ("java/lang/module/Configuration", "EMPTY_CONFIGURATION"),
    ("java/lang/ModuleLayer", "EMPTY_LAYER"),
    ("sun/util/locale/BaseLocale", "constantBaseLocales"),
    ("java/util/jar/Attributes$Name", "KNOWN_NAMES"),
    ("jdk/internal/module/ArchivedBootLayer", "archivedBootLayer"),
    ("jdk/internal/loader/ArchivedClassLoaders", "archivedClassLoaders"),
];

/// What belongs to one run. The loaders' other tables are empty, since they have not yet been asked for a class.
const OMITTED: [(&str, &str); 2] =
    [("jdk/internal/loader/BuiltinClassLoader", "ucp"), ("java/lang/ClassLoader", "classLoaderValueMap")];

static ENUM: KnownClass = KnownClass::new("java/lang/Enum");

/// For each class that holds a root, the classes of the objects behind it.
pub(super) struct Initialisers {
    classes: Vec<ClassRef>,
    /// Pairs of indices, sorted.
    by_holder: Words<'static>,
}

impl Initialisers {
    pub(super) fn of(&self, holder: ClassRef) -> impl Iterator<Item = ClassRef> {
        let holder = (0..).zip(&self.classes).find(|known| *known.1 == holder).map(|known| known.0);
        holder.into_iter().flat_map(|holder| self.by_holder.values_of(holder)).map(|index| self.classes[index as usize])
    }
}

fn static_references(class: ClassRef) -> impl Iterator<Item = FieldRef> {
    class.fields().filter(|field| field.flags().is_static() && field.kind() == Kind::Reference)
}

pub(super) fn record(t: &mut Thread) -> JResult<Result<Vec<u8>, Unarchivable>> {
    let mut holders = Vec::new();
    for (name, _) in ROOTS {
        let holder = t.load_class(LoaderRef::boot(), name.as_bytes())?;
        t.initialise(holder)?;
        holders.push(holder);
    }
    let enum_class = ENUM.load(t)?;
    Ok(capture(t, &holders, enum_class))
}

fn capture(t: &Thread, holders: &[ClassRef], enum_class: ClassRef) -> Result<Vec<u8>, Unarchivable> {
    let (mut capture, mut by_holder) = (Capture::new(t, &OMITTED), Vec::new());
    for (&holder, (_, name)) in holders.iter().zip(ROOTS) {
        let field = static_references(holder).find(|field| field.declaration().name() == name.as_bytes());
        let classes = capture.add_static(field.ok_or_else(|| Unarchivable(format!("{holder:?} has no {name}")))?)?;
        if classes.is_empty() {
            return Err(Unarchivable(format!("the JDK has left {holder:?}.{name} empty")));
        }
        by_holder.extend(classes.into_iter().map(|class| [holder, class].map(|class| capture.class_index(class))));
    }
    by_holder.sort_unstable();
    // Running an enum's initialiser would make a second set of constants, so all its statics are archived instead.
    let enums: Vec<_> = capture.classes().iter().copied().filter(|class| class.is_subtype_of(enum_class)).collect();
    enums
        .iter()
        .flat_map(|&class| static_references(class))
        .try_for_each(|field| capture.add_static(field).map(drop))?;

    let mut writer = Writer::default();
    writer.words(by_holder.into_iter().flatten());
    writer.words(enums.into_iter().map(|class| capture.class_index(class)));
    ArchivedModules::write(t, &capture, &mut writer)?;
    capture.write(&mut writer);
    Ok(writer.finish())
}

/// `None` means that the archive is not used.
///
/// # Safety
/// As for [`Image::restore`].
pub(super) unsafe fn restore(t: &mut Thread, archive: &'static [u8]) -> JResult<Option<Initialisers>> {
    let read = |reader: &mut Reader<'static>| {
        Some((reader.words()?, reader.words()?, ArchivedModules::read(reader)?, Image::read(reader)?))
    };
    let Some((by_holder, enums, modules, image)) = read(&mut Reader::new(archive)) else { return Ok(None) };
    // SAFETY: the caller's promise.
    let Some(restored) = unsafe { image.restore(t) }? else { return Ok(None) };
    modules.define(&restored);
    let classes = restored.classes;
    enums.iter().try_for_each(|index| t.adopt_initialised(classes[index as usize]))?;
    Ok(Some(Initialisers { classes, by_holder }))
}
