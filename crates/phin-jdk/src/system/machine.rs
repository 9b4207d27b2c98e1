//! How much of the machine the process may use. A container's limits count.

use std::sync::OnceLock;

/// Under control groups of version 2, and of version 1.
const MEMORY_LIMITS: [&str; 2] = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

pub(super) fn memory() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let physical = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    let limit = MEMORY_LIMITS.iter().find_map(|path| std::fs::read_to_string(path).ok());
    limit.and_then(|text| text.trim().parse().ok()).map_or(physical, |limit: u64| limit.min(physical))
}

pub(super) fn processors() -> u32 {
    static COUNT: OnceLock<u32> = OnceLock::new();
    *COUNT.get_or_init(|| std::thread::available_parallelism().map_or(1, |count| count.get() as u32))
}

pub(super) fn is_contained() -> bool {
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| std::path::Path::new(marker).exists())
        || MEMORY_LIMITS
            .iter()
            .filter_map(|path| std::fs::read_to_string(path).ok())
            .any(|text| text.trim().parse() == Ok(memory()))
}
