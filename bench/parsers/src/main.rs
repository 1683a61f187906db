//! Measures gfxprof's own parsers and protobuf writer against the usual crates.
//!
//! `cargo run --release --manifest-path bench/parsers/Cargo.toml`
//!
//! Both sides of a row do the same work on one thread, and must give the same result. The inputs are generated.

mod csv;
mod events;
mod json;
mod measure;
mod protobuf;

fn main() {
    println!("| Stage | MB | gfxprof, CPU ms | Crate | Crate, CPU ms | Ratio |");
    println!("|---|--:|--:|---|--:|--:|");
    csv::kernel_trace();
    csv::counters(1);
    csv::counters(25);
    json::torch();
    json::rocprofv3();
    protobuf::slices();
}
