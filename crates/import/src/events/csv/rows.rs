//! The walk over a file's rows that every kind of event shares.
//!
//! Most cells of a row repeat those of earlier rows. They are parsed once into a template, which is found again by their bytes.

use foldhash::HashMap;
use gfxprof_base::{InputError, NoticeCode};
use gfxprof_csv::columns::*;
use gfxprof_csv::{Chunk, Cursor, Fault, Field, Header, Skipped, Timestamp};
use gfxprof_model::{Batch, Name, ProcessId, QueueId, Span, StreamId, ThreadId};

use super::layout;
use super::set::Set;
use crate::Result;
use crate::events::cache::NameCache;

const MAX_TEMPLATES: usize = 1 << 15;

/// How the rows of one kind of file become events.
pub(super) trait RowReader: Sync {
    type Template: Copy + Default;

    /// The column that holds the event's name.
    fn name_column(&self) -> usize;
    /// The other columns that a template depends on, beside those of [`Owner`].
    fn template_columns(&self) -> Vec<usize>;
    fn template(&self, row: &Cursor, name: Name, owner: Owner) -> Result<Self::Template, Fault>;
    fn push(
        &self,
        row: &Cursor,
        template: &Self::Template,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault>;
}

/// Whose event a row is.
#[derive(Clone, Copy)]
pub(super) struct Owner {
    pub process: ProcessId,
    pub thread: Option<ThreadId>,
    pub queue: Option<QueueId>,
    pub stream: Option<StreamId>,
}

#[derive(Clone, Copy)]
pub(super) struct Event {
    pub span: Span,
    pub correlation: u64,
}

/// What one chunk held.
#[derive(Default)]
pub(super) struct Part {
    pub batch: Batch,
    pub unexpected_kinds: u64,
    untimed: u64,
    /// Rows whose times were impossible.
    mended: u64,
    has_good_rows: bool,
    skipped: Skipped,
    cut: bool,
}

#[inline(always)]
pub(super) fn integer(row: &Cursor, column: Option<usize>) -> Result<Option<u64>, Fault> {
    column.map_or(Ok(None), |column| row.field(column).integer())
}

#[inline(always)]
fn time(cell: Field) -> Result<Option<u64>, Fault> {
    match cell.timestamp()? {
        Timestamp::Exact { whole, .. } => Ok(Some(whole)),
        Timestamp::Missing => Ok(None),
        Timestamp::Rounded => {
            Err(cell.fault("has been rounded, as spreadsheets do, and its last digits are lost; use the original file"))
        }
    }
}

struct Walk<'a, R> {
    rows: &'a R,
    set: &'a Set<'a>,
    /// Guid, pid, thread, queue and stream.
    owner: [Option<usize>; 5],
    times: Option<(usize, usize)>,
    /// When rocprof v1 dispatched a kernel, and when it saw it complete.
    bounds: Option<[Option<usize>; 2]>,
    correlation: Option<usize>,
    /// The first and last of each run of neighbouring columns that make a template's key.
    runs: Vec<(usize, usize)>,
}

#[derive(Default)]
struct TemplateCache<T> {
    names: NameCache,
    templates: HashMap<Box<[u8]>, T>,
    key: Vec<u8>,
    last_key: Vec<u8>,
    last: T,
    /// How many dispatches the last chunk held.
    dispatches: usize,
}

/// Reads a file's rows. Unless `timed`, their times are neither needed nor read.
pub(super) fn read<R: RowReader>(
    header: &Header,
    rows: &R,
    timed: bool,
    set: &Set,
    mut consume: impl FnMut(Batch) -> Result<()> + Send,
) -> Result<()> {
    let owner = [GUID, PID, TID, QUEUE_ID, STREAM_ID].map(|column| header.column(column));
    let mut columns = rows.template_columns();
    columns.extend(owner.into_iter().flatten());
    columns.sort_unstable();
    let runs = columns
        .chunk_by(|left, right| left + 1 >= *right)
        .map(|run| (run[0], run[run.len() - 1]))
        .collect();
    let times = match (layout::times(header), header.column(START)) {
        _ if !timed => None,
        (Some(times), _) => Some(times),
        (None, Some(start)) => Some((start, header.require(END)?)),
        (None, None) => {
            let cause =
                "has no timestamps (no column Start_Timestamp or BeginNs), so it is not a trace";
            return Err(InputError::new(&header.path, cause).into());
        }
    };
    let bounds = ["DispatchNs", "CompleteNs"].map(|name| header.column(&[name]));
    let bounds = (bounds != [None; 2]).then_some(bounds);
    let walk =
        Walk { rows, set, owner, times, bounds, correlation: header.column(CORRELATION_ID), runs };

    let (scan, mut total) = (set.scan, Part::default());
    let parse = |cache: &mut TemplateCache<R::Template>, chunk: Chunk| walk.chunk(cache, chunk);
    let cut = layout::open(&header.path, scan.progress)?.read(
        scan.threads,
        TemplateCache::default,
        parse,
        |part| {
            total.unexpected_kinds += part.unexpected_kinds;
            total.untimed += part.untimed;
            total.mended += part.mended;
            total.has_good_rows |= part.has_good_rows;
            total.skipped.merge(part.skipped);
            total.cut |= part.cut;
            consume(part.batch)
        },
    )?;

    // One file of bad rows does not cost the others of its set, unless it is the one with the kernels.
    let is_dispensable = set.has_other_files && header.column(KERNEL_NAME).is_none();
    scan.dictionary
        .add_notices(total.skipped.notice(header, total.has_good_rows || is_dispensable)?);
    let notice = |code, text: String| {
        scan.dictionary.notice(code, format!("{}: {text}", header.path.display()))
    };
    if cut || total.cut {
        notice(
            NoticeCode::FileCut,
            "the file is cut short; its whole rows were read, and later events are missing".into(),
        );
    }
    if total.unexpected_kinds > 0 {
        notice(
            NoticeCode::UnexpectedKind,
            format!("Kind is not KERNEL_DISPATCH in {} of its rows", total.unexpected_kinds),
        );
    }
    if total.mended > 0 {
        let text = format!(
            "in {} of its rows BeginNs to EndNs does not fit between DispatchNs and CompleteNs; the time is cut to fit, and is only an upper bound",
            total.mended
        );
        notice(NoticeCode::TimeCorrected, text);
    }
    if total.untimed > 0 {
        notice(
            NoticeCode::NoStartTime,
            format!("{} of its rows had no start time and were left out", total.untimed),
        );
    }
    Ok(())
}

impl<R: RowReader> Walk<'_, R> {
    fn chunk(&self, cache: &mut TemplateCache<R::Template>, chunk: Chunk) -> Result<Part, Fault> {
        let (mut row, mut part) = (Cursor::skipping(chunk), Part::default());
        part.batch.dispatches.reserve(cache.dispatches + cache.dispatches / 8);
        while row.advance()? {
            let (dispatches, values) =
                (part.batch.dispatches.len(), part.batch.counter_values.len());
            if let Err(fault) = self.row(cache, &row, chunk.bytes, &mut part) {
                part.batch.dispatches.truncate(dispatches);
                part.batch.counter_values.truncate(values);
                row.skip(fault)?;
            }
        }
        cache.dispatches = part.batch.dispatches.len();
        part.cut |= row.was_cut();
        part.skipped = row.skipped();
        Ok(part)
    }

    #[inline(always)]
    fn row(
        &self,
        cache: &mut TemplateCache<R::Template>,
        row: &Cursor,
        bytes: &[u8],
        part: &mut Part,
    ) -> Result<(), Fault> {
        let mut span = Span::default();
        if let Some((start, end)) = self.times {
            let Some(start) = time(row.field(start))? else {
                part.untimed += 1;
                return Ok(());
            };
            span = Span { start, end: time(row.field(end))?.unwrap_or(0) };
            // A cut within the last cell leaves a row that looks whole.
            if span.end < span.start && row.field(end).range().end == bytes.len() {
                part.cut = true;
                return Ok(());
            }
            if let Some(bounds) = self.bounds {
                let bound = |column: Option<usize>| time(row.field(column?)).ok().flatten();
                let [dispatched, completed] = bounds.map(|column| bound(column).unwrap_or(0));
                if let Some(mended) = span.mended_by(dispatched, completed) {
                    (span, part.mended) = (mended, part.mended + 1);
                }
            }
        }
        self.find_template(cache, row, bytes)?;
        let event = Event { span, correlation: integer(row, self.correlation)?.unwrap_or(0) };
        self.rows.push(row, &cache.last, event, part)?;
        part.has_good_rows = true;
        Ok(())
    }

    /// Leaves the row's template in `cache.last`.
    #[inline(always)]
    fn find_template(
        &self,
        cache: &mut TemplateCache<R::Template>,
        row: &Cursor,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        let cell = row.field(self.rows.name_column());
        let spelling = match cell.raw() {
            [b'"', inner @ .., b'"'] => inner,
            bare => bare,
        };
        let name = cache.names.get(self.set.scan.dictionary, spelling, || {
            gfxprof_base::unguarded(&cell.text()).to_owned()
        });
        cache.key.clear();
        cache.key.extend_from_slice(&name.0.to_le_bytes());
        for &(first, last) in &self.runs {
            cache.key.extend_from_slice(
                &bytes[row.field(first).range().start..row.field(last).range().end],
            );
            cache.key.push(b'\n');
        }
        if cache.key != cache.last_key {
            cache.last = match cache.templates.get(&cache.key[..]) {
                Some(template) => *template,
                None => self.add_template(cache, row, name)?,
            };
            std::mem::swap(&mut cache.key, &mut cache.last_key);
        }
        Ok(())
    }

    #[cold]
    fn add_template(
        &self,
        cache: &mut TemplateCache<R::Template>,
        row: &Cursor,
        name: Name,
    ) -> Result<R::Template, Fault> {
        let ([guid, pid, tid, queue, stream], dictionary) = (self.owner, self.set.scan.dictionary);
        let process = self
            .set
            .process(guid.map(|guid| row.field(guid).text()).as_deref(), integer(row, pid)?);
        let owner = Owner {
            process,
            thread: integer(row, tid)?.map(|tid| dictionary.thread(process, tid)),
            queue: integer(row, queue)?.map(|queue| dictionary.queue(process, queue)),
            stream: integer(row, stream)?.map(|stream| dictionary.stream(process, stream)),
        };
        let template = self.rows.template(row, name, owner)?;
        if cache.templates.len() == MAX_TEMPLATES {
            cache.templates.clear();
        }
        cache.templates.insert(cache.key[..].into(), template);
        Ok(template)
    }
}
