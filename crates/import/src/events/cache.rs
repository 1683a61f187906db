//! Spares text readers the dictionary's lock.

use std::hash::BuildHasher;

use foldhash::HashMap;
use gfxprof_model::{Dictionary, Name};

/// Finds names by their bytes. It holds no text of its own, since names may be thousands of characters long.
#[derive(Default)]
pub(super) struct NameCache {
    by_hash: HashMap<u64, Name>,
    /// Those whose bytes are not their text, through escapes or bad encoding.
    escaped: HashMap<Box<[u8]>, Name>,
    last: Name,
}

impl NameCache {
    /// `decode` gives the text that `bytes` stand for.
    #[inline]
    pub fn get<T: AsRef<str>>(
        &mut self,
        dictionary: &Dictionary,
        bytes: &[u8],
        decode: impl FnOnce() -> T,
    ) -> Name {
        let is_spelled = |name: Name| dictionary.text(name).as_bytes() == bytes;
        if is_spelled(self.last) {
            return self.last;
        }
        let hash = self.by_hash.hasher().hash_one(bytes);
        if let Some(&name) = self.by_hash.get(&hash).filter(|name| is_spelled(**name)) {
            self.last = name;
            return name;
        }
        if let Some(&name) = self.escaped.get(bytes) {
            return name;
        }
        let name = dictionary.name(decode().as_ref());
        if is_spelled(name) {
            self.by_hash.insert(hash, name);
        } else {
            self.escaped.insert(bytes.into(), name);
        }
        name
    }
}
