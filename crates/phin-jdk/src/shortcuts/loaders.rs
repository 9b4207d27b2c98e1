//! Answering the VM for the library's own loaders: the platform and application loaders, and a plain `URLClassLoader`
//! whose ancestors are all such. No code of the program runs while these load a class, so none can miss the call.
//!
//! The library always loads the first class of a package from a given place. That defines the `Package`, checks
//! sealing and signers, and makes the protection domain, all of which hold for the rest: it sets a [`Precedent`].
//! Anything doubtful, and anything that fails, is left to the library, so that errors and their traces are its own.

use std::borrow::Cow;
use std::sync::Arc;

use phin_vm::loading::{Definition, Package, Precedent, Source, package_name};
use phin_vm::{ClassRef, JResult, KnownField, KnownMethod, LoaderRef, Obj, Reference, Thread, errors, vm};
use smallvec::SmallVec;

use super::{are_enabled, class_path};
use crate::reflect::has_security_manager;
use crate::versions::{LOADER_SHORTCUTS, MODULES};
use crate::zip::EntryName;

const CLASS_LOADER: &str = "java/lang/ClassLoader";
const URL_LOADER: &str = "java/net/URLClassLoader";
static PARENT: KnownField<Reference> = KnownField::new(CLASS_LOADER, "parent");
static URL_PATH: KnownField<Reference> = KnownField::new(URL_LOADER, "ucp");
static BUILT_IN_PATH: KnownField<Reference> = KnownField::new("jdk/internal/loader/BuiltinClassLoader", "ucp");
static CODE_SOURCE: KnownField<Reference> = KnownField::new("java/security/ProtectionDomain", "codesource");
static LOCATION: KnownField<Reference> = KnownField::new("java/security/CodeSource", "location");
static LOCK_FOR: KnownMethod =
    KnownMethod::new(CLASS_LOADER, "getClassLoadingLock", "(Ljava/lang/String;)Ljava/lang/Object;");
static STATED_SOURCE: KnownMethod =
    KnownMethod::new(CLASS_LOADER, "defineClassSourceLocation", "(Ljava/security/ProtectionDomain;)Ljava/lang/String;");

/// Loaders in the order in which they search: the boot loader, and last the one that was asked.
type Lineage = SmallVec<[LoaderRef; 4]>;

/// The class file that the library would define.
struct Found {
    loader: LoaderRef,
    package: Arc<Package>,
    precedent: Precedent,
    bytes: Cow<'static, [u8]>,
}

/// `None` unless all of the loaders are the library's own.
fn lineage(t: &Thread, mut loader: LoaderRef) -> Option<Lineage> {
    let mut lineage = Lineage::new();
    while !loader.is_boot() {
        let (object, class) = (loader.object(t), loader.object(t).class());
        let is_url_loader = [URL_LOADER, "java/net/FactoryURLClassLoader"].map(str::as_bytes).contains(&class.name());
        (loader.is_built_in() || is_url_loader && class.loader().is_boot()).then_some(())?;
        lineage.push(loader);
        loader = LoaderRef::of(object.reference(&PARENT));
    }
    lineage.push(loader);
    lineage.reverse();
    (LOADER_SHORTCUTS.apply() && are_enabled() && !has_security_manager(t) && !crate::instrument::has_agents())
        .then_some(lineage)
}

/// Null for the platform loader of a JDK with modules.
fn class_path_of(t: &Thread, loader: LoaderRef) -> Obj<'_> {
    loader.object(t).reference(if loader.is_built_in() && MODULES.apply() { &BUILT_IN_PATH } else { &URL_PATH })
}

/// Whether the name means the same as a class's, a file's and a URL's.
fn is_plain(name: &[u8]) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'$' | b'_' | b'-' | b'+');
    name.iter().all(is_plain) && !name.starts_with(b"/")
}

/// What `loader.loadClass` would give, or `None` to have it called.
pub(crate) fn load_class(t: &mut Thread, loader: LoaderRef, name: &[u8]) -> JResult<Option<ClassRef>> {
    let Some(lineage) = lineage(t, loader).filter(|_| is_plain(name)) else { return Ok(None) };
    let packages: SmallVec<[_; 4]> = lineage.iter().map(|loader| loader.lookup_package(package_name(name))).collect();
    // The built-in loaders go straight to the one that has the package in a module.
    let in_module = |package: &&Arc<Package>| package.module().is_some_and(|module| module.loader().is_built_in());
    let owner = packages.iter().flatten().find(in_module);
    let owning_loader = owner.and_then(|package| package.module()).map(|module| module.loader());
    // Without modules, a class of the boot loader gets there through all the others.
    let may_be_boot_class = !MODULES.apply() && packages[0].is_some();
    if owner.is_none()
        && !may_be_boot_class
        && packages.iter().flatten().all(|package| package.precedent.lock().is_none())
    {
        return Ok(None);
    }
    // Each loader first looks among the classes that it has, and only then asks its parent.
    let consulted = lineage
        .iter()
        .rev()
        .filter(|other| owner.is_none() || !other.is_privileged() || Some(**other) == owning_loader);
    if let Some(class) = consulted.copied().find_map(|loader| loader.lookup(name)) {
        return Ok(Some(class));
    }
    if may_be_boot_class && let Some(class) = t.find_class(LoaderRef::boot(), name)? {
        return Ok(Some(class));
    }
    let found = match owner {
        Some(_) if owning_loader == Some(LoaderRef::boot()) => return t.find_class(LoaderRef::boot(), name),
        Some(package) => find_in_image(package, name),
        None => find_on_class_paths(t, &lineage, &packages, name)?,
    };
    found.map_or(Ok(None), |found| define(t, found, name))
}

fn find_in_image(package: &Arc<Package>, name: &[u8]) -> Option<Found> {
    let (module, precedent) = (package.module()?, package.precedent.lock().clone()?);
    let is_patched = vm().options.patched_modules.iter().any(|patch| patch.0 == module.name());
    (precedent.source.strip_prefix(b"jrt:/") == Some(module.name().as_bytes()) && !is_patched).then_some(())?;
    let bytes = vm().loaders.image_class(module.name(), name)?;
    Some(Found { loader: module.loader(), package: package.clone(), precedent, bytes })
}

fn find_on_class_paths(
    t: &mut Thread,
    lineage: &[LoaderRef],
    packages: &[Option<Arc<Package>>],
    name: &[u8],
) -> JResult<Option<Found>> {
    // The platform loader would hand a package of the application loader's modules down to it.
    let application = vm().loaders.application().and_then(|loader| loader.lookup_package(package_name(name)));
    if application.is_some_and(|package| package.module().is_some()) || t.find_class(LoaderRef::boot(), name)?.is_some()
    {
        return Ok(None);
    }
    let Some(file) = EntryName::new([name, b".class"].concat()) else { return Ok(None) };
    for (&loader, package) in lineage.iter().zip(packages).skip(1) {
        let Some(path) = t.handle(class_path_of(t, loader)).non_null() else { continue };
        let Some(certain) = class_path::search(t, path, &file)? else { break };
        let Some(resource) = certain else { continue };
        let Some(package) = package.clone() else { break };
        let Some(precedent) = package.precedent.lock().clone() else { break };
        let location = precedent.class.protection_domain(t).reference(&CODE_SOURCE).reference(&LOCATION);
        if location != t.get(resource.location) {
            break;
        }
        return Ok(resource.contents.read(t)?.map(|bytes| Found { loader, package, precedent, bytes }));
    }
    Ok(None)
}

fn define(t: &mut Thread, found: Found, name: &[u8]) -> JResult<Option<ClassRef>> {
    let Found { loader, package, precedent, bytes } = found;
    let source = match package.module() {
        Some(module) if loader.is_built_in() => Source::Image(module.name()),
        _ => Source::Stated(&precedent.source),
    };
    let dotted: SmallVec<[u8; 128]> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
    let dotted = t.new_string_from_mutf8(&dotted)?;
    // The library's own lock keeps it from defining the class at the same time.
    let lock = LOCK_FOR.call(t, &[t.handle(loader.object(t)).into(), dotted.into()])?.object();
    let protection_domain = t.handle(precedent.class.protection_domain(t));
    let definition = Definition { loader, name: Some(name), bytes, protection_domain, source, hidden: None };
    match t.synchronized(lock, |t| loader.lookup(name).map_or_else(|| t.define_class(definition), Ok)) {
        Err(thrown) if [errors::LINKAGE, errors::SECURITY].iter().any(|error| t.pending_is(&thrown, error)) => {
            t.catch(thrown);
            // Otherwise each subclass of a faulty class would double the number of attempts.
            *package.precedent.lock() = None;
            Ok(None)
        }
        result => result.map(Some),
    }
}

/// Tells that `loader.loadClass` has given `class`.
pub(crate) fn note_loaded(t: &mut Thread, loader: LoaderRef, class: ClassRef) -> JResult<()> {
    let domain = t.handle(class.protection_domain(t));
    let is_known = |known: &Precedent| known.class.protection_domain(t) == t.get(domain);
    if domain.is_null()
        || lineage(t, loader).is_none()
        || class.package().precedent.lock().as_ref().is_some_and(is_known)
    {
        return Ok(());
    }
    if let Some(source) =
        STATED_SOURCE.call(t, &[t.handle(class.loader().object(t)).into(), domain.into()])?.object().non_null()
    {
        *class.package().precedent.lock() = Some(Precedent { class, source: t.get(source).to_mutf8().into() });
    }
    Ok(())
}
