//! What holds a kernel back: the resource that is nearest its peak.

use gfxprof_metrics::Reason;
use serde::Serialize;

use super::measures::{Measure, Measures};

/// Real kernels reach about 80% of a data sheet's peak, so from here on a resource is what they mostly wait for.
const BUSY_PERCENT: f64 = 50.0;
/// This near its peak, a resource is the limit whatever was not measured.
const SATURATED_PERCENT: f64 = 80.0;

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
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub limiter: Limiter,
    pub compute: Result<Utilization, Reason>,
    pub memory: Result<Utilization, Reason>,
    pub lds: Result<Utilization, Reason>,
    /// Reads and writes together, in percent of the peak.
    pub(super) hbm: Option<f64>,
}

/// The busiest of the units. Only a saturated one can stand for them all when one that matters is absent.
fn busiest(
    needed: &[(&'static str, Result<f64, Reason>)],
    others: &[(&'static str, Result<f64, Reason>)],
) -> Result<Utilization, Reason> {
    let known = needed
        .iter()
        .chain(others)
        .filter_map(|(unit, percent)| Some(Utilization { unit, percent: *percent.as_ref().ok()? }));
    let busiest =
        known.reduce(|busiest, next| if next.percent > busiest.percent { next } else { busiest });
    let gap = needed
        .iter()
        .filter_map(|(_, percent)| percent.as_ref().err())
        .find(|reason| **reason != Reason::NotMeasurable);
    match (busiest, gap) {
        (Some(busiest), gap) if gap.is_none() || busiest.percent >= SATURATED_PERCENT => {
            Ok(busiest)
        }
        (_, gap) => Err(gap.cloned().unwrap_or(Reason::NotMeasurable)),
    }
}

impl Verdict {
    pub(super) fn of(measures: &Measures) -> Self {
        let unit = |name, measure| (name, measures.of(measure));
        let hbm = measures
            .of(Measure::FabricRead)
            .and_then(|read| Ok(read + measures.of(Measure::FabricWrite)?));
        let compute = busiest(
            &[unit("VALU", Measure::Valu), unit("MFMA", Measure::Mfma)],
            &[unit("SALU", Measure::Salu)],
        );
        let memory =
            busiest(&[("HBM", hbm.clone())], &[unit("L2", Measure::L2), unit("L1", Measure::L1)]);
        let lds = busiest(&[unit("LDS", Measure::Lds)], &[]);
        let kinds =
            [(Limiter::Compute, &compute), (Limiter::Memory, &memory), (Limiter::Lds, &lds)];
        let known = kinds
            .iter()
            .filter_map(|(limiter, busiest)| Some((*limiter, busiest.as_ref().ok()?.percent)));
        let limiter = match known.clone().max_by(|left, right| left.1.total_cmp(&right.1)) {
            Some((limiter, SATURATED_PERCENT..)) => limiter,
            _ if known.count() < kinds.len() => Limiter::Unknown,
            Some((limiter, BUSY_PERCENT..)) => limiter,
            _ => Limiter::Latency,
        };
        Self { limiter, compute, memory, lds, hbm: hbm.ok() }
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
            (Limiter::Unknown, _, Some(reason)) => reason.to_string(),
            (Limiter::Latency, Some(top), _) => {
                format!("nothing is near its peak; {} is busiest, at {:.0}%", top.unit, top.percent)
            }
            (_, Some(top), _) => format!("{} is at {:.0}% of its peak", top.unit, top.percent),
            (_, None, _) => Reason::NotMeasurable.to_string(),
        }
    }
}
