//! What events refer to. Any thread may describe it, before or after them, so it is gathered before any event is read.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gfxprof_record::{CodeObject, NameSlot, Record, Records, Symbol};

#[derive(Default)]
struct Writer {
    texts: HashMap<u16, Vec<u8>>,
    tid: Option<u64>,
}

impl Writer {
    fn text(&self, slot: NameSlot) -> String {
        String::from_utf8_lossy(self.texts.get(&slot.0).map_or(&[], |text| text)).into()
    }
}

/// What one file describes, by the numbers that it uses.
#[derive(Default)]
pub(super) struct Described {
    /// The pid of its process, if that is not the one whose recording it is part of.
    pub guest: Option<u64>,
    pub devices: BTreeMap<u32, String>,
    /// With their URIs.
    pub code_objects: BTreeMap<u64, (CodeObject, String)>,
    /// With their names.
    pub symbols: HashMap<u64, (Symbol, String)>,
}

/// The name of a thread or a reading, with the pid of a guest.
pub(super) fn marked(name: String, guest: Option<u64>) -> String {
    guest.map(|pid| format!("{name} [pid {pid}]")).unwrap_or(name)
}

#[derive(Default)]
pub(super) struct Survey {
    writers: HashMap<u64, Writer>,
    pub thread_names: BTreeMap<u64, String>,
    pub files: Vec<Described>,
}

impl Survey {
    pub fn start_file(&mut self, guest: Option<u64>) {
        self.writers.clear();
        self.files.push(Described { guest, ..Described::default() });
    }

    pub fn read(&mut self, chunk: &[u8]) {
        let (writer, records) = Records::of(chunk);
        let (writer, Some(file)) = (self.writers.entry(writer).or_default(), self.files.last_mut())
        else {
            return;
        };
        for record in records.flatten() {
            match record {
                Record::Name(slot, text) => {
                    text.clone_into(writer.texts.entry(slot.0).or_default())
                }
                // The first name stands until a writer renames the thread that it is on. An empty one says nothing.
                Record::Thread { tid, name } => {
                    let (is_renamed, name) =
                        (writer.tid.replace(tid) == Some(tid), writer.text(name));
                    if !name.is_empty() && (is_renamed || !self.thread_names.contains_key(&tid)) {
                        self.thread_names.insert(tid, marked(name, file.guest));
                    }
                }
                Record::Device { device, facts } => {
                    _ = file.devices.entry(device).or_insert_with(|| writer.text(facts))
                }
                Record::CodeObject(object) => {
                    _ = file.code_objects.insert(object.id, (object, writer.text(object.uri)))
                }
                Record::Symbol(symbol) => {
                    _ = file
                        .symbols
                        .entry(symbol.id)
                        .or_insert_with(|| (symbol, writer.text(symbol.name)))
                }
                _ => {}
            }
        }
    }
}
