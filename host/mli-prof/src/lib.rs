//! `libmli_prof.so`: the functions of `include/mli_prof.h`, which documents them.

mod selection;

use std::ffi::{CStr, c_char};
use std::mem::MaybeUninit;
use std::panic::{UnwindSafe, catch_unwind};

use kernmux_runtime::abi::{Measurement, Metric, Time, UNMEASURED};
use selection::{Selected, current, lasting, select};

/// Reads the current device, if there is one. No panic reaches C.
fn read<T>(reader: impl FnOnce(&Selected) -> Option<T> + UnwindSafe) -> Option<T> {
    catch_unwind(|| reader(current()?)).ok().flatten()
}

/// Reads a running total.
#[unsafe(no_mangle)]
pub extern "C" fn mli_prof_get_metric(metric: Metric, measurement: Option<&mut MaybeUninit<Measurement>>) {
    let Some(out) = measurement else { return };
    let measured = read(|selected| selected.profiler.metric(metric).ok()?);
    out.write(measured.unwrap_or_else(|| Measurement { timestamp: now(), value: UNMEASURED }));
}

/// Reads the clock.
#[unsafe(no_mangle)]
pub extern "C" fn mli_prof_get_time(time: Option<&mut MaybeUninit<Time>>) {
    if let Some(out) = time {
        out.write(now());
    }
}

/// The microseconds between two readings.
#[unsafe(no_mangle)]
pub extern "C" fn mli_prof_time_interval_usec(start: Option<&Time>, end: Option<&Time>) -> u64 {
    read(|selected| Some(selected.profiler.interval_usec(*start?, *end?))).unwrap_or(UNMEASURED)
}

/// Selects the device that the other functions read. Returns null, or why it cannot.
///
/// # Safety
/// `device` must be null or a terminated string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mli_prof_select_device(device: *const c_char) -> *const c_char {
    // SAFETY: the caller's duty.
    let selector = (!device.is_null()).then(|| unsafe { CStr::from_ptr(device) }.to_string_lossy());
    match catch_unwind(|| select(selector.as_deref())) {
        Ok(Ok(())) => std::ptr::null(),
        Ok(Err(cause)) => lasting(&cause).as_ptr(),
        Err(_) => c"kernmux panicked".as_ptr(),
    }
}

/// Names the counter behind a metric.
#[unsafe(no_mangle)]
pub extern "C" fn mli_prof_get_metric_source(metric: Metric) -> *const c_char {
    let source = read(|Selected { sources, .. }| match metric {
        Metric::CYCLES => sources.cycles.as_deref().map(lasting),
        Metric::DATA_INBOUND => sources.data_inbound.as_deref().map(lasting),
        Metric::DATA_OUTBOUND => sources.data_outbound.as_deref().map(lasting),
        _ => None,
    });
    source.map_or(std::ptr::null(), CStr::as_ptr)
}

/// Names the clock.
#[unsafe(no_mangle)]
pub extern "C" fn mli_prof_get_time_source() -> *const c_char {
    read(|selected| Some(lasting(&selected.sources.time))).map_or(std::ptr::null(), CStr::as_ptr)
}

fn now() -> Time {
    read(|selected| Some(selected.profiler.time())).unwrap_or_default()
}
