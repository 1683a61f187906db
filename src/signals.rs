//! Leaves no draft or temporary file behind when a signal ends the program.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::{fs, io, thread};

use gfxprof_base::Temporary;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

static STOP: OnceLock<AtomicBool> = OnceLock::new();

/// From now on the first signal only sets this flag, and a second ends the program.
pub fn stop_flag() -> &'static AtomicBool {
    STOP.get_or_init(AtomicBool::default)
}

pub fn watch() -> io::Result<()> {
    let ignored = ignored().unwrap_or(0);
    let wanted = [SIGINT, SIGTERM, SIGHUP, SIGXFSZ].into_iter();
    let mut signals = Signals::new(wanted.filter(|signal| ignored >> (signal - 1) & 1 == 0))?;
    thread::Builder::new().spawn(move || {
        // Once SIGXFSZ is caught, a write past `ulimit -f` is an error like that of a full disk.
        for signal in signals.forever().filter(|&signal| signal != SIGXFSZ) {
            if STOP.get().is_none_or(|stop| stop.swap(true, SeqCst)) {
                Temporary::remove_all();
                _ = emulate_default_handler(signal);
            }
        }
    })?;
    Ok(())
}

/// The mask of the signals that we were started to ignore, as `nohup` does.
fn ignored() -> Option<u64> {
    let status = fs::read("/proc/self/status").ok()?;
    let status = String::from_utf8_lossy(&status);
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
