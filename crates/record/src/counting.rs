//! What `gfxprof profile` leaves in a recording's folder to tell the agent what to count.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use crate::sdk::Generation;

const PLAN: &str = "plan";
const SOCKET: &str = "kernels";

/// Ends the name of a counter that is wanted for each L2 channel.
pub const BY_CHANNEL: &str = "[*]";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The names of each pass's counters. Several passes take turns.
    pub passes: Vec<Vec<String>>,
    /// The first and last launch of each range that is counted; empty for all.
    pub iterations: Vec<(u64, u64)>,
}

impl Plan {
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let passes = self.passes.iter().map(|names| format!("pass {}\n", names.join(" ")));
        let ranges =
            self.iterations.iter().map(|(first, last)| format!("launches {first} {last}\n"));
        std::fs::write(folder.join(PLAN), String::from_iter(passes.chain(ranges)))
    }

    pub fn read(folder: &Path) -> Option<Self> {
        let mut plan = Self::default();
        for line in std::fs::read_to_string(folder.join(PLAN)).ok()?.lines() {
            match line.split(' ').collect::<Vec<_>>()[..] {
                ["pass", ref names @ ..] => {
                    plan.passes.push(names.iter().map(|&name| name.into()).collect())
                }
                ["launches", first, last] => {
                    plan.iterations.push((first.parse().ok()?, last.parse().ok()?))
                }
                _ => return None,
            }
        }
        Some(plan).filter(|plan| !plan.passes.is_empty())
    }
}

/// The counter that the SDK is asked for. The agent adds up its instances, since old SDKs cannot pick out a channel.
pub fn source_of(name: &str) -> &str {
    name.strip_suffix("_sum").or_else(|| name.strip_suffix(BY_CHANNEL)).unwrap_or(name)
}

/// The folder that defines the plan's counters, in the files that this generation reads.
pub fn definitions(folder: &Path, generation: Generation) -> PathBuf {
    folder.join(format!("definitions-{}", generation.rocm()))
}

/// A socket's path may have only 107 bytes, so this one goes through a descriptor of its folder.
fn with_socket<T>(folder: &Path, work: impl FnOnce(String) -> io::Result<T>) -> io::Result<T> {
    let folder = File::open(folder)?;
    work(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()))
}

/// Where gfxprof says which kernels its filters keep, so that the program carries no demangler or regular expressions.
pub fn listen(folder: &Path) -> io::Result<UnixListener> {
    with_socket(folder, UnixListener::bind)
}

/// Fails if nobody listens, as when there is no filter.
pub fn ask(folder: &Path, symbol: &[u8]) -> io::Result<bool> {
    let (mut stream, mut answer) = (with_socket(folder, UnixStream::connect)?, [0]);
    stream.write_all(symbol)?;
    stream.shutdown(Shutdown::Write)?;
    stream.read_exact(&mut answer)?;
    Ok(answer == [1])
}

pub fn answer(mut stream: UnixStream, is_wanted: impl FnOnce(&str) -> bool) -> io::Result<()> {
    let mut symbol = Vec::new();
    stream.read_to_end(&mut symbol)?;
    stream.write_all(&[is_wanted(&String::from_utf8_lossy(&symbol)).into()])
}
