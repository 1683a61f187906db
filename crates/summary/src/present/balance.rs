//! The spread across ranks and the stragglers, for people and for scripts.

use gfxprof_model::IdSet;
use gfxprof_report::{Cell, Item, Section, Table, format_duration};
use serde::Serialize;

use super::SummaryReport;
use crate::{Excess, Measure, Range, Straggler, Summary};

#[derive(Default, Serialize)]
pub(super) struct BalanceJson<'a> {
    spread: Vec<RangeJson<'a>>,
    stragglers: Vec<StragglerJson<'a>>,
    ranks_without_gpu_work: &'a [u32],
}

#[derive(Serialize)]
struct RangeJson<'a> {
    title: &'static str,
    #[serde(flatten)]
    range: &'a Range,
}

#[derive(Serialize)]
struct StragglerJson<'a> {
    #[serde(flatten)]
    straggler: &'a Straggler,
    message: String,
    causes: Vec<ExcessJson<'a>>,
}

#[derive(Serialize)]
struct ExcessJson<'a> {
    domain: &'static str,
    short_name: &'a str,
    #[serde(flatten)]
    excess: &'a Excess,
}

impl Measure {
    fn title(self) -> &'static str {
        match self {
            Self::Compute => "Compute kernels",
            Self::Communication => "Communication kernels",
            Self::OutsideCommunication => "Outside communication",
            Self::Busy => "GPU busy",
            Self::Span => "Span",
        }
    }
}

impl Straggler {
    fn message(&self) -> String {
        let host = if self.host.is_empty() { String::new() } else { format!(" on {}", self.host) };
        let [own, median] = [self.time_ns as f64, self.median_ns].map(format_duration);
        let what = match self.measure {
            Measure::Compute => format!("spends {own} in compute kernels"),
            Measure::OutsideCommunication => format!("spends {own} outside communication kernels"),
            _ => format!("runs for {own}"),
        };
        format!("Rank {}{host} {what}; the median rank takes {median}.", self.rank)
    }
}

impl SummaryReport<'_> {
    pub(super) fn balance_json<'a>(&'a self, summary: &'a Summary) -> BalanceJson<'a> {
        let Some(balance) = &summary.balance else { return BalanceJson::default() };
        let cause = |excess: &'a Excess| ExcessJson {
            domain: excess.group.label(),
            short_name: self.short(&excess.name),
            excess,
        };
        let straggler = |straggler: &'a Straggler| StragglerJson {
            straggler,
            message: straggler.message(),
            causes: straggler.causes.iter().map(cause).collect(),
        };
        let range = |range: &'a Range| RangeJson { title: range.measure.title(), range };
        BalanceJson {
            spread: balance.spread.iter().map(range).collect(),
            stragglers: balance.stragglers.iter().map(straggler).collect(),
            ranks_without_gpu_work: &balance.without_gpu_work,
        }
    }

    pub(super) fn balance_sections(&self) -> Vec<Section> {
        let Some(balance) = &self.summary.balance else { return Vec::new() };
        let unit = self.unit(balance.spread.iter().map(|range| range.median_ns));
        let row = |range: &Range| {
            let times = [range.min_ns as f64, range.median_ns, range.max_ns as f64];
            [Cell::text(range.measure.title())]
                .into_iter()
                .chain(times.map(|time| unit.cell(Some(time))))
                .chain([range.min_rank, range.max_rank].map(|rank| Cell::Id(rank.into())))
                .collect()
        };
        let columns = ["Time of a rank".to_owned()]
            .into_iter()
            .chain(["Min", "Median", "Max"].map(|label| format!("{label} ({})", unit.symbol)))
            .chain(["Lowest".into(), "Highest".into()]);
        let table = Table::new("", columns).with_rows(balance.spread.iter().map(row));
        let mut spread = self.section(format!("Spread across {} ranks", balance.ranks), table, 0);
        if !balance.without_gpu_work.is_empty() {
            let ranks = IdSet::from_ids(balance.without_gpu_work.iter().map(|&rank| rank.into()));
            spread.items.push(Item::Paragraph(format!(
                "Ranks without GPU work, compared only by span: {ranks}."
            )));
        } else if balance.stragglers.is_empty() {
            spread.items.push(Item::Paragraph("No rank stands out.".into()));
        }
        if balance.stragglers.is_empty() {
            return vec![spread];
        }
        vec![self.straggler_section(&balance.stragglers), spread]
    }

    fn straggler_section(&self, stragglers: &[Straggler]) -> Section {
        let shown = self.shown(stragglers);
        let mut items: Vec<Item> = shown.iter().map(|it| Item::Paragraph(it.message())).collect();
        if shown.len() < stragglers.len() {
            let more = stragglers.len() - shown.len();
            items.push(Item::Paragraph(format!("{more} more; --top 0 lists all.")));
        }
        let causes: Vec<(u32, &Excess)> = shown
            .iter()
            .flat_map(|straggler| straggler.causes.iter().map(|cause| (straggler.rank, cause)))
            .collect();
        let unit = self.unit(causes.iter().map(|(_, cause)| cause.excess_ns));
        let row = |&(rank, cause): &(u32, &Excess)| {
            vec![
                Cell::Id(rank.into()),
                Cell::text(self.short(&cause.name)),
                unit.cell(Some(cause.excess_ns)),
                unit.cell(Some(cause.peer_total_ns)),
                Cell::count(cause.calls as usize),
                Cell::count(cause.peer_calls.round() as usize),
            ]
        };
        let columns = [
            "Rank".into(),
            "Kernel or call".into(),
            format!("Extra ({})", unit.symbol),
            format!("Others ({})", unit.symbol),
            "Calls".into(),
            "Others' calls".into(),
        ];
        let table = Table::new("What sets them apart from the others' mean", columns);
        let table = table.with_rows(causes.iter().map(row)).keyed_by(1);
        items.extend((!causes.is_empty()).then_some(Item::Table(table)));
        Section::new("Stragglers", items)
    }
}
