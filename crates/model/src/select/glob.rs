//! Globs over whole names: `*` is any text and `?` any one character.

pub(super) fn is_glob(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// Kernel names run to thousands of characters, so the pieces between stars are searched for as plain text.
pub(super) fn matches(glob: &str, name: &str) -> bool {
    let mut pieces = glob.split('*');
    let Some(mut rest) = pieces.next().and_then(|first| strip(first, name)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some(after) = find(piece, rest) else { return false };
        rest = after;
    }
    let tail = rest.char_indices().rev().take(last.chars().count()).last();
    strip(last, tail.map_or("", |(at, _)| &rest[at..])).is_some()
}

/// What follows `piece` at the start of `text`.
fn strip<'a>(piece: &str, text: &'a str) -> Option<&'a str> {
    let mut letters = text.chars();
    let fits = |wanted| letters.next().is_some_and(|letter| wanted == '?' || letter == wanted);
    piece.chars().all(fits).then_some(letters.as_str())
}

/// What follows the first `piece` in `text`.
fn find<'a>(piece: &str, mut text: &'a str) -> Option<&'a str> {
    let head = piece.split_once('?').map_or(piece, |(head, _)| head);
    // This test is much quicker than `find`, and most names fail it.
    if !text.contains(head) {
        return None;
    }
    loop {
        text = &text[text.find(head)?..];
        if let Some(rest) = strip(piece, text) {
            return Some(rest);
        }
        text = strip("?", text)?;
    }
}

#[test]
fn a_glob_matches_what_its_regular_expression_matches() {
    let words = |letters: &[char]| {
        let mut all = vec![String::new()];
        for at in 0.. {
            if all[at].chars().count() == 4 {
                break;
            }
            all.extend(Vec::from_iter(letters.iter().map(|letter| format!("{}{letter}", all[at]))));
        }
        all
    };
    let names = words(&['a', 'é']);
    for glob in words(&['a', 'é', '*', '?']) {
        let source = format!("^{}$", glob.replace('?', ".").replace('*', ".*"));
        let regex = regex::Regex::new(&source).unwrap();
        for name in &names {
            assert_eq!(matches(&glob, name), regex.is_match(name), "{glob} on {name}");
        }
    }
}
