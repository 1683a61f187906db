//! A thread may be named after its first events, so names are gathered before any event is read.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gfxprof_record::{Record, Records};

#[derive(Default)]
struct Writer {
    texts: HashMap<u16, Vec<u8>>,
    tid: Option<u64>,
}

#[derive(Default)]
pub(super) struct ThreadNames {
    writers: HashMap<(usize, u64), Writer>,
    pub by_tid: BTreeMap<u64, String>,
}

impl ThreadNames {
    /// The first name stands until a writer renames the thread that it is on. An empty one says nothing.
    pub fn read(&mut self, file: usize, chunk: &[u8]) {
        let (writer, records) = Records::of(chunk);
        let writer = self.writers.entry((file, writer)).or_default();
        for record in records.flatten() {
            match record {
                Record::Name(slot, text) => {
                    text.clone_into(writer.texts.entry(slot.0).or_default())
                }
                Record::Thread { tid, name } => {
                    let is_renamed = writer.tid.replace(tid) == Some(tid);
                    let text = writer.texts.get(&name.0).filter(|text| !text.is_empty());
                    if let Some(text) =
                        text.filter(|_| is_renamed || !self.by_tid.contains_key(&tid))
                    {
                        self.by_tid.insert(tid, String::from_utf8_lossy(text).into());
                    }
                }
                _ => {}
            }
        }
    }
}
