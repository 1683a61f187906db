//! The stand-in as a program of its own, to try `gfxprof profile` by hand.

fn main() {
    gfxprof_doubles::rocprofv3::main()
}
