//! The name, category and annotations of a slice, with their strings interned.

use gfxprof_model::labels::{Memo, known};
use gfxprof_model::{Dictionary, Name, Span};

use super::proto::{Message, annotation, event, interned, packet};

macro_rules! keys {
    ($($key:ident $text:literal)*) => {
        /// The annotations that we add ourselves.
        #[derive(Clone, Copy)]
        pub enum Key { $($key),* }
        const KEYS: &[&str] = &[$($text),*];
    };
}

keys! {
    Correlation "corr_id" Dispatch "dispatch_id" Queue "queue" Stream "stream"
    GridX "grid_x" GridY "grid_y" GridZ "grid_z"
    WorkgroupX "workgroup_x" WorkgroupY "workgroup_y" WorkgroupZ "workgroup_z"
    Lds "lds_bytes" Scratch "scratch_bytes" Vgprs "vgprs" AccumVgprs "accum_vgprs" Sgprs "sgprs"
    GraphExec "graph_exec" GraphNode "graph_node"
    Bytes "bytes" Agent "agent" Source "source_agent" Destination "destination_agent" Address "address"
    RecordedEnd "recorded_end_ns"
}

/// Puts each string into the trace once.
pub struct Strings<'a> {
    dictionary: &'a Dictionary,
    /// By field of `InternedData`.
    written: [Memo<()>; 4],
}

fn intern(out: &mut Message, field: u32, iid: u64, text: &str) {
    out.packet(None, packet::INTERNED_DATA, |data| {
        data.nested(field, |entry| _ = entry.uint(interned::IID, iid).text(interned::TEXT, text));
    });
}

impl<'a> Strings<'a> {
    pub fn new(dictionary: &'a Dictionary, out: &mut Message) -> Self {
        for (iid, key) in (1..).zip(KEYS) {
            intern(out, interned::ANNOTATION_NAME, iid, key);
        }
        Self { dictionary, written: Default::default() }
    }

    #[inline]
    fn iid(&mut self, field: u32, name: Name, out: &mut Message) -> u64 {
        let iid = u64::from(name.0) + KEYS.len() as u64 + 1;
        self.written[field as usize]
            .get(name, || intern(out, field, iid, self.dictionary.text(name)));
        iid
    }
}

pub struct Fields<'a, 'b> {
    pub slice: &'b mut Message,
    pub strings: &'b mut Strings<'a>,
    /// Takes new strings, which so come before every slice.
    pub out: &'b mut Message,
}

impl Fields<'_, '_> {
    #[inline]
    pub fn head(&mut self, category: Name, name: Name, span: Span, correlation: u64) {
        self.slice
            .uint(event::CATEGORY_IID, self.strings.iid(interned::CATEGORY, category, self.out));
        self.slice.uint(event::NAME_IID, self.strings.iid(interned::EVENT_NAME, name, self.out));
        self.number(Key::Correlation, known(correlation));
        self.number(Key::RecordedEnd, known(span.end).filter(|&end| end < span.start));
    }

    #[inline]
    fn annotate(&mut self, iid: u64, value: impl FnOnce(&mut Message) -> &mut Message) {
        self.slice.nested(event::ANNOTATION, |message| {
            _ = value(message.uint(annotation::NAME_IID, iid))
        });
    }

    #[inline]
    pub fn number(&mut self, key: Key, number: Option<u64>) {
        let field =
            if matches!(key, Key::Address) { annotation::POINTER } else { annotation::UINT };
        if let Some(number) = number {
            self.annotate(key as u64 + 1, |message| message.uint(field, number));
        }
    }

    pub fn float(&mut self, name: Name, value: f64) {
        let iid = self.strings.iid(interned::ANNOTATION_NAME, name, self.out);
        self.annotate(iid, |message| message.fixed(annotation::DOUBLE, value.to_bits()));
    }

    pub fn text(&mut self, name: Name, text: &str) {
        let iid = self.strings.iid(interned::ANNOTATION_NAME, name, self.out);
        self.annotate(iid, |message| message.text(annotation::STRING, text));
    }
}
