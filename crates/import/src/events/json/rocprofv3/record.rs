//! One record of any kind, with its nested parts laid flat.

use gfxprof_model::Span;

use crate::events::json::parser::{Parsed, Parser, Text};

#[derive(Default)]
pub(super) struct Record<'a> {
    pub span: Span,
    pub kind: usize,
    pub operation: usize,
    pub thread: Option<u64>,
    pub correlation: u64,
    pub external: u64,
    pub ancestor: u64,
    pub agent: u64,
    pub source: u64,
    pub destination: u64,
    pub queue: Option<u64>,
    pub stream: Option<u64>,
    pub kernel: u64,
    pub dispatch: u64,
    pub graph_exec: u32,
    pub graph_node: u32,
    pub lds: u32,
    pub scratch: u32,
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub bytes: Option<u64>,
    pub address: u64,
    pub source_address: u64,
    pub destination_address: u64,
    pub args: Text<'a>,
    /// Counters' handles and values.
    pub readings: Vec<(u64, f64)>,
}

impl<'a> Record<'a> {
    pub fn parse(parser: &mut Parser<'a>) -> Parsed<Self> {
        let mut record = Self::default();
        record.fill(parser, 0)?;
        Ok(record)
    }

    fn fill(&mut self, parser: &mut Parser<'a>, depth: u8) -> Parsed {
        parser.object(|parser, key| {
            match key {
                b"dispatch_data" | b"dispatch_info" | b"correlation_id" if depth < 2 => {
                    self.fill(parser, depth + 1)?
                }
                b"start_timestamp" => self.span.start = parser.integer()?,
                b"end_timestamp" => self.span.end = parser.integer()?,
                b"kind" => self.kind = parser.integer()? as usize,
                b"operation" => self.operation = parser.integer()? as usize,
                b"thread_id" => self.thread = Some(parser.integer()?),
                b"internal" => self.correlation = parser.integer()?,
                b"external" => self.external = parser.integer()?,
                b"ancestor" => self.ancestor = parser.integer()?,
                b"agent_id" => self.agent = handle(parser)?,
                b"src_agent_id" => self.source = handle(parser)?,
                b"dst_agent_id" => self.destination = handle(parser)?,
                b"queue_id" => self.queue = Some(handle(parser)?),
                b"stream_id" => self.stream = Some(handle(parser)?),
                b"kernel_id" => self.kernel = parser.integer()?,
                b"dispatch_id" => self.dispatch = parser.integer()?,
                b"graph_exec_id" => self.graph_exec = handle(parser)? as u32,
                b"graph_node_id" => self.graph_node = handle(parser)? as u32,
                b"group_segment_size" => self.lds = parser.integer()? as u32,
                b"private_segment_size" => self.scratch = parser.integer()? as u32,
                b"grid_size" => self.grid = size(parser)?,
                b"workgroup_size" => self.workgroup = size(parser)?,
                b"bytes" | b"allocation_size" => self.bytes = Some(parser.integer()?),
                b"address" => self.address = handle(parser)?,
                b"src_address" => self.source_address = handle(parser)?,
                b"dst_address" => self.destination_address = handle(parser)?,
                b"args" => self.args = parser.value()?,
                b"records" => parser.array(|parser| {
                    let mut reading = (0, f64::NAN);
                    fill_reading(parser, &mut reading, true)?;
                    self.readings.extend((reading.1.is_finite()).then_some(reading));
                    Ok(())
                })?,
                _ => parser.skip()?,
            }
            Ok(())
        })
    }
}

/// A number, bare or wrapped as `{"handle": 7}`.
fn handle(parser: &mut Parser) -> Parsed<u64> {
    if parser.peek()? != b'{' {
        return parser.integer();
    }
    let mut handle = 0;
    parser.object(|parser, key| match key {
        b"handle" | b"value" => parser.integer().map(|value| handle = value),
        _ => parser.skip(),
    })?;
    Ok(handle)
}

fn size(parser: &mut Parser) -> Parsed<[u32; 3]> {
    let mut size = [0; 3];
    parser.object(|parser, key| match *key {
        [axis @ b'x'..=b'z'] => {
            parser.integer().map(|value| size[usize::from(axis - b'x')] = value as u32)
        }
        _ => parser.skip(),
    })?;
    Ok(size)
}

/// ROCm 6.2 nests the value in a `record_counter`.
fn fill_reading(parser: &mut Parser, reading: &mut (u64, f64), is_outer: bool) -> Parsed {
    parser.object(|parser, key| match key {
        b"counter_id" => handle(parser).map(|handle| reading.0 = handle),
        b"value" | b"counter_value" => parser
            .value_as("a number", |text| str::from_utf8(text.0).ok()?.parse().ok())
            .map(|value| reading.1 = value),
        b"record_counter" if is_outer => fill_reading(parser, reading, false),
        _ => parser.skip(),
    })
}
