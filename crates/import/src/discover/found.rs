//! The runs that the user's paths hold, and the choice among them.

use std::path::{Path, PathBuf};

use gfxprof_base::{Notice, NoticeCode, natural_key};
use gfxprof_model::SelectError;

use super::run::Run;
use super::runs;
use super::source::Source;
use super::walk::Listing;
use crate::counters::Files;
use crate::{Result, Trace};

/// A notice names this many of the other runs.
const NAMED_RUNS: usize = 8;

/// What a command needs of a run. Where a folder has runs with it, the others are left aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Timeline,
    Counters,
}

impl Need {
    pub fn is_met_by(self, run: &Run) -> bool {
        match self {
            Self::Timeline => run.has_timeline(),
            Self::Counters => run.has_counters(),
        }
    }
}

/// What one path holds, or several paths that are read together.
pub struct Found {
    path: PathBuf,
    /// Oldest first. There is at least one, and the first is number 1.
    pub runs: Vec<Run>,
    /// Of several listed folders, the runs that were not chosen to be read together.
    pub left_aside: Vec<Run>,
}

impl Found {
    /// Opens a folder, a file, a prefix, a package or a glob.
    pub fn open(path: &Path) -> Result<Self> {
        let runs = match &expand(path)[..] {
            [only] if only.is_dir() => runs::of_folder(only, Listing::of_folder(only)?)?,
            [only] if !only.exists() => runs::of_folder(only, Listing::of_prefix(only)?)?,
            [only] => {
                vec![runs::as_one(only, Listing::of_files(std::slice::from_ref(only), false)?)?]
            }
            several => return Self::together(several, None, Need::Timeline),
        };
        Ok(Self { path: path.to_owned(), runs, left_aside: Vec::new() })
    }

    /// Opens paths that the user listed. Several are one run, to which each folder gives the run that [`Self::choose`] picks.
    pub fn together(paths: &[PathBuf], run: Option<&str>, need: Need) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.iter().flat_map(|path| expand(path)).collect();
        if let [only] = &paths[..] {
            return Self::open(only);
        }
        let is_file = |path: &&PathBuf| path.exists() && !path.is_dir();
        let files: Vec<PathBuf> = paths.iter().filter(is_file).cloned().collect();
        let (mut listing, mut notices) = (Listing::of_files(&files, true)?, Vec::new());
        let (mut in_folders, mut left_aside) = (Vec::new(), Vec::new());
        for path in paths.iter().filter(|path| !is_file(path)) {
            let found = Self::open(path)?;
            let wanted = if found.runs.len() > 1 { run } else { None };
            let (chosen, place) = (found.choose(wanted, need)?, found.place(wanted, need)?);
            let others = found.runs.into_iter().enumerate().filter(|(other, _)| *other != place);
            left_aside
                .extend(others.map(|(_, run)| Run { name: run.path.display().to_string(), ..run }));
            in_folders.extend(chosen.sources().map(|source| Source::clone(source)));
            listing.unreadable.extend(chosen.unreadable);
            notices.extend(
                chosen
                    .notices
                    .into_iter()
                    .filter(|notice| notice.code != NoticeCode::UnreadableInput),
            );
        }
        listing.sources.splice(..0, in_folders);
        drop_same_files(&mut listing.sources);
        let place = |source: &Source| {
            paths.iter().position(|path| source.path.starts_with(path) || source.stem == *path)
        };
        listing.sources.sort_by_cached_key(place);
        let path = PathBuf::from(format!("{} inputs", paths.len()));
        let mut whole = runs::as_one(&path, listing)?;
        whole.notices.extend(notices);
        Ok(Self { path, runs: vec![whole], left_aside })
    }

    /// Lets reports and outputs hold the programs' arguments.
    pub fn keep_command(&mut self) {
        self.runs.iter_mut().chain(&mut self.left_aside).for_each(|run| run.keeps_command = true);
    }

    /// The places of the runs that have what is needed, or of all if none has. The newest is last.
    pub fn suited(&self, need: Need) -> Vec<usize> {
        let all = 0..self.runs.len();
        if all.len() == 1 {
            return vec![0];
        }
        let suited: Vec<usize> =
            all.clone().filter(|&place| need.is_met_by(&self.runs[place])).collect();
        if suited.is_empty() { all.collect() } else { suited }
    }

    /// The place of the run that `--run` names by its number, its name or a part of that; by default, of the newest.
    pub fn place(&self, wanted: Option<&str>, need: Need) -> Result<usize, SelectError> {
        let Some(wanted) = wanted else {
            return Ok(self.suited(need).pop().expect("there is a run"));
        };
        if let Some(place) = wanted.parse::<usize>().ok().and_then(|number| number.checked_sub(1))
            && place < self.runs.len()
        {
            return Ok(place);
        }
        let is_number = wanted.parse::<usize>().is_ok();
        let tests: [&dyn Fn(&Run) -> bool; 4] = [
            &|run| Path::new(&run.name) == Path::new(wanted) || run.path == Path::new(wanted),
            &|run| Path::new(&run.name).iter().any(|part| part == wanted),
            &|run| {
                run.sources()
                    .any(|source| source.stem.ends_with(wanted) || source.path.ends_with(wanted))
            },
            &|run| !is_number && run.name.contains(wanted),
        ];
        let suited = self.suited(need);
        for test in tests {
            let mut matches: Vec<usize> =
                (0..self.runs.len()).filter(|&place| test(&self.runs[place])).collect();
            if matches.iter().any(|place| suited.contains(place)) {
                matches.retain(|place| suited.contains(place));
            } else if need == Need::Counters {
                continue;
            }
            match matches[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    return Err(SelectError::new(format!(
                        "several runs match `{wanted}`: {}",
                        self.list(&matches)
                    )));
                }
            }
        }
        let (path, all) = (self.path.display(), Vec::from_iter(0..self.runs.len()));
        Err(SelectError::new(format!(
            "there is no run `{wanted}`; {path} holds {}",
            self.list(&all)
        )))
    }

    /// The run that a report covers. Unless the user chose it, a notice says which others there are.
    pub fn choose(&self, wanted: Option<&str>, need: Need) -> Result<Run, SelectError> {
        let place = self.place(wanted, need)?;
        let mut run = self.runs[place].clone();
        if wanted.is_none() && self.runs.len() > 1 {
            let mut others = if need == Need::Counters {
                self.suited(need)
            } else {
                Vec::from_iter(0..self.runs.len())
            };
            others.retain(|&other| other != place);
            if !others.is_empty() {
                let newest =
                    if others.last() > Some(&place) { "the newest trace" } else { "the newest" };
                let message = format!(
                    "{} holds {} separate runs. This is {newest}, run {}; --run chooses another: {}",
                    self.path.display(),
                    others.len() + 1,
                    self.list(&[place]),
                    self.list(&others),
                );
                run.notices.insert(0, Notice::new(NoticeCode::SeparateRuns, message));
            }
        }
        Ok(run)
    }

    /// As in `1 (prefill), 2 (decode)`. Of many, the newest are named.
    fn list(&self, places: &[usize]) -> String {
        let (older, newest) = places.split_at(places.len().saturating_sub(NAMED_RUNS));
        let named = newest.iter().map(|&place| match self.runs[place].name.as_str() {
            "" => (place + 1).to_string(),
            name => format!("{} ({name})", place + 1),
        });
        let older = (!older.is_empty()).then(|| format!("and {} older", older.len()));
        Vec::from_iter(named.chain(older)).join(", ")
    }
}

impl Run {
    /// Runs that the user asked to be read as one.
    pub fn together(runs: &[Self], title: &Path) -> Result<Self> {
        let mut listing = Listing::default();
        listing.sources =
            runs.iter().flat_map(Self::sources).map(|source| Source::clone(source)).collect();
        drop_same_files(&mut listing.sources);
        let mut whole = runs::as_one(title, listing)?;
        whole.notices.extend(runs.iter().flat_map(|run| run.notices.clone()));
        whole.unreadable.extend(runs.iter().flat_map(|run| run.unreadable.clone()));
        whole.keeps_command = runs.iter().all(|run| run.keeps_command);
        Ok(whole)
    }
}

impl Trace {
    /// Everything that `paths` hold as one timeline, for a caller that knows it to be of one execution.
    pub fn open(paths: &[PathBuf]) -> Result<Self> {
        let mut found = Found::together(paths, None, Need::Timeline)?;
        found.runs.append(&mut found.left_aside);
        if let [only] = &found.runs[..] {
            return Ok(only.trace());
        }
        Ok(Run::together(&found.runs, &found.path)?.trace())
    }
}

/// What a glob matches, in natural order. Any other path, and a glob without matches, stands for itself.
fn expand(path: &Path) -> Vec<PathBuf> {
    let pattern = if path.exists() { None } else { path.to_str() };
    let matches = pattern.and_then(|pattern| glob::glob(pattern).ok());
    let mut matches: Vec<PathBuf> = matches.into_iter().flatten().flatten().collect();
    matches.sort_by_cached_key(|path| natural_key(path));
    if matches.is_empty() { vec![path.into()] } else { matches }
}

/// A file that is named twice, or both by itself and through its folder, counts once.
fn drop_same_files(sources: &mut Vec<Source>) {
    let mut seen = foldhash::HashSet::default();
    let real = |file: &Path| file.canonicalize().unwrap_or_else(|_| file.to_owned());
    sources.retain(|source| {
        let new_files =
            source.unit.files().into_iter().filter(|file| seen.insert(real(file))).count();
        new_files > 0 || !source.unit.is_whole_file()
    });
}

/// The counters of the newest run that `path` holds; of a job, those of its first rank.
pub fn counter_files(path: &Path) -> Result<Files> {
    let run = Found::open(path)?.choose(None, Need::Counters)?;
    Ok(run.counter_ranks().remove(0).files?)
}
