//! Builds the libraries and programs of `../stub-rocm`. Stable Cargo can neither depend on them nor build one several ways.

use std::env;
use std::process::{Child, Command};

fn start(source: &str, kind: &str, output: &str, more: &[&str]) -> Child {
    let folder = env::var("OUT_DIR").unwrap();
    let mut rustc = Command::new(env::var("RUSTC").unwrap());
    rustc.arg(format!("../stub-rocm/{source}")).args(["--edition=2024", "--crate-type", kind]);
    rustc.args([
        "--target",
        &env::var("TARGET").unwrap(),
        "-Cpanic=abort",
        "-Cstrip=symbols",
        "-Ccodegen-units=1",
    ]);
    rustc.args(["-o", &format!("{folder}/{output}"), "-L", &folder]);
    if kind != "rlib" {
        rustc.args(["--extern", "gfxprof_stub_rocm"]);
    }
    rustc.args(more).spawn().unwrap()
}

fn finish(builds: impl IntoIterator<Item = Child>) {
    for mut build in builds {
        assert!(build.wait().unwrap().success(), "a stand-in does not compile");
    }
}

fn main() {
    println!("cargo::rerun-if-changed=../stub-rocm");
    let (register, hip) = ("librocprofiler-register.so.0", "libamdhip64.so");
    let soname = |name| format!("-Clink-arg=-Wl,-soname,{name}");
    let needs = |name, folder| {
        format!("-Clink-args=-Wl,--no-as-needed -l:{name} -Wl,-rpath,$ORIGIN{folder}")
    };
    finish([start(
        "src/lib.rs",
        "rlib",
        "libgfxprof_stub_rocm.rlib",
        &["--crate-name=gfxprof_stub_rocm"],
    )]);
    let sdks = ["6.2", "6.3", "6.4", "7.0"].map(|release| {
        start(
            "sdk/lib.rs",
            "cdylib",
            &format!("sdk-{}", release.replace('.', "_")),
            &["--cfg", &format!("release=\"{release}\"")],
        )
    });
    finish([start("register/lib.rs", "cdylib", register, &[&soname(register)])]);
    finish([start("hip/lib.rs", "cdylib", hip, &[&soname(hip), &needs(register, "")])]);
    finish([
        start("program/main.rs", "bin", "app", &[&needs(hip, "/../lib")]),
        start("program/main.rs", "bin", "python", &[]),
    ]);
    finish(sdks);
}
