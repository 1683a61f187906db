//! Lays out C structures field by field, so that one function can describe a structure in every release.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

/// Padding is not zero, so that a client that reads too much gets a wrong value.
const PADDING: u8 = 0xa5;

#[derive(Clone, Default)]
pub struct Fields(Vec<u8>);

impl Fields {
    /// A structure that starts with its size, which [`Self::finish`] fills in.
    pub fn sized() -> Self {
        Self::default().long(0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn pad_to(mut self, length: usize) -> Self {
        assert!(length >= self.len());
        self.0.resize(length, PADDING);
        self
    }

    pub fn number(self, value: u64, bytes: usize) -> Self {
        let start = self.len().next_multiple_of(bytes);
        let mut this = self.pad_to(start);
        this.0.extend(&value.to_le_bytes()[..bytes]);
        this
    }

    pub fn long(self, value: u64) -> Self {
        self.number(value, 8)
    }

    pub fn int(self, value: u64) -> Self {
        self.number(value, 4)
    }

    pub fn longs(self, values: impl IntoIterator<Item = u64>) -> Self {
        values.into_iter().fold(self, Self::long)
    }

    pub fn ints(self, values: impl IntoIterator<Item = u64>) -> Self {
        values.into_iter().fold(self, Self::int)
    }

    pub fn text(self, text: &str) -> Self {
        self.long(c_text(text) as u64)
    }

    pub fn words(self) -> Vec<u64> {
        let length = self.len().next_multiple_of(8);
        self.pad_to(length).0.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word)).collect()
    }

    pub fn finish(self) -> Vec<u64> {
        let mut words = self.words();
        words[0] = 8 * words.len() as u64;
        words
    }
}

/// A C string that lasts as long as the process.
pub fn c_text(text: &str) -> *const c_char {
    static TEXTS: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());
    let (text, mut texts) = (CString::new(text).unwrap(), Mutex::lock(&TEXTS).unwrap());
    let kept = texts.get(&*text).copied().unwrap_or_else(|| Box::leak(text.into_boxed_c_str()));
    texts.insert(kept);
    kept.as_ptr()
}
