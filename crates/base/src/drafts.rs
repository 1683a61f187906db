//! The one way to write a file. Outputs appear together and whole, or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::stdout::buffered;
use crate::{Temporary, inputs};

/// What to do if an output's name is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// Replace the file, unless it is an input.
    Replace,
    /// Replace the file even if it was read. This is for gfxprof's own records of its progress.
    Update,
    /// Fail.
    New,
    /// `report.txt` becomes the first of `report_1.txt`, `report_2.txt` and so on that is free.
    Numbered,
}

/// Files that are deleted unless [`Self::commit`] is reached.
#[derive(Default)]
pub struct Drafts(Vec<Pending>);

struct Pending {
    file: Temporary,
    /// As the user spelled it.
    name: PathBuf,
    /// With links resolved, so that a link to the old file leads to the new one.
    target: PathBuf,
    naming: Naming,
}

/// An output under way. Its errors name the file that it is to become.
#[derive(Debug)]
pub struct Draft {
    file: File,
    path: PathBuf,
    name: PathBuf,
}

impl Draft {
    /// Where it is now, for a library that must open the file itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until the disk has it, for a file that must outlast a crash of the machine.
    pub fn sync_all(&self) -> io::Result<()> {
        self.file.sync_all().map_err(|error| self.failure(error))
    }

    /// Names the output in the error of such a library.
    pub fn failure(&self, error: io::Error) -> io::Error {
        cannot_write(&self.name, error)
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| self.failure(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drafts {
    /// An empty draft that is to replace `path`. Creates missing folders.
    pub fn create(&mut self, path: &Path) -> io::Result<Draft> {
        self.create_as(path, Naming::Replace)
    }

    pub fn create_as(&mut self, path: &Path, naming: Naming) -> io::Result<Draft> {
        Self::check(path, naming)?;
        let named = |error| cannot_write(path, error);
        let target = resolve(path).map_err(named)?;
        fs::create_dir_all(target.parent().unwrap_or(&target)).map_err(named)?;
        let (file, temporary) = Temporary::draft_for(&target).map_err(named)?;
        let draft = Draft { file, path: temporary.to_path_buf(), name: path.to_owned() };
        self.0.push(Pending { file: temporary, name: path.to_owned(), target, naming });
        Ok(draft)
    }

    /// Writes a whole draft. A device or a pipe cannot be replaced, so it is written to at once.
    pub fn write(
        &mut self,
        path: &Path,
        naming: Naming,
        write: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
    ) -> io::Result<()> {
        if naming == Naming::Replace && is_device(path) {
            let written = File::create(path).and_then(|mut device| buffered(&mut device, write));
            return written.map_err(|error| cannot_write(path, error));
        }
        buffered(&mut self.create_as(path, naming)?, write)
    }

    /// Whether `path` may be written, so that a command can refuse before it does its work.
    pub fn check(path: &Path, naming: Naming) -> io::Result<()> {
        let Ok(existing) = path.metadata() else { return Ok(()) };
        let cause = match naming {
            Naming::Numbered => return Ok(()),
            Naming::New => return Err(cannot_write(path, taken())),
            Naming::Replace if inputs::is_protected(&existing) => {
                "it is one of the inputs, or belongs to the input's run; write elsewhere"
            }
            _ if !existing.is_file() => "it exists and is not a regular file",
            _ => return Ok(()),
        };
        Err(cannot_write(path, io::Error::other(cause)))
    }

    /// Opens a draft again to add to it, for a writer with more drafts than it may keep open.
    pub fn reopen(&mut self, draft: &Path) -> io::Result<Draft> {
        let name = self.pending(draft).name.clone();
        let file =
            File::options().append(true).open(draft).map_err(|error| cannot_write(&name, error))?;
        Ok(Draft { file, path: draft.to_owned(), name })
    }

    fn pending(&mut self, draft: &Path) -> &mut Pending {
        let pending = self.0.iter_mut().find(|pending| *pending.file == *draft);
        pending.expect("the draft came from `create`")
    }

    /// Gives a draft another name in the same folder.
    pub fn retarget(&mut self, draft: &Path, path: &Path) -> io::Result<()> {
        let pending = self.pending(draft);
        pending.target = resolve(path).map_err(|error| cannot_write(path, error))?;
        pending.name = path.to_owned();
        Ok(())
    }

    /// Gives every draft its name, and returns the names.
    pub fn commit(self) -> io::Result<Vec<PathBuf>> {
        // Files may have been read, or may have appeared, since the drafts were begun.
        self.0.iter().try_for_each(|pending| Self::check(&pending.name, pending.naming))?;
        let publish = |pending: &Pending| {
            pending.publish().map_err(|error| cannot_write(&pending.name, error))
        };
        Temporary::uninterrupted(|| self.0.iter().map(publish).collect())
    }
}

impl Pending {
    fn publish(&self) -> io::Result<PathBuf> {
        match self.naming {
            Naming::Replace | Naming::Update => {
                inputs::forget(&self.target);
                fs::rename(&*self.file, &self.target)?;
            }
            Naming::New => self.claim(&self.target)?,
            Naming::Numbered => {
                for name in (1..).map(|number| numbered(&self.name, number)) {
                    match self.claim(&name) {
                        Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                        claimed => return claimed.map(|()| name),
                    }
                }
            }
        }
        Ok(self.name.clone())
    }

    /// Of several processes that claim one name, exactly one succeeds.
    fn claim(&self, name: &Path) -> io::Result<()> {
        let mut draft = tempfile::TempPath::try_from_path(&*self.file)?;
        draft.disable_cleanup(true);
        draft.persist_noclobber(name).map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => taken(),
            _ => failure.error,
        })
    }
}

/// Writes one file.
pub fn write_file(
    path: &Path,
    naming: Naming,
    write: impl FnOnce(&mut BufWriter<&mut dyn Write>) -> io::Result<()>,
) -> io::Result<()> {
    let mut drafts = Drafts::default();
    drafts.write(path, naming, write)?;
    drafts.commit().map(drop)
}

/// Makes an empty folder for the files of one output, and returns its name. An older output's files would pass for part of it.
pub fn create_folder(path: &Path, naming: Naming) -> io::Result<PathBuf> {
    if naming == Naming::Numbered {
        for name in (1..).map(|number| numbered(path, number)) {
            match fs::create_dir(&name) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                Err(error) => return Err(cannot_write(&name, error)),
                Ok(()) => return Ok(name),
            }
        }
    }
    let is_empty = || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let parent = path.parent().unwrap_or(path);
    match fs::create_dir_all(parent).and_then(|()| fs::create_dir(path)) {
        Ok(()) => Ok(path.to_owned()),
        Err(_) if naming != Naming::New && is_empty() => Ok(path.to_owned()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(cannot_write(
            path,
            io::Error::other("it exists already; name a new or empty folder"),
        )),
        Err(error) => Err(cannot_write(path, error)),
    }
}

fn is_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
}

fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path))
}

fn numbered(path: &Path, number: u64) -> PathBuf {
    let mut stem = path.file_stem().unwrap_or_default().to_owned();
    stem.push(format!("_{number}"));
    path.with_file_name(stem).with_added_extension(path.extension().unwrap_or_default())
}

fn taken() -> io::Error {
    io::Error::new(ErrorKind::AlreadyExists, "it exists already; choose another name")
}

fn cannot_write(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drafted(path: &Path, naming: Naming, text: &str) -> Drafts {
        let mut drafts = Drafts::default();
        drafts.write(path, naming, |out| out.write_all(text.as_bytes())).unwrap();
        drafts
    }

    #[test]
    fn files_appear_only_on_commit() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("new/out.db");
        drop(drafted(&output, Naming::Replace, "output"));
        assert_eq!(output.parent().unwrap().read_dir().unwrap().count(), 0);
        drafted(&output, Naming::Replace, "output").commit().unwrap();
        assert_eq!(fs::read(output).unwrap(), b"output");
    }

    #[test]
    fn a_file_that_was_read_is_spared_under_any_name_and_however_late() {
        let folder = tempfile::tempdir().unwrap();
        let (input, link) = (folder.path().join("in.txt"), folder.path().join("link"));
        fs::write(&input, "input").unwrap();
        std::os::unix::fs::symlink(&input, &link).unwrap();
        let early = drafted(&link, Naming::Replace, "output");
        assert_eq!(crate::read_text(&input).unwrap(), "input");
        assert!(early.commit().unwrap_err().to_string().contains("one of the inputs"));
        assert!(Drafts::default().create(&input).is_err());
        drafted(&input, Naming::Update, "newer").commit().unwrap();
        assert_eq!(fs::read(link).unwrap(), b"newer");
    }

    #[test]
    fn drafts_of_one_name_do_not_replace_each_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.txt");
        let [first, second] = ["1", "2"].map(|text| drafted(&path, Naming::Numbered, text));
        assert_eq!(second.commit().unwrap(), [folder.path().join("report_1.txt")]);
        assert_eq!(first.commit().unwrap(), [folder.path().join("report_2.txt")]);
        let [first, second] = ["1", "2"].map(|text| drafted(&path, Naming::New, text));
        first.commit().unwrap();
        assert_eq!(second.commit().unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read(path).unwrap(), b"1");
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.txt");
        fs::write(&path, "old").unwrap();
        let fail = |out: &mut BufWriter<&mut dyn Write>| {
            out.write_all(b"new").and(Err(io::Error::other("disk full")))
        };
        assert!(write_file(&path, Naming::Replace, fail).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_private_file_stays_private_when_it_is_replaced() {
        let old = tempfile::NamedTempFile::new().unwrap();
        let private = old.path().metadata().unwrap().permissions();
        drafted(old.path(), Naming::Replace, "new").commit().unwrap();
        assert_eq!(fs::read(old.path()).unwrap(), b"new");
        assert_eq!(old.path().metadata().unwrap().permissions(), private);
    }
}
