//! What holds a kernel back: the resource that is nearest its peak.

use gfxprof_metrics::Reason;
use gfxprof_metrics::family::{Resource, Resources};
use serde::Serialize;

use super::measures::Measures;

/// Real kernels reach about 80% of a data sheet's peak, so from here on a resource is what they mostly wait for.
const BUSY_PERCENT: f64 = 50.0;
/// This near its peak, a resource is the limit whatever was not measured.
const SATURATED_PERCENT: f64 = 80.0;
/// Caches and dual issue explain up to three times a peak. Nothing explains this much.
const IMPOSSIBLE_PERCENT: f64 = 400.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Limiter {
    Compute,
    Memory,
    Lds,
    /// Nothing is near its peak.
    Latency,
    Unknown,
}

impl Limiter {
    pub fn label(self) -> &'static str {
        ["compute", "memory", "lds", "latency", "unknown"][self as usize]
    }
}

/// The busiest unit of a kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Utilization {
    pub unit: &'static str,
    /// Of its peak.
    pub percent: f64,
    /// The ids of the metrics that it comes from.
    pub metrics: &'static [String],
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub limiter: Limiter,
    pub compute: Result<Utilization, Reason>,
    pub memory: Result<Utilization, Reason>,
    pub lds: Result<Utilization, Reason>,
}

/// The busiest of the resources. Only a saturated one can stand for them all when one that matters is absent.
fn busiest(resources: &'static [Resource], measures: &Measures) -> Result<Utilization, Reason> {
    let (mut busiest, mut gap) = (None::<Utilization>, None);
    for Resource { name, measures: parts, optional, metrics } in resources {
        match parts.iter().map(|part| measures.of(part)).sum::<Result<f64, Reason>>() {
            Ok(percent) if percent > IMPOSSIBLE_PERCENT => return Err(Reason::Impossible),
            Ok(percent) if busiest.is_none_or(|busiest| percent > busiest.percent) => {
                busiest = Some(Utilization { unit: name, percent, metrics });
            }
            Err(reason) if !optional && reason != Reason::NotMeasurable => {
                gap = gap.or(Some(reason))
            }
            _ => {}
        }
    }
    match (busiest, gap) {
        (Some(busiest), gap) if gap.is_none() || busiest.percent >= SATURATED_PERCENT => {
            Ok(busiest)
        }
        (_, gap) => Err(gap.unwrap_or(Reason::NotMeasurable)),
    }
}

impl Verdict {
    pub(super) fn of(resources: &'static Resources, measures: &Measures) -> Self {
        let [compute, memory, lds] = [&resources.compute, &resources.memory, &resources.lds]
            .map(|kind| busiest(kind, measures));
        let kinds =
            [(Limiter::Compute, &compute), (Limiter::Memory, &memory), (Limiter::Lds, &lds)];
        let known = kinds
            .iter()
            .filter_map(|(limiter, busiest)| Some((*limiter, busiest.as_ref().ok()?.percent)));
        let limiter = match known.clone().max_by(|left, right| left.1.total_cmp(&right.1)) {
            _ if kinds.iter().any(|(_, busiest)| **busiest == Err(Reason::Impossible)) => {
                Limiter::Unknown
            }
            Some((limiter, SATURATED_PERCENT..)) => limiter,
            _ if known.count() < kinds.len() => Limiter::Unknown,
            Some((limiter, BUSY_PERCENT..)) => limiter,
            _ => Limiter::Latency,
        };
        Self { limiter, compute, memory, lds }
    }

    /// Whether the kernel's numbers contradict each other, so that nothing may be concluded from them.
    pub(super) fn is_impossible(&self) -> bool {
        [&self.compute, &self.memory, &self.lds].contains(&&Err(Reason::Impossible))
    }

    /// The share of the kernel's time that could go before one of these reaches its peak.
    pub(super) fn headroom<'a>(
        others: impl IntoIterator<Item = &'a Result<Utilization, Reason>>,
    ) -> f64 {
        1.0 - others
            .into_iter()
            .flatten()
            .map(|busiest| busiest.percent / 100.0)
            .fold(0.0, f64::max)
    }

    /// One phrase of evidence.
    pub fn reason(&self) -> String {
        let kinds = [&self.compute, &self.memory, &self.lds];
        let top = kinds
            .into_iter()
            .flatten()
            .max_by(|left, right| left.percent.total_cmp(&right.percent));
        match (self.limiter, top, kinds.into_iter().find_map(|kind| kind.as_ref().err())) {
            _ if self.is_impossible() => Reason::Impossible.to_string(),
            (Limiter::Unknown, _, Some(reason)) => reason.to_string(),
            (Limiter::Latency, Some(top), _) => {
                format!("nothing is near its peak; {} is busiest, at {:.0}%", top.unit, top.percent)
            }
            (_, Some(top), _) => format!("{} is at {:.0}% of its peak", top.unit, top.percent),
            (_, None, _) => Reason::NotMeasurable.to_string(),
        }
    }
}
