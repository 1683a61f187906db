//! The report of `analyze`.

use std::io::{self, Write};

use gfxprof_base::Notice;
use gfxprof_report::{Appendix, Document, Item, Report, Section};
use serde::Serialize;

use super::contents::Contents;
use super::sections::{self, owned_by};
use super::{blocks, comparison, csv, json};
use crate::{Analysis, KernelStats};

/// The result of `analyze`. With several runs it compares each with the first.
pub struct AnalysisReport {
    /// At least one.
    pub runs: Vec<Analysis>,
    pub contents: Contents,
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
        sections.extend(sections::of_run(run, &self.contents, ""));
        sections.extend(blocks::sections(run, &run.metrics, &self.contents));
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
                Ok(owned_by(blocks::sections(run, &values, &self.contents), &owner))
            })
        };
        kernels.enumerate().map(appendix).collect()
    }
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
        json::report(&self.runs, &self.contents, self.notices())
    }

    fn write_csv(&self, out: &mut impl Write) -> io::Result<()> {
        csv::write(out, &self.runs, &self.contents)
    }
}
