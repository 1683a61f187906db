//! Parallel work whose results arrive in order, so that they do not depend on the number of threads.

use std::collections::BTreeMap;
use std::sync::{Condvar, LazyLock, Mutex, mpsc};
use std::thread::{self, Scope};

/// Beyond this, threads add memory and no speed: one stream is read by one thread at a time.
const MOST_THREADS: usize = 32;

/// How many threads to use: `GFXPROF_THREADS`, or the cores that this process may run on.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| {
        let chosen = std::env::var("GFXPROF_THREADS").ok().and_then(|text| text.parse().ok());
        chosen
            .unwrap_or_else(|| {
                thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS))
            })
            .max(1)
    });
    *THREADS
}

/// Takes jobs from `next`, runs `work` on up to `threads` at once, and gives the results to `consume` in the jobs' order.
///
/// Each thread has a state of its own. Few results wait at a time, so memory stays bounded.
/// The error returned is that of the earliest job.
pub fn in_order<S, J, R: Send, E: Send>(
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    next: impl FnMut(&mut S) -> Result<Option<J>, E> + Send,
    work: impl Fn(&mut S, J) -> Result<R, E> + Sync,
    consume: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    in_order_holding(2 * threads, threads, new_state, next, work, consume)
}

/// As [`in_order`], with up to `held` results waiting behind a slow job before the other threads pause.
pub fn in_order_holding<S, J, R: Send, E: Send>(
    held: usize,
    threads: usize,
    new_state: impl Fn() -> S + Sync,
    mut next: impl FnMut(&mut S) -> Result<Option<J>, E> + Send,
    work: impl Fn(&mut S, J) -> Result<R, E> + Sync,
    mut consume: impl FnMut(R) -> Result<(), E> + Send,
) -> Result<(), E> {
    let pipeline = Pipeline {
        held,
        threads,
        new_state: &new_state,
        work: &work,
        source: Mutex::new(Source { next: &mut next, issued: 0, ended: false }),
        sink: Mutex::new(Sink {
            consume: &mut consume,
            waiting: BTreeMap::new(),
            consumed: 0,
            error: None,
            stopped: false,
        }),
        room: Condvar::new(),
    };
    thread::scope(|scope| pipeline.run(scope, 1));
    pipeline.sink.into_inner().unwrap().error.map_or(Ok(()), Err)
}

/// As [`in_order`], for a `consume` that must stay on this thread.
pub fn map_in_order<J, R: Send, E>(
    mut jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(J) -> R + Sync,
    consume: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (sender, results) = mpsc::sync_channel(threads());
    let work = |_: &mut (), job| Ok(work(job));
    thread::scope(|scope| {
        // Once `consume` fails, sending does, which ends the work.
        scope.spawn(move || {
            in_order(threads(), || (), |_| Ok(jobs.next()), work, |result| sender.send(result))
        });
        results.into_iter().try_for_each(consume)
    })
}

type Next<'a, S, J, E> = dyn FnMut(&mut S) -> Result<Option<J>, E> + Send + 'a;

struct Pipeline<'a, S, J, R, E> {
    held: usize,
    threads: usize,
    new_state: &'a (dyn Fn() -> S + Sync),
    work: &'a (dyn Fn(&mut S, J) -> Result<R, E> + Sync),
    source: Mutex<Source<'a, S, J, E>>,
    sink: Mutex<Sink<'a, R, E>>,
    room: Condvar,
}

struct Source<'a, S, J, E> {
    next: &'a mut Next<'a, S, J, E>,
    issued: usize,
    ended: bool,
}

struct Sink<'a, R, E> {
    consume: &'a mut (dyn FnMut(R) -> Result<(), E> + Send),
    waiting: BTreeMap<usize, Result<R, E>>,
    consumed: usize,
    error: Option<E>,
    stopped: bool,
}

impl<S, J, R: Send, E: Send> Pipeline<'_, S, J, R, E> {
    fn run<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, ordinal: usize) {
        let _release = ReleaseOnPanic(self);
        let mut state = (self.new_state)();
        let mut may_spawn = ordinal < self.threads;
        while let Some((number, job)) = self.take(&mut state) {
            // Each thread that finds work starts one more, so small inputs start few.
            if std::mem::take(&mut may_spawn) {
                scope.spawn(move || self.run(scope, ordinal + 1));
            }
            if !self.deliver(number, job.and_then(|job| (self.work)(&mut state, job))) {
                return;
            }
        }
    }

    fn take(&self, state: &mut S) -> Option<(usize, Result<J, E>)> {
        let mut source = self.source.lock().unwrap();
        let job = if source.ended { None } else { (source.next)(state).transpose() };
        source.ended = !matches!(job, Some(Ok(_)));
        source.issued += 1;
        job.map(|job| (source.issued - 1, job))
    }

    /// Returns whether to go on.
    fn deliver(&self, number: usize, result: Result<R, E>) -> bool {
        let mut guard = self.sink.lock().unwrap();
        let sink = &mut *guard;
        sink.waiting.insert(number, result);
        while !sink.stopped
            && let Some(result) = sink.waiting.remove(&sink.consumed)
        {
            sink.consumed += 1;
            sink.error = result.and_then(&mut sink.consume).err();
            sink.stopped = sink.error.is_some();
        }
        self.room.notify_all();
        let crowded = |sink: &mut Sink<R, E>| !sink.stopped && sink.waiting.len() > self.held;
        !self.room.wait_while(guard, crowded).unwrap().stopped
    }
}

/// Wakes the other threads if this one panics, since its result will never come.
struct ReleaseOnPanic<'p, 'a, S, J, R, E>(&'p Pipeline<'a, S, J, R, E>);

impl<S, J, R, E> Drop for ReleaseOnPanic<'_, '_, S, J, R, E> {
    fn drop(&mut self) {
        if thread::panicking() {
            if let Ok(mut sink) = self.0.sink.lock() {
                sink.stopped = true;
            }
            self.0.room.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn squares(fail_from: u64) -> (Vec<u64>, Result<(), u64>) {
        let (mut jobs, mut results) = (0..500u64, Vec::new());
        let work = |_: &mut (), n| if n >= fail_from { Err(n) } else { Ok(n * n) };
        let keep = |square| {
            results.push(square);
            Ok(())
        };
        let outcome = in_order(8, || (), |_| Ok(jobs.next()), work, keep);
        (results, outcome)
    }

    #[test]
    fn results_keep_the_order_of_jobs() {
        assert_eq!(squares(u64::MAX), ((0..500).map(|n| n * n).collect(), Ok(())));
    }

    #[test]
    fn a_consumer_that_fails_ends_endless_work() {
        let mut seen = Vec::new();
        let keep = |double| {
            seen.push(double);
            if seen.len() < 50 { Ok(()) } else { Err(double) }
        };
        assert_eq!(map_in_order(0u64.., |n| 2 * n, keep), Err(98));
        assert_eq!(seen, Vec::from_iter((0..100).step_by(2)));
    }

    #[test]
    fn the_earliest_error_wins() {
        let (results, outcome) = squares(123);
        assert_eq!((results.len(), outcome), (123, Err(123)));
    }
}
