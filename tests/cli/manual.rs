//! Runs the docs' commands on the examples and the stand-in ROCm, and follows their links.
//! `GFXPROF_INSTALLED` names a program to run in place of the one just built.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use gfxprof_doubles::{FakeRocm, Release};
use tempfile::TempDir;

use crate::pages::{self, ROOT};
use crate::support::EXAMPLE;

/// Makes the files that the pages speak of.
const SETUP: &str = r#"
set -e
mkdir -p workloads/app out ranks rules my-panels
cp -R "$ROOT/examples" .
for name in DIR BEFORE AFTER MI200 MI300X workloads/app/MI300X; do
    ln -s "$PWD/examples/synthetic-mi300x" $name
done
gfxprof convert -i examples/synthetic-trace -f rocpd -d . -o out
for name in before after rocpd known-good ranks/0 ranks/1; do cp out_results.db $name.db; done
for rank in 0 1 2 3 4 5 6 7; do
    mkdir -p job/$rank solver/$rank tuned/$rank
    cp out_results.db job/$rank
    for name in solver tuned; do cp DIR/*.csv $name/$rank; done
done
cp examples/synthetic-trace/*.csv out_results.db out
gfxprof convert -i examples/synthetic-trace --end 50% -f csv -d runs/prefill
gfxprof convert -i examples/synthetic-trace --start 60% -f csv -d runs/decode

gfxprof validate --print-rules -r builtin:default | tee rules/mine.json > my-rules.json
printf '#!/bin/sh\nsleep 0.2\nexec "$ROCM_PATH/bin/app"\n' | tee app > bin/python
chmod +x app bin/python
"#;

/// Lines that need a launcher, a network, a GPU or a lost recording are only parsed, by the binary's own tests.
fn can_run(line: &str) -> bool {
    let starts_well = ["gfxprof ", "mkdir "].iter().any(|start| line.starts_with(start));
    starts_well && !["--bench-only", "/gfxprof-trace-"].iter().any(|part| line.contains(part))
}

struct Reader {
    home: TempDir,
    rocm: FakeRocm,
}

impl Reader {
    fn new(page: &str) -> Self {
        let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
        let reader = Self { home: tempfile::tempdir().unwrap(), rocm };
        let home = reader.home.path();
        let program = env::var("GFXPROF_INSTALLED").unwrap_or(env!("CARGO_BIN_EXE_gfxprof").into());
        fs::create_dir(home.join("bin")).unwrap();
        symlink(program, home.join("bin/gfxprof")).unwrap();
        reader.run(SETUP).unwrap();
        fs::write(home.join("my-panels/mine.yaml"), pages::blocks(page, "yaml").concat()).unwrap();
        reader
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.arg("-c").arg(format!("PATH=$HOME/bin:$PATH\n{script}")).current_dir(&self.home);
        shell.envs(self.rocm.variables()).env("HOME", self.home.path()).env("ROOT", ROOT);
        shell.env("COLUMNS", "120");
        shell
    }

    /// Returns standard output.
    fn run(&self, line: &str) -> Result<String, String> {
        if line.starts_with("gfxprof view") && !line.contains(" -o ") || line.contains(" --gui") {
            return self.browse(line);
        }
        let output = self.shell(line).output().unwrap();
        // The pages' checks are written for other programs than the example's.
        let is_check = line.starts_with("gfxprof validate") || line.starts_with("gfxprof bubbles");
        if output.status.success() || is_check && output.status.code() == Some(65) {
            return Ok(String::from_utf8(output.stdout).unwrap());
        }
        Err(format!("{line}\n{}", String::from_utf8_lossy(&output.stderr)))
    }

    fn browse(&self, line: &str) -> Result<String, String> {
        let mut shell = self.shell(&format!("exec {line}"));
        let mut server = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(server.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let answer = fetch(url.trim());
        self.shell(&format!("kill {}", server.id())).output().unwrap();
        let said = server.wait_with_output().unwrap().stderr;
        let page = answer.filter(|answer| answer.contains("<title>"));
        page.ok_or(format!("{line}\n{}", String::from_utf8_lossy(&said)))
    }
}

fn fetch(url: &str) -> Option<String> {
    let (host, path) = url.strip_prefix("http://")?.split_once('/')?;
    let (mut stream, mut answer) = (TcpStream::connect(host).ok()?, String::new());
    write!(stream, "GET /{path} HTTP/1.0\r\nHost: {host}\r\n\r\n").ok()?;
    stream.read_to_string(&mut answer).ok().map(|_| answer)
}

#[test]
fn the_commands_of_each_page_run_in_order() {
    let mut faults = Vec::new();
    for (path, text) in pages::all() {
        let lines: Vec<_> = pages::commands(&text).into_iter().filter(|it| can_run(it)).collect();
        if lines.is_empty() {
            continue;
        }
        let (reader, mut printed) = (Reader::new(&text), String::new());
        for line in lines {
            match reader.run(&line) {
                Ok(output) => printed += &output,
                Err(fault) => faults.push(format!("{}: {fault}", path.display())),
            }
        }
        if path.ends_with("tutorial.md") {
            for shown in pages::blocks(&text, "text") {
                assert!(printed.contains(shown), "no command prints:\n{shown}\n{faults:?}");
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_binary_carries_its_version_charts_manual_and_completions() {
    let reader = Reader::new("");
    let run = |script| reader.run(script).unwrap();
    assert_eq!(run("gfxprof --version"), format!("gfxprof {}\n", env!("CARGO_PKG_VERSION")));
    assert!(run("gfxprof view DIR -o page.html && cat page.html").contains("Apache ECharts"));
    let page = run("gfxprof manpages man && cat man/gfxprof-analyze.1");
    assert!(
        page.contains(r"\-\-per\-kernel") && page.contains(".SH EXAMPLES\n.nf\ngfxprof analyze")
    );
    let script = run("gfxprof completions bash");
    assert!(
        script.contains("--per-kernel") && !script.contains(gfxprof_collect::ceilings::SUBCOMMAND)
    );
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    fs::read_to_string(page).unwrap().lines().filter(|it| it.starts_with('#')).map(anchor).collect()
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let mut faults = Vec::new();
    for (page, text) in pages::all() {
        let name = page.strip_prefix(ROOT).unwrap().display();
        if !page.ends_with("README.md") && !readme.contains(&format!("]({name})")) {
            faults.push(format!("the README does not list {name}"));
        }
        let prose: String = text.split('`').step_by(2).collect();
        let links = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).contains(&anchor.into())
            {
                faults.push(format!("{name} has a broken link to {link}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
