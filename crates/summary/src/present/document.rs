//! The summary for people.

use gfxprof_base::counted;
use gfxprof_model::IdSet;
use gfxprof_report::{Document, Item, Section, TimeUnit, findings_section, format_duration};

use super::report::{SummaryReport, dispatches, more_rows, span_ns, table_section};
use super::tables::totals::Category;
use super::tables::{gpus, ranks, totals};
use crate::{Balance, Entry, Group, Straggler};

impl SummaryReport<'_> {
    pub(super) fn to_document(&self) -> Document {
        let summary = self.summary;
        let mut sections = vec![Section::new("", vec![Item::Paragraph(self.headline())])];
        if let Some(baseline) = self.baseline {
            sections.extend(self.comparison_sections(baseline));
            return Document { sections };
        }
        if let Some(balance) = &summary.balance {
            sections.extend(self.straggler_section(&balance.stragglers));
            sections.push(self.spread_section(balance));
        }
        sections.extend(findings_section(&summary.findings, usize::MAX, ""));
        sections.extend(self.gpu_section());

        // The gaps come between the kernels and the other groups.
        let mut groups = self.group_sections(&summary.entries, "").into_iter();
        if !summary.group(Group::Kernels).is_empty() {
            sections.extend(groups.next());
        }
        sections.extend(self.gap_section());
        sections.extend(groups);

        sections.extend(self.function_section());
        if self.options.domain_summary {
            let columns = totals::domains(Group::title).in_unit(self.options.unit);
            let table = columns.table("", totals::domain_rows(self, &summary.entries));
            sections.push(table_section("Domains", table, 0));
        }
        if summary.ranks.len() > 1 {
            let columns = ranks::processes().in_unit(self.options.unit);
            let table = columns.table("", self.shown(&summary.ranks));
            sections.push(table_section("Processes", table, summary.ranks.len()));
        }
        if self.options.by_rank {
            for rank in &summary.ranks {
                let whose = format!(" of rank {}", rank.rank);
                sections.extend(self.group_sections(&rank.entries, &whose));
            }
        }
        Document { sections }
    }

    fn headline(&self) -> String {
        let summary = self.summary;
        let kernels = summary.group(Group::Kernels);
        let damaged = match summary.damaged.len() {
            0 => String::new(),
            count => {
                format!("; {} left out", counted(count, "damaged rank", "damaged ranks"))
            }
        };
        format!(
            "{}: {}, {}, {} of {}, {}{damaged}",
            self.title,
            counted(summary.ranks.len(), "process", "processes"),
            counted(summary.gpus.len(), "GPU", "GPUs"),
            counted(dispatches(summary) as usize, "dispatch", "dispatches"),
            counted(kernels.len(), "kernel", "kernels"),
            format_duration(span_ns(summary) as f64),
        )
    }

    /// `whose` follows each title.
    fn group_sections(&self, entries: &[Entry], whose: &str) -> Vec<Section> {
        let section = |(group, entries): (Group, &[Entry])| {
            let rows = totals::group_rows(entries).take(self.shown(entries).len());
            let table = totals::entries(self, Category::of(group)).table("", rows);
            table_section(group.title() + whose, table, entries.len())
        };
        self.groups(entries).map(section).collect()
    }

    fn function_section(&self) -> Option<Section> {
        let stacks = &self.summary.stacks;
        if stacks.samples == 0 {
            return None;
        }
        let columns = totals::functions(stacks).in_unit(self.options.unit);
        let table = columns.table("", self.shown(&stacks.functions));
        let samples = counted(stacks.samples as usize, "sample", "samples");
        Some(table_section(format!("Hot functions, from {samples}"), table, stacks.functions.len()))
    }

    fn gpu_section(&self) -> Option<Section> {
        let (summary, shown) = (self.summary, self.shown(&self.summary.gpus));
        if shown.is_empty() {
            return None;
        }
        let suiting = TimeUnit::suiting(
            shown.iter().map(|gpu| gpu.busy_ns.max(gpu.idle_ns.unwrap_or(0)) as f64),
        );
        let table =
            gpus::gpus(summary).in_unit(self.options.unit.or(Some(suiting))).table("", shown);
        let mut section =
            table_section("GPUs, from their first work to their last", table, summary.gpus.len());

        let rows = shown.iter().filter_map(|gpu| Some((gpu, gpu.launch_latency?)));
        let columns = gpus::latencies(summary).in_unit(self.options.unit);
        let latencies = columns.table("From launch call to kernel start", rows);
        if !latencies.rows.is_empty() {
            section.items.push(Item::Table(latencies));
        }
        Some(section)
    }

    fn gap_section(&self) -> Option<Section> {
        let mut rows = gpus::gap_rows(self.summary);
        if let Some(most) = self.options.rows {
            rows.truncate(most.div_ceil(2));
        }
        if rows.is_empty() {
            return None;
        }
        Some(table_section("Largest gaps", gpus::gaps(self, self.summary).table("", rows), 0))
    }

    fn spread_section(&self, balance: &Balance) -> Section {
        let table = ranks::spread().in_unit(self.options.unit).table("", &balance.spread);
        let mut section = table_section(format!("Spread across {} ranks", balance.ranks), table, 0);
        if !balance.without_gpu_work.is_empty() {
            let ranks = IdSet::from_ids(balance.without_gpu_work.iter().map(|&rank| rank.into()));
            section.items.push(Item::Paragraph(format!(
                "Ranks without GPU work, compared only by span: {ranks}."
            )));
        } else if balance.stragglers.is_empty() {
            section.items.push(Item::Paragraph("No rank stands out.".into()));
        }
        section
    }

    fn straggler_section(&self, stragglers: &[Straggler]) -> Option<Section> {
        if stragglers.is_empty() {
            return None;
        }
        let shown = self.shown(stragglers);
        let mut items: Vec<Item> = shown.iter().map(|it| Item::Paragraph(it.message())).collect();
        items.extend(more_rows(shown.len(), stragglers.len()));
        let title = "What sets them apart from the others' mean";
        let causes = ranks::causes(self).table(title, ranks::cause_rows(shown));
        if !causes.rows.is_empty() {
            items.push(Item::Table(causes));
        }
        Some(Section::new("Stragglers", items))
    }
}
