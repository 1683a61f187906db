//! Hashes and random ids, in hexadecimal.

use sha2::{Digest, Sha256};

/// Each word ends with a zero byte, which no argument or variable holds, so that words cannot run together.
pub(crate) fn sha256(words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for word in words {
        hash.update(word);
        hash.update([0]);
    }
    hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// It is unique, but no secret.
pub(crate) fn random_id() -> String {
    let bits = || getrandom::u64().expect("Linux has random numbers");
    format!("{:016x}{:016x}", bits(), bits())
}
