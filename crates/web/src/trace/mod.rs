//! What the trace pages ask for.

mod pieces;
mod saved;
mod session;
mod timeline;

use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_engine::Run;
use gfxprof_model::Selection;

use crate::{Answer, Api, ApiError, Input, Parameters, Query, Recent, Saved, filters};
use session::Session;

/// Each holds an index on disk. Two let a filter be tried and taken back at once.
const SESSIONS_KEPT: usize = 2;

pub struct TracePages {
    run: Run,
    /// From the command line. The page can change all of it but the window.
    selection: Selection,
    sessions: Recent<Parameters, Session>,
}

impl TracePages {
    /// Reads the traces once, so that a bad file or filter fails here.
    pub fn open(
        run: Run,
        selection: Selection,
        progress: &Progress,
    ) -> gfxprof_engine::trace::Result<Self> {
        let first = Session::open(&run, &selection, progress)?;

        let sessions = Recent::new(SESSIONS_KEPT).with(filters::parameters(&selection), first);
        Ok(Self { run, selection, sessions })
    }

    pub fn into_input(self, title: String) -> Input {
        Input::new("trace", title, filters::parameters(&self.selection), self)
    }

    fn session(&self, asked: &Selection) -> Result<Arc<Session>, ApiError> {
        self.sessions.get(filters::parameters(asked), || {
            let selection = Selection { window: self.selection.window.clone(), ..asked.clone() };
            Ok(Session::open(&self.run, &selection, &Progress::default())?)
        })
    }
}

impl Api for TracePages {
    fn answer(&self, route: &str, query: &Query) -> Answer {
        let session = self.session(&filters::parse(query, "")?)?;
        session.begin_index();
        session.answer(route, query)
    }

    fn saved(&self) -> Result<Saved, ApiError> {
        saved::answers(&*self.session(&self.selection)?, self.selection.narrows_dispatches())
    }

    fn prepare(&self) {
        self.session(&self.selection).iter().for_each(Session::begin_index);
    }
}
