//! Work on each rank, by the cores of one process or by the tasks of a launcher.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gfxprof_base::{Drafts, Progress, in_order, threads};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Member;

/// Where partial results are kept, and which of them this process answers for.
#[derive(Clone, Debug)]
pub struct Shards {
    pub folder: PathBuf,
    /// From 0. A process on its own is task 0 of 1.
    pub task: usize,
    pub tasks: usize,
}

/// What became of this process's ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub computed: usize,
    pub reused: usize,
    pub damaged: usize,
    is_share: bool,
}

impl Outcome {
    /// False for one task of several, which has no results to report.
    pub fn is_whole(&self) -> bool {
        !self.is_share
    }
}

impl Shards {
    /// The same partial results, with no other task to count on.
    pub fn alone(&self) -> Self {
        Self { task: 0, tasks: 1, ..self.clone() }
    }

    /// The name changes with anything that could change the result.
    fn file(&self, member: &Member, key: &str) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), key, &member.path).hash(&mut hasher);
        for file in &member.files {
            // SQLite keeps the newest rows beside the database.
            for file in [file, &PathBuf::from(format!("{}-wal", file.display()))] {
                let state = file.metadata().ok().map(|it| (it.len(), it.modified().ok()));
                (file.canonicalize().ok(), state).hash(&mut hasher);
            }
        }
        self.folder.join(format!("rank{}-{:016x}.part", member.rank, hasher.finish()))
    }
}

fn store(file: &Path, partial: &impl Serialize) -> io::Result<()> {
    let mut drafts = Drafts::default();
    drafts.create(file)?.write_all(&serde_json::to_vec(partial)?)?;
    drafts.commit().map(drop)
}

/// Does `work` on the members in parallel and hands the results to `take` in order, holding a few for each core.
///
/// With `shards`, results are stored and reused under `key`, which must say all that `work` depends on. Failures are not stored,
/// so that a rerun tries again. One task of several does only its share, and `take` is not called.
pub fn reduce<P: Serialize + DeserializeOwned + Send>(
    members: &[Member],
    key: &str,
    shards: Option<&Shards>,
    progress: &Progress,
    work: impl Fn(&Member) -> Result<P, String> + Sync,
    mut take: impl FnMut(&Member, Result<P, String>) + Send,
) -> io::Result<Outcome> {
    let (task, tasks) = shards.map_or((0, 1), |shards| (shards.task, shards.tasks));
    let mut share = members.iter().skip(task).step_by(tasks);
    let mut outcome = Outcome { is_share: tasks > 1, ..Outcome::default() };
    progress.begin("Reading ranks", share.len() as u64);
    let load = |file| serde_json::from_slice(&fs::read(file).ok()?).ok();
    in_order::<_, _, _, io::Error>(
        threads().min(share.len()).max(1),
        || (),
        |_| Ok(share.next()),
        |_, member| {
            let file = shards.map(|shards| shards.file(member, key));
            if let Some(partial) = file.clone().and_then(load) {
                return Ok((member, Ok(partial), true));
            }
            let partial = work(member);
            if let (Some(file), Ok(partial)) = (&file, &partial) {
                store(file, partial)?;
            }
            Ok((member, partial, false))
        },
        |(member, partial, is_reused)| {
            match partial {
                Err(_) => outcome.damaged += 1,
                Ok(_) if is_reused => outcome.reused += 1,
                Ok(_) => outcome.computed += 1,
            }
            if tasks == 1 {
                take(member, partial);
            }
            progress.advance(1);
            Ok(())
        },
    )?;
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_missing_outdated_and_broken_partials_are_made() {
        let folder = tempfile::tempdir().unwrap();
        let member = |rank: u32| {
            let path = folder.path().join(rank.to_string());
            fs::write(&path, rank.to_string()).unwrap();
            Member { rank, files: vec![path.clone()], path }
        };
        let members = Vec::from_iter((0..5).map(member));
        let shards = Shards { folder: folder.path().join("parts"), task: 1, tasks: 2 };
        let run = |key, shards: &Shards| {
            let mut all = String::new();
            let work = |member: &Member| Ok(fs::read_to_string(&member.path).unwrap());
            let take = |_: &Member, text: Result<String, _>| all += &text.unwrap();
            let outcome = reduce(&members, key, Some(shards), &Progress::default(), work, take);
            (outcome.unwrap().computed, all)
        };
        assert_eq!(run("a", &shards), (2, String::new()));
        assert_eq!(run("a", &shards.alone()), (3, "01234".into()));
        fs::write(&members[1].path, "one").unwrap();
        fs::write(shards.file(&members[3], "a"), "\"cut").unwrap();
        assert_eq!(run("a", &shards.alone()), (2, "0one234".into()));
        assert_eq!(run("b", &shards.alone()).0, 5);
    }
}
