//! What a recording keeps of a command line.

/// By default only the program's name is kept, because its arguments often hold tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CommandDetail {
    #[default]
    Program,
    Arguments,
}

impl CommandDetail {
    pub fn new(keeps_arguments: bool) -> Self {
        if keeps_arguments { Self::Arguments } else { Self::Program }
    }

    /// The words that may be stored.
    pub fn words(self, command: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        let mut words = command.into_iter();
        match self {
            Self::Arguments => words.map(|word| word.as_ref().to_owned()).collect(),
            Self::Program => {
                // A process that sets its own title may put its whole command in the first word.
                let first = words.next();
                Vec::from_iter(
                    first.and_then(|word| {
                        word.as_ref().split_whitespace().next().map(str::to_owned)
                    }),
                )
            }
        }
    }

    /// What may be stored of the contents of `/proc/PID/cmdline`, for [`Header::command`](crate::Header::command).
    pub fn of_cmdline(self, cmdline: &str) -> String {
        self.words(cmdline.trim_end_matches('\0').split('\0')).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::CommandDetail::*;

    #[test]
    fn arguments_are_kept_only_on_request() {
        for cmdline in ["./app\0--token\0x\0", "./app --token x\0\0\0"] {
            assert_eq!(Program.of_cmdline(cmdline), "./app");
            assert_eq!(Arguments.of_cmdline(cmdline), "./app --token x");
        }
        assert_eq!(Program.of_cmdline("\0--token\0x\0"), "");
    }
}
