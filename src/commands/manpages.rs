//! `gfxprof manpages`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use gfxprof_base::{Naming, write_file};

use crate::console;

const EXAMPLES: &str = "\
Examples:
  gfxprof manpages ~/.local/share/man/man1    Then: man gfxprof-analyze";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ManpagesArgs {
    /// The folder to write gfxprof.1 and a page for each command into
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl ManpagesArgs {
    pub fn run(&self, root: Command) -> Result<()> {
        let mut root = root.disable_help_subcommand(true);
        root.build();
        let commands = root.get_subcommands().filter(|command| !command.is_hide_set());
        fs::create_dir_all(&self.folder)
            .and_then(|()| commands.chain([&root]).try_for_each(|c| write_page(c, &self.folder)))
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        console::say(&format!("wrote the manual to {}", self.folder.display()));
        Ok(())
    }
}

fn write_page(command: &Command, folder: &Path) -> std::io::Result<()> {
    // The generator would fill the examples into one paragraph.
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let mut examples = Roff::new();
    examples.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in help.lines().skip(1) {
        examples.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
    }
    let source = concat!("gfxprof ", env!("CARGO_PKG_VERSION"));
    let page = Man::new(command.clone().after_help(None::<&str>)).source(source);
    write_file(&folder.join(page.get_filename()), Naming::Replace, |out| {
        page.render(out)?;
        examples.to_writer(out)
    })
}
