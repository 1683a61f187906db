//! The user's nicknames for kernels.

use std::str::FromStr;
use std::sync::OnceLock;

use super::pattern::by_name;
use crate::{KernelName, SelectError};

static IN_USE: OnceLock<Aliases> = OnceLock::new();

/// Lines of `NICKNAME = PATTERN`, where a pattern is a name as `-k` takes it.
#[derive(Clone, Debug, Default)]
pub struct Aliases(Vec<(String, String)>);

impl FromStr for Aliases {
    type Err = SelectError;

    fn from_str(text: &str) -> Result<Self, SelectError> {
        let lines = (1..).zip(text.lines().map(str::trim));
        let lines = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let aliases = lines.map(|(number, line)| match line.split_once('=') {
            Some((nickname, pattern)) if !nickname.is_empty() && !pattern.is_empty() => {
                Ok((nickname.trim().to_owned(), pattern.trim().to_owned()))
            }
            _ => Err(SelectError::new(format!("line {number}: expected NICKNAME = PATTERN"))),
        });
        aliases.collect::<Result<_, _>>().map(Self)
    }
}

impl Aliases {
    /// Makes them the short names of the whole program, so that tables, pages and filters agree. The first call counts.
    pub fn use_everywhere(self) {
        _ = IN_USE.set(self);
    }

    pub(crate) fn in_use() -> Option<&'static Self> {
        IN_USE.get()
    }

    /// Each kernel's nickname, from the first line that matches it.
    pub(crate) fn nicknames(&self, kernels: &[KernelName]) -> Vec<Option<&str>> {
        let mut nicknames = vec![None; kernels.len()];
        for (nickname, pattern) in &self.0 {
            for kernel in by_name(pattern, kernels).unwrap_or_default() {
                nicknames[kernel].get_or_insert(nickname.as_str());
            }
        }
        nicknames
    }
}
