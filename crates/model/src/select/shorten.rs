//! Short names that still tell kernels apart.

use foldhash::{HashMap, HashSet};

/// The most characters in a short name, before what tells it from its siblings.
const LONGEST: usize = 56;
const LONGEST_DIFFERENCE: usize = 32;
const MOST_DIFFERENCES: usize = 5;
const ANONYMOUS: &str = "(anonymous namespace)::";
const NOISE: [&str; 8] = ["std", "__1", "__cxx11", "at", "native", "detail", "impl", "Impl"];

/// Names that would be the same get the words in which they differ: `gemm<...> [128, true]`.
pub(crate) fn shorten_all(names: &[&str]) -> Vec<String> {
    tell_apart(names, names.iter().map(|name| shorten(name)).collect())
}

/// As [`shorten_all`], starting from the nicknames that there are.
pub(crate) fn nickname_all(names: &[&str], nicknames: &[Option<&str>]) -> Vec<String> {
    let short = names.iter().zip(nicknames);
    let short = short.map(|(name, nickname)| nickname.map_or_else(|| shorten(name), str::to_owned));
    tell_apart(names, short.collect())
}

fn tell_apart(names: &[&str], mut short: Vec<String>) -> Vec<String> {
    let mut siblings: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, name) in short.iter().enumerate() {
        siblings.entry(name).or_default().push(index);
    }
    let differences = differences(names, siblings.into_values().collect());

    let mut taken = HashSet::default();
    for (index, (name, words)) in short.iter_mut().zip(differences).enumerate() {
        if !words.is_empty() {
            let last = &words[words.len().saturating_sub(MOST_DIFFERENCES)..];
            // Demanglers number lambdas as in `{lambda()#2}`.
            *name = format!("{name} [{}]", last.join(", ").replace('#', "lambda "));
        }
        while !taken.insert(name.clone()) {
            *name = format!("{name} #{index}");
        }
    }
    short
}

fn shorten(name: &str) -> String {
    let name = name.replace(ANONYMOUS, "").replace(" >", ">");
    let function = without_noise(function_name(&name));
    let forms = [usize::MAX, 1].map(|depth| elide_templates(&function, depth));
    // An emptied lambda, `{}`, says less than no arguments at all.
    let fits = |form: &String| form.chars().count() <= LONGEST && !form.contains("{}");
    if let Some(form) = forms.into_iter().find(fits) {
        return form;
    }
    let elided = elide_templates(&function, 0);
    let mut rest = elided.as_str();
    while rest.len() > LONGEST
        && let Some((_, inner)) = rest.split_once("::")
    {
        rest = inner;
    }
    match rest.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}...", &rest[..end]),
        None => rest.to_owned(),
    }
}

/// Keeps what lies within `kept` brackets or fewer.
fn elide_templates(name: &str, kept: usize) -> String {
    let mut elided = String::new();
    for (_, letter, depth) in with_depth(name).filter(|&(_, _, depth)| depth <= kept) {
        elided.push(letter);
        if letter == '<' && depth == kept {
            elided.push_str("...");
        }
    }
    elided
}

/// Each character with its offset and the number of brackets around it.
fn with_depth(text: &str) -> impl Iterator<Item = (usize, char, usize)> {
    text.char_indices().scan(0usize, |depth, (at, letter)| {
        *depth = depth.saturating_sub(usize::from(matches!(letter, '>' | ')' | ']' | '}')));
        let around = *depth;
        *depth += usize::from(matches!(letter, '<' | '(' | '[' | '{'));
        Some((at, letter, around))
    })
}

/// A C++ signature without its return type and arguments. Any other text is left whole.
fn function_name(signature: &str) -> &str {
    let (mut word, mut name) = (0, None);
    for (at, letter, _) in with_depth(signature).filter(|&(_, _, depth)| depth == 0) {
        match letter {
            ' ' => word = at + 1,
            '(' if at > word => name = Some(&signature[word..at]),
            _ => {}
        }
    }
    name.unwrap_or_else(|| signature.strip_prefix("void ").unwrap_or(signature))
}

fn without_noise(name: &str) -> String {
    let mut clean = String::with_capacity(name.len());
    for part in name.split_inclusive("::") {
        let outer = part.strip_suffix("::").and_then(|scope| {
            let outer =
                scope.trim_end_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
            NOISE.contains(&&scope[outer.len()..]).then_some(outer)
        });
        clean.push_str(outer.unwrap_or(part));
    }
    clean
}

/// Splits each group at the first word in which its names differ, until every name stands alone.
fn differences<'a>(names: &[&'a str], mut groups: Vec<Vec<usize>>) -> Vec<Vec<&'a str>> {
    let mut words = vec![Vec::new(); names.len()];
    for group in &mut groups {
        group.sort_by_key(|&index| names[index]);
    }
    while let Some(group) = groups.pop() {
        let (first, last) = (names[group[0]], names[group[group.len() - 1]]);
        if first == last {
            continue;
        }
        let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
        let shared = first.floor_char_boundary(shared);
        let mut parts: HashMap<&str, Vec<usize>> = HashMap::default();
        for &index in &group {
            let (fork, word) = word_at(names[index], shared);
            parts.entry(fork).or_default().push(index);
            words[index].extend(word);
        }
        groups.extend(parts.into_values());
    }
    words
}

/// The text from `at` to the end of the word there, and that whole word, if the name goes on.
fn word_at(name: &str, at: usize) -> (&str, Option<&str>) {
    // Generated names, such as Tensile's, join their parameters with underscores.
    let joins = name.contains(['<', '(']);
    let in_word = |letter: char| {
        letter.is_alphanumeric() || "-*#".contains(letter) || (joins && letter == '_')
    };
    let (before, after) = name.split_at(at);
    let start = before.trim_end_matches(in_word).len();
    let end = name.len() - after.trim_start_matches(in_word).len();
    let start = start.max(name.floor_char_boundary(at.saturating_sub(LONGEST_DIFFERENCE / 2)));
    let end = end.min(name.floor_char_boundary(start + LONGEST_DIFFERENCE));
    let fork = &name[at..end.max(name.ceil_char_boundary(at + 1))];
    let next_word = || after.split(|letter| !in_word(letter)).find(|word| !word.is_empty());
    let word = if start < end { Some(&name[start..end]) } else { next_word() };
    (fork, word.map(|word| &word[..word.floor_char_boundary(LONGEST_DIFFERENCE)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn return_types_arguments_and_noise_are_dropped() {
        assert_eq!(
            shorten("void at::native::(anonymous namespace)::fill<std::byte>(int, void (*)(int))"),
            "fill<byte>"
        );
        assert_eq!(shorten("std::enable_if<true, void>::type ck::copy<4>(float*)"), "ck::copy<4>");
        let nested = format!("void scale<Vector<{}>, 256>(int)", "float, ".repeat(10));
        assert_eq!(shorten(&nested), "scale<Vector<...>, 256>");
        assert_eq!(shorten("my marker (warm up)"), "my marker (warm up)");
    }

    #[test]
    fn long_names_show_the_template_argument_that_differs() {
        let name = |last| format!("void gemm<{}{last}>(float*)", "Tile<16, 16>, ".repeat(150));
        assert_eq!(
            shorten_all(&[&name("128"), &name("1280")]),
            ["gemm<...> [128]", "gemm<...> [1280]"]
        );
    }

    #[test]
    fn overloads_show_the_argument_that_differs() {
        assert_eq!(
            shorten_all(&["add(float*)", "add(double*)", "mul(int)"]),
            ["add [float*]", "add [double*]", "mul"]
        );
    }

    #[test]
    fn short_names_are_never_shared() {
        let pieces = ["", "a", "é", "<", ">", "(", ")", " ", "::", "std::", "_", " #1"];
        let names: Vec<String> = (0..12usize.pow(3))
            .map(|n| [pieces[n % 12], pieces[n / 12 % 12], pieces[n / 144]].concat())
            .collect();
        let short = shorten_all(&names.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(short.iter().collect::<HashSet<_>>().len(), names.len());
    }
}
