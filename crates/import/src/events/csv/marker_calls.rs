//! rocprof v2's marker file. A row is one ROCTx call, but names neither the call nor its thread.
//!
//! A range's start and stop share an id. A push and a mark both have only a message, and a pop has nothing. So pops can be paired
//! only if there are as many of them as messages.

use foldhash::HashMap;
use gfxprof_base::NoticeCode;
use gfxprof_csv::{Cursor, Fault, Header};
use gfxprof_model::{Batch, Name, Region, RegionKind, Span};

use super::layout::{MESSAGE, ROCTX_ID};
use super::rows::{self, Event, Owner, Part, RowReader};
use super::set::Set;
use crate::Result;
use crate::events::Emit;

/// Gives each call as a mark, with the range's id for its correlation.
struct CallRows<'a> {
    set: &'a Set<'a>,
    id: usize,
    message: usize,
}

pub(super) fn read(header: &Header, set: &Set, emit: &mut Emit) -> Result<()> {
    let calls = CallRows { set, id: header.require(ROCTX_ID)?, message: header.require(MESSAGE)? };
    let (mut messages, mut pops) = (0u64, 0u64);
    rows::read(header, &calls, true, set, |batch| {
        for call in batch.regions.iter().filter(|call| call.correlation == 0) {
            *(if call.name == Name::default() { &mut pops } else { &mut messages }) += 1;
        }
        Ok(())
    })?;
    let pairs_pops = pops == messages;
    if !pairs_pops && pops > 0 {
        let message = format!(
            "{}: nothing tells a mark from a push, so both are shown as marks",
            header.path.display()
        );
        set.scan.dictionary.notice(NoticeCode::Markers, message);
    }

    let mut open = HashMap::<u64, Vec<Region>>::default();
    rows::read(header, &calls, true, set, |mut batch| {
        batch.regions.retain_mut(|call| {
            let id = std::mem::take(&mut call.correlation);
            let has_message = call.name != Name::default();
            if id == 0 && !pairs_pops {
                return has_message;
            }
            if has_message {
                open.entry(id).or_default().push(*call);
                return false;
            }
            let Some(begin) = open.get_mut(&id).and_then(Vec::pop) else { return false };
            if open[&id].is_empty() {
                open.remove(&id);
            }
            *call = Region { span: Span { end: call.span.end, ..begin.span }, ..begin };
            true
        });
        emit(batch)
    })?;
    let mut regions = Vec::from_iter(open.into_values().flatten());
    regions.iter_mut().for_each(|range| range.span.end = 0);
    regions.sort_by_key(|range| range.span.start);
    emit(Batch { regions, ..Batch::default() })
}

impl RowReader for CallRows<'_> {
    type Template = Region;

    fn name_column(&self) -> usize {
        self.message
    }

    fn template_columns(&self) -> Vec<usize> {
        Vec::new()
    }

    fn template(&self, _: &Cursor, name: Name, owner: Owner) -> Result<Region, Fault> {
        let (dictionary, process) = (self.set.scan.dictionary, owner.process);
        Ok(Region {
            process,
            thread: dictionary.thread(process, 0),
            kind: RegionKind::Marker,
            category: dictionary.name("ROCTX_DOMAIN"),
            name,
            ..Region::default()
        })
    }

    fn push(
        &self,
        row: &Cursor,
        template: &Region,
        event: Event,
        part: &mut Part,
    ) -> Result<(), Fault> {
        let correlation = row.field(self.id).integer()?.unwrap_or(0);
        part.batch.regions.push(Region { span: event.span, correlation, ..*template });
        Ok(())
    }
}
