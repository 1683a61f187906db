//! The few messages of Perfetto's `perfetto_trace.proto` that we write, by field number.

use gfxprof_model::Span;

pub mod packet {
    pub const TIMESTAMP: u32 = 8;
    pub const SEQUENCE_ID: u32 = 10;
    pub const TRACK_EVENT: u32 = 11;
    pub const INTERNED_DATA: u32 = 12;
    pub const SEQUENCE_FLAGS: u32 = 13;
    pub const TRACK_DESCRIPTOR: u32 = 60;

    pub const STATE_CLEARED: u64 = 1;
    pub const NEEDS_STATE: u64 = 2;
}

pub mod event {
    pub const CATEGORY_IID: u32 = 3;
    pub const ANNOTATION: u32 = 4;
    pub const TYPE: u32 = 9;
    pub const NAME_IID: u32 = 10;
    pub const TRACK: u32 = 11;
    pub const COUNTER_VALUE: u32 = 44;
    pub const FLOW: u32 = 47;
    pub const TERMINATING_FLOW: u32 = 48;

    pub const BEGIN: u64 = 1;
    pub const END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
}

pub mod annotation {
    pub const NAME_IID: u32 = 1;
    pub const UINT: u32 = 3;
    pub const DOUBLE: u32 = 5;
    pub const STRING: u32 = 6;
    pub const POINTER: u32 = 7;
}

pub mod interned {
    pub const CATEGORY: u32 = 1;
    pub const EVENT_NAME: u32 = 2;
    pub const ANNOTATION_NAME: u32 = 3;

    pub const IID: u32 = 1;
    pub const TEXT: u32 = 2;
}

pub mod track {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PROCESS: u32 = 3;
    pub const THREAD: u32 = 4;
    pub const PARENT: u32 = 5;
    pub const COUNTER: u32 = 8;

    pub const PID: u32 = 1;
    pub const TID: u32 = 2;
    pub const THREAD_NAME: u32 = 5;
    pub const PROCESS_NAME: u32 = 6;
    pub const PROCESS_LABEL: u32 = 8;
    pub const CATEGORY: u32 = 2;
    pub const UNIT_NAME: u32 = 6;
}

enum WireType {
    Varint = 0,
    SixtyFourBit = 1,
    LengthDelimited = 2,
}

/// Encoded fields.
#[derive(Default)]
pub struct Message(pub Vec<u8>);

impl Message {
    /// Called dozens of times an event, so it must inline.
    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }

    #[inline]
    fn key(&mut self, field: u32, wire_type: WireType) {
        self.varint(u64::from(field << 3 | wire_type as u32));
    }

    #[inline]
    pub fn uint(&mut self, field: u32, value: u64) -> &mut Self {
        self.key(field, WireType::Varint);
        self.varint(value);
        self
    }

    #[inline]
    pub fn fixed(&mut self, field: u32, value: u64) -> &mut Self {
        self.key(field, WireType::SixtyFourBit);
        self.0.extend_from_slice(&value.to_le_bytes());
        self
    }

    #[inline]
    pub fn text(&mut self, field: u32, text: &str) -> &mut Self {
        self.key(field, WireType::LengthDelimited);
        self.varint(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
        self
    }

    #[inline]
    pub fn nested<T>(&mut self, field: u32, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.key(field, WireType::LengthDelimited);
        // Nearly every length fits this one byte.
        self.0.push(0);
        let start = self.0.len();
        let result = fill(self);
        match self.0.len() - start {
            length @ ..0x80 => self.0[start - 1] = length as u8,
            length => {
                let mut prefix = Self::default();
                prefix.varint(length as u64);
                self.0.splice(start - 1..start, prefix.0);
            }
        }
        result
    }

    /// Adds a packet to a trace, with one message in `field`. Only events have a time.
    #[inline]
    pub fn packet<T>(
        &mut self,
        time: Option<u64>,
        field: u32,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.nested(1, |packet| {
            if let Some(time) = time {
                packet.uint(packet::TIMESTAMP, time);
            }
            packet.uint(packet::SEQUENCE_ID, 1).uint(packet::SEQUENCE_FLAGS, packet::NEEDS_STATE);
            packet.nested(field, fill)
        })
    }

    #[inline]
    pub fn event<T>(
        &mut self,
        time: u64,
        kind: u64,
        track: u32,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.packet(Some(time), packet::TRACK_EVENT, |message| {
            fill(message.uint(event::TYPE, kind).uint(event::TRACK, track.into()))
        })
    }

    pub fn counter(&mut self, track: u32, time: u64, value: f64) {
        self.event(time, event::COUNTER, track, |message| {
            _ = message.fixed(event::COUNTER_VALUE, value.to_bits())
        });
    }

    /// Drops a counter to 0 at the end of `span`, unless that would hide its value.
    pub fn release_counter(&mut self, track: u32, span: Span) {
        if span.end > span.start {
            self.counter(track, span.end, 0.0);
        }
    }

    /// A trace with the packet that starts its one sequence.
    pub fn trace() -> Self {
        let mut trace = Self::default();
        trace.nested(1, |packet| {
            packet.uint(packet::SEQUENCE_ID, 1).uint(packet::SEQUENCE_FLAGS, packet::STATE_CLEARED);
        });
        trace
    }
}
