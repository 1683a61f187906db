//! `gfxprof completions`.

use std::io::Write;

use anyhow::Result;
use clap::{Args, Command};
use clap_complete::Shell;
use gfxprof_base::write_stdout;

const EXAMPLES: &str = "\
Examples:
  gfxprof completions bash > ~/.local/share/bash-completion/completions/gfxprof
  gfxprof completions zsh > ~/.zfunc/_gfxprof
  gfxprof completions fish > ~/.config/fish/completions/gfxprof.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct CompletionsArgs {
    /// The shell to write the script for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl CompletionsArgs {
    pub fn run(&self, all: &Command) -> Result<()> {
        // The generator would offer hidden commands too.

        let shown = all.get_subcommands().filter(|command| !command.is_hide_set());
        let mut root =
            Command::new("gfxprof").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        // It also panics when a write fails, as it does on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut root, "gfxprof", &mut script);
        Ok(write_stdout(|out| out.write_all(&script))?)
    }
}
