//! The placeholders of output paths, as rocprofv3 and rocprof-compute spell them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use crate::probe::host;
use crate::ranks::Rank;
use crate::sysfs::read;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%(?:env|ENV)\{(?<a>\w+)\}%|(?:\$env|\$ENV|%q)\{(?<b>\w+)\}|%(?<c>\w+)%|\{(?<d>\w+)\}|%(?<e>[hpjrs])")
        .expect("the pattern is valid")
});

const SHORT_FORMS: [(&str, &str); 5] =
    [("h", "hostname"), ("p", "pid"), ("j", "job"), ("r", "rank"), ("s", "size")];

#[derive(Clone, Debug)]
pub struct Placeholders(Vec<(String, String)>);

impl Placeholders {
    /// Those of this process, which is about to run `command`.
    pub fn new(rank: Option<Rank>, command: &[OsString]) -> Self {
        let pid = std::process::id();
        let words: Vec<String> =
            command.iter().map(|word| word.to_string_lossy().replace('/', "_")).collect();
        let tag = command
            .first()
            .and_then(|program| Path::new(program).file_name())
            .unwrap_or_default()
            .to_string_lossy();
        let arguments = words.get(1..).unwrap_or_default().join("_");
        let parent = std::os::unix::process::parent_id();
        let siblings = read(format!("/proc/{parent}/task/{parent}/children")).unwrap_or_default();
        let [date, time] = local_time();
        let known = Self(Vec::new())
            .with("hostname", host::name().unwrap_or_default())
            .with("pid", pid)
            .with("ppid", parent)
            .with("pgid", stat_field(5))
            .with("psid", stat_field(6))
            .with("psize", siblings.split_whitespace().count().max(1))
            .with("launch_date", date)
            .with("launch_time", time)
            .with("job", std::env::var("SLURM_JOB_ID").unwrap_or("0".into()))
            .with("rank", rank.map_or(0, |rank| rank.index))
            .with("size", rank.map_or(1, |rank| rank.size))
            .with("nid", rank.map_or(pid, |rank| rank.index))
            .with("cwd", std::env::current_dir().unwrap_or_default().display())
            .with("argv", words.join("_"))
            .with("argt", format!("{tag}_{arguments}").trim_end_matches('_'))
            .with("args", arguments)
            .with("tag", tag);
        words
            .iter()
            .enumerate()
            .fold(known, |known, (index, word)| known.with(&format!("arg{index}"), word))
    }

    /// Adds a key, or gives it another value.
    pub fn with(mut self, key: &str, value: impl ToString) -> Self {
        self.0.insert(0, (key.to_owned(), value.to_string()));
        self
    }

    /// Text that only looks like a placeholder stays. An unset variable is an error, since it would move the output.
    pub fn expand(&self, template: &str) -> Result<String> {
        let (mut text, mut rest) = (String::new(), template);
        while let Some(found) = PLACEHOLDER.captures(rest) {
            let whole = found.get_match();
            let group = |names: &[&str]| {
                names.iter().find_map(|name| found.name(name)).map(|key| key.as_str())
            };
            let (value, length) = if let Some(name) = group(&["a", "b"]) {
                (
                    std::env::var(name).ok().with_context(|| {
                        format!("{template} needs the variable {name}, which is not set")
                    })?,
                    whole.len(),
                )
            } else if let Some(value) = group(&["c", "d"]).and_then(|key| self.value(key)) {
                (value.to_owned(), whole.len())
            } else if let Some(value) = self.short(whole.as_str()) {
                (value.to_owned(), 2)
            } else {
                (whole.as_str()[..1].to_owned(), 1)
            };
            text.extend([&rest[..whole.start()], &value]);
            rest = &rest[whole.start() + length..];
        }
        Ok(text + rest)
    }

    fn value(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value.as_str())
    }

    /// `%h_%p` starts like the unknown key `%h_%`, so short forms are tried last.
    fn short(&self, text: &str) -> Option<&str> {
        let after = text.strip_prefix('%')?;
        self.value(SHORT_FORMS.iter().find(|(letter, _)| after.starts_with(letter))?.1)
    }

    /// Whether the template gives each rank a path of its own, which the other ranks can work out.
    pub fn names_the_rank(&self, template: &str) -> Result<bool> {
        let as_rank = |index| self.clone().with_rank(index).expand(template);
        Ok(as_rank(0)? != as_rank(1)?)
    }

    pub fn with_rank(self, index: impl ToString) -> Self {
        let index = index.to_string();
        self.with("rank", &index).with("nid", index)
    }
}

/// A field of this process's, numbered as in proc_pid_stat(5).
fn stat_field(number: usize) -> String {
    let stat = read("/proc/self/stat").unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    after_name.split_whitespace().nth(number - 3).unwrap_or("0").into()
}

/// Such as `2025-08-31` and `2025-08-31_14.05`.
#[allow(unsafe_code)]
fn local_time() -> [String; 2] {
    // SAFETY: a `tm` of zeros is valid, `time` accepts a null pointer, and the other pointers are to locals.
    let now = unsafe {
        let mut now: libc::tm = std::mem::zeroed();
        libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut now);
        now
    };
    let date = format!("{}-{:02}-{:02}", now.tm_year + 1900, now.tm_mon + 1, now.tm_mday);
    [date.clone(), format!("{date}_{:02}.{:02}", now.tm_hour, now.tm_min)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_expands_once() {
        let command = ["/bin/app".into(), "%rank%".into()];
        let known =
            Placeholders::new(Some(Rank { index: 3, size: 4 }), &command).with("hostname", "n1");
        let expand = |template| known.expand(template).unwrap();
        assert_eq!(expand("%hostname%/{rank}/%r_%s/%tag%/{arg1}"), "n1/3/3_4/app/%rank%");
        assert_eq!(expand("100%/{other}/%x%"), "100%/{other}/%x%");
        assert_eq!(expand("%env{CARGO_PKG_NAME}%"), expand("$ENV{CARGO_PKG_NAME}"));
        assert!(
            known.expand("%env{GFXPROF_NEVER_SET}%").unwrap_err().to_string().contains("not set")
        );
        assert!(
            known.names_the_rank("out/%r").unwrap() && !known.names_the_rank("out/%h").unwrap()
        );
    }
}
