//! Writes rocpd databases that AMD's tools accept. The tables of whole rocpd inputs are copied; anything else is converted.

mod copy;
mod environment;
mod events;
mod file;
mod needs;
mod rows;
mod schema;
mod select;
pub mod shape;
mod tables;
pub mod views;
mod writer;

use std::collections::BTreeSet;
use std::path::Path;

use gfxprof_base::{Drafts, NoticeCode, Progress, in_order, threads};
use gfxprof_import::sqlite::{Database, Layout};
use gfxprof_import::{Error, Result, Scan, Trace, Unit};
use gfxprof_model::{Dictionary, Wants};

use copy::Copier;
pub use environment::Environment;
use file::{RocpdFile, write_error};
pub use needs::Needs;
use writer::Writer;

/// Drafts `path` as one rocpd database of the trace.
pub fn write_rocpd(
    trace: &Trace,
    path: &Path,
    environment: Environment,
    drafts: &mut Drafts,
    progress: &Progress,
) -> Result<()> {
    let draft = drafts.create(path)?;
    match write_into(trace, draft.path(), environment, &Needs::every_table(), progress) {
        Err(Error::Io(error)) => Err(draft.failure(error).into()),
        written => written.map(drop),
    }
}

/// Fills the empty file `path`. Tables that are not needed are empty or absent, and the others are as they would be anyway.
///
/// Returns the names of the views that only the inputs define.
pub fn write_into(
    trace: &Trace,
    path: &Path,
    environment: Environment,
    needs: &Needs,
    progress: &Progress,
) -> Result<Vec<String>> {
    let wants = Wants { arguments: needs.reads("arg"), ..Wants::ALL };
    let (units, dictionary) = (&trace.units, &trace.dictionary);
    let create = || {
        Ok::<_, Error>(Writer::new(
            RocpdFile::create(path, units.len()).map_err(write_error)?,
            trace,
            needs,
        ))
    };
    if trace.is_restricted() {
        let mut writer = create()?;
        trace.scan(wants, progress, |batch| writer.write(batch).map_err(write_error))?;
        trace.note_unread(units)?;
        return writer.finish().map_err(write_error);
    }

    progress.begin("Writing the database", units.iter().map(Unit::bytes).sum());
    let is_seeded = match units.first().filter(|_| !needs.spares_a_table()).map(Whole::of) {
        Some(Ok(Some(Whole { database, suffixes, .. }))) if suffixes.len() == 1 => {
            copy::seed(database, &suffixes[0], path)?
        }
        _ => false,
    };
    let (mut writer, mut versions, mut converted) = (create()?, BTreeSet::new(), Vec::new());
    let write = |(index, whole): (usize, Option<Whole>)| {
        let unit = &units[index];
        let Some(Whole { database, suffixes, survey }) = whole else {
            let scan = Scan { unit: index, dictionary, wants, progress, threads: threads() };
            unit.scan(scan, &mut |batch| writer.write(&batch).map_err(write_error))?;
            converted.push(unit);
            return writer.close().map_err(write_error);
        };
        survey.notices().into_iter().for_each(|it| dictionary.notice(it.code, it.message));
        let mut copier = Copier {
            file: &mut writer.file,
            database,
            dictionary,
            environment,
            needs,
            is_seeded: is_seeded && index == 0,
            rank: trace.rank_of_unit(index),
            versions: &mut versions,
        };
        copier.copy(&database.uri()?, &suffixes, &survey).map_err(copy::failure(database))?;
        progress.advance(unit.bytes());
        Ok(())
    };
    // Opening a small database takes as long as copying it, so other threads open the next ones meanwhile.
    let mut indexes = 0..units.len();
    let open = |_: &mut (), index: usize| Ok((index, Whole::of(&units[index])?));
    in_order(threads(), || (), |_| Ok(indexes.next()), open, write)?;
    trace.note_unread(converted)?;
    versions.extend(writer.version().map(String::from));
    if versions.len() > 1 {
        let versions = Vec::from_iter(versions).join(", ");
        let message = format!(
            "the inputs have schema versions {versions}; gfxprof reads the mix, but AMD's tools may refuse it"
        );
        dictionary.notice(NoticeCode::MixedSchemas, message);
    }
    writer.finish().map_err(write_error)
}

/// A rocpd file that can be copied whole, since its tables all have a suffix.
struct Whole<'a> {
    database: &'a Database,
    suffixes: Vec<String>,
    survey: Dictionary,
}

impl<'a> Whole<'a> {
    fn of(unit: &'a Unit) -> Result<Option<Self>> {
        let Unit::Database(database) = unit else { return Ok(None) };
        if database.part().is_some() {
            return Ok(None);
        }
        Ok(match database.layout()? {
            Layout::Rocpd { suffixes } if !suffixes.contains(&String::new()) => {
                Some(Self { database, suffixes, survey: unit.survey()? })
            }
            _ => None,
        })
    }
}
