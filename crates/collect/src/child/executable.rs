//! Finds a program as a shell does, and fails with a shell's exit codes.

use std::env;
use std::ffi::{CString, OsStr, OsString};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;

/// As much as the kernel reads to choose how to run a file.
const HEAD_BYTES: u64 = 256;
const ELF_MAGIC: &[u8] = b"\x7fELF";

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct NotStarted(io::Error);

pub(super) fn not_started(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), NotStarted(cause))
}

/// 127 if the error is that a program is missing, and 126 if it is that one cannot be executed.
pub fn exit_code_for(error: &anyhow::Error) -> Option<u8> {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    let cause = causes.find(|cause| cause.get_ref().is_some_and(|it| it.is::<NotStarted>()))?;
    Some(if cause.kind() == ErrorKind::NotFound { NOT_FOUND } else { NOT_EXECUTABLE })
}

/// A file that can be run. It is checked ahead of time, as a launcher between us and it would blur the cause.
pub struct Executable {
    pub path: PathBuf,
    head: Vec<u8>,
}

impl Executable {
    pub fn find(name: &OsStr) -> Result<Self> {
        let found = locate(name).and_then(Self::examine).map_err(not_started);
        found.with_context(|| format!("cannot run {}", name.display()))
    }

    pub fn is_elf(&self) -> bool {
        self.head.starts_with(ELF_MAGIC)
    }

    /// The program that its `#!` line names, looking past `env`.
    pub fn interpreter(&self) -> Option<PathBuf> {
        let mut words = self.interpreter_words()?.filter(|word| !word.as_bytes().starts_with(b"-"));
        let first = Path::new(words.next()?);
        if first.ends_with("env") { locate(words.next()?).ok() } else { Some(first.into()) }
    }

    fn first_line(&self) -> &[u8] {
        self.head.split(|&byte| byte == b'\n').next().unwrap_or_default()
    }

    fn interpreter_words(&self) -> Option<impl Iterator<Item = &OsStr>> {
        let words = self.first_line().strip_prefix(b"#!")?.split(|byte| b" \t\0".contains(byte));
        Some(words.filter(|word| !word.is_empty()).map(OsStr::from_bytes))
    }

    fn examine(path: PathBuf) -> io::Result<Self> {
        let file = Self { head: head_of(&path), path };
        if let Some(mut words) = file.interpreter_words() {
            if let Some(name) = words.next().filter(|name| !Path::new(name).exists()) {
                let cause = format!("its interpreter {name:?} is missing");
                return Err(io::Error::new(ErrorKind::NotFound, cause));
            }
        } else if (file.is_elf() || file.first_line().contains(&0)) && !is_native(&file.head) {
            return Err(io::Error::other("it is neither a program for this machine nor a script"));
        }
        Ok(file)
    }

    fn needs_shell(&self) -> bool {
        !self.head.is_empty() && !self.is_elf() && !self.head.starts_with(b"#!")
    }
}

/// The command for a launcher such as rocprofv3, which would refuse a script without `#!`.
pub(crate) fn with_shell(command: &[OsString]) -> Vec<OsString> {
    match command.first().map(|name| Executable::find(name)) {
        Some(Ok(script)) if script.needs_shell() => {
            [&["/bin/sh".into(), script.path.into()], &command[1..]].concat()
        }
        _ => command.to_vec(),
    }
}

fn locate(name: &OsStr) -> io::Result<PathBuf> {
    let mut files = if name.as_bytes().contains(&b'/') {
        match Path::new(name).metadata() {
            Ok(found) if found.is_dir() => return Err(io::Error::other("it is a folder")),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => vec![PathBuf::from(name)],
        }
    } else {
        let folders = env::var_os("PATH").unwrap_or("/bin:/usr/bin".into());
        env::split_paths(&folders).map(|folder| folder.join(name)).collect()
    };
    files.retain(|file| file.is_file());
    if files.is_empty() {
        return Err(io::Error::new(ErrorKind::NotFound, "no such program"));
    }
    let file = files.into_iter().find(|file| may_execute(file));
    file.ok_or_else(|| io::Error::new(ErrorKind::PermissionDenied, "no permission to execute it"))
}

#[allow(unsafe_code)]
fn may_execute(path: &Path) -> bool {
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else { return false };
    // SAFETY: the string ends with a zero and outlives the call.
    unsafe { libc::access(path.as_ptr(), libc::X_OK) == 0 }
}

/// Empty for a program that may be run but not read.
fn head_of(path: &Path) -> Vec<u8> {
    let mut head = Vec::new();
    _ = File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head));
    head
}

/// Whether a header is that of a linked program for this CPU, and not of an object file or a GPU's code.
fn is_native(header: &[u8]) -> bool {
    let field = |at: usize| Some(u16::from_ne_bytes(*header.get(at..)?.first_chunk()?));
    let (kind, machine) = (field(16), field(18));
    let is_our_cpu = match env::consts::ARCH {
        "x86_64" => matches!(machine, Some(libc::EM_X86_64 | libc::EM_386)),
        _ => true,
    };
    header.starts_with(ELF_MAGIC)
        && is_our_cpu
        && matches!(kind, Some(libc::ET_EXEC | libc::ET_DYN))
}
