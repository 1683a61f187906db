//! What is kept of a program's command line.

/// The program without its arguments, which often hold tokens.
///
/// Recorders join the words with spaces, and some quote them. Settings such as `TOKEN=x` may come before the program.
pub fn program_name(command: &str) -> String {
    let unquoted =
        || command.split_whitespace().map(|word| word.replace(['"', '\''], "")).collect();
    let words: Vec<String> = shlex::split(command).unwrap_or_else(unquoted);
    // A whole command may have been quoted as one word.
    let mut starts = words.iter().filter_map(|word| word.split_whitespace().next());
    starts.find(|word| !word.contains('=')).unwrap_or_default().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_program_is_kept() {
        let commands =
            ["./app --token x", "KEY='a b' ./app x", "\"./app --token x\"", "'./app x", "./app"];
        assert_eq!(commands.map(program_name), ["./app"; 5]);
        assert_eq!(program_name(""), "");
    }
}
