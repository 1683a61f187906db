//! The profiled command, as a workload stores it.

use gfxprof_record::CommandDetail;
use serde::{Deserialize, Serialize};

use crate::digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct StoredCommand {
    /// The program, and its arguments if they were asked for.
    #[serde(rename = "command")]
    pub words: Vec<String>,
    /// Of all the words. Version 0.1.0 stored the words themselves, and no hash.
    #[serde(rename = "command_hash")]
    hash: Option<SaltedHash>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SaltedHash {
    salt: String,
    sha256: String,
}

fn hash(salt: &str, command: &[String]) -> String {
    digest::sha256([salt].into_iter().chain(command.iter().map(String::as_str)))
}

impl StoredCommand {
    pub fn new(command: &[String], detail: CommandDetail) -> Self {
        let salt = digest::random_id();
        Self {
            words: detail.words(command),
            hash: Some(SaltedHash { sha256: hash(&salt, command), salt }),
        }
    }

    /// How the stored command differs from this one. The answer goes into logs, so it names no argument.
    pub fn difference(&self, command: &[String]) -> Option<String> {
        let is_same = match &self.hash {
            Some(stored) => stored.sha256 == hash(&stored.salt, command),
            None => self.words == command,
        };
        if is_same {
            return None;
        }
        let program = |words: &[String]| CommandDetail::Program.words(words).concat();
        let stored = program(&self.words);
        Some(if stored == program(command) {
            format!("of `{stored}` with other arguments")
        } else {
            format!("of another command, `{stored}`")
        })
    }
}
