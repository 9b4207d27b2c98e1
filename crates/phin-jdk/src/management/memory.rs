//! Memory pools and their managers. They bear the names of HotSpot's serial collector, which has the same spaces, so
//! that monitoring tools recognise them.

use std::ffi::c_char;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use phin_abi::space;
use phin_heap::{Collection, CollectorStatistics, Scope, Statistics};
use phin_vm::metadata::RootCell;
use phin_vm::{Handle, JResult, KnownClass, KnownMethod, Thread, Value, vm};

use crate::jni::jni;

const HELPER: &str = "sun/management/ManagementFactoryHelper";
const NEW_COLLECTOR: &str = "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/management/GarbageCollectorMXBean;";
static CREATE_POOL: KnownMethod =
    KnownMethod::new(HELPER, "createMemoryPool", "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;");
static CREATE_MANAGER: KnownMethod =
    KnownMethod::new(HELPER, "createMemoryManager", "(Ljava/lang/String;)Ljava/lang/management/MemoryManagerMXBean;");
static CREATE_COLLECTOR: KnownMethod = KnownMethod::new(HELPER, "createGarbageCollector", NEW_COLLECTOR);
/// In `jdk.management`, which a program may run without.
pub(super) const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";
static CREATE_EXTENDED_COLLECTOR: KnownMethod =
    KnownMethod::new(EXTENDED_COLLECTOR, "createGarbageCollector", NEW_COLLECTOR);
static POOL_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
static MANAGER_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
static NEW_USAGE: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
static USAGE_CLASS: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");

static POOL_BEANS: Beans<{ Pool::COUNT }> = Beans::new();
static MANAGER_BEANS: Beans<4> = Beans::new();
/// The most that each pool held when it was last collected or asked.
static PEAKS: [AtomicUsize; Pool::COUNT] = [const { AtomicUsize::new(0) }; Pool::COUNT];
/// By collector.
static LAST_COLLECTIONS: Mutex<[Option<Report>; 2]> = Mutex::new([None; 2]);

/// One object for each pool or manager, made at first use.
struct Beans<const COUNT: usize>([OnceLock<RootCell>; COUNT]);

impl<const COUNT: usize> Beans<COUNT> {
    const fn new() -> Self {
        Beans([const { OnceLock::new() }; COUNT])
    }

    fn get(&self, t: &mut Thread, at: usize, make: impl FnOnce(&mut Thread) -> JResult<Value>) -> JResult<Handle> {
        let made = if self.0[at].get().is_none() { make(t)?.object() } else { Handle::NULL };
        Ok(t.handle(self.0[at].get_or_init(|| vm().metadata.permanent().root(t.get(made))).get(t)))
    }

    fn position(&self, t: &Thread, bean: Handle) -> usize {
        let is_it = |cell: &OnceLock<RootCell>| cell.get().is_some_and(|cell| cell.get(t) == t.get(bean));
        self.0.iter().position(is_it).expect("only the VM makes memory beans")
    }
}

/// A `MemoryUsage`.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    initial: usize,
    pub used: usize,
    committed: usize,
    max: Option<usize>,
}

impl Usage {
    /// The constructor insists that `used <= committed <= max`.
    pub fn to_java(self, t: &mut Thread) -> JResult<Handle> {
        let committed = self.committed.max(self.used).min(self.max.unwrap_or(usize::MAX));
        let sizes = [self.initial, self.used.min(committed), committed, self.max.unwrap_or(usize::MAX)];
        NEW_USAGE.construct(t, &sizes.map(|size| Value::Long(size as i64)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pool {
    Code,
    Metadata,
    Eden,
    Survivor,
    Old,
}

impl Pool {
    pub const COUNT: usize = 5;
    pub const ALL: [Pool; Pool::COUNT] = [Pool::Code, Pool::Metadata, Pool::Eden, Pool::Survivor, Pool::Old];

    pub fn of(t: &Thread, bean: Handle) -> Pool {
        Pool::ALL[POOL_BEANS.position(t, bean)]
    }

    fn is_heap(self) -> bool {
        !matches!(self, Pool::Code | Pool::Metadata)
    }

    fn bean(self, t: &mut Thread) -> JResult<Handle> {
        POOL_BEANS.get(t, self as usize, |t| {
            let name = ["CodeCache", "Metaspace", "Eden Space", "Survivor Space", "Tenured Gen"][self as usize];
            let threshold = |supported| Value::Long(if supported { 0 } else { -1 });
            let name = t.new_string(name)?.into();
            CREATE_POOL.call(t, &[name, self.is_heap().into(), threshold(self == Pool::Old), threshold(self.is_heap())])
        })
    }

    /// Notes a peak too.
    pub fn usage(self, heap: &Statistics) -> Usage {
        let in_heap =
            |space: phin_heap::Usage, max| Usage { initial: 0, used: space.used, committed: space.committed, max };
        let outside = |used, max| Usage { initial: 0, used, committed: used, max };
        let usage = match self {
            Pool::Code => outside(vm().metadata.code_used(), Some(space::BASELINE_CODE.len())),
            Pool::Metadata => outside(vm().metadata.used(), vm().options.memory.max_metaspace.map(|max| max as usize)),
            Pool::Eden => in_heap(heap.eden, None),
            Pool::Survivor => in_heap(heap.survivor, None),
            Pool::Old => in_heap(heap.old, Some(heap.max)),
        };
        PEAKS[self as usize].fetch_max(usage.used, Relaxed);
        usage
    }

    pub fn reset_peak(self) {
        PEAKS[self as usize].store(0, Relaxed);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Manager {
    Young,
    Full,
    Code,
    Metadata,
}

impl Manager {
    const ALL: [Manager; 4] = [Manager::Young, Manager::Full, Manager::Code, Manager::Metadata];

    pub fn of(t: &Thread, bean: Handle) -> Manager {
        Manager::ALL[MANAGER_BEANS.position(t, bean)]
    }

    pub fn name(self) -> &'static str {
        ["Copy", "MarkSweepCompact", "CodeCacheManager", "Metaspace Manager"][self as usize]
    }

    pub fn manages(self, pool: Pool) -> bool {
        match self {
            Manager::Young => matches!(pool, Pool::Eden | Pool::Survivor),
            Manager::Full => pool.is_heap(),
            Manager::Code => pool == Pool::Code,
            Manager::Metadata => pool == Pool::Metadata,
        }
    }

    pub fn bean(self, t: &mut Thread) -> JResult<Handle> {
        MANAGER_BEANS.get(t, self as usize, |t| {
            let name = t.new_string(self.name())?.into();
            if matches!(self, Manager::Code | Manager::Metadata) {
                return CREATE_MANAGER.call(t, &[name]);
            }
            let extended = t.find_class(phin_vm::LoaderRef::boot(), EXTENDED_COLLECTOR.as_bytes())?;
            extended.map_or(&CREATE_COLLECTOR, |_| &CREATE_EXTENDED_COLLECTOR).call(t, &[name, Handle::NULL.into()])
        })
    }

    /// Of a collector.
    pub fn totals(self) -> CollectorStatistics {
        let heap = vm().heap.statistics();
        if self == Manager::Young { heap.young } else { heap.full }
    }
}

/// What one collection did.
#[derive(Clone, Copy)]
pub(super) struct Report {
    pub collector: Manager,
    pub cause: &'static str,
    /// Counts from 1 for each collector.
    pub number: u64,
    /// Since the VM started.
    pub times: [Duration; 2],
    pub before: [Usage; Pool::COUNT],
    pub after: [Usage; Pool::COUNT],
}

pub(super) fn record_collection(collection: &Collection, before: &Statistics, cause: &'static str) -> Report {
    let collector = if collection.scope == Scope::Full { Manager::Full } else { Manager::Young };
    let [before, after] = [before, &vm().heap.statistics()].map(|heap| Pool::ALL.map(|pool| pool.usage(heap)));
    let end = vm().started.elapsed();
    let times = [end.saturating_sub(collection.pause), end];
    let report = Report { collector, cause, number: collector.totals().count, times, before, after };
    LAST_COLLECTIONS.lock()[collector as usize] = Some(report);
    report
}

/// A `MemoryUsage[]`.
pub(super) fn new_usages(t: &mut Thread, usages: [Usage; Pool::COUNT]) -> JResult<Handle> {
    let class = USAGE_CLASS.load(t)?;
    t.new_object_array(class, usages, |t, usage| usage.to_java(t))
}

/// The one extra attribute of a `GcInfo`. It is 1, as for HotSpot's serial collector.
pub(super) const COLLECTOR_THREADS: i32 = 1;

/// A `jmmExtAttributeInfo`.
#[repr(C)]
pub(super) struct ExtraAttribute {
    name: *const c_char,
    descriptor: u8,
    description: *const c_char,
}

/// A `jmmGCStat`.
#[repr(C)]
pub(super) struct LastCollection {
    number: u64,
    times: [u64; 2],
    before: Handle,
    after: Handle,
    room_for_extras: i32,
    extras: *mut i64,
    extra_count: i32,
}

jni! {
    /// All of them if `manager` is null.
    entry fn get_memory_pools(t, manager: Handle) -> Handle {
        let manager = manager.non_null().map(|bean| Manager::of(t, bean));
        let pools: Vec<_> = Pool::ALL.into_iter().filter(|&pool| manager.is_none_or(|m| m.manages(pool))).collect();
        let class = POOL_BEAN.load(t)?;
        t.new_object_array(class, pools, |t, pool| pool.bean(t))
    }

    /// All of them if `pool` is null.
    entry fn get_memory_managers(t, pool: Handle) -> Handle {
        let pool = pool.non_null().map(|bean| Pool::of(t, bean));
        let managers: Vec<_> = Manager::ALL.into_iter().filter(|m| pool.is_none_or(|pool| m.manages(pool))).collect();
        let class = MANAGER_BEAN.load(t)?;
        t.new_object_array(class, managers, |t, manager| manager.bean(t))
    }

    entry fn get_pool_usage(t, pool: Handle) -> Handle {
        Pool::of(t, pool).usage(&vm().heap.statistics()).to_java(t)
    }

    entry fn get_pool_peak(t, pool: Handle) -> Handle {
        let pool = Pool::of(t, pool);
        let now = pool.usage(&vm().heap.statistics());
        Usage { used: PEAKS[pool as usize].load(Relaxed), ..now }.to_java(t)
    }

    entry fn get_pool_usage_after_collection(t, pool: Handle) -> Handle {
        let (pool, reports) = (Pool::of(t, pool), *LAST_COLLECTIONS.lock());
        if !pool.is_heap() {
            return Ok(Handle::NULL);
        }
        let reports = reports.into_iter().flatten().filter(|report| report.collector.manages(pool));
        let unused = || Usage { used: 0, committed: 0, ..pool.usage(&vm().heap.statistics()) };
        reports.max_by_key(|report| report.times).map_or_else(unused, |last| last.after[pool as usize]).to_java(t)
    }

    entry fn get_memory_usage(t, of_heap: u8) -> Handle {
        let heap = vm().heap.statistics();
        let outside = Pool::Code.usage(&heap).used + Pool::Metadata.usage(&heap).used;
        match of_heap {
            0 => Usage { used: outside, ..Usage::default() },
            _ => Usage { initial: heap.initial, used: heap.used(), committed: heap.committed(), max: Some(heap.max) },
        }
        .to_java(t)
    }

    leaf fn describe_collection_extras(_, _: Handle, extra: *mut ExtraAttribute, _: i32) -> i32 {
        let (name, description) = (c"GcThreadCount".as_ptr(), c"Number of GC threads".as_ptr());
        // SAFETY: the library has room for the one attribute.
        unsafe { extra.write(ExtraAttribute { name, descriptor: b'I', description }) };
        1
    }

    entry fn get_last_collection(t, collector: Handle, result: *mut LastCollection) {
        // SAFETY: the library passes a record of its own.
        let result = unsafe { &mut *result };
        result.number = 0;
        let Some(report) = LAST_COLLECTIONS.lock()[Manager::of(t, collector) as usize] else { return Ok(()) };
        for (usages, array) in [(report.before, result.before), (report.after, result.after)] {
            let usages = new_usages(t, usages)?;
            t.get(usages).copy_elements(0, t.get(array), 0, Pool::COUNT);
        }
        (result.number, result.times) = (report.number, report.times.map(|time| time.as_millis() as u64));
        result.extra_count = result.room_for_extras.min(1);
        if result.extra_count == 1 {
            // SAFETY: the library has room for a `jvalue`.
            unsafe { result.extras.write(COLLECTOR_THREADS.into()) };
        }
        Ok(())
    }
}
