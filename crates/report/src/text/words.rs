//! Making text safe to print, and breaking it into lines.

use unicode_width::UnicodeWidthChar;

/// Drawing characters keep their width; other characters are spelled out.
pub(super) fn to_ascii(text: &str) -> String {
    let mut ascii = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '─' | '–' | '—' => ascii.push('-'),
            '│' => ascii.push('|'),
            '\u{2500}'..='\u{257f}' => ascii.push('+'),
            '▼' => ascii.push('v'),
            '→' => ascii.push_str("->"),
            '™' => {}
            '×' => ascii.push('x'),
            _ if letter.is_ascii() => ascii.push(letter),
            _ => ascii.extend(letter.escape_unicode()),
        }
    }
    ascii
}

/// At least one line. Breaks at a space, else at punctuation, else anywhere.
pub(super) fn wrap(mut text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    while let Some(full) = overflow(text, width) {
        let line = &text[..full];
        let space = if text[full..].starts_with(' ') { Some(full) } else { line.rfind(' ') };
        let after = line.rfind([',', ':', '_', '/', '-']).map(|at| at + 1);
        let punctuation = || after.max(line.rfind('<'));
        let end = space
            .filter(|&at| at > 0)
            .or_else(|| punctuation().filter(|&at| at > full / 3))
            .unwrap_or(full);
        lines.push(text[..end].to_owned());
        text = text[end..].trim_start();
    }
    if lines.is_empty() || !text.is_empty() {
        lines.push(text.to_owned());
    }
    lines
}

/// Where the text stops fitting, if it does. The first character always fits.
fn overflow(text: &str, width: usize) -> Option<usize> {
    let mut used = 0;
    text.char_indices().find_map(|(at, letter)| {
        used += letter.width().unwrap_or(0);
        (used > width && at > 0).then_some(at)
    })
}
