//! The calendar and the system's clocks.

use std::ffi::CStr;
use std::time::{Duration, SystemTime};

pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The present moment, in a format of `strftime`.
pub(super) fn calendar_time(format: &CStr, utc: bool) -> String {
    let (seconds, mut text) = (since_epoch().as_secs() as libc::time_t, [0u8; 64]);
    // SAFETY: a `tm` may be all zeros, and `strftime` is given the buffer's true size.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        (if utc { libc::gmtime_r } else { libc::localtime_r })(&seconds, &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}

/// `None` if there is no such clock.
pub(super) fn read_clock(clock: libc::clockid_t) -> Option<Duration> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer leads to a `timespec`.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
