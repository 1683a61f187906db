//! Perfetto's protobuf traces, as rocprofv3, rocprofiler-systems, Omnitrace and `gfxprof convert` write them.
//!
//! [`decode`] knows the format and gives slices. [`events`] knows the writers and gives the model's events.

mod decode;
mod events;
mod facts;
mod numbering;
mod open;
mod owners;
mod packets;
mod sequence;
mod series;
mod slice;
#[cfg(test)]
mod tests;
mod tracks;
mod vocabulary;
mod wire;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};

use gfxprof_base::Progress;
use gfxprof_model::{Dictionary, Wants};
use memchr::memmem;

pub use self::owners::OWN_LABEL;
pub(crate) use self::packets::is_trace;
pub use self::slice::{Annotation, Annotations, Sink, Slice, Value};
pub use self::tracks::{CounterTrack, Track, Tracks};
use super::{Emit, Preview, Scan, Unread, head};
use crate::{Error, Result};

const WAITING_BATCHES: usize = 4;

pub struct PerfettoFile {
    path: PathBuf,
    /// By the latest scan.
    unread: Mutex<Unread>,
}

impl Clone for PerfettoFile {
    fn clone(&self) -> Self {
        Self::new(self.path.clone())
    }
}

impl PerfettoFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, unread: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Gives `sink` the slices and readings as they are, with their names in `dictionary`.
    pub fn read(
        &self,
        dictionary: &Dictionary,
        progress: &Progress,
        sink: &mut impl Sink,
    ) -> Result<()> {
        decode::read(&self.path, dictionary, progress, sink).map(drop)
    }

    /// Whether it was made of other traces: by `gfxprof convert`, or by rocprofiler-systems, which joins those of its ranks.
    pub(crate) fn is_conversion(&self) -> bool {
        // The label, as field 8 of a process.
        let label = [&[0x42, OWN_LABEL.len() as u8], OWN_LABEL.as_bytes()].concat();
        self.path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"merged"))
            || head(&self.path).is_ok_and(|head| memmem::find(&head, &label).is_some())
    }

    /// Packets can be read only from the start, so this shows the first events alone.
    pub(super) fn preview(&self) -> Preview {
        let (dictionary, progress) = (&Dictionary::default(), &Progress::default());
        let wants = Wants { dispatches: true, regions: true, copies: true, ..Wants::default() };
        let (mut preview, mut batches) = (Preview::default(), 0);
        let scanned =
            self.scan(Scan { unit: 0, dictionary, wants, progress, threads: 1 }, &mut |batch| {
                batch.spans().for_each(|span| preview.add(span.start, span.end));
                let kernels = batch.dispatches.iter().map(|dispatch| dispatch.kernel);
                kernels.for_each(|kernel| preview.add_kernel(dictionary.kernel_name(kernel)));
                batches += 1;
                if batches > 1 { Err(Error::Stopped) } else { Ok(()) }
            });
        Preview { reaches_end: !matches!(scanned, Err(Error::Stopped)), ..preview }
    }

    pub(super) fn unread(&self) -> Unread {
        self.unread.lock().unwrap().clone()
    }

    /// Each packet depends on those before it, so one thread decodes them all while another takes the batches.
    pub(super) fn scan(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        if scan.threads < 2 {
            return self.decode(scan, emit);
        }
        let (sender, batches) = mpsc::sync_channel(WAITING_BATCHES);
        std::thread::scope(|scope| {
            let decode = move || {
                self.decode(scan, &mut |batch| sender.send(batch).map_err(|_| Error::Stopped))
            };
            let decoder = std::thread::Builder::new().spawn_scoped(scope, decode)?;
            let taken = batches.into_iter().try_for_each(emit);
            taken.and(decoder.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    fn decode(&self, scan: Scan, emit: &mut Emit) -> Result<()> {
        let mut events = events::Events::new(&self.path, scan, emit);
        let mut unread = match decode::read(&self.path, scan.dictionary, scan.progress, &mut events)
        {
            Err(Error::Stopped) if scan.wants == Wants::default() => return Ok(()),
            unread => unread?,
        };
        unread.insert("HSA activity".into(), events.unread);
        *self.unread.lock().unwrap() = unread;
        events.finish()
    }
}
