//! The hidden command that asks a rocprofiler-sdk for its version.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use gfxprof_base::write_stdout;
use gfxprof_collect::probe::stated_sdk_version;

#[derive(Args)]
pub struct SdkVersionArgs {
    /// The library's file
    library: PathBuf,
}

impl SdkVersionArgs {
    pub fn run(&self) -> Result<()> {
        let version = stated_sdk_version(&self.library)?;
        Ok(write_stdout(|out| writeln!(out, "{version}"))?)
    }
}
