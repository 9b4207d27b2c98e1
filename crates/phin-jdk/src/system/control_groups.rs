//! The limits that Linux's control groups, of version 1 or 2, set on the process.
//!
//! The tightest limit from the process's own group up to the root counts. Within a container, the root is often the
//! process's own group, and the folders that its membership names do not exist.

use std::fs;
use std::path::{Path, PathBuf};

pub(super) struct ControlGroups<'a> {
    /// Where the groups are mounted.
    pub root: &'a Path,
    /// As in `/proc/self/cgroup`: lines of `ID:CONTROLLERS:PATH`, where version 2 names no controllers.
    pub membership: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Version {
    One,
    Two,
}

impl ControlGroups<'_> {
    /// In bytes.
    pub fn memory(&self) -> Option<u64> {
        self.tightest("memory", |group, version| {
            numbers(group, if version == Version::One { "memory.limit_in_bytes" } else { "memory.max" }).map(|[it]| it)
        })
    }

    /// The quota of processor time, rounded up to whole processors.
    pub fn processors(&self) -> Option<u64> {
        self.tightest("cpu", |group, version| {
            let [quota, period] = match version {
                Version::One => {
                    [numbers::<1>(group, "cpu.cfs_quota_us")?[0], numbers::<1>(group, "cpu.cfs_period_us")?[0]]
                }
                Version::Two => numbers(group, "cpu.max")?,
            };
            (period > 0).then(|| quota.div_ceil(period))
        })
    }

    fn tightest(&self, controller: &str, limit: impl Fn(&Path, Version) -> Option<u64>) -> Option<u64> {
        let (mount, own, version) = self.group_of(controller)?;
        let groups = Path::new(own.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| limit(&mount.join(group), version)).min()
    }

    /// A machine may have both versions, and then a controller that version 1 has is absent from version 2.
    fn group_of(&self, controller: &str) -> Option<(PathBuf, &str, Version)> {
        let path_under = |wanted: &str| {
            let mut lines = self.membership.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
            lines.find(|(controllers, _)| controllers.split(',').any(|it| it == wanted)).map(|(_, path)| path)
        };
        let first = path_under(controller).map(|path| (self.root.join(controller), path, Version::One));
        first.or_else(|| Some((self.root.to_owned(), path_under("")?, Version::Two)))
    }
}

/// `None` for `max` and `-1`, which mean no limit.
fn numbers<const N: usize>(group: &Path, file: &str) -> Option<[u64; N]> {
    let text = fs::read_to_string(group.join(file)).ok()?;
    text.split_whitespace().map(|word| word.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limits(membership: &str, files: &[(&str, &str)]) -> (Option<u64>, Option<u64>) {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let file = root.path().join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, format!("{text}\n")).unwrap();
        }
        let groups = ControlGroups { root: root.path(), membership: membership.to_owned() };
        (groups.memory(), groups.processors())
    }

    #[test]
    fn a_container_sees_its_own_group_as_the_root() {
        assert_eq!(limits("0::/\n", &[("memory.max", "500"), ("cpu.max", "150000 100000")]), (Some(500), Some(2)));
        let files =
            [("memory/memory.limit_in_bytes", "600"), ("cpu/cpu.cfs_quota_us", "50"), ("cpu/cpu.cfs_period_us", "100")];
        let membership = "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n3:memory:/docker/1f\n0::/\n";
        assert_eq!(limits(membership, &files), (Some(600), Some(1)));
    }

    #[test]
    fn the_tightest_limit_above_the_process_counts() {
        let files = [
            ("system.slice/memory.max", "700"),
            ("system.slice/cpu.max", "800 100"),
            ("system.slice/a:b.service/memory.max", "max"),
            ("system.slice/a:b.service/cpu.max", "300 100"),
            ("user.slice/memory.max", "1"),
        ];
        assert_eq!(limits("0::/system.slice/a:b.service\n", &files), (Some(700), Some(3)));
    }

    #[test]
    fn absent_and_malformed_limits_are_none() {
        assert_eq!(limits("", &[("memory.max", "1")]), (None, None));
        assert_eq!(limits("0::/\n", &[("memory.max", "max"), ("cpu.max", "max 100000")]), (None, None));
        assert_eq!(limits("0::/\n", &[("memory.max", ""), ("cpu.max", "1 0")]), (None, None));
        assert_eq!(
            limits("1:cpu:/\n", &[("cpu/cpu.cfs_quota_us", "-1"), ("cpu/cpu.cfs_period_us", "1")]),
            (None, None)
        );
    }
}
