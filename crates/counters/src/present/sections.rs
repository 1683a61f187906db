//! The parts of a document that describe one run.

use gfxprof_base::counted;
use gfxprof_report::{Document, Item, Section, findings_section};

use super::contents::Contents;
use super::{dispatches, kernels, ranks, roofline};
use crate::Analysis;

impl Analysis {
    pub(super) fn summary(&self) -> String {
        let (selected, job) = (self.dispatches(), self.job.as_ref());
        let all = self.workload.dispatches;
        let ranks =
            job.map(|job| counted(job.ranks.len(), "rank, ", "ranks, ")).unwrap_or_default();
        let filters = self.selection.to_string();
        let dispatches = counted(all, "dispatch", "dispatches");
        let dispatches = if filters.is_empty() {
            dispatches
        } else {
            format!(
                "{} of {dispatches} ({filters})",
                gfxprof_base::format_number(selected as f64, 0)
            )
        };
        format!(
            "{}: {}, {ranks}{}, {dispatches}, {}",
            self.workload.path.display(),
            self.workload.machine.title(),
            counted(self.kernels.len(), "kernel", "kernels"),
            counted(self.workload.passes.len(), "pass", "passes"),
        )
    }
}

/// A run's kernel, dispatch and system tables. `owner` follows each title.
pub(super) fn of_run(run: &Analysis, contents: &Contents, owner: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    if contents.kernels > 0 {
        sections
            .push(Section::new(format!("0.1 Top Kernels{owner}"), kernels::items(run, contents)));
    }
    if let Some(job) = &run.job
        && contents.kernels > 0
    {
        sections.push(Section::new(format!("Ranks{owner}"), ranks::items(job, contents)));
    }
    let findings = findings_section(
        &run.diagnosis.findings,
        contents.findings,
        "-k RANK shows one kernel's, and -f md all",
    );
    sections.extend(findings.map(|findings| Section { title: findings.title + owner, ..findings }));
    if let Some(choice) = &contents.roofline {
        let roofline = roofline::section(run, choice, contents);
        sections.push(Section { title: roofline.title + owner, ..roofline });
    }
    if contents.dispatches > 0 {
        sections.push(Section::new(
            format!("0.2 Dispatch List{owner}"),
            dispatches::items(run, contents),
        ));
    }
    if contents.system {
        let facts = Item::Pairs(run.workload.machine.describe());
        sections.push(Section::new(format!("1 System Info{owner}"), vec![facts]));
    }
    sections
}

pub(super) fn owned_by(mut sections: Vec<Section>, owner: &str) -> Document {
    sections.iter_mut().for_each(|section| section.title += &format!(": {owner}"));
    Document { sections }
}
