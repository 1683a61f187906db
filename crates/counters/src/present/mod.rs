//! Turns analyses into documents, JSON and CSV. It knows nothing of terminals.

mod channels;
mod comparison;
mod contents;
mod csv;
mod database;
mod explain;
mod json;
mod kernels;
mod listing;
mod memory_chart;
mod metrics;
pub mod parts;
mod plan;
mod ranks;
mod roofline;
mod units;
mod values;

use std::io::{self, Write};

pub use contents::Contents;
pub use database::write_database;
pub use explain::Explanation;
use gfxprof_base::{Notice, counted};
pub use gfxprof_report::TimeUnit;
use gfxprof_report::{Appendix, Document, Item, Report, Section, findings_section};
pub use listing::MetricListing;
pub use plan::{PlanReport, SetListing};
pub use roofline::{RooflineChoice, roofline_json, roofline_svg};
use serde::Serialize;

use crate::{Analysis, KernelStats};

/// The result of `analyze`. With several runs it compares each with the first.
pub struct AnalysisReport {
    /// At least one.
    pub runs: Vec<Analysis>,
    pub contents: Contents,
}

impl Analysis {
    fn summary(&self) -> String {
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

    /// Its kernel, dispatch and system tables. `owner` follows each title.
    fn sections(&self, contents: &Contents, owner: &str) -> Vec<Section> {
        let mut sections = Vec::new();
        if contents.kernels > 0 {
            sections.push(Section::new(
                format!("0.1 Top Kernels{owner}"),
                kernels::top_kernels(self, contents),
            ));
        }
        if let Some(job) = self.job.as_ref().filter(|_| contents.kernels > 0) {
            sections.push(Section::new(format!("Ranks{owner}"), ranks::items(job, contents)));
        }
        let findings = findings_section(
            &self.diagnosis.findings,
            contents.findings,
            "-k RANK shows one kernel's, and -f md all",
        );
        sections
            .extend(findings.map(|findings| Section { title: findings.title + owner, ..findings }));
        if let Some(choice) = &contents.roofline {
            let roofline = roofline::section(self, choice, contents);
            sections.push(Section { title: roofline.title + owner, ..roofline });
        }
        if contents.dispatches > 0 {
            sections.push(Section::new(
                format!("0.2 Dispatch List{owner}"),
                kernels::dispatches(self, contents),
            ));
        }
        if contents.system {
            let facts = Item::Pairs(self.workload.machine.describe());
            sections.push(Section::new(format!("1 System Info{owner}"), vec![facts]));
        }
        sections
    }
}

impl AnalysisReport {
    /// Each notice once. In a comparison it names its workload.
    pub fn notices(&self) -> Vec<Notice> {
        let mut notices = Vec::new();
        for run in &self.runs {
            for mut notice in run.notices.iter().cloned() {
                if self.runs.len() > 1 {
                    notice.message = format!("{}: {}", run.workload.path.display(), notice.message);
                }
                if !notices.contains(&notice) {
                    notices.push(notice);
                }
            }
        }
        notices
    }

    fn single(&self, run: &Analysis) -> Vec<Section> {
        let mut sections = vec![Section::new("", vec![Item::Paragraph(run.summary())])];
        sections.extend(run.sections(&self.contents, ""));
        sections.extend(metrics::sections(run, &run.metrics, &self.contents));
        sections
    }

    /// The metrics of each kernel that has its own.
    fn of_kernels<'a>(&'a self, run: &'a Analysis) -> Vec<Appendix<'a>> {
        let kernels = run.kernels.iter().take(run.per_kernel.count());
        let appendix = |(index, kernel): (usize, &'a KernelStats)| -> Appendix<'a> {
            Box::new(move || {
                let values = run.per_kernel.get(index)?;
                let owner =
                    format!("kernel {}, {}", kernel.rank, run.workload.kernels[kernel.rank].short);
                Ok(owned_by(metrics::sections(run, &values, &self.contents), &owner))
            })
        };
        kernels.enumerate().map(appendix).collect()
    }
}

fn owned_by(mut sections: Vec<Section>, owner: &str) -> Document {
    sections.iter_mut().for_each(|section| section.title += &format!(": {owner}"));
    Document { sections }
}

impl Report for AnalysisReport {
    fn document(&self) -> Document {
        let mut sections = match &self.runs[..] {
            [run] => self.single(run),
            runs => comparison::sections(runs, &self.contents),
        };
        let notices = if self.contents.notices { self.notices() } else { Vec::new() };
        if !notices.is_empty() {
            let paragraphs = notices.into_iter().map(|notice| Item::Paragraph(notice.message));
            sections.insert(1, Section::new("Notices", paragraphs.collect()));
        }
        Document { sections }
    }

    fn appendices(&self) -> Vec<Appendix<'_>> {
        let mut appendices = match &self.runs[..] {
            [run] => self.of_kernels(run),
            runs => comparison::of_kernels(runs, &self.contents),
        };
        if !self.contents.hints.is_empty() {
            let hints = Section::new("To see more", vec![Item::Pairs(self.contents.hints.clone())]);
            appendices.push(Box::new(|| Ok(Document { sections: vec![hints] })));
        }
        appendices
    }

    fn json(&self) -> impl Serialize {
        json::report(self)
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        csv::write(out, self)
    }
}
