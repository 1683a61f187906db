//! Synthetic text traces on disk.

use std::path::PathBuf;

use gfxprof_base::Progress;
use gfxprof_model::{Batch, Dictionary, Wants};

use crate::{Result, Trace};

pub(crate) struct Folder(tempfile::TempDir);

pub(crate) struct Read {
    pub events: Batch,
    pub dictionary: Dictionary,
}

impl Folder {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Result<Read> {
        let (trace, mut events) = (Trace::open(&[self.path(name)])?, Batch::default());
        trace.scan(Wants::ALL, &Progress::default(), |batch| {
            let before = events.dispatches.len() as u32;
            let values = batch.counter_values.iter();
            events.counter_values.extend(values.map(|value| gfxprof_model::CounterValue {
                dispatch: value.dispatch + before,
                ..*value
            }));
            events.dispatches.extend(&batch.dispatches);
            events.regions.extend(&batch.regions);
            events.copies.extend(&batch.copies);
            events.allocations.extend(&batch.allocations);
            Ok(())
        })?;
        Ok(Read { events, dictionary: trace.into_dictionary() })
    }

    pub fn error(&self, name: &str) -> String {
        self.read(name).err().expect("an error").to_string()
    }
}

impl Read {
    /// Each one's name, id, start and end.
    pub fn dispatches(&self) -> Vec<(&str, u64, u64, u64)> {
        let dispatches = self.events.dispatches.iter();
        dispatches
            .map(|event| {
                (
                    self.dictionary.kernel_name(event.kernel),
                    event.id,
                    event.span.start,
                    event.span.end,
                )
            })
            .collect()
    }

    /// Each one's dispatch id, name and value.
    pub fn counter_values(&self) -> Vec<(u64, &str, f64)> {
        let id = |index: u32| self.events.dispatches[index as usize].id;
        let values = self.events.counter_values.iter();
        values
            .map(|value| {
                (id(value.dispatch), &*self.dictionary.counters[value.counter].name, value.value)
            })
            .collect()
    }

    pub fn notices(&self) -> Vec<String> {
        self.dictionary.notices().iter().map(|notice| notice.code.to_string()).collect()
    }
}
