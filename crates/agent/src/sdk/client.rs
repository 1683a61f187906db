//! Subscribes to what was asked for.

use std::sync::atomic::Ordering::Relaxed;

use gfxprof_record::{Domain, Topic};

use super::api::{Api, Handler, Outcome};
use super::calls::{self, Calls};
use super::code_objects::CodeObjects;
use super::dispatches::Dispatches;
use super::memory::{Allocations, Copies, Scratch};
use super::{agents, counters, signatures};
use crate::recorder::{HOOK_IS_TAKEN, notice};
use crate::settings::wants;

/// What HIP's hook records, the SDK must not record again.
fn takes(domain: Domain) -> bool {
    let is_hooked =
        (domain.is_in_hook() || domain == Domain::HipCompiler) && HOOK_IS_TAKEN.load(Relaxed);
    wants(domain) && !domain.is_of_host() && !is_hooked
}

pub fn has_work() -> bool {
    Domain::ALL.into_iter().any(|(domain, _)| takes(domain))
}

pub fn topic_of_failure() -> Topic {
    if wants(Domain::Counters) { Topic::NotCounted } else { Topic::NotTraced }
}

pub fn start(api: &'static Api) {
    if let Err(cause) = subscribe_all(api) {
        notice(topic_of_failure(), &format!("Nothing was recorded through {}: {cause}.", api.path));
    }
}

fn subscribe_all(api: &'static Api) -> Outcome {
    // This comes first, since the SDK reads its definitions of counters only once.
    if takes(Domain::Counters) {
        counters::prepare::<Dispatches>(api)?;
    }
    agents::learn(api)?;
    let context = Context { api, id: api.create_context()? };
    if takes(Domain::Kernel) {
        context.subscribe::<CodeObjects>("CODE_OBJECT");
        context.subscribe::<Dispatches>("KERNEL_DISPATCH");
    }
    let memory = [
        (Domain::Copy, "MEMORY_COPY", Context::subscribe::<Copies> as fn(&Context, &str)),
        (Domain::Allocation, "MEMORY_ALLOCATION", Context::subscribe::<Allocations>),
        (Domain::Scratch, "SCRATCH_MEMORY", Context::subscribe::<Scratch>),
    ];
    for (_, kind, subscribe) in memory.into_iter().filter(|(domain, ..)| takes(*domain)) {
        subscribe(&context, kind);
    }
    let has_gpu_work = takes(Domain::Kernel) || takes(Domain::Copy);
    for library in &calls::LIBRARIES {
        if takes(library.domain) {
            context.subscribe_to_calls(library, |_| true);
        } else if library.domain == Domain::Hip && has_gpu_work {
            context.subscribe_to_calls(library, signatures::concerns_gpu_work);
        }
    }
    api.start(context.id)
}

struct Context {
    api: &'static Api,
    id: u64,
}

impl Context {
    /// One kind that cannot be had is no reason to do without the others.
    fn attempt(&self, name: &str, subscribe: impl FnOnce(u32) -> Outcome) {
        let kind = self.api.kind(name).ok_or("it is too old for that".into());
        if let Err(cause) = kind.and_then(subscribe) {
            notice(Topic::NotTraced, &format!("{} does not trace {name}: {cause}.", self.api.path));
        }
    }

    fn subscribe<H: Handler>(&self, name: &str) {
        self.attempt(name, |kind| self.api.subscribe::<H>(self.id, kind, &[]));
    }

    fn subscribe_to_calls(&self, library: &'static calls::Library, is_wanted: fn(&str) -> bool) {
        self.attempt(library.kind, |kind| {
            let mut operations = self.api.operations(kind)?;
            calls::expect(kind, library, &operations);
            operations.retain(|&operation| is_wanted(&self.api.operation_name(kind, operation)));
            self.api.subscribe::<Calls>(self.id, kind, &operations)
        });
    }
}
