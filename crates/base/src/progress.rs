use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// How far a long job has come. Clones share their state, so one thread can draw while others work.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stage: Mutex<(&'static str, u64)>,
    done: AtomicU64,
}

impl Progress {
    pub fn begin(&self, stage: &'static str, total: u64) {
        *self.0.stage.lock().unwrap() = (stage, total);
        self.0.done.store(0, Relaxed);
    }

    pub fn advance(&self, amount: u64) {
        self.0.done.fetch_add(amount, Relaxed);
    }

    /// The stage, how much of it is done, and its total.
    pub fn state(&self) -> (&'static str, u64, u64) {
        let (stage, total) = *self.0.stage.lock().unwrap();
        (stage, self.0.done.load(Relaxed).min(total), total)
    }
}
