//! Kernel, dispatch, iteration and GPU filters.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use gfxprof_model::{Aliases, IdSet, SelectError, Selection};

use super::UsageError;

/// Written by hand because clap's derive forgets which occurrence of a flag a value came from.
#[derive(Clone, Debug)]
pub struct SelectionArgs {
    kernels: Groups,
    dispatches: Groups,
    iterations: Groups,
    gpus: Groups,
}

/// The values of each occurrence of one flag.
#[derive(Clone, Debug)]
struct Groups {
    flag: &'static str,
    values: Vec<Vec<String>>,
}

impl Groups {
    /// Parses the values that apply to one of several inputs.
    fn parse<T>(
        &self,
        input: usize,
        inputs: usize,
        parse: impl Fn(&[String]) -> Result<T, SelectError>,
    ) -> Result<Option<T>, UsageError> {
        let values = match self.values.len() {
            0 => return Ok(None),
            count if count == inputs => self.values[input].clone(),
            count if count == 1 || inputs == 1 => self.values.concat(),
            count => {
                let problem = format!("--{} is given {count} times for {inputs} inputs", self.flag);
                return Err(UsageError(format!(
                    "{problem}; give it once for all of them, or once for each"
                )));
            }
        };
        parse(&values).map(Some).map_err(|error| UsageError(format!("--{}: {error}", self.flag)))
    }
}

impl SelectionArgs {
    /// The filters of one input. Repeated flags pair with the inputs in order; a single one applies to all.
    pub fn for_input(&self, input: usize, inputs: usize) -> Result<Selection, UsageError> {
        let patterns = |values: &[String]| values.iter().map(|value| value.parse()).collect();
        Ok(Selection {
            kernels: self.kernels.parse(input, inputs, patterns)?.unwrap_or_default(),
            dispatches: self.dispatches.parse(input, inputs, IdSet::parse_all)?,
            iterations: self.iterations.parse(input, inputs, IdSet::parse_all)?,
            gpus: self.gpus.parse(input, inputs, IdSet::parse_all)?,
            ..Selection::default()
        })
    }

    pub fn is_empty(&self) -> bool {
        [&self.kernels, &self.dispatches, &self.iterations, &self.gpus]
            .iter()
            .all(|groups| groups.values.is_empty())
    }
}

const ALIASES: &str = "kernel-aliases";

fn read_aliases(path: PathBuf) -> anyhow::Result<Aliases> {
    Ok(gfxprof_base::read_text(&path)?.parse()?)
}

impl Args for SelectionArgs {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str, value: &'static str, help: &'static str| {
            let flag = Arg::new(name)
                .long(name)
                .value_name(value)
                .help(help)
                .help_heading("Filters (they intersect)");
            flag.num_args(1..).action(ArgAction::Append)
        };
        command.args([
            flag(
                "kernel",
                "KERNEL",
                "Ranks by total time from 0, names, parts of names, globs or regular expressions",
            )
            .short('k'),
            flag("dispatch", "IDS", "Dispatch ids as recorded: 7, 3-9, 3:9, \">=21\", \"<5\"")
                .short('d'),
            flag(
                "iteration",
                "IDS",
                "Each kernel's own launches, counted from 1; \">1\" skips the first",
            ),
            flag("gpu-id", "IDS", "GPU ids as recorded"),
            Arg::new(ALIASES)
                .long(ALIASES)
                .value_name("FILE")
                .help("Lines of NICKNAME = PATTERN; tables show the nicknames, and -k takes them")
                .help_heading("Kernel names")
                .value_parser(PathBufValueParser::new().try_map(read_aliases)),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SelectionArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        if let Some(aliases) = matches.get_one::<Aliases>(ALIASES) {
            aliases.clone().use_everywhere();
        }
        let [kernels, dispatches, iterations, gpus] = ["kernel", "dispatch", "iteration", "gpu-id"]
            .map(|flag| {
                let occurrences = matches.get_occurrences::<String>(flag).into_iter().flatten();
                Groups {
                    flag,
                    values: occurrences.map(|values| values.cloned().collect()).collect(),
                }
            });
        Ok(Self { kernels, dispatches, iterations, gpus })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
