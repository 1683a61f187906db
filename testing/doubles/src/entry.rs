//! Makes any executable that links this crate act as the stand-in when it is called `rocprofv3`.
//! Cargo builds no other package's programs for a test, so each test executable carries its own.

// SAFETY: the C runtime calls each entry of this section once, before `main`, and this one is a
// function that ignores its arguments. The standard library's own entry has run by then.
#[allow(unsafe_code)]
#[unsafe(link_section = ".init_array")]
#[used]
static BEFORE_MAIN: extern "C" fn() = act_by_name;

extern "C" fn act_by_name() {
    if std::env::current_exe().is_ok_and(|program| program.ends_with("rocprofv3")) {
        crate::rocprofv3::main()
    }
}
