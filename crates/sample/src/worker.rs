//! A sampler's thread, whose failure costs the trace nothing else.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use gfxprof_base::{Notice, NoticeCode};

use crate::logs::Logs;

pub type Outcome = io::Result<Vec<Notice>>;

pub trait Sampler: FnOnce(&Logs, &Stop) -> Outcome + Send + 'static {}
impl<F: FnOnce(&Logs, &Stop) -> Outcome + Send + 'static> Sampler for F {}

#[derive(Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn is_due(&self) -> bool {
        self.0.load(SeqCst)
    }

    /// Calls `tick` at once and then every `period`, but rests at least three times as long as a call took.
    pub fn repeat(
        &self,
        period: Duration,
        mut tick: impl FnMut() -> io::Result<()>,
    ) -> io::Result<()> {
        loop {
            let start = Instant::now();
            tick()?;
            let took = start.elapsed();
            thread::park_timeout(period.saturating_sub(took).max(3 * took));
            if self.is_due() {
                return Ok(());
            }
        }
    }
}

pub struct Worker {
    what: &'static str,
    stop: Stop,
    thread: io::Result<JoinHandle<Outcome>>,
}

impl Worker {
    pub fn start(what: &'static str, logs: Logs, sampler: impl Sampler) -> Self {
        let stop = Stop::default();
        let theirs = stop.clone();
        Self { what, stop, thread: thread::Builder::new().spawn(move || sampler(&logs, &theirs)) }
    }

    pub fn stop(&self) {
        self.stop.0.store(true, SeqCst);
        self.thread.iter().for_each(|thread| thread.thread().unpark());
    }

    pub fn join(self) -> Vec<Notice> {
        self.thread.and_then(join).unwrap_or_else(|error| {
            let message = format!("The sampling of {} ended early: {error}.", self.what);
            vec![Notice::new(NoticeCode::SamplingFailed, message)]
        })
    }
}

pub fn join(thread: JoinHandle<Outcome>) -> Outcome {
    thread.join().unwrap_or_else(|_| Err(io::Error::other("a fault in gfxprof")))
}
