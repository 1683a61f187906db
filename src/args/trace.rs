//! The flags of commands that read traces, spelled as the `rocpd` command spells them.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgAction, Args, builder::BoolishValueParser};
use gfxprof_engine::{Need, Paths, Run};
use gfxprof_model::{Bound, Selection, Window};

use super::{RankFilterArgs, RunArgs, SelectionArgs, open_run};

#[derive(Args)]
// In rocpd, -d is the output folder.
#[command(mut_arg("dispatch", |dispatch| dispatch.short(None)))]
pub struct TraceArgs {
    /// Traces: databases, CSV files, prefixes or folders, JSON files, .rpdb packages; gzipped or not
    #[arg(short, long, value_name = "PATH", num_args = 1.., required = true, help_heading = "Input")]
    pub input: Vec<PathBuf>,

    /// Accepted for rocpd's sake: any number of inputs opens without a merge
    #[arg(long, value_name = "N", hide = true)]
    automerge_limit: Option<u32>,

    #[command(flatten)]
    pub runs: RunArgs,
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    ranks: RankFilterArgs,

    #[command(flatten)]
    window: WindowArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Time window")]
pub struct WindowArgs {
    /// A timestamp in nanoseconds, a percentage of the trace (30%), or a time from its start (2.5s)
    #[arg(long, value_name = "TIME")]
    start: Option<Bound>,

    /// As --start
    #[arg(long, value_name = "TIME")]
    end: Option<Bound>,

    /// Starts where the first marker of this name starts
    #[arg(long, value_name = "NAME", conflicts_with = "start")]
    start_marker: Option<String>,

    /// Ends where the last marker of this name ends
    #[arg(long, value_name = "NAME", conflicts_with = "end")]
    end_marker: Option<String>,

    /// true keeps events wholly inside the window; false also those that overlap it
    #[arg(long, value_name = "BOOL", default_value_t = true, action = ArgAction::Set, value_parser = BoolishValueParser::new())]
    inclusive: bool,
}

impl WindowArgs {
    pub fn window(&self) -> Window {
        let Self { start, end, start_marker, end_marker, inclusive } = self;
        let bound = |time: &Option<Bound>, marker: &Option<String>| {
            time.clone().or(marker.clone().map(Bound::Marker))
        };
        Window {
            start: bound(start, start_marker),
            end: bound(end, end_marker),
            overlapping: !inclusive,
        }
    }
}

impl TraceArgs {
    pub fn selection(&self) -> Result<Selection> {
        Ok(Selection {
            window: self.window.window(),
            ranks: self.ranks.filter(),
            ..self.selection.for_input(0, 1)?
        })
    }

    pub fn paths(&self) -> Paths {
        self.runs.paths(&self.input)
    }

    pub fn open(&self) -> Result<Run> {
        open_run(&self.paths(), Need::Timeline)
    }
}

/// Where output files go.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct PlaceArgs {
    /// What the names of output files start with
    #[arg(short = 'o', long = "output-file", value_name = "NAME", env = "ROCPD_OUTPUT_NAME")]
    pub name: Option<String>,

    /// The folder for output files [default: rocpd-output-data]
    #[arg(
        short = 'd',
        long = "output-path",
        visible_alias = "output-directory",
        value_name = "DIR",
        env = "ROCPD_OUTPUT_PATH"
    )]
    pub folder: Option<PathBuf>,
}

impl PlaceArgs {
    /// Whether the user asked for files at all.
    pub fn is_given(&self) -> bool {
        self.name.is_some() || self.folder.is_some()
    }

    /// A file in the folder, whose name starts with the user's if there is one.
    pub fn file(&self, ending: &str) -> PathBuf {
        let mut path = self.prefix(ending).into_os_string();
        path.extend(self.name.as_ref().map(|_| std::ffi::OsString::from(format!("_{ending}"))));
        path.into()
    }

    /// The folder joined with the name, or with `default_name`.
    pub fn prefix(&self, default_name: &str) -> PathBuf {
        self.folder
            .clone()
            .unwrap_or_else(|| "rocpd-output-data".into())
            .join(self.name.as_deref().unwrap_or(default_name))
    }
}
