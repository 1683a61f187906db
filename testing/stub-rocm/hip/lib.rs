//! The stand-in HIP and HSA runtime, which acts out the program's script.

mod linkage;
mod runtime;
mod script;

#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn stub_run(words: &Vec<String>) {
    script::run_program(words);
}
