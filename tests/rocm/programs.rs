//! The programs under test, each built once a run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use crate::commands::succeed;
use crate::installation::installed;
use crate::workbench::PROGRAMS as SHARED;

pub const OWN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rocm/programs");
const ROCTX: &str = "-lrocprofiler-sdk-roctx";

type Program = LazyLock<String>;

pub static BUBBLES: Program = Program::new(|| hip(SHARED, "hip-graph-bubbles", &[]));
pub static HABITS: Program = Program::new(|| hip(SHARED, "habits", &[]));
pub static MARKERS: Program = Program::new(|| hip(SHARED, "roctx", &[ROCTX]));
pub static PAUSE: Program = Program::new(|| hip(SHARED, "pause", &[ROCTX]));
pub static TRANSPOSE: Program = Program::new(|| hip(SHARED, "transpose", &[]));
pub static EVERYTHING: Program = Program::new(|| hip(OWN, "everything", &[ROCTX]));
pub static WORK: Program = Program::new(|| hip(OWN, "work", &["-shared", "-fPIC"]));
pub static STEPS: Program =
    Program::new(|| build(Command::new("cc").arg(format!("{OWN}/steps.c")).arg(&*WORK), "steps"));

/// A static is never dropped, so a temporary folder would stay. Each installation reuses one of Cargo's.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(installed("lib"));
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("rocm-{key:x}"));
    fs::create_dir_all(&folder).unwrap();
    folder
});

fn hip(folder: &str, name: &str, options: &[&str]) -> String {
    let mut hipcc = Command::new(installed("bin/hipcc"));
    hipcc.args(env::var("GFXPROF_OFFLOAD_ARCH").map(|arch| format!("--offload-arch={arch}")));
    build(hipcc.arg("-std=c++17").arg(format!("{folder}/{name}.hip")).args(options), name)
}

pub fn with_own_tool(definition: &str) -> String {
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-rdynamic", "-D__HIP_PLATFORM_AMD__", "-D", definition]);
    compiler.arg("-isystem").arg(installed("include")).arg(format!("{OWN}/own_tool.cpp"));
    build(compiler.args(["-ldl", "-lrocprofiler-sdk"]), &format!("own-tool-{definition}"))
}

fn build(compiler: &mut Command, name: &str) -> String {
    let (program, lib) = (FOLDER.join(name), installed("lib"));
    compiler.env("TMPDIR", &*FOLDER).args(["-O1", "-pthread", "-I", SHARED, "-L"]).arg(&lib);
    succeed(compiler.arg(format!("-Wl,-rpath,{}", lib.display())).arg("-o").arg(&program));
    program.into_os_string().into_string().unwrap()
}
