//! What the text at the two ends of a JSON trace says. Only the list of events is long, so every other key is near an end.

use std::path::Path;

use gfxprof_model::Process;
use memchr::memmem;
use serde::de::DeserializeOwned;

use crate::events::Preview;
use crate::events::ends::{head, tail};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    Rocprofv3,
    PyTorch,
    Gfxprof,
}

impl Writer {
    pub fn of(path: &Path) -> Option<Self> {
        Some(Self::by_head(&head(path).ok()?))
    }

    fn by_head(head: &[u8]) -> Self {
        let has = |text: &str| memmem::find(head, text.as_bytes()).is_some();
        if has("\"rocprofiler-sdk-tool\"") {
            Self::Rocprofv3
        } else if has(r#""name":"trace_writer""#) {
            Self::Gfxprof
        } else {
            Self::PyTorch
        }
    }
}

/// The text after each occurrence of a key and its colon.
fn after<'a>(text: &'a [u8], key: &str) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let quoted = format!("\"{key}\"");
    let ends = Vec::from_iter(memmem::find_iter(text, &quoted).map(|start| start + quoted.len()));
    ends.into_iter().filter_map(|end| text[end..].trim_ascii_start().strip_prefix(b":"))
}

fn first_value<T: DeserializeOwned>(text: &[u8]) -> Option<T> {
    serde_json::Deserializer::from_slice(text).into_iter().next()?.ok()
}

fn value<T: DeserializeOwned>(text: &[u8], key: &str) -> Option<T> {
    first_value(after(text, key).next()?)
}

pub fn process(path: &Path) -> Option<Process> {
    let head = head(path).ok()?;
    let writer = Writer::by_head(&head);
    if writer == Writer::Rocprofv3 {
        let command = after(&head, "command")
            .next()
            .and_then(|words| first_value(words.trim_ascii_start().strip_prefix(b"[")?));
        return Some(Process {
            host: value(&head, "hostname").unwrap_or_default(),
            pid: value(&head, "pid").unwrap_or(0),
            command: command.unwrap_or_default(),
            span: value(&head, "init_time")
                .zip(value(&head, "fini_time"))
                .filter(|(start, end)| start < end),
            ..Process::default()
        });
    }
    let is_in_head = after(&head, "distributedInfo").next().is_some();
    let text = if is_in_head { head } else { [head, tail(path)?].concat() };
    let job = after(&text, "distributedInfo").next().unwrap_or_default();
    let size = value::<u32>(job, "world_size").map(|size| format!("{size} ranks"));
    Some(Process {
        host: value(&text, "host_name").unwrap_or_default(),
        rank: value(job, "rank"),
        job: value(job, "job").or(size).unwrap_or_default(),
        invocation: value(&text, "invocation")
            .filter(|_| writer == Writer::Gfxprof)
            .unwrap_or_default(),
        ..Process::default()
    })
}

pub fn preview(path: &Path) -> Preview {
    let mut preview = Preview::default();
    let Ok(head) = head(path) else { return preview };
    let writer = Writer::by_head(&head);
    if writer == Writer::Rocprofv3 {
        return preview;
    }
    let text = [head, tail(path).unwrap_or_default()].concat();
    let base: u64 = value(&text, "baseTimeNanoseconds").unwrap_or(0);
    for event in after(&text, "ts") {
        let rest_of_event = &event[..memchr::memchr2(b'{', b'}', event).unwrap_or(event.len())];
        let nanoseconds = |microseconds: f64| (microseconds * 1e3) as u64;
        if let Some(start) = first_value(event).map(nanoseconds).filter(|&start| start > 0) {
            let start = start.saturating_add(base);
            preview.add(
                start,
                start.saturating_add(value(rest_of_event, "dur").map_or(0, nanoseconds)),
            );
        }
    }
    // A GPU's events have its number for a pid.
    let is_on_host = |event: &&[u8]| {
        first_value::<String>(event).is_some_and(|category| {
            ["cpu_op", "cuda_runtime", "python_function", "user_annotation"].contains(&&*category)
        })
    };
    if writer == Writer::PyTorch {
        preview.pid =
            after(&text, "cat").find(is_on_host).and_then(|event| value(event, "pid")).unwrap_or(0);
    }
    preview.reaches_end = preview.span.is_some();
    preview
}
