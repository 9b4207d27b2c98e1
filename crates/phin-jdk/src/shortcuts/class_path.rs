//! Searching the folders and jars that a `URLClassPath` has opened, in its order. Nothing is remembered between
//! searches, so files that appear or change are seen as the library would see them.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::descriptor::Kind;
use phin_vm::execution::NativeTable;
use phin_vm::versions::modern_name;
use phin_vm::{Handle, JResult, KnownField, KnownMethod, Reference, Thread, natives};

use super::{Search, latin1, native_jar};
use crate::versions::{JAR_INDEXES, MODULES};
use crate::zip::{EntryName, JarEntry, OpenJar};

const CLASS_PATH: &str = "jdk/internal/loader/URLClassPath";
const JAR_LOADER: &str = "jdk/internal/loader/URLClassPath$JarLoader";
const FOLDER_LOADER: &str = "jdk/internal/loader/URLClassPath$FileLoader";
static OPENED: KnownField<Reference> = KnownField::new(CLASS_PATH, "loaders");
static UNOPENED: KnownField<Reference> = KnownField::new(CLASS_PATH, "unopenedUrls");
static UNOPENED_STACK: KnownField<Reference> = KnownField::new(CLASS_PATH, "urls");
static IS_CLOSED: KnownField<u8> = KnownField::new(CLASS_PATH, "closed");
static BASE_URL: KnownField<Reference> = KnownField::new("jdk/internal/loader/URLClassPath$Loader", "base");
static FOLDER: KnownField<Reference> = KnownField::new(FOLDER_LOADER, "dir");
static JAR: KnownField<Reference> = KnownField::new(JAR_LOADER, "jar");
static JAR_URL: KnownField<Reference> = KnownField::new(JAR_LOADER, "csu");
static JAR_INDEX: KnownField<Reference> = KnownField::new(JAR_LOADER, "index");
static META_INDEX: KnownField<Reference> = KnownField::new(JAR_LOADER, "metaIndex");
static HANDLER: KnownField<Reference> = KnownField::new("java/net/URL", "handler");
static FILE_PATH: KnownField<Reference> = KnownField::new("java/io/File", "path");
static LIST_ELEMENTS: KnownField<Reference> = KnownField::new("java/util/ArrayList", "elementData");
static LIST_SIZE: KnownField<i32> = KnownField::new("java/util/ArrayList", "size");
static STACK_SIZE: KnownField<i32> = KnownField::new("java/util/Vector", "elementCount");
static QUEUE_HEAD: KnownField<i32> = KnownField::new("java/util/ArrayDeque", "head");
static QUEUE_TAIL: KnownField<i32> = KnownField::new("java/util/ArrayDeque", "tail");

static ENTRY_NAME: KnownField<Reference> = KnownField::new("java/util/zip/ZipEntry", "name");
static OPEN_ENTRY: KnownMethod =
    KnownMethod::new("java/util/jar/JarFile", "getInputStream", "(Ljava/util/zip/ZipEntry;)Ljava/io/InputStream;");
static NEW_STREAM: KnownMethod = KnownMethod::new("java/io/ByteArrayInputStream", "<init>", "([B)V");

/// The anonymous class of a jar's resources, whose number has changed.
pub(super) static JAR_RESOURCES: &[&NativeTable] =
    &[&NativeTable { class: "jdk/internal/loader/URLClassPath$JarLoader$1", ..JAR_RESOURCE }, &JAR_RESOURCE];
const JAR_RESOURCE: NativeTable = natives! { "jdk/internal/loader/URLClassPath$JarLoader$2";
    entry "getInputStream" "()Ljava/io/InputStream;" => open_resource;
};

pub(super) struct Resource {
    /// The `URL` of the folder or jar.
    pub location: Handle,
    pub contents: Contents,
}

pub(super) enum Contents {
    File(PathBuf),
    Entry(Handle, JarEntry),
    Read(Cow<'static, [u8]>),
}

impl Contents {
    pub(super) fn read(self, t: &mut Thread) -> JResult<Option<Cow<'static, [u8]>>> {
        match self {
            Contents::File(path) => Ok(t.blocking(|| std::fs::read(path)).ok().map(Cow::Owned)),
            Contents::Entry(jar, entry) => entry.read(t, jar),
            Contents::Read(bytes) => Ok(Some(bytes)),
        }
    }
}

/// `name` needs no escapes in a URL.
pub(super) fn search(t: &mut Thread, class_path: Handle, name: &EntryName) -> JResult<Search<Resource>> {
    // The library opens and closes entries under this lock.
    t.synchronized(class_path, |t| Ok(search_locked(t, class_path, name)))
}

fn search_locked(t: &mut Thread, class_path: Handle, name: &EntryName) -> Search<Resource> {
    (t.get(class_path).get(&IS_CLOSED) == 0).then_some(())?;
    for index in 0..t.get(class_path).reference(&OPENED).get(&LIST_SIZE) as usize {
        let entry = t.get(class_path).reference(&OPENED).reference(&LIST_ELEMENTS).element(index).non_null()?;
        // A program's own URL handler would be called for each resource.
        entry.reference(&BASE_URL).reference(&HANDLER).non_null()?.class().loader().is_boot().then_some(())?;
        let found = match modern_name(entry.class().name()) {
            class if class == JAR_LOADER.as_bytes() => search_jar(t, t.handle(entry), name),
            class if class == FOLDER_LOADER.as_bytes() => search_folder(t, t.handle(entry), name),
            _ => None,
        }?;
        if found.is_some() {
            return Some(found);
        }
    }
    if !MODULES.apply() {
        return (t.get(class_path).reference(&UNOPENED_STACK).get(&STACK_SIZE) == 0).then_some(None);
    }
    let unopened = t.get(class_path).reference(&UNOPENED);
    (unopened.get(&QUEUE_HEAD) == unopened.get(&QUEUE_TAIL)).then_some(None)
}

fn search_jar(t: &mut Thread, entry: Handle, name: &EntryName) -> Search<Resource> {
    let index = if MODULES.apply() { None } else { t.get(entry).reference(&META_INDEX).non_null() };
    if index.is_some_and(|index| native_jar::is_ruled_out(index, name)) {
        return Some(None);
    }
    let Some(contents) = find_entry(t, t.handle(t.get(entry).reference(&JAR)), name)? else {
        // An index may lead on to other jars.
        return (!JAR_INDEXES.apply() || t.get(entry).reference(&JAR_INDEX).is_null()).then_some(None);
    };
    Some(Some(Resource { location: t.handle(t.get(entry).reference(&JAR_URL)), contents }))
}

fn find_entry(t: &mut Thread, jar: Handle, name: &EntryName) -> Search<Contents> {
    Some(match MODULES.apply() {
        true => OpenJar::of(t.get(jar))?.search(name)?.map(|found| Contents::Entry(jar, found)),
        false => native_jar::read(t, jar, name).map_err(|thrown| t.catch(thrown)).ok()??.map(Contents::Read),
    })
}

fn search_folder(t: &mut Thread, entry: Handle, name: &EntryName) -> Search<Resource> {
    // The library's encoding of any other name depends on the locale.
    let folder =
        Some(t.get(entry).reference(&FOLDER).reference(&FILE_PATH).to_rust_string()).filter(|path| path.is_ascii())?;
    let path = PathBuf::from(format!("{folder}/{}", name.as_str()));
    match t.blocking(|| path.metadata()) {
        Ok(file) if file.is_file() && file.len() <= phin_classpath::MAX_RESOURCE_SIZE as u64 => {
            let location = t.handle(t.get(entry).reference(&BASE_URL));
            Some(Some(Resource { location, contents: Contents::File(path) }))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Some(None),
        _ => None,
    }
}

/// Opens a class file that the library has found in a jar, for any subclass of `URLClassLoader` too. The stream is read
/// to its end at once and reaches no other code, so it need not be a lazy one with its buffers and cleaners.
fn open_resource(t: &mut Thread, resource: Handle) -> JResult<Handle> {
    let [loader, entry] = ["this$0", "val$entry"].map(|name| {
        let offset = t.get(resource).class().offset_of_field(name).expect("a jar's resource captures these");
        t.get(resource).load_reference(offset as usize, Relaxed)
    });
    let (jar, entry) = (t.handle(loader.reference(&JAR)), t.handle(entry));
    let name = latin1(t.get(entry).reference(&ENTRY_NAME)).and_then(|name| EntryName::new(name.to_vec()));
    let found = name.and_then(|name| find_entry(t, jar, &name)?);
    match found.map_or(Ok(None), |found| found.read(t))? {
        Some(bytes) => {
            let bytes = t.new_array_of(Kind::Byte, &bytes)?;
            NEW_STREAM.construct(t, &[bytes.into()])
        }
        None => Ok(OPEN_ENTRY.call(t, &[jar.into(), entry.into()])?.object()),
    }
}
