//! Everything that a server or a saved page shows.

use std::io::{self, Write};
use std::sync::Arc;

use crate::page::{self, Answers, Contents};
use crate::{Answer, ApiError, Input, Query, Recent};

/// Besides the first. Each may hold a workload's counters in memory.
const RUNS_KEPT: usize = 2;

/// Reads the run with a number, or says why it cannot.
type OpenRun<'a> = Box<dyn Fn(usize) -> Result<Vec<Input>, String> + Send + Sync + 'a>;

pub struct Site<'a> {
    /// At most one of each kind.
    first: Arc<Vec<Input>>,
    /// The numbers and names of the runs that the page can choose among.
    runs: Vec<(usize, String)>,
    open_run: Option<OpenRun<'a>>,
    opened: Recent<usize, Vec<Input>>,
}

/// One file that needs no server and no network.
pub struct SavedPage<'a> {
    site: &'a Site<'a>,
    answers: Answers,
}

impl<'a> Site<'a> {
    pub fn new(inputs: Vec<Input>) -> Self {
        Self {
            first: inputs.into(),
            runs: Vec::new(),
            open_run: None,
            opened: Recent::new(RUNS_KEPT),
        }
    }

    /// Other runs are read when the page asks for them.
    pub fn with_runs(
        self,
        runs: Vec<(usize, String)>,
        open: impl Fn(usize) -> Result<Vec<Input>, String> + Send + Sync + 'a,
    ) -> Self {
        Self { runs, open_run: Some(Box::new(open)), ..self }
    }

    pub fn save(&self) -> Result<SavedPage<'_>, ApiError> {
        let mut answers = Answers::new();
        for input in self.first.iter() {
            for (request, answer) in input.api.saved()? {
                let answer = String::from_utf8(answer).expect("JSON is UTF-8");
                answers.insert(format!("{}/{request}", input.kind), answer);
            }
        }
        Ok(SavedPage { site: self, answers })
    }

    pub(crate) fn prepare(&self) {
        self.first.iter().for_each(|input| input.api.prepare());
    }

    /// Those of the run that the query names.
    fn inputs(&self, query: &Query) -> Result<Arc<Vec<Input>>, ApiError> {
        let Some(run) = query.parse::<usize>("run")? else { return Ok(self.first.clone()) };
        match &self.open_run {
            _ if self.first[0].run == Some(run) => Ok(self.first.clone()),
            Some(open) if self.runs.iter().any(|(number, _)| *number == run) => {
                self.opened.get(run, || open(run)).map_err(ApiError::Failed)
            }
            _ => Err(ApiError::BadRequest(format!("there is no run {run}"))),
        }
    }

    /// Returns its Content-Security-Policy. The page of a run that cannot be read says why, and still offers the others.
    pub(crate) fn write_page(&self, out: &mut impl Write, query: &Query) -> io::Result<String> {
        let inputs = self.inputs(query);
        let problem = inputs.as_ref().err().map(ToString::to_string);
        let inputs = inputs.unwrap_or_default();
        page::write(out, Contents { inputs: &inputs, runs: &self.runs, problem, answers: None })
    }

    /// Answers "kind/route".
    pub(crate) fn answer(&self, path: &str, query: &Query) -> Answer {
        let (kind, route) = path.split_once('/').ok_or(ApiError::NotFound)?;
        let inputs = self.inputs(query)?;
        inputs
            .iter()
            .find(|input| input.kind == kind)
            .ok_or(ApiError::NotFound)?
            .api
            .answer(route, query)
    }
}

impl SavedPage<'_> {
    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { site, answers } = self;
        page::write(
            out,
            Contents {
                inputs: &site.first,
                runs: &site.runs,
                problem: None,
                answers: Some(answers),
            },
        )
        .map(drop)
    }
}
