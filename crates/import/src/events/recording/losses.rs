//! What a process could not record.

use std::io;
use std::path::Path;

use gfxprof_base::{Notice, NoticeCode};
use gfxprof_model::{Dictionary, KernelId, KernelName};
use gfxprof_record::{Awaited, Header};

/// The records that found no room in `folder`.
pub(super) fn unwritten(pid: u64, folder: &Path, headers: &[&Header]) -> Option<Notice> {
    let lost = headers.iter().map(|header| header.lost).fold(0, u64::saturating_add);
    let error = headers.iter().map(|header| header.error).find(|&error| error != 0);
    let cause = error.map_or(io::ErrorKind::StorageFull.into(), io::Error::from_raw_os_error);
    let message = format!(
        "Process {pid} lost {lost} record(s), as it could not write to {}: {cause}.",
        folder.display()
    );
    (lost > 0).then(|| Notice::new(NoticeCode::RecordsLost, message))
}

/// The work that was on the GPU as a program ended. `launches` has the kernel of each launch that never ended, oldest first.
pub(super) fn unreported(
    header: &Header,
    launches: &[KernelId],
    dictionary: &Dictionary,
) -> Option<Notice> {
    let Awaited { kernels, copies } = header.awaited;
    let counts =
        [(kernels as usize + launches.len(), "kernel(s)"), (copies as usize, "copy or copies")];
    let work = Vec::from_iter(
        counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}")),
    );
    // After a hang or a fault on the GPU, this is the one to look at.
    let oldest = KernelName::for_all(Vec::from_iter(
        launches.first().map(|&kernel| dictionary.kernel_name(kernel).to_owned()),
    ));
    let oldest =
        String::from_iter(oldest.iter().map(|name| format!(" The oldest is {}.", name.short)));
    let message = format!(
        "Process {} ended before the runtime had reported {} that it launched, so they are not in the trace.{oldest}",
        header.pid,
        work.join(" and ")
    );
    (!work.is_empty()).then(|| Notice::new(NoticeCode::KernelsUnreported, message))
}
