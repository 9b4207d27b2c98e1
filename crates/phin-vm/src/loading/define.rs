//! Deriving a class from its bytes (JVMS 5.3.5).

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use phin_classfile::descriptor::external_name;
use phin_classfile::{ClassFile, FormatError, ParseOptions};
use phin_link::LinkProblem;
use phin_options::Verify;

use super::modules::package_name;
use super::{InProgress, LoaderRef};
use crate::class::{Blueprint, Transformed};
use crate::observer::{Activity, Step};
use crate::versions::{MODULES, VISIBLE_CLASS_LISTS};
use crate::{ClassRef, Event, Handle, JResult, KnownField, KnownMethod, Reference, Thread, Thrown, errors, vm};

static CLASS_DATA: KnownField<Reference> = KnownField::new("java/lang/Class", "classData");
static ADD_CLASS: KnownMethod = KnownMethod::new("java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V");

/// Where a class's bytes came from.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// This module of the JDK's image, or on JDK 8 the boot jar of this name.
    Image(&'a str),
    /// This folder or jar of the boot loader.
    BootPath(&'a Path),
    /// What the loader said: usually its code source's URL.
    Stated(&'a [u8]),
    Unknown,
}

pub struct Definition<'a> {
    pub loader: LoaderRef,
    /// The name that the file must have. A hidden class takes this name instead of its file's.
    pub name: Option<&'a [u8]>,
    pub bytes: Cow<'static, [u8]>,
    pub protection_domain: Handle,
    pub source: Source<'a>,
    pub hidden: Option<Hidden>,
}

#[derive(Clone, Copy)]
pub struct Hidden {
    pub nest_host: Option<ClassRef>,
    /// The class lives as long as its loader, rather than as long as it is reachable.
    pub strong: bool,
    pub class_data: Handle,
}

impl Definition<'_> {
    /// The JDK's own classes are not checked, whichever built-in loader defines them.
    fn is_trusted(&self) -> bool {
        let from_image = matches!(self.source, Source::Stated(url) if url.starts_with(b"jrt:/"));
        match vm().options.verify {
            Verify::None => true,
            Verify::Remote => self.loader.is_boot() || self.loader.is_built_in() && from_image,
            Verify::All => false,
        }
    }
}

impl crate::Vm {
    /// For a class that nothing is known of.
    pub(crate) fn parse_options(&self) -> ParseOptions<'static> {
        let (feature_version, preview_enabled) = (self.jdk.feature_version() as u16, self.options.enable_preview);
        ParseOptions { feature_version, preview_enabled, ..Default::default() }
    }
}

impl Thread {
    /// Leaves a handle to the mirror in the current scope, since nothing else keeps a hidden class loaded.
    pub fn define_class(&mut self, definition: Definition<'_>) -> JResult<ClassRef> {
        let trusted = definition.is_trusted();
        self.define(definition, trusted)
    }

    /// As [`define_class`](Self::define_class), for bytes that the VM has written itself. They are never checked.
    pub fn define_generated_class(&mut self, definition: Definition<'_>) -> JResult<ClassRef> {
        self.define(definition, true)
    }

    fn define(&mut self, definition: Definition<'_>, trusted: bool) -> JResult<ClassRef> {
        let (loader, hidden) = (definition.loader, definition.hidden.is_some());
        let step = Step::Define { loader, name: definition.name, source: definition.source };
        let derive = |t: &mut Thread| t.step(step, |t| t.derive(definition, trusted));
        let class = self.scope(|t| if hidden { derive(t) } else { t.serialised(loader, derive) })?;
        self.mirror(class);
        Ok(class)
    }

    fn derive(&mut self, definition: Definition<'_>, trusted: bool) -> JResult<ClassRef> {
        let transformed = if definition.hidden.is_none() { vm().host.transform(self, &definition) } else { None };
        let Definition { loader, name, bytes, protection_domain, source, hidden } = definition;
        let options = ParseOptions { trusted, expected_name: name, hidden: hidden.is_some(), ..vm().parse_options() };
        let is_jdk_original = matches!(source, Source::Image(_)) && transformed.is_none();
        let (parsed, base) = match transformed {
            None => (vm().cache.parse(bytes, &options, source), None),
            // What an agent has made is not what its source holds, so the cache never sees it.
            Some(Transformed { bytes, base }) => {
                (ClassFile::parse(bytes, &ParseOptions { trusted: false, ..options }).map(|file| (file, None)), base)
            }
        };
        let (file, cache_key) = parsed.map_err(|error| self.refuse_format(loader, hidden.is_some(), error))?;
        let name: Box<[u8]> = name.unwrap_or(file.name()).into();
        let (superclass, interfaces) =
            self.load_supertypes(loader, &name, hidden.is_some(), file.interfaces(), file.super_name())?;
        // JDK 8 gives anonymous classes of any loader such names.
        let may_extend_java =
            if MODULES.apply() { loader.is_privileged() } else { loader.is_boot() || hidden.is_some() };
        if name.starts_with(b"java/") && !may_extend_java {
            let (loader, package) = (loader.describe(self), external_name(package_name(&name)));
            let message = match MODULES.apply() {
                true => {
                    format!("Class loader (instance of): {loader} tried to load prohibited package name: {package}")
                }
                false => format!("Prohibited package name: {package}"),
            };
            return Err(self.throw(errors::SECURITY, message));
        }
        if let Some(existing) = loader.lookup(&name).filter(|existing| hidden.is_none() && existing.loader() == loader)
        {
            let raced = loader.is_boot() && matches!(source, Source::Image(_) | Source::BootPath(_));
            return if raced {
                Ok(existing)
            } else {
                self.obey(Err(
                    LinkProblem::DuplicateDefinition { loader: loader.describe(self), class: existing }.into()
                ))
            };
        }
        self.make_room_for_class(loader, file.bytes().len())?;

        let unit =
            if hidden.is_some_and(|hidden| !hidden.strong) { vm().metadata.new_unit(false) } else { loader.unit() };
        let _building = unit.pin();
        unit.keep_alive(loader.unit());
        let (file, is_hidden) = (Arc::new(file), hidden.is_some());
        let class =
            Blueprint { file, cache_key, name, loader, unit, superclass, interfaces, hidden: is_hidden, trusted }
                .build();
        if base.is_some() {
            class.set_retransformation_base(base);
        }
        if !is_jdk_original {
            self.obey(phin_link::check_supertypes(class))?;
        }
        self.create_mirror(class, protection_domain)?;
        class.join_hierarchy();
        vm().jit.class_defined(self, class);
        if let Some(hidden) = hidden {
            class.mirror(self).set_reference(&CLASS_DATA, self.get(hidden.class_data));
            hidden.nest_host.inspect(|&host| class.join_nest(host));
        } else {
            class.package().note_source(source);
            let recorded = self.record_initiation(loader, class)?;
            if recorded != class {
                return Ok(recorded);
            }
            if !loader.is_boot() && VISIBLE_CLASS_LISTS.apply() {
                ADD_CLASS.call(self, &[self.handle(loader.object(self)).into(), self.mirror(class).into()])?;
            }
        }
        vm().loaders.loaded.fetch_add(1, Relaxed);
        vm().report(Event::ClassLoaded { class, source });
        self.announce_routine(Activity::Defined(class, source));
        Ok(class)
    }

    /// The interfaces that a malformed file names before its fault are loaded first, as in HotSpot.
    #[cold]
    fn refuse_format(&mut self, loader: LoaderRef, is_hidden: bool, error: FormatError) -> Thrown {
        let interfaces = error.interfaces.iter().map(Vec::as_slice);
        if !error.interfaces.is_empty()
            && let Err(thrown) = self.load_supertypes(loader, &error.class_name, is_hidden, interfaces, None)
        {
            return thrown;
        }
        self.throw(error.kind.class_name(), error.message)
    }

    /// Superinterfaces come first, as in HotSpot.
    fn load_supertypes<'a>(
        &mut self,
        loader: LoaderRef,
        name: &[u8],
        is_hidden: bool,
        interfaces: impl Iterator<Item = &'a [u8]>,
        superclass: Option<&[u8]>,
    ) -> JResult<(Option<ClassRef>, Box<[ClassRef]>)> {
        let load = |t: &mut Thread| {
            let interfaces = interfaces.map(|interface| {
                let interface = t.load_class(loader, interface)?;
                t.obey(phin_link::check_superinterface_kind(name, interface)).map(|()| interface)
            });
            let interfaces = interfaces.collect::<JResult<_>>()?;
            let superclass = superclass.map(|superclass| {
                let superclass = t.load_class(loader, superclass)?;
                t.obey(phin_link::check_superclass_kind(name, superclass)).map(|()| superclass)
            });
            Ok((superclass.transpose()?, interfaces))
        };
        match is_hidden {
            true => load(self),
            false => self.once_at_a_time(InProgress { loader, supertypes: true, name: name.into() }, load),
        }
    }
}
