//! What a program's file says before it runs.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::child::Executable;

pub struct Program {
    pub path: PathBuf,
    /// The Python that it is, or that runs it.
    pub python: Option<PathBuf>,
    /// As `ldd` lists them; `None` for a script, or where there is no `ldd`.
    libraries: Option<String>,
}

/// Such as `ld-linux-x86-64.so.2` or `ld-2.28.so`. It is static itself, but loads the agent into the program that it runs.
fn is_loader(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_default();
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    ["ld-", "ld.so", "ld64."].iter().any(|start| name.starts_with(start)) && name.contains(".so")
}

impl Program {
    pub fn find(command: &[OsString]) -> Result<Self> {
        let file = Executable::find(&command[0])?;
        let is_python = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"))
        };
        let python = Some(file.path.clone())
            .filter(is_python)
            .or_else(|| file.interpreter().filter(is_python));
        let (is_elf, path) = (file.is_elf(), file.path);
        let list = || {
            let mut ldd = Command::new(if is_loader(&path) { &path } else { Path::new("ldd") });
            match is_loader(&path) {
                true => ldd.arg("--list").args(&command[1..]),
                false => ldd.arg("--").arg(&path),
            };
            ldd.env("LC_ALL", "C").env_remove("LD_PRELOAD");
            let output = ldd.stdin(Stdio::null()).output().ok()?;
            Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
        };
        Ok(Self { libraries: is_elf.then(list).flatten(), python, path })
    }

    /// The file of a library that it is linked with, by the start of its name.
    pub fn linked(&self, name: &str) -> Option<&Path> {
        let line = self.libraries.as_ref()?.lines().find(|line| line.contains(name))?;
        Some(line.rsplit(" => ").next()?.rsplit_once(" (")?.0.trim().as_ref())
    }

    /// Why the loader would put nothing into it.
    pub fn refuses_preload(&self) -> Option<&'static str> {
        let list = self.libraries.as_ref()?;
        if list.contains("not a dynamic executable") || list.contains("statically linked") {
            return Some("is linked statically");
        }
        let (file, own) = (self.path.metadata().ok()?, std::fs::metadata("/proc/self").ok()?);
        let changes_identity = file.mode() & libc::S_ISUID != 0 && file.uid() != own.uid()
            || file.mode() & libc::S_ISGID != 0 && file.gid() != own.gid();
        changes_identity.then_some("is setuid or setgid")
    }
}
