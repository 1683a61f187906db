//! The stand-in program. Linked with the runtime it is `app`. Otherwise it is a `python` that loads its package's runtime.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::time::Duration;
use std::{env, process, thread};

use gfxprof_stub_rocm::system::Scope;
use gfxprof_stub_rocm::{log, variable};

/// A test that fails before it kills a hanging run leaves nothing behind for long.
const LONGEST_HANG: Duration = Duration::from_secs(120);

fn packaged_runtime() -> Option<PathBuf> {
    let packages =
        env::current_exe().ok()?.parent()?.with_file_name("lib/python3.12/site-packages");
    let folders = packages.read_dir().ok()?.flatten();
    let mut files =
        folders.flat_map(|package| package.path().join("lib").read_dir()).flatten().flatten();
    files
        .find(|file| file.file_name().to_string_lossy().starts_with("libamdhip64"))
        .map(|file| file.path())
}

fn main() {
    let words = Vec::from_iter(env::args().skip(1));
    let number = log::add("run", &words.join(" ")).to_string();
    let is_due = |fault| env::var(fault).is_ok_and(|run| run == number);
    if is_due(variable::HANG_AT) {
        thread::sleep(LONGEST_HANG);
        process::exit(1);
    }
    if is_due(variable::DIE_AT) {
        process::abort();
    }
    // SAFETY: this is the type of the runtime's function.
    let entry_in =
        |scope: Scope| unsafe { scope.function::<extern "C" fn(&Vec<String>)>(c"stub_run") };
    let run =
        entry_in(Scope::GLOBAL).or_else(|| entry_in(Scope::open(&packaged_runtime()?, false)?));
    run.expect("no runtime can be loaded")(&words);
}
