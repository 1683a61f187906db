//! Gives each domain to one collector: our agent or rocprofv3.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use gfxprof_base::{Notice, NoticeCode};

use super::{Domain, Priority};
use crate::agent::hook_is_known;
use crate::probe::Version;
use crate::rocprofv3::Rocprofv3;

/// Who records HIP calls, kernels and copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collector {
    Agent,
    Rocprofv3,
}

impl Collector {
    pub(crate) fn for_hip(version: Version) -> Self {
        if hook_is_known(version) { Self::Agent } else { Self::Rocprofv3 }
    }
}

#[derive(Debug, Default)]
pub(super) struct Route {
    pub agent: Vec<&'static str>,
    pub rocprofv3: Option<(Rocprofv3, Vec<Domain>)>,
    pub notices: Vec<Notice>,
}

impl Route {
    /// `reason` says why the collector is not the agent, if it is not.
    pub fn choose(
        priorities: &BTreeMap<Domain, Priority>,
        collector: Collector,
        reason: &str,
        find: impl FnOnce() -> Result<Rocprofv3>,
    ) -> Result<Self> {
        let (mut route, mut others) = (Self::default(), Vec::new());
        for (&domain, &priority) in priorities {
            match domain.in_agent() {
                Some(word) if collector == Collector::Agent || !domain.needs_hook() => {
                    route.agent.push(word)
                }
                _ if priority == Priority::Incidental && collector == Collector::Agent => {}
                _ => others.push(domain),
            }
        }
        if others.is_empty() {
            return Ok(route);
        }

        let tool = find();
        let (given, lacking): (Vec<_>, Vec<_>) = others
            .into_iter()
            .partition(|domain| tool.as_ref().is_ok_and(|tool| tool.generation >= domain.since()));
        let lacking = || lacking.iter().filter(|domain| priorities[domain] > Priority::Incidental);
        let flags: Vec<_> = lacking().map(|domain| domain.flag()).collect();
        if !flags.is_empty() {
            let cause = match &tool {
                Ok(tool) => format!("{} is too old for that", tool.path.display()),
                Err(error) if lacking().any(|domain| domain.needs_hook()) => {
                    format!("{reason}, and we {error:#}")
                }
                Err(error) => format!("{error:#}"),
            };
            let flags = flags.join(" ");
            if lacking().any(|domain| priorities[domain] == Priority::Named) {
                bail!("cannot record {flags}: {cause}");
            }
            route
                .notices
                .push(Notice::new(NoticeCode::NotTraced, format!("Leaving out {flags}: {cause}.")));
        }
        if !given.is_empty() {
            route.rocprofv3 = tool.ok().map(|tool| (tool, given));
        }
        Ok(route)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rocprofv3::Generation;
    use {Domain::*, Priority::*};

    fn choose(priorities: &[(Domain, Priority)], collector: Collector) -> Result<Route> {
        let tool = Rocprofv3 { path: "rocprofv3".into(), generation: Generation::Rocm6_3 };
        Route::choose(&priorities.iter().copied().collect(), collector, "", || Ok(tool))
    }

    #[test]
    fn each_domain_has_one_collector() {
        let priorities =
            [(HipRuntime, Named), (HipCompiler, Incidental), (Marker, Named), (Rccl, Named)];
        let shares = |collector| {
            let route = choose(&priorities, collector).unwrap();
            (route.agent, route.rocprofv3.unwrap().1)
        };
        assert_eq!(shares(Collector::Agent), (vec!["hip", "marker"], vec![Rccl]));
        assert_eq!(
            shares(Collector::Rocprofv3),
            (vec!["marker"], vec![HipRuntime, HipCompiler, Rccl])
        );
    }

    #[test]
    fn only_a_named_domain_that_nobody_records_stops_the_run() {
        let route = choose(&[(Kernel, Named), (RocJpeg, Implied)], Collector::Agent).unwrap();
        assert!(route.rocprofv3.is_none() && route.notices[0].message.contains("--rocjpeg-trace"));
        let error = choose(&[(RocJpeg, Named)], Collector::Agent).unwrap_err();
        assert_eq!(
            error.to_string(),
            "cannot record --rocjpeg-trace: rocprofv3 is too old for that"
        );
    }
}
