//! Keeps users' text from acting as a command or a formula.

use std::borrow::Cow;

/// Spells out control characters and direction overrides, which would act on a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let acts = |letter: char| {
        letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    // The first test has no branches, and nearly all text passes it.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain || !text.contains(acts) {
        return text.into();
    }
    text.chars()
        .map(
            |letter| {
                if acts(letter) { letter.escape_default().collect() } else { letter.to_string() }
            },
        )
        .collect()
}

/// Text that a spreadsheet will not run as a formula, nor a terminal as a command.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{}", printable(text)).into() } else { printable(text) }
}

/// A text without the mark that [`spreadsheet_text`] put before it.
pub fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(text)
}

fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@'])
}
