//! Builds the libraries that the binary carries. Stable Cargo cannot depend on a `cdylib`, so this runs a second Cargo.

use std::env;
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo did not set {name}"))
}

fn main() {
    for input in ["../agent", "../timers", "../record", "../../Cargo.lock", "preload.toml"] {
        println!("cargo::rerun-if-changed={input}");
    }
    let (folder, target) = (variable("OUT_DIR"), variable("TARGET"));
    let mut cargo = Command::new(variable("CARGO"));
    cargo.args(["build", "--locked", "--package=gfxprof-agent", "--package=gfxprof-timers"]);
    cargo.args(["--config=preload.toml", "--profile=preload", "--target", &target]);
    // The first Cargo holds the lock on its own folders.
    cargo.env("CARGO_TARGET_DIR", &folder).env("CARGO_BUILD_BUILD_DIR", &folder);
    // Flags for gfxprof, such as a sanitizer's or a coverage tool's, must not reach the user's program.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("RUSTC_WORKSPACE_WRAPPER");
    assert!(cargo.status().is_ok_and(|status| status.success()), "{cargo:?} failed");
    println!("cargo::rustc-env=PRELOAD_DIR={folder}/{target}/preload");
}
