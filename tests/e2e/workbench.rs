//! A scratch folder in which to build small programs, trace them and read their databases.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rusqlite::Connection;
use tempfile::TempDir;

use crate::commands::{GFXPROF, succeed};

pub const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/e2e/programs");

pub struct Workbench(TempDir);

impl Workbench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, file: &str, text: &str) {
        let file = self.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    /// `options` are separated by spaces. Libraries built here are found when linking and running.
    pub fn compile(&self, compiler: &str, source: &str, output: &str, options: &str) -> PathBuf {
        let mut command = Command::new(compiler);
        command
            .current_dir(self.path())
            .env("TMPDIR", self.path())
            .arg(Path::new(PROGRAMS).join(source));
        command.args(["-O1", "-pthread", "-L.", "-Wl,-rpath,$ORIGIN", "-o", output]);
        succeed(command.args(options.split_whitespace()));
        self.path().join(output)
    }

    pub fn roctx_library(&self) -> PathBuf {
        self.compile("cc", "roctx_library.c", "libroctx64.so", "-shared -fPIC")
    }

    /// Adds a synthetic GPU with sensors, and returns the variables that point to it.
    pub fn gpu(&self, target_version: u32) -> [(&'static str, PathBuf); 2] {
        let nodes = "sys/class/kfd/kfd/topology/nodes";
        self.write(&format!("{nodes}/0/properties"), "cpu_cores_count 2\nsimd_count 0\n");
        let gpu = format!(
            "simd_count 416\nsimd_per_cu 4\ngfx_target_version {target_version}\ndrm_render_minor 128\n"
        );
        self.write(&format!("{nodes}/1/properties"), &gpu);
        self.write("dev/kfd", "");
        self.write("dev/dri/renderD128", "");
        for (file, value) in [
            ("vendor", "0x1002"),
            ("gpu_busy_percent", "80"),
            ("mem_busy_percent", "30"),
            ("vcn_busy_percent", "5"),
            ("mem_info_vram_used", "1073741824"),
            ("hwmon/hwmon0/temp1_input", "55000"),
            ("hwmon/hwmon0/power1_average", "210000000"),
        ] {
            self.write(&format!("sys/class/drm/renderD128/device/{file}"), value);
        }
        [("GFXPROF_SYSFS", self.path().join("sys")), ("GFXPROF_DEV", self.path().join("dev"))]
    }

    /// `gfxprof` is that program, with its environment.
    pub fn trace(
        &self,
        gfxprof: &mut Command,
        flags: &str,
        program: &Path,
        arguments: &[&str],
    ) -> Traced {
        let folder = tempfile::tempdir_in(self.path()).unwrap().keep();
        gfxprof.arg("trace").args(flags.split(' ')).args(["-o", "%pid%", "-d"]).arg(&folder);
        let output = gfxprof.arg("--").arg(program).args(arguments).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(output.status.success(), "{}\n{stderr}", output.status);
        let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        Traced { stdout, stderr, files: files.collect() }
    }
}

pub struct Traced {
    pub stdout: String,
    pub stderr: String,
    pub files: Vec<PathBuf>,
}

impl Traced {
    pub fn database(&self) -> &Path {
        assert_eq!(self.files.len(), 1, "{:?}\n{}", self.files, self.stderr);
        &self.files[0]
    }

    /// The query's only column, as text.
    pub fn column(&self, query: &str) -> Vec<String> {
        let connection = Connection::open(self.database()).unwrap();
        let query = format!("WITH found(cell) AS ({query}) SELECT CAST(cell AS TEXT) FROM found");
        let mut statement = connection.prepare(&query).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// Checks that every rule passes, and that none is skipped.
    pub fn validate(&self, sets: &[&str]) {
        let unmet = self.unmet_rules(sets);
        assert!(unmet.is_empty(), "{unmet:#?}\n{}", self.stderr);
    }

    /// Those that failed or were skipped.
    pub fn unmet_rules(&self, sets: &[&str]) -> Vec<serde_json::Value> {
        let mut command = Command::new(GFXPROF);
        command.args(["validate", "-f", "json", "-db"]).arg(self.database()).arg("-r");
        let output =
            command.args(sets.iter().map(|set| format!("builtin:{set}"))).output().unwrap();
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let mut checks = report["checks"].as_array().unwrap().clone();
        assert!(!checks.is_empty());
        checks.retain(|check| check["status"] != "passed");
        assert!(output.status.success() || !checks.is_empty(), "{report}");
        checks
    }
}
