//! `cmake/Gfxprof.cmake`, under the real CMake and CTest.

use std::fs;
use std::process::Command;

use crate::commands::{GFXPROF, succeed};
use crate::support::Runtime;
use crate::workbench::{PROGRAMS, Workbench};

const BUILD: &str = "build [1] dir";
const GFX942: u32 = 90402;
const GFX1151: u32 = 110501;

const MARKERS: &str = r#"
add_library(roctx64 SHARED ${PROGRAMS}/roctx_library.c)
add_executable(markers ${PROGRAMS}/markers.c)
target_link_libraries(markers roctx64 pthread)
"#;

const RULES: &str = r#"{"required_tables": [{"name": "regions", "required_columns": ["name"], "validation_queries": [{
    "description": "markers", "error_message": "not as given", "comparison": "equals", "expected_result": 5,
    "query": "SELECT COUNT(*) FROM regions WHERE name IN ('two words', 'a;b', '', '[ \"${x}\" \\', ']=]')"}]}]}"#;

struct Project(Workbench);

impl Project {
    fn configure(bench: &Workbench, tests: &str) -> Command {
        let module = concat!(env!("CARGO_MANIFEST_DIR"), "/cmake/Gfxprof.cmake");
        let head = "cmake_minimum_required(VERSION 3.19)\nproject(user C)\nenable_testing()";
        bench.write("CMakeLists.txt", &format!("{head}\ninclude(\"{module}\")\n{tests}"));
        bench.write("my rules.json", RULES);
        let mut cmake = Command::new("cmake");
        cmake.current_dir(bench.path()).args(["-S", ".", "-B", BUILD]);
        cmake.args([format!("-DGFXPROF_EXECUTABLE={GFXPROF}"), format!("-DPROGRAMS={PROGRAMS}")]);
        cmake
    }

    /// It is built before the machine has a GPU.
    fn new(bench: Workbench, tests: &str) -> Self {
        succeed(&mut Self::configure(&bench, tests));
        succeed(Command::new("cmake").current_dir(bench.path()).args(["--build", BUILD]));
        Self(bench)
    }

    fn ctest(&self, target_version: u32, rocm: &str) -> Command {
        self.0.write("rocm/.info/version", rocm);
        let mut ctest = Command::new("ctest");
        ctest.current_dir(self.0.path().join(BUILD)).arg("-V").envs(self.0.gpu(target_version));
        ctest.env("ROCM_PATH", self.0.path().join("rocm"));
        ctest
    }
}

/// Checks each test's name and result, and returns the log.
#[track_caller]
fn expect(ctest: &mut Command, results: &[&str]) -> String {
    let output = ctest.output().unwrap();
    let log = String::from_utf8(output.stdout).unwrap();
    let result = |line: &str| {
        let (_, rest) = line.strip_suffix(" sec")?.split_once("Test ")?.1.split_once(": ")?;
        let (name, rest) = rest.split_once(" ..")?;
        Some(format!("{name} {}", rest.trim_matches(|c: char| !c.is_alphabetic())))
    };
    assert_eq!(log.lines().filter_map(result).collect::<Vec<_>>(), results, "{log}");
    let is_fine = |result: &&str| result.ends_with("Passed") || result.ends_with("Skipped");
    assert_eq!(output.status.success(), results.iter().all(is_fine));
    log
}

#[test]
fn the_machine_at_test_time_decides_between_skipping_and_running() {
    let test = r#"gfxprof_add_test(NAME m COMMAND markers mark "two words" "a;b" "" [[[ "${x}" \]] "]=]"
        TRACE --marker-trace VALIDATE "${CMAKE_SOURCE_DIR}/my rules.json" MIN_ROCM 7.0 EXCLUDE_ARCHS "gfx90c;gfx1151")"#;
    let project = Project::new(Workbench::new(), &format!("{MARKERS}{test}"));
    let skips = |ctest: &mut Command, reason: &str| {
        let log = expect(ctest, &["m-trace Skipped", "m-validate Skipped"]);
        assert!(log.contains(reason), "{log}");
    };
    expect(&mut project.ctest(GFX942, "7.0.0-1"), &["m-trace Passed", "m-validate Passed"]);
    skips(
        project.ctest(GFX942, "7.0.0-1").env("GFXPROF_SYSFS", project.0.path()),
        "no GPU is visible",
    );
    skips(project.ctest(GFX942, "7.0.0-1").env("HIP_VISIBLE_DEVICES", "1"), "no GPU is visible");
    skips(&mut project.ctest(GFX942, "6.4.3-128"), "ROCm 6.4.3 is older than 7.0");
    skips(&mut project.ctest(GFX942, ""), "no version of ROCm was found");
    skips(&mut project.ctest(GFX1151, "7.0.0-1"), "gfx1151 is excluded");
    expect(&mut project.ctest(GFX942, "10.1.0"), &["m-trace Passed", "m-validate Passed"]);
}

#[test]
fn a_failure_is_never_hidden_by_an_earlier_trace() {
    let test = r#"gfxprof_add_test(NAME m COMMAND sh ${CMAKE_SOURCE_DIR}/run $<TARGET_FILE:markers>
        TRACE --marker-trace VALIDATE "${CMAKE_SOURCE_DIR}/my rules.json" TIMEOUT 60 CHECK_TIMEOUT 30)"#;
    let project = Project::new(Workbench::new(), &format!("{MARKERS}{test}"));
    let passes_and_then = |script: &str| {
        project.0.write("run", "exec \"$1\" mark '' '' '' '' ''");
        expect(&mut project.ctest(GFX942, "7.0.0"), &["m-trace Passed", "m-validate Passed"]);
        project.0.write("run", script);
        project.ctest(GFX942, "7.0.0")
    };
    let fewer = "exec \"$1\" mark ''";
    let log = expect(&mut passes_and_then(fewer), &["m-trace Passed", "m-validate Failed"]);
    assert!(
        log.contains("timeout computed to be: 60") && log.contains("timeout computed to be: 30")
    );
    expect(passes_and_then(fewer).args(["-R", "validate", "-FA", ".*"]), &["m-validate Failed"]);
    expect(&mut passes_and_then("true"), &["m-trace Passed", "m-validate Failed"]);
    let pretends = "echo '-- gfxprof skips this test: no'; exit 77";
    expect(&mut passes_and_then(pretends), &["m-trace Failed", "m-validate Not Run"]);
}

#[test]
fn a_stall_in_a_graph_fails_the_bubbles_test() {
    let (runtime, bench) = (Runtime::newest_stubbed(), Workbench::new());
    runtime.build("hip-graph-bubbles", bench.path());
    let test = "gfxprof_add_test(NAME graph COMMAND ${CMAKE_SOURCE_DIR}/hip-graph-bubbles 256 20 \
                BUBBLES --expected-kernels 256 --expected-iterations 20 TIMEOUT 60)";
    let project = Project::new(bench, test);
    let mut ctest = runtime.exact_command("ctest");
    ctest.current_dir(project.0.path().join(BUILD)).arg("-V").envs(project.0.gpu(90010));
    expect(&mut ctest, &["graph-trace Passed", "graph-bubbles Passed"]);
    ctest.env("STUB_HSA_STALL_EVERY", "100").env("STUB_HSA_STALL_NS", "200000");
    expect(&mut ctest, &["graph-trace Passed", "graph-bubbles Failed"]);
}

#[test]
fn the_manual_s_example_configures_and_mistakes_do_not() {
    let bench = Workbench::new();
    let manual = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/ci.md")).unwrap();
    let example = manual.split("Gfxprof.cmake)\n\n").nth(1).unwrap().split("```").next().unwrap();
    succeed(&mut Project::configure(&bench, example));
    let listing = succeed(
        Command::new("ctest").current_dir(bench.path().join(BUILD)).arg("--show-only=json-v1"),
    );
    let listing: serde_json::Value = serde_json::from_str(&listing).unwrap();
    let properties = listing["tests"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|test| test["properties"].as_array().unwrap());
    let limits = properties.filter(|property| property["name"] == "TIMEOUT");
    let limits: Vec<_> = limits.map(|limit| limit["value"].as_f64().unwrap() as u32).collect();
    assert_eq!(limits, [120, 120, 60, 60, 120, 120, 180, 180]);

    for (mistake, message) in [
        ("NAME a COMMAND true", "either VALIDATE"),
        ("NAME a BUBBLES", "give a COMMAND"),
        ("NAME a b COMMAND true BUBBLES", "unexpected argument 'b'"),
        ("NAME a COMMAND true BUBBLES MIN_ROCM seven", "is not a version"),
    ] {
        let error = crate::commands::fail(&mut Project::configure(
            &bench,
            &format!("gfxprof_add_test({mistake})"),
        ));
        assert!(error.contains(message), "{error}");
    }
}
