use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use super::definitions::FOLDER;
use super::recording::Recording;
use crate::Release::{self, *};
use crate::{FakeRocm, variable};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/synthetic-mi300x");

struct Bench(FakeRocm);

impl Bench {
    fn new(release: Release) -> Self {
        Self(FakeRocm::new(release, EXAMPLE))
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    /// The exit code and standard error.
    fn run(&self, words: &str, variables: &[(&str, &str)]) -> (Option<i32>, String) {
        let mut command = Command::new(self.0.rocprofv3());
        command.envs(self.0.variables()).envs(variables.iter().copied()).current_dir(self.0.path());
        command.args(["-o", "run", "--output-format", "csv", "-d", "out"]).args(words.split(' '));
        let output = command.output().unwrap();
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    }

    fn rows(
        &self,
        words: &str,
        variables: &[(&str, &str)],
        file: &str,
    ) -> Vec<BTreeMap<String, String>> {
        let (code, errors) = self.run(words, variables);
        assert_eq!(code, Some(0), "{errors}");
        let file = self.0.path().join(format!("out/{file}.csv"));
        assert!(file.exists(), "{words}: {errors}");
        csv::Reader::from_path(file).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn refusal(&self, words: &str) -> String {
        let (code, errors) = self.run(words, &[]);
        assert_ne!(code, Some(0));
        errors
    }
}

fn recorded(counter: &str) -> String {
    let recording = Recording::read(Path::new(EXAMPLE)).unwrap();
    format!("{:.6}", recording.dispatches[0].value(counter).unwrap())
}

#[test]
fn each_release_has_its_flags_input_files_and_columns() {
    for release in Release::ALL {
        let bench = Bench::new(release);
        bench.write("in.txt", "pmc: SQ_WAVES SQ_NO_SUCH # two\n");
        let rows = bench.rows("-i in.txt -- true", &[], "pmc_1/run_counter_collection");
        assert!(rows.iter().all(|row| row["Counter_Name"] == "SQ_WAVES"));
        assert_eq!(rows[0]["Counter_Value"], recorded("SQ_WAVES"));
        assert_eq!(rows[0].contains_key("Start_Timestamp"), release > V6_2);
        assert_eq!(rows[0]["Agent_Id"], if release == V7_0 { "Agent 1" } else { "1" });

        bench.write("in.yaml", "jobs:\n- pmc: [SQ_WAVES]\n");
        bench.write("none.yaml", "{}");
        for (words, first) in [
            ("-i in.yaml", V6_3),
            ("--kernel-include-regex a", V6_3),
            ("-E none.yaml", V6_4),
            ("-A absolute", V7_0),
        ] {
            let (code, _) = bench.run(&format!("{words} -- true"), &[]);
            assert_eq!(code == Some(0), release >= first, "{release:?} {words}");
        }
    }
}

#[test]
fn accumulators_and_channels_need_definitions_in_the_releases_schema() {
    let (accumulate, select) = (
        "accumulate(SQ_INST_LEVEL_VMEM, HIGH_RES)",
        "select(TCC_HIT,[DIMENSION_XCC=[1], DIMENSION_INSTANCE=[2]])",
    );
    let entry = |release, name: &str, expression: &str| match release {
        V6_2 => format!("<gfx942><metric name=\"{name}\" expr=\"{expression}\"></metric></gfx942>"),
        V7_0 => format!(
            "  - {{name: '{name}', description: x, definitions: \
             [{{architectures: [gfx942], expression: '{expression}'}}]}}\n"
        ),
        _ => format!(
            "'{name}': {{architectures: {{gfx90a/gfx942: {{expression: '{expression}'}}}}}}\n"
        ),
    };
    for release in Release::ALL {
        let bench = Bench::new(release);
        bench.write("a.txt", "pmc: SQ_INST_LEVEL_VMEM_ACCUM");
        bench.write("b.txt", "pmc: TCC_HIT[18]");
        for input in ["a", "b"] {
            assert!(bench.refusal(&format!("-i {input}.txt -- true")).contains("no definition"));
        }

        let file = if release == V6_2 { "derived_counters.xml" } else { "counter_defs.yaml" };
        let file = format!("{FOLDER}/{file}");
        let table = fs::read_to_string(bench.0.path().join(&file)).unwrap()
            + &entry(release, "SQ_INST_LEVEL_VMEM_ACCUM", accumulate)
            + &entry(release, "TCC_HIT[18]", select);
        bench.write(&file, &table);
        let (variables, result) =
            ([("ROCPROFILER_METRICS_PATH", FOLDER)], "pmc_1/run_counter_collection");
        let rows = bench.rows("-i a.txt -- true", &variables, result);
        assert_eq!(rows[0]["Counter_Value"], recorded("SQ_INST_LEVEL_VMEM_ACCUM"));
        if release >= V6_4 {
            let rows = bench.rows(&format!("-i b.txt -E {file} -- true"), &[], result);
            assert_eq!(rows[0]["Counter_Value"], recorded("TCC_HIT[18]"));
        } else {
            assert_eq!(bench.run("-i b.txt -- true", &variables).0, Some(1));
        }
    }
}

#[test]
fn an_overfull_pass_is_refused() {
    let fits = |names: &str| super::slots::check(names.split(' ')).is_ok();
    let full =
        "SQ_A_ACCUM SQ_A SQC_B_ACCUM SQ_C SQ_D SQC_E TCC_A[0] TCC_A[1] TCC_A_sum TCC_B TCC_C TCC_D";
    assert!(fits(full));
    assert!(!fits(&format!("{full} SQC_B")) && !fits(&format!("{full} TCC_E_sum")));
    assert!(Bench::new(V7_0).refusal("--pmc TA_A TA_B TA_C -- true").contains("TA has 2 slots"));
}

#[test]
fn filters_apply_to_counters_and_not_to_the_trace() {
    let bench = Bench::new(V7_0);
    let words = "--pmc SQ_WAVES --kernel-trace --kernel-include-regex tri.d \
                 --kernel-iteration-range [2] -- true";
    let counted = bench.rows(words, &[], "run_counter_collection");
    let traced = bench.rows(words, &[], "run_kernel_trace");
    let second = traced.iter().filter(|row| row["Kernel_Name"].contains("triad")).nth(1).unwrap();
    assert_eq!(counted.len(), 1);
    assert_eq!(counted[0]["Dispatch_Id"], second["Dispatch_Id"]);
}

#[test]
fn runs_are_logged_return_the_programs_status_and_die_on_cue() {
    let bench = Bench::new(V7_0);
    let codes = ["--version", "-- true", "-- true", "-- false"]
        .map(|words| bench.run(words, &[(variable::DIE_AT, "2")]).0);
    assert_eq!(codes, [Some(0), Some(0), None, Some(1)]);
    let programs: Vec<_> = bench.0.runs().into_iter().filter_map(|mut run| run.pop()).collect();
    assert_eq!(programs, ["true", "true", "false"]);
}
