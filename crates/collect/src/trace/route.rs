//! Gives each domain to one collector: our agent or rocprofv3.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_record::Domain;
use gfxprof_record::sdk::Generation;

use super::domains::{Priority, flag, since};
use crate::probe::{Source, Stack};
use crate::recording::Collector;
use crate::rocprofv3::Rocprofv3;

/// What the agent can record besides markers and OpenMP.
pub(crate) enum Reach {
    /// All that this SDK has.
    Sdk(Generation),
    /// HIP's calls, kernels and copies.
    Hook,
    /// Nothing, for this reason.
    Nothing(String),
}

impl Reach {
    pub fn of(stack: &Stack, source: &Source, asked: Option<Collector>) -> Self {
        let has_rocprofv3 = || matches!(Rocprofv3::locate(stack), Ok(Some(_)));
        match (source, asked) {
            (_, Some(Collector::Rocprofv3)) => {
                Self::Nothing("--collector asks for rocprofv3".into())
            }
            (&Source::Sdk(_, generation), _) => Self::Sdk(generation),
            (Source::Hook, _) => Self::Hook,
            // The installed ROCm is only a guess at what will be loaded. Without rocprofv3 the agent may as well try.
            (_, Some(Collector::Agent)) if !has_rocprofv3() => Self::Sdk(Generation::Rocm7),
            (_, Some(Collector::Agent)) | (Source::None, None) => Self::Hook,
            (_, None) if !stack.is_own && !has_rocprofv3() => Self::Hook,
            (Source::UnknownSdk(sdk), None) => {
                Self::Nothing(format!("gfxprof's agent does not know {sdk}"))
            }
            (Source::UnknownHip(hip), None) => {
                Self::Nothing(format!("gfxprof's agent finds no rocprofiler-sdk for {hip}"))
            }
        }
    }

    fn has(&self, domain: Domain) -> bool {
        match self {
            _ if domain.is_of_host() => true,
            Self::Sdk(generation) => *generation >= since(domain),
            Self::Hook => domain.is_in_hook(),
            Self::Nothing(_) => false,
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Route {
    pub agent: Vec<Domain>,
    pub rocprofv3: Option<(Rocprofv3, Vec<Domain>)>,
    pub notices: Vec<Notice>,
}

impl Route {
    pub fn choose(
        priorities: &BTreeMap<Domain, Priority>,
        reach: &Reach,
        find: impl FnOnce() -> Result<Rocprofv3>,
    ) -> Result<Self> {
        let (agent, mut others): (Vec<_>, Vec<_>) =
            priorities.keys().partition(|&&domain| reach.has(domain));
        let mut route = Self { agent, ..Self::default() };
        others.retain(|domain| {
            priorities[domain] > Priority::Incidental || matches!(reach, Reach::Nothing(_))
        });
        if others.is_empty() {
            return Ok(route);
        }
        let cause = match reach {
            // rocprofv3 would use the same SDK, or load a second.
            Reach::Sdk(generation) => {
                format!("the rocprofiler-sdk of ROCm {} is too old for that", generation.rocm())
            }
            _ => match (find(), reach) {
                (Ok(tool), _) => {
                    let given = Vec::from_iter(
                        others.extract_if(.., |domain| tool.generation >= since(*domain)),
                    );
                    let cause = format!("{} is too old for that", tool.path.display());
                    route.agent.extend((!given.is_empty()).then_some(Domain::GpuUse));
                    route.rocprofv3 = (!given.is_empty()).then_some((tool, given));
                    cause
                }
                (Err(error), Reach::Nothing(reason)) => format!("{reason}, and we {error:#}"),
                (Err(error), _) => format!("{error:#}"),
            },
        };
        others.retain(|domain| priorities[domain] > Priority::Incidental);
        let flags = Vec::from_iter(others.iter().map(|&domain| flag(domain))).join(" ");
        if others.iter().any(|domain| priorities[domain] == Priority::Named) {
            bail!("cannot record {flags}: {cause}");
        }
        let notice = Notice::new(NoticeCode::NotTraced, format!("Leaving out {flags}: {cause}."));
        route.notices.extend((!others.is_empty()).then_some(notice));
        Ok(route)
    }
}

#[cfg(test)]
mod tests {
    use gfxprof_record::sdk::Generation::*;
    use {Domain::*, Priority::*};

    use super::*;

    fn choose(priorities: &[(Domain, Priority)], reach: Reach) -> Result<Route> {
        let tool = Rocprofv3 { path: "rocprofv3".into(), generation: Rocm6_3 };
        Route::choose(&priorities.iter().copied().collect(), &reach, || Ok(tool))
    }

    #[test]
    fn each_domain_has_one_collector() {
        let priorities = [(Hip, Named), (HipCompiler, Incidental), (Marker, Named), (Rccl, Named)];
        let shares = |reach| {
            let route = choose(&priorities, reach).unwrap();
            (route.agent, route.rocprofv3.map(|(_, domains)| domains))
        };
        assert_eq!(shares(Reach::Sdk(Rocm7)), (vec![Hip, HipCompiler, Marker, Rccl], None));
        assert_eq!(shares(Reach::Hook), (vec![Hip, Marker, GpuUse], Some(vec![Rccl])));
        assert_eq!(
            shares(Reach::Nothing(String::new())),
            (vec![Marker, GpuUse], Some(vec![Hip, HipCompiler, Rccl]))
        );
    }

    #[test]
    fn only_a_named_domain_that_nobody_records_stops_the_run() {
        for (reach, who) in [(|| Reach::Hook) as fn() -> Reach, || Reach::Sdk(Rocm6_4)]
            .into_iter()
            .zip(["rocprofv3", "the rocprofiler-sdk of ROCm 6.4"])
        {
            let route = choose(&[(Kernel, Named), (RocJpeg, Implied)], reach()).unwrap();
            assert!(
                route.rocprofv3.is_none() && route.notices[0].message.contains("--rocjpeg-trace")
            );
            let error = choose(&[(RocJpeg, Named)], reach()).unwrap_err();
            assert_eq!(
                error.to_string(),
                format!("cannot record --rocjpeg-trace: {who} is too old for that")
            );
        }
    }
}
