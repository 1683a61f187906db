//! Suggestions for a misspelt name.

/// The one of `known` that `word` is a slip for.
pub(crate) fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = known
        .into_iter()
        .map(|known| (strsim::normalized_damerau_levenshtein(&word, known), known));
    likeness
        .filter(|(likeness, _)| *likeness >= 0.7)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, known)| known)
}

pub(crate) fn not_one_of(name: &str, what: &str, known: &[&str]) -> String {
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("\"{name}\" is no {what}; did you mean \"{meant}\"?"),
        None => format!("\"{name}\" is no {what}; there are {}", known.join(", ")),
    }
}
