//! Telling listeners about collections, and about pools that have passed a threshold. Thresholds are checked at each
//! collection. Listeners run on a thread of their own, which starts when a program first asks for any of this.

use std::sync::OnceLock;
use std::sync::mpsc::{self, SyncSender};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use phin_vm::metadata::RootCell;
use phin_vm::{Handle, JResult, KnownMethod, Thread, Value, classes, errors, vm};

use super::interface::START_TIME;
use super::memory::{COLLECTOR_THREADS, EXTENDED_COLLECTOR, Manager, Pool, Report, new_usages};
use crate::jni::jni;
use crate::system;

/// When listeners are so far behind, further reports are dropped.
const BACKLOG: usize = 1024;
/// `jmmThresholdType`. The JDK sets each low threshold to the high one.
const USAGE_HIGH: i32 = 901;
const AFTER_COLLECTION_HIGH: i32 = 903;

const SENSOR: &str = "sun/management/Sensor";
static TRIGGER: KnownMethod = KnownMethod::new(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
static CLEAR: KnownMethod = KnownMethod::new(SENSOR, "clear", "()V");
static BOX_INT: KnownMethod = KnownMethod::new("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;");
static INFO_BUILDER: KnownMethod =
    KnownMethod::new(EXTENDED_COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
static NEW_INFO: KnownMethod = KnownMethod::new(
    "com/sun/management/GcInfo",
    "<init>",
    "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
     [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
);
static NOTIFY: KnownMethod = KnownMethod::new(
    EXTENDED_COLLECTOR,
    "createGCNotification",
    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
);

static REPORTS: OnceLock<Option<SyncSender<Report>>> = OnceLock::new();
static INTEREST: Mutex<Interest> = Mutex::new(Interest {
    collectors: [false; 2],
    sensors: [[Sensor { object: None, threshold: 0, is_on: false }; 2]; Pool::COUNT],
});

struct Interest {
    collectors: [bool; 2],
    /// For each pool: of its usage, and of its usage after a collection.
    sensors: [[Sensor; 2]; Pool::COUNT],
}

#[derive(Clone, Copy)]
struct Sensor {
    object: Option<RootCell>,
    /// 0 turns the sensor off.
    threshold: usize,
    is_on: bool,
}

pub(super) fn announce(report: Report) {
    if let Some(Some(reports)) = REPORTS.get() {
        _ = reports.try_send(report);
    }
}

fn start_notifier(t: &mut Thread) -> JResult<()> {
    let start = || {
        let (sender, reports) = mpsc::sync_channel::<Report>(BACKLOG);
        let run = move || {
            let Ok(record) = system::attach_current_thread(Some(b"Notification Thread"), Handle::NULL, true) else {
                return;
            };
            for report in reports {
                // What a listener throws is dropped, as there is nobody to tell.
                let deliver = |t: &mut Thread| t.scope(|t| _ = deliver(t, &report).map_err(|thrown| t.catch(thrown)));
                // SAFETY: attaching leaves the thread in the state of native code.
                unsafe { record.enter_from_native(deliver) };
            }
        };
        std::thread::Builder::new().spawn(run).ok().map(|_| sender)
    };
    match REPORTS.get_or_init(start) {
        Some(_) => Ok(()),
        None => Err(t.throw(errors::OUT_OF_MEMORY, "unable to create the notification thread")),
    }
}

fn deliver(t: &mut Thread, report: &Report) -> JResult<()> {
    for pool in Pool::ALL {
        check_sensor(t, report, pool, false)?;
        if report.collector.manages(pool) {
            check_sensor(t, report, pool, true)?;
        }
    }
    if INTEREST.lock().collectors[report.collector as usize] { notify_of_collection(t, report) } else { Ok(()) }
}

/// A usage sensor fires once for each time that the threshold is crossed, the other kind after every collection.
fn check_sensor(t: &mut Thread, report: &Report, pool: Pool, after_collection: bool) -> JResult<()> {
    let (before, after) = (report.before[pool as usize], report.after[pool as usize]);
    let highest = if after_collection || after.used > before.used { after } else { before };
    let (sensor, was_on, reached, stays) = {
        let sensor = &mut INTEREST.lock().sensors[pool as usize][usize::from(after_collection)];
        let [reached, stays] = [highest, after].map(|usage| (1..=usage.used).contains(&sensor.threshold));
        (sensor.object, std::mem::replace(&mut sensor.is_on, stays), reached, stays)
    };
    let Some(sensor) = sensor.map(|cell| Value::from(t.handle(cell.get(t)))) else { return Ok(()) };
    if reached && (after_collection || !was_on) {
        let usage = highest.to_java(t)?;
        TRIGGER.call(t, &[sensor, 1.into(), usage.into()])?;
    }
    if (reached || was_on) && !stays {
        CLEAR.call(t, &[sensor])?;
    }
    Ok(())
}

fn notify_of_collection(t: &mut Thread, report: &Report) -> JResult<()> {
    let (bean, object) = (report.collector.bean(t)?.into(), classes::OBJECT.load(t)?);
    let [start, end] = report.times.map(|time| time.as_millis() as i64);
    let arguments = [
        INFO_BUILDER.call(t, &[bean])?,
        (report.number as i64).into(),
        start.into(),
        end.into(),
        new_usages(t, report.before)?.into(),
        new_usages(t, report.after)?.into(),
        t.new_object_array(object, [COLLECTOR_THREADS], |t, n| BOX_INT.call(t, &[n.into()]).map(Value::object))?.into(),
    ];
    let action = if report.collector == Manager::Young { "end of minor GC" } else { "end of major GC" };
    let arguments = [
        bean,
        (*START_TIME as i64 + end).into(),
        t.new_string(report.collector.name())?.into(),
        t.new_string(action)?.into(),
        t.new_string(report.cause)?.into(),
        NEW_INFO.construct(t, &arguments)?.into(),
    ];
    NOTIFY.call(t, &arguments).map(drop)
}

fn sensor_of(t: &Thread, pool: Handle, kind: i32) -> MappedMutexGuard<'static, Sensor> {
    let (pool, after_collection) = (Pool::of(t, pool), kind >= AFTER_COLLECTION_HIGH);
    MutexGuard::map(INTEREST.lock(), |interest| &mut interest.sensors[pool as usize][usize::from(after_collection)])
}

jni! {
    entry fn set_collection_notifications(t, collector: Handle, on: u8) {
        INTEREST.lock().collectors[Manager::of(t, collector) as usize] = on != 0;
        start_notifier(t)
    }

    leaf fn set_pool_sensor(t, pool: Handle, kind: i32, sensor: Handle) {
        let cell = vm().metadata.permanent().root(t.get(sensor));
        sensor_of(t, pool, kind).object = Some(cell);
    }

    /// Gives the previous threshold.
    entry fn set_pool_threshold(t, pool: Handle, kind: i32, threshold: usize) -> u64 {
        start_notifier(t)?;
        let mut sensor = sensor_of(t, pool, kind);
        let previous = sensor.threshold;
        if [USAGE_HIGH, AFTER_COLLECTION_HIGH].contains(&kind) {
            sensor.threshold = threshold;
        }
        Ok(previous as u64)
    }
}
