//! Which runs a viewer shows of paths that were given without a word of what they hold.

use std::path::PathBuf;

use gfxprof_import::{Found, Need, Result, Run};

use crate::Paths;

pub struct Viewing {
    /// One for each path.
    found: Vec<(Paths, Found)>,
    /// The first path that holds several runs. The viewer can choose among those.
    choosable: Option<usize>,
    /// Shows every path as this, whatever it holds.
    only: Option<Need>,
}

/// The counters of some runs, to be compared, or one timeline.
pub struct Shown {
    pub need: Need,
    pub runs: Vec<Run>,
    pub title: String,
    /// Which of the [choices](Viewing::choices) is among them.
    pub number: Option<usize>,
}

impl Viewing {
    pub fn open(paths: Vec<Paths>, only: Option<Need>) -> Result<Self> {
        let find =
            |paths: Paths| paths.find(only.unwrap_or(Need::Timeline)).map(|found| (paths, found));
        let found: Vec<_> = paths.into_iter().map(find).collect::<Result<_>>()?;
        let choosable = found.iter().position(|(_, found)| found.runs.len() > 1);
        Ok(Self { found, choosable, only })
    }

    /// The numbers and names of the runs that the viewer can choose among.
    pub fn choices(&self) -> Vec<(usize, String)> {
        let Some((_, found)) = self.choosable.map(|place| &self.found[place]) else {
            return Vec::new();
        };
        let places = self
            .only
            .map_or_else(|| Vec::from_iter(0..found.runs.len()), |need| found.suited(need));
        places.into_iter().map(|place| (place + 1, found.runs[place].name.clone())).collect()
    }

    /// The kind that has the run with this number comes first. Otherwise counters do, unless a choice is better seen as a trace.
    pub fn shown(&self, number: Option<usize>) -> Result<Vec<Shown>> {
        let mut shown = Vec::new();
        for need in [Need::Counters, Need::Timeline] {
            let mut chosen = Vec::new();
            for index in 0..self.found.len() {
                chosen.extend(self.choose(index, number, need)?.map(|run| (index, run)));
            }
            if !chosen.is_empty() {
                shown.push(self.together(chosen, need)?);
            }
        }
        if self.choosable.is_some() && (number.is_some() || self.found.len() == 1) {
            shown.sort_by_key(|shown| {
                if number.is_some() { shown.number != number } else { shown.need == Need::Counters }
            });
        }
        Ok(shown)
    }

    /// The run of one path that has what is needed, with its place.
    fn choose(
        &self,
        index: usize,
        number: Option<usize>,
        need: Need,
    ) -> Result<Option<(usize, Run)>> {
        let (paths, found) = &self.found[index];
        // A path that holds nothing useful goes to the reader of traces, which says what is wrong with it.
        let suits = |run: &Run| match self.only {
            Some(only) => only == need,
            None => need.is_met_by(run) || need == Need::Timeline && !run.has_counters(),
        };
        if let Some(place) = number.and_then(|number| number.checked_sub(1))
            && self.choosable == Some(index)
            && let Some(run) = found.runs.get(place).filter(|run| suits(run))
        {
            return Ok(Some((place, run.clone())));
        }
        let named = paths
            .run
            .as_ref()
            .map(|_| paths.choose(found, self.only.unwrap_or(Need::Timeline)))
            .transpose()?;
        let run = match named {
            Some(run) => run,
            None => found.choose(None, need)?,
        };
        let place = found.runs.iter().position(|other| other.name == run.name).unwrap_or(0);
        Ok(suits(&run).then_some((place, run)))
    }

    fn together(&self, chosen: Vec<(usize, (usize, Run))>, need: Need) -> Result<Shown> {
        let number = chosen
            .iter()
            .find(|(index, _)| Some(*index) == self.choosable)
            .map(|(_, (place, _))| place + 1);
        let paths: Vec<&PathBuf> =
            chosen.iter().map(|(index, _)| &self.found[*index].0.paths[0]).collect();
        let title = match &paths[..] {
            [first, _, _, _, ..] => format!("{} and {} more", first.display(), paths.len() - 1),
            few => Vec::from_iter(few.iter().map(|path| path.display().to_string())).join(", "),
        };
        let mut runs: Vec<Run> = chosen.into_iter().map(|(_, (_, run))| run).collect();
        if need == Need::Timeline && runs.len() > 1 {
            runs = vec![Run::together(&runs, title.as_ref())?];
        }
        Ok(Shown { need, runs, title, number })
    }
}
