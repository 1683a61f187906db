//! How wide, how coloured and how precise text is.

use std::io::{self, IsTerminal};

use gfxprof_base::printable;

use super::words::to_ascii;

pub(super) const BOLD: &str = "1";
pub(super) const DIM: &str = "2";
const NARROWEST: usize = 40;

#[derive(Clone, Copy, Debug)]
pub struct TextStyle {
    pub width: usize,
    pub colour: bool,
    pub ascii: bool,
    pub decimals: usize,
}

/// The style of a file.
impl Default for TextStyle {
    fn default() -> Self {
        Self { width: 120, colour: false, ascii: false, decimals: 2 }
    }
}

impl TextStyle {
    /// Follows `COLUMNS`, then the terminal's size, and `NO_COLOR`.
    pub fn for_stdout() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let width = variable("COLUMNS").and_then(|columns| columns.parse().ok());
        let width =
            width.or_else(|| terminal_size::terminal_size().map(|(width, _)| width.0.into()));
        let plain = variable("NO_COLOR").is_some() || variable("TERM").as_deref() == Some("dumb");
        let file = Self::default();
        Self {
            width: width.unwrap_or(file.width).max(NARROWEST),
            colour: io::stdout().is_terminal() && !plain,
            ..file
        }
    }

    pub(super) fn clean(&self, text: &str) -> String {
        let text = printable(text);
        if self.ascii { to_ascii(&text) } else { text.into_owned() }
    }

    pub(super) fn paint(&self, code: &str, text: &str) -> String {
        if self.colour { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }
}
