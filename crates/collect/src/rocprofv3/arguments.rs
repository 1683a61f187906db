//! Takes the program's arguments out of the files that rocprofv3 leaves in a recording.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::sysfs::entries;

/// The command is in the metadata, which comes first. Linux allows 6 MiB of arguments, and escapes add to that.
const HEAD_BYTES: u64 = 16 << 20;

/// The group is what follows the program's name in the list. A kill may have cut the file anywhere in it.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?sx-u)
        "command" \s* : \s* \[ \s* " (?: [^"\\\s] | \\. )*
        ( (?: [^"\\] | \\. )* "? (?: \s* , \s* " (?: [^"\\] | \\. )* "? )* )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_json =
        |file: &PathBuf| file.extension().is_some_and(|it| it == "json") && file.is_file();
    entries(folder).into_iter().filter(is_json)
}

/// Overwrites them in place, since the file may be too large to copy.
pub fn blank_arguments(path: &Path) -> io::Result<()> {
    let (file, mut head) = (File::options().read(true).write(true).open(path)?, Vec::new());
    (&file).take(HEAD_BYTES).read_to_end(&mut head)?;
    let Some(range) = arguments(&head) else { return Ok(()) };
    let mut blank = vec![b' '; range.len()];
    blank[0] = b'"';
    file.write_all_at(&blank, range.start as u64)
}

fn arguments(json: &[u8]) -> Option<Range<usize>> {
    Some(COMMAND.captures(json)?.get(1)?.range()).filter(|range| !range.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn blanked(text: &str) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        blank_arguments(file.path()).unwrap();
        std::fs::read_to_string(file).unwrap()
    }

    #[test]
    fn only_the_program_stays_wherever_the_file_ends() {
        let document =
            |command| json!({"note": "\"command\":[\"a\",\"b\"]", "command": command, "pid": 7});
        for command in
            [json!(["./app", "§\"], §", "", "§\\"]), json!(["./app --token §"]), json!(["./app"])]
        {
            for text in [document(command.clone()).to_string(), format!("{:#}", document(command))]
            {
                assert_eq!(blanked(&text).parse::<Value>().unwrap(), document(json!(["./app"])));
                for (end, _) in text.char_indices() {
                    assert!(!blanked(&text[..end]).contains('§'), "{}", &text[..end]);
                }
            }
        }
    }
}
