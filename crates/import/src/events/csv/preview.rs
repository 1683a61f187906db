//! A look at the first and the last rows of a set's files.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use gfxprof_base::{Progress, unguarded};
use gfxprof_csv::columns::{self, DISPATCH_ID, GPU_ID, GUID, KERNEL_NAME, PID};
use gfxprof_csv::{Cursor, Fault, Header, SmallTable, Timestamp};
use gfxprof_model::Process;

use super::layout::{self, AGENT_TYPE, COUNTER_NAME, Content};
use crate::events::Preview;
use crate::events::ends::plain_tail;

const TAIL_BYTES: usize = 32 << 10;

pub fn preview(files: &[PathBuf]) -> Preview {
    let mut preview = Preview { reaches_end: true, ..Preview::default() };
    for file in files.iter().filter(|file| !layout::is_agent_table(file)) {
        look_at(file, &mut preview);
    }
    preview
}

fn look_at(path: &Path, preview: &mut Preview) -> Option<()> {
    // A pipe can be read only once.
    let file = path.is_file().then(|| layout::open(path, &Progress::default()).ok())??;
    let (header, is_verbatim) = (file.header().clone(), file.is_verbatim());
    let mut chunks = Vec::new();
    file.read_until(
        |_, chunk| Ok(chunk.bytes.to_vec()),
        |bytes| {
            chunks.push(bytes);
            // A second chunk shows that a zipped file does not end with its first.
            if is_verbatim || chunks.len() > 1 {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        },
    );
    let first = chunks.first()?;
    _ = add_first_dispatch(&header, first, preview);
    _ = add_rows(&header, first, true, preview);
    if is_verbatim {
        let tail = plain_tail(path, TAIL_BYTES)?;
        _ = add_rows(&header, &tail[memchr::memchr(b'\n', &tail)? + 1..], false, preview);
    } else {
        preview.reaches_end &= chunks.len() == 1;
    }
    Some(())
}

fn add_rows(
    header: &Header,
    bytes: &[u8],
    are_first: bool,
    preview: &mut Preview,
) -> Result<(), Fault> {
    let times = layout::times(header);
    let kernel = header.column(KERNEL_NAME).filter(|_| are_first);
    let (mut row, mut last_kernel) = (Cursor::new(header, bytes), None);
    let whole = |time| if let Timestamp::Exact { whole, .. } = time { whole } else { 0 };
    while row.skim()? {
        if let Some(name) = kernel.map(|column| row.seek_field(column))
            && last_kernel.replace(name.raw()) != Some(name.raw())
        {
            preview.add_kernel(&name.text());
        }
        // A bad cell is for the full read to report. The other rows still date the file, so that an older run does not hide it.
        if let Some((start, end)) = times
            && let Ok(start) = row.seek_field(start).timestamp()
            && let Ok(end) = row.seek_field(end).timestamp()
        {
            preview.add(whole(start), whole(end));
        }
    }
    Ok(())
}

fn add_first_dispatch(header: &Header, bytes: &[u8], preview: &mut Preview) -> Result<(), Fault> {
    let mut row = Cursor::new(header, bytes);
    if !row.skim()? {
        return Ok(());
    }
    // A file with guids may hold many processes.
    if let (0, Some(pid), None) = (preview.pid, header.column(PID), header.column(GUID)) {
        preview.pid = row.seek_field(pid).integer()?.unwrap_or(0);
    }
    let content = Content::of(header).ok();
    if let (Some(Content::Dispatches | Content::CounterRows), Some(gpu)) =
        (content, header.column(GPU_ID))
    {
        preview.gpu = preview.gpu.or(row.seek_field(gpu).agent_number()?);
    }
    match (content, header.column(COUNTER_NAME).zip(header.column(DISPATCH_ID))) {
        (Some(Content::CounterRows), Some((name, id))) => {
            let first = row.seek_field(id).raw();
            while row.seek_field(id).raw() == first {
                preview.counters.insert(row.seek_field(name).text().into_owned());
                if !row.skim()? {
                    break;
                }
            }
        }
        (Some(Content::Dispatches), _)
            if layout::set_prefix(&header.path).is_none()
                || layout::is_counter_collection(&header.path) =>
        {
            preview.counters.extend(
                columns::counters(header).into_iter().map(|column| header.names[column].clone()),
            );
        }
        _ => {}
    }
    Ok(())
}

/// The columns that we add to the table of agents, for what rocprofv3's files have no place for.
pub const STATED_COLUMNS: [&str; 4] = ["Rank", "Host", "Job", "Invocation"];

/// What a set's table of agents states of its process. Only ours state anything.
pub fn stated_process(files: &[PathBuf]) -> Option<Process> {
    let file = files.iter().find(|file| layout::is_agent_table(file))?;
    stated_in(&SmallTable::read(file, AGENT_TYPE).ok()?)
}

pub(super) fn stated_in(table: &SmallTable) -> Option<Process> {
    let row = table.rows.first()?;
    let cells = STATED_COLUMNS.map(|name| row.cells.get(table.column(name)?));
    if cells.iter().all(Option::is_none) {
        return None;
    }
    let [rank, host, job, invocation] =
        cells.map(|cell| cell.map_or("", |cell| unguarded(cell)).to_owned());
    Some(Process { host, rank: rank.parse().ok(), job, invocation, ..Process::default() })
}
