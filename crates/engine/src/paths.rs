//! What the user asks to be opened.

use std::path::PathBuf;

use gfxprof_import::{Found, Need, Result, Run};

#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// Several are read together.
    pub paths: Vec<PathBuf>,
    /// Which run of a folder that holds several, by number or name. By default it is the newest.
    pub run: Option<String>,
    /// There are other inputs that `run` may be meant for, so it is no error if this one holds a single run.
    pub is_one_of_several: bool,
    /// Lets reports and outputs hold the program's arguments.
    pub keep_command: bool,
}

impl Paths {
    pub fn find(&self, need: Need) -> Result<Found> {
        let mut found = Found::together(&self.paths, self.run.as_deref(), need)?;
        if self.keep_command {
            found.keep_command();
        }
        Ok(found)
    }

    /// The run that a report covers.
    pub fn open(&self, need: Need) -> Result<Run> {
        self.choose(&self.find(need)?, need)
    }

    /// As [`Self::open`], among runs that have been found.
    pub fn choose(&self, found: &Found, need: Need) -> Result<Run> {
        let is_meant = found.runs.len() > 1 || !self.is_one_of_several && self.paths.len() == 1;
        Ok(found.choose(if is_meant { self.run.as_deref() } else { None }, need)?)
    }

    /// The runs that a gate checks, oldest first: the chosen one, or else every one that has what is needed.
    pub fn open_all(&self, need: Option<Need>) -> Result<Vec<Run>> {
        let found = self.find(need.unwrap_or(Need::Timeline))?;
        if self.run.is_some() {
            return Ok(vec![self.choose(&found, Need::Timeline)?]);
        }
        let mut runs: Vec<Run> = found.left_aside.into_iter().chain(found.runs).collect();
        if let Some(need) = need
            && runs.len() > 1
            && runs.iter().any(|run| need.is_met_by(run))
        {
            runs.retain(|run| need.is_met_by(run));
        }
        Ok(runs)
    }
}
