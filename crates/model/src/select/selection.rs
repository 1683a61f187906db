//! The part of a run that a command or a page is about.

use std::fmt;

use serde::Serialize;

use crate::{IdSet, Inventory, KernelName, KernelPattern, SelectError, Window};

/// Filters that intersect. The default keeps everything.
///
/// The ranks and the window narrow every kind of event, and the other filters narrow the dispatches.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Selection {
    /// A kernel is kept when any of these matches it.
    pub kernels: Vec<KernelPattern>,
    pub dispatches: Option<IdSet>,
    /// Counts each kernel's own launches from 1.
    pub iterations: Option<IdSet>,
    pub gpus: Option<IdSet>,
    pub ranks: Option<IdSet>,
    /// Counter passes are replays with clocks of their own, so only timelines have a window.
    pub window: Window,
}

/// A dispatch as the filters see it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    /// What [`Selection::choose_kernels`] says of its kernel.
    pub kernel_is_chosen: bool,
    pub id: u64,
    /// See [`crate::LaunchOrder`].
    pub iteration: u64,
    pub gpu: u64,
}

impl Selection {
    pub fn of_ranks(ranks: Option<IdSet>) -> Self {
        Self { ranks, ..Self::default() }
    }

    pub fn with_ranks(&self, ranks: Option<IdSet>) -> Self {
        Self { ranks, ..self.clone() }
    }

    pub fn is_empty(&self) -> bool {
        !self.narrows_events() && self.ranks.is_none()
    }

    /// Whether it has a kernel, dispatch, iteration or GPU filter.
    pub fn narrows_dispatches(&self) -> bool {
        !self.kernels.is_empty()
            || self.dispatches.is_some()
            || self.iterations.is_some()
            || self.gpus.is_some()
    }

    /// Whether it leaves out events of the ranks that it keeps.
    pub fn narrows_events(&self) -> bool {
        self.narrows_dispatches() || self.window.is_set()
    }

    pub fn keeps_rank(&self, rank: u32) -> bool {
        self.ranks.as_ref().is_none_or(|ranks| ranks.contains(rank.into()))
    }

    /// Whether a dispatch of a kept rank passes the kernel, dispatch, iteration and GPU filters.
    #[inline]
    pub fn keeps(&self, dispatch: Candidate) -> bool {
        let passes = |ids: &Option<IdSet>, id| ids.as_ref().is_none_or(|ids| ids.contains(id));
        dispatch.kernel_is_chosen
            && passes(&self.dispatches, dispatch.id)
            && passes(&self.iterations, dispatch.iteration)
            && passes(&self.gpus, dispatch.gpu)
    }

    /// Refuses a dispatch, GPU or iteration that the whole run does not have.
    pub fn check_ids(&self, inventory: &Inventory) -> Result<(), SelectError> {
        for (noun, wanted, existing) in [
            ("dispatch", &self.dispatches, &inventory.dispatches),
            ("GPU", &self.gpus, &inventory.gpus),
            ("iteration", &self.iterations, &inventory.iterations()),
        ] {
            if let Some(wanted) = wanted {
                wanted.require_some(noun, existing)?;
            }
        }
        Ok(())
    }

    /// The rank that it names, if it names exactly one.
    pub fn only_rank(&self) -> Option<u32> {
        self.ranks.as_ref()?.only()?.try_into().ok()
    }

    /// Whether each kernel is kept. Every pattern must match at least one.
    pub fn choose_kernels(&self, ranked: &[KernelName]) -> Result<Vec<bool>, SelectError> {
        let mut kept = vec![self.kernels.is_empty(); ranked.len()];
        for pattern in &self.kernels {
            for rank in pattern.ranks(ranked)? {
                kept[rank] = true;
            }
        }
        Ok(kept)
    }
}

/// The filters other than the window in words, such as `kernel 1; dispatch >=21`. Empty when there are none.
impl fmt::Display for Selection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words = Vec::new();
        if !self.kernels.is_empty() {
            let kernels: Vec<String> = self.kernels.iter().map(ToString::to_string).collect();
            words.push(format!("kernel {}", kernels.join(" or ")));
        }
        for (noun, ids) in [
            ("dispatch", &self.dispatches),
            ("iteration", &self.iterations),
            ("GPU", &self.gpus),
            ("rank", &self.ranks),
        ] {
            if let Some(ids) = ids {
                words.push(format!("{noun} {ids}"));
            }
        }
        out.write_str(&words.join("; "))
    }
}
