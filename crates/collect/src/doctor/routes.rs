//! Who would record a command's trace and its counters, as `trace` and `profile` decide it.

use crate::probe::{Source, Stack, Version};
use crate::profile::{counting_rocprofv3, rocprofv3_reason};
use crate::rocprofv3::Rocprofv3;
use crate::trace::Reach;

pub enum Route {
    Sdk,
    /// Of this HIP.
    Hook(Version),
    /// And why not the agent.
    Rocprofv3(Rocprofv3, String),
    /// And why.
    Blocked(String),
    /// There is no HIP to judge by.
    Unknown,
}

pub struct Routes {
    pub tracing: Route,
    pub counters: Route,
}

impl Route {
    /// As JSON gives it.
    pub fn name(&self) -> Option<&'static str> {
        match self {
            Self::Sdk => Some("sdk"),
            Self::Hook(_) => Some("hook"),
            Self::Rocprofv3(..) => Some("rocprofv3"),
            Self::Blocked(_) | Self::Unknown => None,
        }
    }

    fn fallback(reason: String, tool: anyhow::Result<Rocprofv3>) -> Self {
        match tool {
            Ok(tool) => Self::Rocprofv3(tool, reason),
            Err(_) => Self::Blocked(format!("{reason}, and no rocprofv3 can stand in")),
        }
    }
}

impl Routes {
    pub fn of(stack: &Stack, source: &Source) -> Self {
        let tracing = match (Reach::of(stack, source, None), source) {
            (Reach::Nothing(reason), _) => Route::fallback(reason, Rocprofv3::find(stack)),
            (_, Source::Sdk(..) | Source::Hook) => {
                stack.hooked_hip().map_or(Route::Sdk, Route::Hook)
            }
            (_, Source::UnknownSdk(sdk)) => {
                Route::Blocked(format!("gfxprof's agent does not know {sdk}"))
            }
            (_, Source::UnknownHip(hip)) => {
                Route::Blocked(format!("there is no rocprofiler-sdk for {hip}"))
            }
            (_, Source::None) => Route::Unknown,
        };
        let counters = match (rocprofv3_reason(stack, source, None), source) {
            (Some(reason), _) => Route::fallback(reason, counting_rocprofv3(stack)),
            (None, Source::Sdk(..)) => Route::Sdk,
            (None, _) => Route::Blocked("there is no rocprofiler-sdk".into()),
        };
        Self { tracing, counters }
    }
}
