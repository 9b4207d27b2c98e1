//! System properties: `-D`, and the ones through which the JDK learns of other options.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use super::Parser;
use crate::Refused;
use crate::text::{after, lossy, os, paths, split};
use crate::versions::Release;

const MODULE_PREFIX: &str = "jdk.module.";
const ADD_MODULES: &str = "addmods";

/// Each module option, the rest of its property's name, and whether repeats add up (as `name.0`, `name.1`, ...).
const MODULE_OPTIONS: [(&str, &str, bool); 10] = [
    ("--add-modules=", ADD_MODULES, true),
    ("--add-exports=", "addexports", true),
    ("--add-opens=", "addopens", true),
    ("--add-reads=", "addreads", true),
    ("--patch-module=", "patch", true),
    ("--enable-native-access=", "enable.native.access", true),
    ("--illegal-native-access=", "illegal.native.access", false),
    ("--limit-modules=", "limitmods", false),
    ("--module-path=", "path", false),
    ("--upgrade-module-path=", "upgrade.path", false),
];

/// Properties of mechanisms that modules replaced, and what java says if they are set.
const RETIRED: [(&str, &str); 2] = [
    (
        "java.endorsed.dirs",
        "Endorsed standards and standalone APIs\n\
         in modular form will be supported via the concept of upgradeable modules.",
    ),
    ("java.ext.dirs", " Use -classpath instead."),
];

pub(super) struct Properties {
    has_modules: bool,
    list: Vec<(OsString, OsString)>,
    positions: BTreeMap<Vec<u8>, usize>,
    repeats: BTreeMap<&'static str, usize>,
    has_ignored_reserved: bool,
}

impl Properties {
    pub fn new(release: Release) -> Properties {
        let mut properties = Properties {
            has_modules: release.has_modules(),
            list: Vec::new(),
            positions: BTreeMap::new(),
            repeats: BTreeMap::new(),
            has_ignored_reserved: false,
        };
        properties.set(b"java.class.path", if release.has_modules() { b"" } else { b"." });
        properties
    }

    pub fn set(&mut self, name: &[u8], value: &[u8]) {
        let position = *self.positions.entry(name.to_vec()).or_insert(self.list.len());
        match self.list.get_mut(position) {
            Some((_, old)) => *old = os(value),
            None => self.list.push((os(name), os(value))),
        }
    }

    pub fn add_module(&mut self, module: &[u8]) {
        if self.has_modules {
            self.append(ADD_MODULES, module);
        }
    }

    fn append(&mut self, kind: &'static str, value: &[u8]) {
        let count = self.repeats.entry(kind).or_default();
        let name = format!("{MODULE_PREFIX}{kind}.{count}");
        *count += 1;
        self.set(name.as_bytes(), value);
    }
}

/// Whether only a module option may set the property.
fn is_reserved(name: &[u8]) -> bool {
    let Some(rest) = after(name, MODULE_PREFIX) else { return false };
    MODULE_OPTIONS.iter().any(|(_, kind, _)| matches!(after(rest, kind), Some([] | [b'.', ..])))
}

impl Parser<'_> {
    /// Applies what follows `-D`.
    pub(super) fn define(&mut self, definition: &[u8]) -> Result<(), Refused> {
        let (name, value) = split(definition, b'=');
        let retired = RETIRED.iter().find(|(retired, _)| retired.as_bytes() == name && self.release.has_modules());
        if let Some((_, advice)) = retired.filter(|_| !matches!(value, None | Some(b"" | b"\"\""))) {
            return Err(self
                .report
                .fatal_on_stdout(format_args!("-D{} is not supported. {advice}", lossy(definition))));
        }
        self.options.management_agent |= name.starts_with(b"com.sun.management");
        if self.release.has_modules() && is_reserved(name) {
            self.properties.has_ignored_reserved = true;
        } else {
            self.properties.set(name, value.unwrap_or_default());
        }
        Ok(())
    }

    /// Applies `option` if it is a module option, and tells whether it was.
    pub(super) fn module_option(&mut self, option: &[u8]) -> Result<bool, Refused> {
        if let Some(value) = after(option, "--sun-misc-unsafe-memory-access=") {
            self.properties.set(b"sun.misc.unsafe.memory.access", value);
            return Ok(true);
        }
        let found = MODULE_OPTIONS.iter().find_map(|&(name, kind, adds)| Some((after(option, name)?, kind, adds)));
        let Some((value, kind, adds_up)) = found else { return Ok(false) };
        if kind == "patch" {
            let (module, Some(list)) = split(value, b'=') else {
                return Err(self.report.fatal_on_stdout("Missing '=' in --patch-module specification"));
            };
            self.options.patched_modules.push((os(module), paths(list).collect()));
        }
        if adds_up {
            self.properties.append(kind, value);
        } else {
            self.properties.set(format!("{MODULE_PREFIX}{kind}").as_bytes(), value);
        }
        Ok(true)
    }

    pub(super) fn finish_properties(&mut self) {
        if self.properties.has_ignored_reserved {
            self.warn(
                "Ignoring system property options whose names match the '-Djdk.module.*'. \
                 names that are reserved for internal use.",
            );
        }
        if self.options.management_agent {
            self.properties.add_module(b"jdk.management.agent");
        }
        let appended = &self.options.boot_class_path.appended;
        if !appended.is_empty() && self.release.has_modules() {
            let entries: Vec<_> = appended.iter().map(|path| path.as_os_str().as_bytes()).collect();
            self.properties.set(b"jdk.boot.class.path.append", &entries.join(&b':'));
        }
        self.options.properties = std::mem::take(&mut self.properties.list);
    }
}
