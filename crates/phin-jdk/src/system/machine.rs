//! How much of the machine the process may use. A container's limits count.

use std::path::Path;
use std::sync::{LazyLock, OnceLock};

use super::control_groups::ControlGroups;

static GROUPS: LazyLock<ControlGroups<'static>> = LazyLock::new(|| {
    let membership = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    ControlGroups { root: Path::new("/sys/fs/cgroup"), membership }
});

pub(super) fn memory() -> u64 {
    GROUPS.memory().unwrap_or(u64::MAX).min(physical_memory())
}

pub(super) fn processors() -> u32 {
    static COUNT: OnceLock<u32> = OnceLock::new();
    *COUNT.get_or_init(|| GROUPS.processors().unwrap_or(u64::MAX).min(allowed_processors()).max(1) as u32)
}

pub(super) fn is_contained() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists())
        || memory() < physical_memory()
        || GROUPS.processors().is_some()
}

fn physical_memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as u64 }
}

/// The affinity mask also reflects a container's set of processors.
fn allowed_processors() -> u64 {
    // SAFETY: all zeros is an empty set, and its true size is passed.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as u64,
            _ => libc::sysconf(libc::_SC_NPROCESSORS_ONLN) as u64,
        }
    }
}
