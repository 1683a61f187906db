//! What the trace pages ask for.

mod pieces;
mod saved;
mod session;
mod timeline;

use std::path::PathBuf;
use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_import::{Filter, Window};

use crate::{Answer, Api, ApiError, Filters, Input, Parameters, Query, Recent, Saved};
use session::Session;

/// Each holds an index on disk. Two let a filter be tried and taken back at once.
const SESSIONS_KEPT: usize = 2;

pub struct TracePages {
    paths: Vec<PathBuf>,
    /// From the command line. The page can change these, but not the window.
    filters: Filters,
    window: Window,
    sessions: Recent<Parameters, Session>,
}

impl TracePages {
    /// Reads the traces once, so that a bad file or filter fails here.
    pub fn open(
        paths: Vec<PathBuf>,
        filter: Filter,
        progress: &Progress,
    ) -> gfxprof_import::Result<Self> {
        let first = Session::open(&paths, &filter, progress)?;
        let filters = Filters { selection: filter.selection, ranks: filter.ranks };
        let sessions = Recent::new(SESSIONS_KEPT).with(filters.parameters(), first);
        Ok(Self { paths, filters, window: filter.window, sessions })
    }

    pub fn into_input(self, title: String) -> Input {
        Input { kind: "trace", title, preset: self.filters.parameters(), api: Box::new(self) }
    }

    fn session(&self, filters: &Filters) -> Result<Arc<Session>, ApiError> {
        self.sessions.get(filters.parameters(), || {
            let Filters { selection, ranks } = filters.clone();
            let filter = Filter { selection, ranks, window: self.window.clone() };
            Ok(Session::open(&self.paths, &filter, &Progress::default())?)
        })
    }
}

impl Api for TracePages {
    fn answer(&self, route: &str, query: &Query) -> Answer {
        let session = self.session(&Filters::of(query, "")?)?;
        session.begin_index();
        session.answer(route, query)
    }

    fn saved(&self) -> Result<Saved, ApiError> {
        saved::answers(&*self.session(&self.filters)?, !self.filters.selection.is_empty())
    }

    fn prepare(&self) {
        self.session(&self.filters).iter().for_each(Session::begin_index);
    }
}
