//! One kind of data that a page shows.

use crate::{Api, Parameters};

pub struct Input {
    /// "workload" or "trace": the folder of `assets/` whose `main.js` shows it.
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    pub(crate) api: Box<dyn Api>,
    /// The state that the page starts in.
    pub(crate) preset: Parameters,
    /// The number of its run, if the site has several.
    pub(crate) run: Option<usize>,
}

impl Input {
    pub(crate) fn new(
        kind: &'static str,
        title: String,
        preset: Parameters,
        api: impl Api + 'static,
    ) -> Self {
        Self { kind, title, api: Box::new(api), preset, run: None }
    }

    pub fn of_run(self, run: Option<usize>) -> Self {
        Self { run, ..self }
    }
}
