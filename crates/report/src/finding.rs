//! Advice, ranked by the most that following it could save.

use serde::Serialize;

use crate::{Item, Section, format_duration};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Stable and kebab-case, for scripts.
    pub rule: &'static str,
    /// The full name of the kernel that it is about, if it is about one.
    pub kernel: Option<String>,
    pub rank: Option<usize>,
    /// A short name for what it is about.
    pub subject: String,
    /// The evidence, then the advice.
    pub message: String,
    pub evidence: String,
    pub advice: String,
    /// A bound, not a forecast. `None` when durations are unknown.
    pub saving_ns: Option<f64>,
    /// Of the whole run.
    pub saving_percent: Option<f64>,
    /// The metrics that the evidence comes from.
    pub metrics: Vec<&'static str>,
}

impl Finding {
    pub fn new(
        rule: &'static str,
        subject: impl Into<String>,
        evidence: String,
        advice: impl Into<String>,
    ) -> Self {
        let advice = advice.into();
        Self {
            rule,
            kernel: None,
            rank: None,
            subject: subject.into(),
            message: format!("{evidence} {advice}"),
            evidence,
            advice,
            saving_ns: None,
            saving_percent: None,
            metrics: Vec::new(),
        }
    }

    pub fn saving(self, nanoseconds: Option<f64>, of_run: f64) -> Self {
        let saving_percent =
            if of_run > 0.0 { nanoseconds.map(|saving| 100.0 * saving / of_run) } else { None };
        Self { saving_ns: nanoseconds.map(f64::round), saving_percent, ..self }
    }
}

/// Largest saving first.
pub fn rank_findings(findings: &mut [Finding]) {
    findings.sort_by(|left, right| {
        right.saving_ns.unwrap_or(-1.0).total_cmp(&left.saving_ns.unwrap_or(-1.0))
    });
}

/// The first `limit` findings, and `more` if there are others. Advice is given once for each rule.
pub fn findings_section(findings: &[Finding], limit: usize, more: &str) -> Option<Section> {
    let shown = &findings[..findings.len().min(limit)];
    if shown.is_empty() {
        return None;
    }
    let entry = |(index, finding): (usize, &Finding)| {
        let bound = finding.saving_percent.zip(finding.saving_ns).map(|(percent, time)| {
            format!(", at most {percent:.1}% of the run ({})", format_duration(time))
        });
        let advised = shown[..index].iter().any(|earlier| earlier.advice == finding.advice);
        let body = if advised { &finding.evidence } else { &finding.message };
        (
            format!("{}.", index + 1),
            format!("{}: {}{}. {body}", finding.subject, finding.rule, bound.unwrap_or_default()),
        )
    };
    let rest = (findings.len() > shown.len())
        .then(|| Item::Paragraph(format!("{} more; {more}.", findings.len() - shown.len())));
    let list = Item::Pairs(shown.iter().enumerate().map(entry).collect());
    Some(Section::new(
        "Findings, by the most they could save",
        [list].into_iter().chain(rest).collect(),
    ))
}
