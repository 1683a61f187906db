//! Tells which signals went to our whole group or job, since a signal does not say so itself.
//!
//! The witness is an idle `cat` in our group that blocks every signal, so the kernel keeps a list of those sent to it.
//! A copy of gfxprof would not do: `killall gfxprof` would reach it, and not the program.

use std::fs;
use std::process::{Child, Command, Stdio};

use super::signals::{Mask, SignalSet};

/// Without `cat` or `/proc` it sees nothing. A signal may then arrive twice, but none is lost.
pub(super) struct Witness(Option<Child>);

impl Witness {
    pub fn start() -> Self {
        let _mask = Mask::block(SignalSet::ALL);
        Self(["/bin/cat", "cat"].into_iter().find_map(|program| {
            let mut cat = Command::new(program);
            // It ends with its input, even if we are killed.
            cat.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            cat.env_remove("LD_PRELOAD").spawn().ok()
        }))
    }

    /// The signals that it has got since the last call.
    pub fn take(&mut self) -> SignalSet {
        let has_ended = self.0.as_mut().is_some_and(|cat| !matches!(cat.try_wait(), Ok(None)));
        if !has_ended && self.pending().0 == 0 {
            return SignalSet::default();
        }
        // The list cannot be cleared from outside. The next witness starts before this one is read, to leave no gap.
        let earlier = std::mem::replace(self, Self::start());
        if has_ended { SignalSet::default() } else { earlier.pending() }
    }

    fn pending(&self) -> SignalSet {
        let read = |cat: &Child| {
            let status = fs::read_to_string(format!("/proc/{}/status", cat.id())).ok()?;
            let bits = status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?;
            u64::from_str_radix(bits.trim(), 16).ok()
        };
        SignalSet(self.0.as_ref().and_then(read).unwrap_or(0))
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        if let Some(cat) = &mut self.0 {
            _ = cat.kill();
            _ = cat.wait();
        }
    }
}
