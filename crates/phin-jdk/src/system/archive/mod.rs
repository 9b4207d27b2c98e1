//! The boot archive: the module graph and a few constant tables, which the JDK builds in one run and takes as given in
//! later ones. The JDK's classes look for such objects in certain static fields; see `docs/cache.md`.
//!
//! An archive depends on the JDK alone. It is used whole or not at all, and always describes the default boot layer.

mod adjustments;
mod contents;
mod salt;

use std::hash::BuildHasher;
use std::sync::OnceLock;

pub(super) use adjustments::is_deferred;
use contents::Initialisers;
use phin_options::Options;
use phin_vm::execution::NativeTable;
use phin_vm::{Handle, JResult, Obj, Thread, natives, vm};
use rustc_hash::FxBuildHasher;

pub(super) static CDS: NativeTable = natives! { "jdk/internal/misc/CDS";
    leaf "isDumpingClassList0" "()Z" => || false;
    leaf "isDumpingArchive0" "()Z" => || false;
    leaf "getCDSConfigStatus" "()I" => || if is_recording() { DUMPING_STATIC_ARCHIVE } else { 0 };
    leaf "needsClassInitBarrier0" "(Ljava/lang/Class;)Z" => |class: Obj<'_>| !class.mirrored_class().is_initialised();
    leaf "isSharingEnabled0" "()Z" => || false;
    leaf "getRandomSeedForDumping" "()J" => || if is_recording() { salt::FIXED_SEED } else { 0 };
    entry "initializeFromArchive" "(Ljava/lang/Class;)V" => initialise_classes_for;
    // The modules were defined when their objects were made.
    leaf "defineArchivedModules" "(Ljava/lang/ClassLoader;Ljava/lang/ClassLoader;)V" => |_: Obj<'_>, _: Obj<'_>| ();
};

/// Besides the options for modules, these change what the JDK builds.
const DECISIVE_PROPERTIES: [&str; 3] =
    ["jdk.boot.class.path.append", "jdk.system.module.finder.disableFastPath", "java.lang.Integer.IntegerCache.high"];

/// Told this, a JDK that does not always do so leaves its boot layer where an archive would take it from.
const DUMPING_STATIC_ARCHIVE: i32 = 1 << 2;

enum Role {
    Using(Initialisers),
    Recording,
}

/// Not set in a run that has nothing to do with an archive.
static ROLE: OnceLock<Role> = OnceLock::new();

fn is_recording() -> bool {
    matches!(ROLE.get(), Some(Role::Recording))
}

fn log(event: std::fmt::Arguments<'_>) {
    if vm().logs("boot") {
        eprintln!("[boot] the archive is {event}");
    }
}

/// The first property that rules out the default boot layer.
fn obstacle(options: &Options) -> Option<&str> {
    let is_decisive = |name: &&str| {
        DECISIVE_PROPERTIES.contains(name) || name.starts_with("jdk.module.") && !adjustments::is_adjustment(name)
    };
    options.properties.iter().filter_map(|property| property.0.to_str()).find(is_decisive)
}

/// Restores the archive, or decides to record one. No Java code has run yet.
pub(super) fn open(t: &mut Thread) -> JResult<()> {
    if !crate::versions::ACCELERATED.apply() {
        log(format_args!("not used on this JDK"));
    } else if let Some(property) = obstacle(&vm().options) {
        log(format_args!("not used: {property} is set"));
    } else if let Some(archive) = vm().cache.boot_archive() {
        // SAFETY: the cache gives only what this build has recorded on this JDK, and only Java code interns strings.
        match unsafe { contents::restore(t, archive) }? {
            Some(initialisers) => _ = ROLE.set(Role::Using(initialisers)),
            None => log(format_args!("not used: it does not fit the heap")),
        }
    } else if vm().cache.wants_boot_archive() {
        salt::expect_renewal();
        _ = ROLE.set(Role::Recording);
    }
    Ok(())
}

/// Follows the second phase. Gives false if the options that adjust the boot layer are wrong, which has been reported.
pub(super) fn finish(t: &mut Thread) -> JResult<bool> {
    match ROLE.get() {
        None => return Ok(true),
        Some(Role::Using(_)) => log(format_args!("used")),
        Some(Role::Recording) => {
            match contents::record(t)? {
                Ok(archive) => {
                    let digest = FxBuildHasher.hash_one(&archive);
                    log(format_args!("recorded: {} KB, digest {digest:016x}", archive.len() >> 10));
                    vm().cache.set_boot_archive(archive);
                }
                Err(refusal) => log(format_args!("not recorded: {}", refusal.0)),
            }
            salt::renew(t)?;
        }
    }
    adjustments::apply(t)
}

/// The holder's field is already set. The classes of the objects behind it must be initialised before those are used.
fn initialise_classes_for(t: &mut Thread, holder: Handle) -> JResult<()> {
    let Some(Role::Using(initialisers)) = ROLE.get() else { return Ok(()) };
    initialisers.of(t.class_of_mirror(holder)).try_for_each(|class| t.initialise(class))
}
