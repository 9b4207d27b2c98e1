//! Nest hosts (JVMS 5.4.4). A class whose claim to a host fails becomes its own host, and the reason is kept.

use std::sync::Arc;

use phin_classfile::descriptor::external_name;
use phin_classfile::mutf8;

use crate::{Class, Linker};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Nest<C> {
    pub host: C,
    /// Why the class is not in the nest that its file names. An `IllegalAccessError` quotes this later.
    pub problem: Option<Arc<str>>,
}

/// The nest of `class`. The first call may load its host.
pub fn resolve_nest<C: Class, L: Linker<C>>(linker: &mut L, class: C) -> Result<Nest<C>, L::Error> {
    if let Some(nest) = linker.known_nest(class) {
        return Ok(nest);
    }
    let Some((file, index)) = class.file().and_then(|file| Some((file, file.nest_host()?))) else {
        return Ok(Nest { host: class, problem: None });
    };
    let host = match linker.resolve_nest_host(class, index)? {
        Ok(host) => check_membership(class, host),
        Err(thrown) => Err(format!(
            "Nest host resolution of {} with host {} failed: {thrown}",
            external_name(class.name()),
            mutf8::to_string_lossy(file.class_name(index).unwrap_or_default()),
        )),
    };
    let nest = match host {
        Ok(host) => Nest { host, problem: None },
        Err(problem) => Nest { host: class, problem: Some(problem.into()) },
    };
    linker.remember_nest(class, nest.clone());
    Ok(nest)
}

fn check_membership<C: Class>(class: C, host: C) -> Result<C, String> {
    let reason = match host.file() {
        Some(file) if class.same_package(host) => {
            if file.nest_members().any(|member| file.class_name(member) == Some(class.name())) {
                return Ok(host);
            }
            "current type is not listed as a nest member"
        }
        _ => "types are in different packages",
    };
    let [class, host] =
        [class, host].map(|class| format!("{} (loader: {})", external_name(class.name()), class.origin().loader));
    Err(format!("Type {class} is not a nest member of type {host}: {reason}"))
}
