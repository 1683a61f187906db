//! Cuts a trace into its packets, holding few of them at a time.
//!
//! Field numbers here and in the other modules are those of Perfetto's `perfetto_trace.proto`.

use std::io::{self, ErrorKind, Read};

use super::wire::Field::{Bytes, Varint};
use super::wire::{Decoded, Malformed, next, varint};

/// Field 1 of `Trace`, with a length.
const PACKET_KEY: u8 = 0x0a;
/// Field 50 of `TracePacket`, with a length.
const COMPRESSED_KEY: [u8; 2] = [0x92, 0x03];
const BUFFER_BYTES: usize = 256 << 10;
const MAX_PACKET_BYTES: usize = 16 << 20;
/// After damage, reading goes on at the next sound packet that is no longer than this.
const RESUMING_BYTES: usize = 4096;

/// The fields of `TracePacket` that are read.
#[derive(Default)]
pub struct Packet<'a> {
    pub sequence: Option<u64>,
    pub time: Option<u64>,
    pub clock: Option<u64>,
    /// Its sequence's interned strings and defaults start anew.
    pub clears_state: bool,
    pub event: Option<&'a [u8]>,
    pub interned: Option<&'a [u8]>,
    pub track: Option<&'a [u8]>,
    pub defaults: Option<&'a [u8]>,
    pub snapshot: Option<&'a [u8]>,
    pub statistics: Option<&'a [u8]>,
    /// Further packets, deflated.
    pub compressed: Option<&'a [u8]>,
    /// What it holds, if that is data and is not read.
    pub unread: Option<&'static str>,
}

impl<'a> Packet<'a> {
    #[inline(always)]
    fn parse(mut bytes: &'a [u8]) -> Decoded<Self> {
        let mut packet = Self::default();
        while let Some(field) = next(&mut bytes)? {
            match field {
                (8, Varint(time)) => packet.time = Some(time),
                (10, Varint(id)) => packet.sequence = Some(id),
                (58, Varint(id)) => packet.clock = Some(id),
                (13 | 41, Varint(flags)) => packet.clears_state |= flags & 1 != 0,
                (11, Bytes(bytes)) => packet.event = Some(bytes),
                (12, Bytes(bytes)) => packet.interned = Some(bytes),
                (60, Bytes(bytes)) => packet.track = Some(bytes),
                (59, Bytes(bytes)) => packet.defaults = Some(bytes),
                (6, Bytes(bytes)) => packet.snapshot = Some(bytes),
                (35, Bytes(bytes)) => packet.statistics = Some(bytes),
                (50, Bytes(bytes)) => packet.compressed = Some(bytes),
                (1, Bytes(_)) => packet.unread = Some("ftrace packets"),
                (66, Bytes(_)) => packet.unread = Some("perf samples"),
                (133, Bytes(_)) => packet.unread = Some("packets compressed with zstd"),
                _ => {}
            }
        }
        Ok(packet)
    }
}

/// The length of the key and the length that precede a packet, and the packet's own.
#[inline(always)]
fn frame(bytes: &[u8]) -> Decoded<(usize, usize)> {
    let mut rest = bytes.strip_prefix(&[PACKET_KEY]).ok_or(Malformed)?;
    let length = varint(&mut rest)? as usize;
    if length > MAX_PACKET_BYTES { Err(Malformed) } else { Ok((bytes.len() - rest.len(), length)) }
}

/// Whether `bytes` start with a packet that names its sequence, and with nothing but another packet after it.
fn is_sound(bytes: &[u8], longest: usize) -> bool {
    let Ok((header, length)) = frame(bytes) else { return false };
    let Some((packet, rest)) = bytes[header..].split_at_checked(length) else { return false };
    length <= longest
        && rest.first().is_none_or(|&key| key == PACKET_KEY)
        && Packet::parse(packet).is_ok_and(|packet| {
            packet.sequence.is_some() || packet.track.is_some() || packet.snapshot.is_some()
        })
}

/// The format has no magic number, so a trace is known by its first packet.
pub fn is_trace(head: &[u8]) -> bool {
    is_sound(head, head.len())
        || frame(head).is_ok_and(|(header, _)| head[header..].starts_with(&COMPRESSED_KEY))
}

/// What could not be read as packets.
#[derive(Default)]
pub struct Damage {
    pub places: u64,
    pub first_offset: u64,
    /// It ends inside a packet.
    pub is_cut: bool,
}

impl Damage {
    pub fn add(&mut self, offset: u64) {
        if self.places == 0 || offset < self.first_offset {
            self.first_offset = offset;
        }
        self.places += 1;
    }
}

pub struct Packets<R> {
    source: R,
    buffer: Vec<u8>,
    /// The part of the buffer that is still to read.
    start: usize,
    end: usize,
    /// Of the buffer in the source.
    offset: u64,
    ended: bool,
}

impl<R: Read> Packets<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: vec![0; BUFFER_BYTES], start: 0, end: 0, offset: 0, ended: false }
    }

    /// Has `count` bytes ready, unless the source ends first.
    #[cold]
    fn fill(&mut self, count: usize, damage: &mut Damage) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.offset, self.end, self.start) =
            (self.offset + self.start as u64, self.end - self.start, 0);
        self.buffer.resize(self.buffer.len().max(2 * count), 0);
        while self.end < self.buffer.len() && !self.ended {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(count) => (self.end, self.ended) = (self.end + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                    (self.ended, damage.is_cut) = (true, true)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn ready(&mut self, count: usize, damage: &mut Damage) -> io::Result<&[u8]> {
        if self.end - self.start < count && !self.ended {
            self.fill(count, damage)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    /// Gives `visit` each packet and its offset. The outer error is the source's, and the inner one is `visit`'s.
    pub fn each<E>(
        mut self,
        mut visit: impl FnMut(&Packet, u64) -> Result<(), E>,
    ) -> io::Result<Result<Damage, E>> {
        let mut damage = Damage::default();
        loop {
            let offset = self.offset + self.start as u64;
            let bytes = self.ready(RESUMING_BYTES, &mut damage)?;
            if bytes.is_empty() {
                return Ok(Ok(damage));
            }
            if let Ok((header, length)) = frame(bytes)
                && let Some(bytes) =
                    self.ready(header + length, &mut damage)?.get(header..header + length)
                && let Ok(packet) = Packet::parse(bytes)
            {
                if let Err(error) = visit(&packet, offset) {
                    return Ok(Err(error));
                }
                self.start += header + length;
            } else if self.buffer[self.start] == 0 {
                // Omnitrace leaves a zero byte between the two parts that it joins.
                self.start += 1;
            } else if self.resume(&mut damage)? {
                damage.add(offset);
            } else {
                damage.is_cut = true;
            }
        }
    }

    /// Passes damage. Returns whether any packet follows it.
    #[cold]
    fn resume(&mut self, damage: &mut Damage) -> io::Result<bool> {
        loop {
            self.start += 1;
            match self.ready(2 * RESUMING_BYTES, damage)? {
                [] => return Ok(false),
                bytes if is_sound(bytes, RESUMING_BYTES) => return Ok(true),
                _ => {}
            }
        }
    }
}
