//! `gfxprof trace`

mod flags;
mod stats;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
use gfxprof_base::{Notice, NoticeCode};
use gfxprof_collect::ranks::{Rank, job_id};
use gfxprof_collect::trace::{
    Destination, Domain, FREQUENCIES, Priority, Process, Recorded, Request, Tracer, processes,
};
use gfxprof_collect::{CommandDetail, child};
use gfxprof_export::{Format, Options, convert, file_endings};
use gfxprof_import::{Trace, Unit};
use gfxprof_report::{Report, TextStyle, write_text};
use gfxprof_summary::Summary;
use gfxprof_summary::present::{self, SummaryReport};

use super::convert::{AgentIndexName, FormatName};
use crate::args::CollectorName;
use crate::{console, signals};
use flags::{DomainFlags, ReportFlags, SamplingFlags};

const SUMMARY_ROWS: usize = 5;
const DEFAULT_HERTZ: f64 = 300.0;

const EXAMPLES: &str = "\
Examples:
  gfxprof trace -- ./app                          HIP calls, kernels, copies, markers and a summary
  gfxprof trace --kernel-trace -f csv pftrace -d out -o run -- ./app
  gfxprof trace --sample --device -- ./app        With CPU stacks and the GPUs' sensors
  mpirun -np 8 gfxprof trace -d out -o run -- ./app
                                                  out/run_0_results.db to out/run_7_results.db";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RecordArgs {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    domains: DomainFlags,

    /// Who records calls and the GPU's work [default: the agent, where it knows the program's ROCm]
    #[arg(long, value_name = "WHO", ignore_case = true)]
    collector: Option<CollectorName>,

    #[command(flatten)]
    sampling: SamplingFlags,

    /// Stack samples for each second that a thread runs; implies --sample [default: 300]
    #[arg(long, visible_alias = "sampling-freq", value_name = "HZ", value_parser = frequency)]
    freq: Option<f64>,

    #[command(flatten)]
    reports: ReportFlags,

    /// The folder for output files; takes placeholders such as %hostname%, %pid% and %rank%
    #[arg(
        short = 'd',
        long = "output-directory",
        visible_alias = "output-path",
        value_name = "DIR"
    )]
    #[arg(env = "ROCPROF_OUTPUT_PATH", default_value = ".")]
    folder: String,

    /// What the names of output files start with; takes placeholders
    #[arg(short = 'o', long = "output-file", value_name = "NAME")]
    #[arg(env = "ROCPROF_OUTPUT_FILE_NAME", default_value = "%hostname%/%pid%")]
    name: String,

    /// The formats to write
    #[arg(short = 'f', long = "output-format", visible_alias = "format", value_name = "FORMAT")]
    #[arg(num_args = 1.., value_delimiter = ',', ignore_case = true)]
    #[arg(env = "ROCPROF_OUTPUT_FORMAT", default_value = "rocpd")]
    formats: Vec<FormatName>,

    /// How agents are numbered
    #[arg(short = 'A', long, value_name = "INDEX", default_value = "relative", ignore_case = true)]
    agent_index: AgentIndexName,

    /// Record the program's arguments too, which may hold tokens
    #[arg(long)]
    keep_command: bool,

    /// Print only notices and errors
    #[arg(short, long)]
    quiet: bool,
}

fn frequency(text: &str) -> Result<f64, String> {
    let (least, most) = FREQUENCIES.into_inner();
    let hertz = text.parse().ok().filter(|hertz| FREQUENCIES.contains(hertz));
    hertz.ok_or(format!("expected a number from {least} to {most}"))
}

impl RecordArgs {
    pub fn run(&self) -> Result<ExitCode> {
        let formats: Vec<_> =
            self.formats.iter().map(FormatName::format).collect::<Result<_, _>>()?;
        let rank = Rank::of_this_process();
        let destination = Destination::new(&self.folder, &self.name, rank, &self.command)?;
        let stop = signals::stop_flag();
        let tracer = Tracer::prepare(&self.request(rank))?;
        ensure!(!stop.load(SeqCst), "interrupted");
        console::notices(&tracer.notices);
        // Said first, since nothing can be said once gfxprof is killed.
        self.tell(&format!("Recording in {}", tracer.folder().display()));

        let mut recorded = tracer.run()?;
        console::notices(&recorded.notices);
        if !self.keep_command
            && let Err(error) = recorded.folder.remove_arguments()
        {
            console::error(&error);
        }
        let wants_summary =
            self.domains.is_default() && !self.quiet && rank.is_none_or(|rank| rank.index == 0);
        let wants_summary = self.reports.summary.unwrap_or(wants_summary);
        let folder = recorded.folder.path().display();
        let recovery_hint = format!(
            "The raw recording stays in {folder}. Read it with `gfxprof convert -i {folder} -f rocpd`."
        );
        let written = despite_one_signal(&recovery_hint, || {
            self.write(&recorded, &destination, &formats, wants_summary)
        });
        let is_complete = written.inspect_err(console::error).unwrap_or(false);
        if !is_complete && recorded.folder.path().exists() {
            console::say(&recovery_hint);
        }
        recorded.folder.keep(!is_complete);
        // A signal may end us next, and then nothing is dropped.
        drop(recorded.folder);
        Ok(if !is_complete && recorded.status.success() {
            ExitCode::FAILURE
        } else {
            child::end_like(recorded.status)
        })
    }

    fn request(&self, rank: Option<Rank>) -> Request<'_> {
        let mut domains = self.domains.priorities();
        if self.reports.kernel_rename == Some(true) {
            // A kernel finds its marker through the call that launched it.
            for domain in [Domain::Hip, Domain::Marker] {
                domains.entry(domain).or_insert(Priority::Implied);
            }
        }
        let SamplingFlags { host, device, .. } = self.sampling;
        Request {
            command: &self.command,
            command_detail: CommandDetail::new(self.keep_command),
            domains,
            collector: self.collector.map(Into::into),
            is_quiet: self.quiet,
            rank,
            stacks: self.hertz(),
            host: host == Some(true),
            device: device == Some(true),
        }
    }

    fn hertz(&self) -> Option<f64> {
        self.sampling
            .sample
            .unwrap_or(self.freq.is_some())
            .then_some(self.freq.unwrap_or(DEFAULT_HERTZ))
    }

    fn tell(&self, message: &str) {
        if !self.quiet {
            console::say(message);
        }
    }

    /// Returns whether the outputs hold all of the recording.
    fn write(
        &self,
        recorded: &Recorded,
        destination: &Destination,
        formats: &[Format],
        wants_summary: bool,
    ) -> Result<bool> {
        let (processes, mut notices) = processes(recorded.folder.path(), recorded.pid)?;
        let was_removed =
            recorded.notices.iter().any(|notice| notice.code == NoticeCode::RecordingRemoved);
        let is_explained = |notice: &Notice| {
            use NoticeCode::*;
            matches!(notice.code, HipNotTraced | RecordingRemoved | Rocprofv3Silent | UnknownSdk)
        };
        let has_cause = notices.iter().chain(&recorded.notices).any(is_explained);
        if processes.is_empty() && has_cause {
            notices.push(Notice::new(
                NoticeCode::NothingRecorded,
                "Nothing was recorded, so no file was written.",
            ));
        } else if processes.is_empty() {
            let message = "Nothing was recorded, so no file was written: the program used nothing that was traced.";
            let hint = if self.hertz().is_none() {
                " --sample records where its CPU time goes."
            } else {
                ""
            };
            notices.push(Notice::new(NoticeCode::NothingRecorded, [message, hint].concat()));
        }
        console::notices(&notices);
        let trace_of = |chosen: &[Process]| {
            let mut trace = Trace::of_units(
                chosen.iter().map(|it| Unit::Recording(it.recording.clone())).collect(),
            );
            trace.state_job(job_id());
            if self.keep_command {
                trace.keep_command();
            }
            trace
        };
        console::notices(&destination.set_aside_earlier(&processes, &output_endings())?);
        let mut files = Vec::new();
        for (process, prefix) in processes.chunks(1).zip(destination.prefixes(&processes)?) {
            let trace = trace_of(process);
            files.extend(self.write_process(&trace, &prefix, formats)?);
            let mut own = trace.dictionary.notices();
            own.retain(|notice| !notices.contains(notice));
            console::notices(&own);
            notices.extend(own);
        }
        if notices
            .iter()
            .any(|notice| matches!(notice.code, NoticeCode::HipNotTraced | NoticeCode::UnknownSdk))
        {
            console::say("To record that runtime, run again with `--collector rocprofv3`.");
        }
        if wants_summary && !processes.is_empty() {
            self.print_summary(&trace_of(&processes))?;
        }
        files.iter().for_each(|file| self.tell(&format!("Wrote {}", file.display())));
        Ok(!was_removed && notices.iter().all(|notice| notice.code != NoticeCode::Rocprofv3Unread))
    }

    fn write_process(
        &self,
        trace: &Trace,
        prefix: &Path,
        formats: &[Format],
    ) -> Result<Vec<PathBuf>> {
        let options = Options {
            kernel_rename: self.reports.kernel_rename == Some(true),
            group_by_queue: self.reports.group_by_queue == Some(true),
            agent_index: self.agent_index.into(),
        };
        let mut files =
            console::with_progress(|progress| convert(trace, formats, prefix, &options, progress))?;
        if self.reports.stats == Some(true) {
            files.extend(stats::write(trace, prefix, options.kernel_rename)?);
        }
        Ok(files)
    }

    fn print_summary(&self, trace: &Trace) -> Result<()> {
        let summary =
            console::with_progress(|progress| Summary::of(trace, SUMMARY_ROWS, progress))?;
        let options = present::Options { rows: Some(SUMMARY_ROWS), ..Default::default() };
        let report =
            SummaryReport::new(self.command[0].display().to_string(), &summary, None, options);
        let mut text = Vec::new();
        write_text(&mut text, &report.document(), &TextStyle::default())?;
        // A closed pipe is no reason to change the exit status.
        let _ = io::stderr().write_all(&text);
        Ok(())
    }
}

/// What follows the prefix in the name of any file that `trace` writes.
fn output_endings() -> Vec<String> {
    let totals = file_endings()
        .filter_map(|ending| Some(format!("{}_stats.csv", ending.strip_suffix("_trace.csv")?)));
    file_endings().chain(totals).chain(["domain_stats.csv".into()]).collect()
}

/// The run may have taken hours, so a first signal lets its files be written. A second ends gfxprof.
fn despite_one_signal<T>(otherwise: &str, work: impl FnOnce() -> T) -> T {
    const POLL: Duration = Duration::from_millis(20);
    let message =
        format!("Still writing the trace. A second signal stops that, and then: {otherwise}");
    let (_working, finished) = mpsc::channel::<()>();
    thread::spawn(move || {
        while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            if signals::stop_flag().load(SeqCst) {
                return console::say(&message);
            }
        }
    });
    work()
}
