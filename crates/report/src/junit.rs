//! The outcomes of checks, and JUnit XML for the CI systems that show them.

use std::io::{self, Write};

use gfxprof_base::printable;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Passed,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Status,
    pub message: String,
}

#[derive(Clone, Debug)]
pub struct Suite {
    pub name: String,
    pub checks: Vec<Check>,
}

impl Status {
    pub fn label(self) -> &'static str {
        ["passed", "failed", "skipped"][self as usize]
    }
}

impl Check {
    pub fn new(name: impl Into<String>, passed: bool, message: impl Into<String>) -> Self {
        let status = if passed { Status::Passed } else { Status::Failed };
        Self { name: name.into(), status, message: message.into() }
    }

    pub fn skipped(name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { status: Status::Skipped, ..Self::new(name, true, reason) }
    }
}

pub fn write_junit(out: &mut impl Write, suites: &[Suite]) -> io::Result<()> {
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(out, "<testsuites {}>", totals(suites))?;
    for suite in suites {
        let class = escape(&suite.name);
        writeln!(out, r#"  <testsuite name="{class}" {}>"#, totals(std::slice::from_ref(suite)))?;
        for check in &suite.checks {
            let (name, text) = (escape(&check.name), escape(&check.message));
            let outcome = match check.status {
                Status::Passed => format!("<system-out>{text}</system-out>"),
                Status::Failed => format!(r#"<failure message="{text}">{text}</failure>"#),
                Status::Skipped => format!(r#"<skipped message="{text}"/>"#),
            };
            writeln!(
                out,
                r#"    <testcase classname="{class}" name="{name}">{outcome}</testcase>"#
            )?;
        }
        writeln!(out, "  </testsuite>")?;
    }
    writeln!(out, "</testsuites>")
}

fn totals(suites: &[Suite]) -> String {
    let checks = || suites.iter().flat_map(|suite| &suite.checks);
    let [failed, skipped] = [Status::Failed, Status::Skipped]
        .map(|status| checks().filter(|check| check.status == status).count());
    format!(r#"tests="{}" failures="{failed}" errors="0" skipped="{skipped}""#, checks().count())
}

/// XML has no way to write most control characters, nor U+FFFE and U+FFFF.
fn escape(text: &str) -> String {
    let text = printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outcomes_are_counted_and_text_stays_text() {
        let checks = vec![
            Check::new("a", true, "fine"),
            Check::new("k<\"&\">", false, "\x1b]]>"),
            Check::skipped("c", "why"),
        ];
        let mut out = Vec::new();
        write_junit(&mut out, &[Suite { name: "s".into(), checks }]).unwrap();
        let xml = String::from_utf8(out).unwrap();
        for part in [
            r#"<testsuite name="s" tests="3" failures="1" errors="0" skipped="1">"#,
            r#"name="k&lt;&quot;&amp;&quot;&gt;"><failure message="\u{1b}]]&gt;">"#,
            r#"<skipped message="why"/>"#,
        ] {
            assert!(xml.contains(part), "{xml}");
        }
    }
}
