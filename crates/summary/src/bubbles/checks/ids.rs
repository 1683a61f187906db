//! Whether each process's dispatch ids are unique. They mostly count up, so they are kept as runs.

use std::io;

use gfxprof_base::Sorter;
use gfxprof_model::Dispatch;
use gfxprof_report::Check;

use crate::words::count;

const SORT_BYTES: usize = 8 << 20;

/// Process, first id and last id.
type Run = [u64; 3];

pub struct Ids {
    current: Option<Run>,
    runs: Sorter<Run>,
}

impl Ids {
    pub fn new() -> Self {
        Self { current: None, runs: Sorter::new(SORT_BYTES) }
    }

    #[inline]
    pub fn push(&mut self, dispatch: &Dispatch) -> io::Result<()> {
        let (process, id) = (u64::from(dispatch.process.0), dispatch.id);
        match &mut self.current {
            Some([own, _, last]) if *own == process && last.checked_add(1) == Some(id) => {
                *last = id;
                Ok(())
            }
            current => current.replace([process, id, id]).map_or(Ok(()), |run| self.runs.push(run)),
        }
    }

    pub fn check(mut self) -> io::Result<Check> {
        self.current.map_or(Ok(()), |run| self.runs.push(run))?;
        let runs = self.runs.finish();
        let (mut runs, mut highest, mut repeats, mut example) = (runs.read()?, None, 0, None);
        while let Some([process, first, last]) = runs.pop()? {
            if let Some((_, reached)) = highest.filter(|&highest| highest >= (process, first)) {
                repeats += last.min(reached) - first + 1;
                example.get_or_insert(first);
            }
            highest = highest.max(Some((process, last)));
        }
        let message = example.map_or("no dispatch id is repeated".into(), |id| {
            format!("dispatch id {id} is repeated; repeats in all: {}", count(repeats))
        });
        Ok(Check::new("unique-ids", example.is_none(), message))
    }
}
