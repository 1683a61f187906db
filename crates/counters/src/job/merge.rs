//! Adds up the ranks' partials, in rank order.

use foldhash::{HashMap, HashSet};
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_metrics::eval::{Distribution, Totals};
use gfxprof_model::{
    IdSet, Inventory, KernelName, KernelTotal, SelectError, Selection, is_communication,
    kernel_order, symbol_stem,
};
use indexmap::IndexMap;

use super::partial::{Listed, Partial};
use crate::Request;

#[derive(Default)]
pub struct Merged {
    /// By identity.
    kernels: IndexMap<String, Kernel>,
    pub(super) kinds: IndexMap<u64, Kind>,
    /// Those that were chosen and could be read.
    pub(super) ranks: Vec<Rank>,
    /// Each with its cause.
    pub(super) damaged: Vec<(u32, String)>,
    /// Of all ranks, chosen or not.
    pub(super) inventory: Inventory,
    first_gpu: Option<String>,
    pub(super) has_unlike_gpus: bool,
    /// By code: the first message, and the ranks that have that code.
    notices: IndexMap<NoticeCode, (String, Vec<u32>)>,
    commands: IndexMap<(String, u64), Vec<u32>>,
}

#[derive(Default)]
pub(super) struct Kernel {
    pub name: String,
    pub communicates: bool,
    pub all: KernelTotal,
    pub calls: usize,
    pub times: Distribution,
    pub listed: Vec<Listed>,
}

/// Ranks whose totals merge.
#[derive(Default)]
pub(super) struct Kind {
    /// As in the partial of its first rank.
    pub gpu: (String, usize),
    pub ranks: Vec<u32>,
    pub launches: Vec<usize>,
    pub totals: Option<Totals>,
    /// The gauges and the totals of each kernel, by its place in `Merged::kernels`.
    pub kernels: HashMap<usize, [Option<Totals>; 2]>,
}

pub(super) struct Rank {
    pub rank: u32,
    pub kind: u64,
    pub host: Option<String>,
    /// One for each kernel while a kernel filter has yet to choose among them; otherwise their sum.
    pub shares: Vec<Share>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub kernel: usize,
    pub calls: usize,
    pub total_ns: Option<f64>,
    pub communication_ns: f64,
}

impl Share {
    pub fn sum(shares: impl Iterator<Item = Self>) -> Self {
        shares.fold(Self::default(), |sum, share| Self {
            calls: sum.calls + share.calls,
            total_ns: sum.total_ns.into_iter().chain(share.total_ns).reduce(|a, b| a + b),
            communication_ns: sum.communication_ns + share.communication_ns,
            ..share
        })
    }
}

pub(super) fn add(sum: &mut Option<Totals>, more: Option<Totals>) {
    match (sum.as_mut(), more) {
        (Some(sum), Some(more)) => sum.merge(&more),
        (None, more) => *sum = more,
        (_, None) => {}
    }
}

/// As in `rank 3` and `ranks 0-2, 5`.
pub(super) fn named(ranks: &[u32]) -> String {
    let noun = if ranks.len() == 1 { "rank" } else { "ranks" };
    format!("{noun} {}", IdSet::from_ids(ranks.iter().map(|&rank| rank.into())))
}

impl Merged {
    pub fn take(&mut self, rank: u32, partial: Result<Partial, String>, request: &Request) {
        let partial = match partial {
            Ok(partial) => partial,
            Err(cause) => return self.damaged.push((rank, cause)),
        };
        self.inventory.merge(&partial.inventory);
        let first_gpu = self.first_gpu.get_or_insert_with(|| partial.gpu.0.clone());
        self.has_unlike_gpus |= partial.has_unlike_gpus || *first_gpu != partial.gpu.0;
        let mut kind =
            request.selection.keeps_rank(rank).then(|| self.kinds.entry(partial.kind).or_default());
        let mut shares = Vec::new();
        for part in partial.kernels {
            let entry = self.kernels.entry(symbol_stem(&part.name).to_owned());
            let place = entry.index();
            let kernel = entry.or_insert_with(|| Kernel {
                communicates: is_communication(&part.name),
                name: part.name,
                ..Kernel::default()
            });
            kernel.all.add(part.all);
            if part.calls == 0 {
                continue;
            }
            let Some(kind) = &mut kind else { continue };
            kernel.calls += part.calls;
            kernel.times.merge(&part.times);
            let room = request.listed - kernel.listed.len();
            kernel.listed.extend(part.listed.into_iter().take(room));
            let [gauges, totals] = kind.kernels.entry(place).or_default();
            add(gauges, part.gauges);
            add(totals, part.totals);
            let total_ns = part.times.sum();
            let communication_ns = if kernel.communicates { total_ns.unwrap_or(0.0) } else { 0.0 };
            shares.push(Share { kernel: place, calls: part.calls, total_ns, communication_ns });
        }
        let Some(kind) = kind else { return };
        if kind.ranks.is_empty() {
            kind.gpu = partial.gpu;
        }
        kind.ranks.push(rank);
        kind.launches.resize(partial.launches.len(), 0);
        kind.launches.iter_mut().zip(partial.launches).for_each(|(sum, more)| *sum += more);
        add(&mut kind.totals, partial.totals);
        if request.selection.kernels.is_empty() {
            shares = vec![Share::sum(shares.into_iter())];
        }
        self.ranks.push(Rank { rank, kind: partial.kind, host: partial.host, shares });
        for Notice { code, message } in partial.notices {
            let (_, ranks) = self.notices.entry(code).or_insert((message, Vec::new()));
            if ranks.last() != Some(&rank) {
                ranks.push(rank);
            }
        }
        if let Some(command) = partial.command {
            self.commands.entry(command).or_default().push(rank);
        }
    }

    /// Takes the kernels, each with its place in `kernels`, and their names, by total time.
    pub(super) fn ordered_kernels(&mut self) -> (Vec<(usize, Kernel)>, Vec<KernelName>) {
        let mut ranked =
            Vec::from_iter(self.kernels.drain(..).map(|(_, kernel)| kernel).enumerate());
        ranked.sort_by(|(_, left), (_, right)| {
            kernel_order((&left.name, left.all), (&right.name, right.all))
        });
        let names =
            KernelName::for_all(ranked.iter().map(|(_, kernel)| kernel.name.clone()).collect());
        (ranked, names)
    }

    /// The identities of the kernels that `selection` means.
    pub fn chosen_kernels(mut self, selection: &Selection) -> Result<HashSet<String>, SelectError> {
        let (_, names) = self.ordered_kernels();
        let chosen =
            names.iter().zip(selection.choose_kernels(&names)?).filter(|(_, is_chosen)| *is_chosen);
        Ok(chosen.map(|(name, _)| name.identity().to_owned()).collect())
    }

    /// Sums up each rank's shares of the `kept` kernels, drops the kinds that have none, and returns the kind that has them
    /// on the most ranks; of equals, the one with the most time.
    pub(super) fn main_kind(&mut self, kept: &[bool]) -> Option<u64> {
        let mut weights = IndexMap::<u64, (usize, f64)>::new();
        for rank in &mut self.ranks {
            let share = Share::sum(rank.shares.drain(..).filter(|share| kept[share.kernel]));
            rank.shares.push(share);
            if share.calls > 0 {
                let (ranks, ns) = weights.entry(rank.kind).or_default();
                (*ranks, *ns) = (*ranks + 1, *ns + share.total_ns.unwrap_or(0.0));
            }
        }
        self.kinds.retain(|key, _| weights.contains_key(key));
        let heaviest = weights
            .into_iter()
            .rev()
            .max_by(|(_, left), (_, right)| left.0.cmp(&right.0).then(left.1.total_cmp(&right.1)));
        heaviest.map(|(key, _)| key)
    }

    pub(super) fn notices(&self, main: u64) -> Vec<Notice> {
        const NAMED_CAUSES: usize = 10;
        let (first, rest) = self.damaged.split_at(self.damaged.len().min(NAMED_CAUSES));
        let damaged = first.iter().map(|(rank, cause)| format!("rank {rank} is left out: {cause}"));
        let rest = Vec::from_iter(rest.iter().map(|(rank, _)| *rank));
        let rest =
            (!rest.is_empty()).then(|| format!("also unreadable and left out: {}", named(&rest)));
        let mut notices: Vec<Notice> = damaged
            .chain(rest)
            .map(|message| Notice::new(NoticeCode::DamagedRank, message))
            .collect();

        let counted = &self.kinds[&main];
        for (_, kind) in self.kinds.iter().filter(|(key, _)| **key != main) {
            let difference = if kind.gpu.0 == counted.gpu.0 {
                "other counters, passes or machine facts".to_owned()
            } else {
                format!("another GPU, {}", kind.gpu.0)
            };
            let message = format!(
                "metrics, limiters and the roofline cover {} and leave out {}, with {difference}. Calls and times cover all; --rank \
                 gives the others' metrics",
                named(&counted.ranks),
                named(&kind.ranks),
            );
            notices.push(Notice::new(NoticeCode::UnlikeRanks, message));
        }
        let mut commands = self.commands.iter();
        if let (Some(((one, _), these)), Some(((other, _), those))) =
            (commands.next(), commands.next())
        {
            let hint = if one == other { "; --keep-command shows their arguments" } else { "" };
            let message = format!(
                "these folders are read as the ranks of one job, but ran {} different commands, such as `{one}` ({}) and `{other}` ({}){hint}. \
                 If they are separate runs, name one, or compare them with one -p each",
                self.commands.len(),
                named(these),
                named(those),
            );
            notices.push(Notice::new(NoticeCode::UnlikeCommands, message));
        }
        for (code, (message, ranks)) in &self.notices {
            let example =
                if ranks.len() > 1 { format!(", as on rank {}", ranks[0]) } else { String::new() };

            notices.push(Notice::new(*code, format!("{}{example}: {message}", named(ranks))));
        }
        notices
    }
}
