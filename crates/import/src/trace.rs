//! A timeline under a selection.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_model::{Batch, Dictionary, Dispatch, ProcessId, Selection, Wants};

use crate::events::Unit;
use crate::filter::{Resolved, Restriction, Survey};
use crate::unfiltered::Unfiltered;
use crate::{Error, Result};

/// Any number of trace files, of any formats, as one timeline.
pub struct Trace {
    unfiltered: Unfiltered,
    restriction: Option<Restriction>,
}

impl From<Unfiltered> for Trace {
    fn from(unfiltered: Unfiltered) -> Self {
        Self { unfiltered, restriction: None }
    }
}

impl Deref for Trace {
    type Target = Unfiltered;

    fn deref(&self) -> &Unfiltered {
        &self.unfiltered
    }
}

impl DerefMut for Trace {
    fn deref_mut(&mut self) -> &mut Unfiltered {
        &mut self.unfiltered
    }
}

impl Trace {
    /// Units that are known to be of one execution.
    pub fn of_units(units: Vec<Unit>) -> Self {
        Unfiltered::of_units(units).into()
    }

    /// Some of its units as a trace of their own, with nothing read yet and no selection.
    pub fn part(&self, units: impl IntoIterator<Item = usize>) -> Self {
        self.unfiltered.part(units).into()
    }

    pub fn into_dictionary(self) -> Dictionary {
        self.unfiltered.dictionary
    }

    /// Makes later scans give only what is selected. Kernels, iterations, markers and percentages take a scan to resolve.
    pub fn restrict(&mut self, selection: &Selection, progress: &Progress) -> Result<()> {
        if !selection.is_empty() {
            let hosts = selection.window.is_set() || selection.ranks.is_some();
            let (survey, launches) = Survey::take(self, selection, hosts, progress)?;
            let resolved = Arc::new(survey.resolve(selection, &self.kernel_order)?);
            self.restriction = Some(Restriction::new(self, resolved, Some(launches), progress)?);
        }
        Ok(())
    }

    /// As [`Self::restrict`], for a filter that was resolved on the job that this is part of.
    pub fn restrict_as(&mut self, resolved: &Arc<Resolved>, progress: &Progress) -> Result<()> {
        self.restriction = Some(Restriction::new(self, resolved.clone(), None, progress)?);
        Ok(())
    }

    pub fn resolved(&self) -> Option<&Resolved> {
        self.restriction.as_ref().map(|restriction| &*restriction.resolved)
    }

    pub fn is_restricted(&self) -> bool {
        self.restriction.is_some()
    }

    /// The time window of the restriction, in nanoseconds.
    pub fn window(&self) -> Option<(u64, u64)> {
        self.resolved()?.window
    }

    /// Streams the wanted events, unit by unit. Parsing is parallel; `consume` sees the batches one at a time.
    pub fn scan(
        &self,
        wants: Wants,
        progress: &Progress,
        mut consume: impl FnMut(&Batch) -> Result<()> + Send,
    ) -> Result<()> {
        self.scan_unrestricted(wants, progress, |mut batch| {
            if let Some(restriction) = &self.restriction {
                restriction.apply(&mut batch, &self.dictionary);
            }
            consume(&batch)
        })
    }

    /// Scans until `look` finds something in a batch.
    pub fn find<T: Send>(
        &self,
        wants: Wants,
        progress: &Progress,
        mut look: impl FnMut(&Batch) -> Option<T> + Send,
    ) -> Result<Option<T>> {
        let mut found = None;
        let scanned = self.scan(wants, progress, |batch| {
            found = look(batch);
            if found.is_some() { Err(Error::Stopped) } else { Ok(()) }
        });
        Error::unless_stopped(scanned).map(|()| found)
    }

    /// Whether the restriction, if there is one, keeps a dispatch.
    #[inline]
    pub fn selects(&self, dispatch: &Dispatch) -> bool {
        self.restriction.as_ref().is_none_or(|only| only.keeps(dispatch, &self.dictionary))
    }

    pub fn selects_process(&self, process: ProcessId) -> bool {
        self.restriction.as_ref().is_none_or(|only| !only.dropped.contains(&process))
    }
}
