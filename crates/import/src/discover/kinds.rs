//! Which format a file is in. Its content decides; its name only says whether it is worth a look.

use std::path::Path;

use gfxprof_base::{InputError, inputs};

use super::names::extension;
use crate::events::{csv, head, json, perfetto};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Database,
    Json,
    /// What rocprof v1 prints of its database.
    RocprofJson,
    Perfetto,
    Csv,
    Recording,
}

impl Format {
    /// Of a file that the user named.
    pub fn by_content(path: &Path) -> Result<Self, InputError> {
        let (head, extension) = (head(path)?, extension(path));
        if perfetto::is_trace(&head) {
            return Ok(Self::Perfetto);
        }
        let cause = match head
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&head)
            .trim_ascii_start()
        {
            [] => "the file is empty",
            bytes if bytes.starts_with(b"SQLite format 3") => return Ok(Self::Database),
            bytes if bytes.starts_with(gfxprof_record::MAGIC) => return Ok(Self::Recording),
            [b'{' | b'[', ..] => return Ok(Self::Json),
            _ if is_perfetto(path) => "not a Perfetto trace",
            bytes if bytes.contains(&0) => {
                "not a trace: expected a rocpd or .rpd database, a rocprof CSV file, a JSON trace or a Perfetto trace"
            }
            _ if matches!(extension.as_str(), "db" | "rpd") => "not an SQLite database",
            _ => return Ok(Self::Csv),
        };
        Err(InputError::new(path, cause))
    }

    pub fn by_name(path: &Path) -> Option<Self> {
        match extension(path).as_str() {
            "db" | "rpd" | "sqlite" | "sqlite3" => Some(Self::Database),
            "json" => Some(Self::Json),
            "csv" => Some(Self::Csv),
            _ if is_perfetto(path) => Some(Self::Perfetto),
            gfxprof_record::EXTENSION => Some(Self::Recording),
            _ => None,
        }
    }

    /// Whether a file that was found in a folder, and is named for this format, is a recording.
    ///
    /// A damaged file under a recording's name counts as one, so that reading it says what is wrong.
    pub fn recognises(self, path: &Path) -> bool {
        inputs::sniffing(|| self.is_recording(path))
    }

    fn is_recording(self, path: &Path) -> bool {
        match self {
            Self::Csv => {
                csv::set_prefix(path).is_some() || csv::is_trace(path) || is_of_rocprof(path)
            }
            // rocprofv3's settings have the same top key as its results.
            Self::Json if is_rocprofv3_settings(path) => false,
            Self::Json | Self::RocprofJson => {
                let name = path.to_string_lossy();
                let endings = ["_results.json", ".trace.json"];
                endings.iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
                    && head(path).is_ok_and(|head| head.trim_ascii().is_empty())
                    || head(path).map_or(true, |head| {
                        json::is_trace(&head) || json::rocprof::is_trace(&head)
                    })
            }
            Self::Perfetto => head(path).map_or(true, |head| perfetto::is_trace(&head)),
            Self::Database | Self::Recording => true,
        }
    }
}

/// rocprof v1's results have no times unless they were asked for, and then only their first columns tell.
fn is_of_rocprof(path: &Path) -> bool {
    let starts: [&[u8]; 2] = [b"Index,KernelName,", br#""Index","KernelName","#];
    head(path).is_ok_and(|head| starts.iter().any(|start| head.starts_with(start)))
}

fn is_perfetto(path: &Path) -> bool {
    matches!(extension(path).as_str(), "pftrace" | "proto" | "perfetto-trace")
}

fn is_rocprofv3_settings(path: &Path) -> bool {
    path.to_string_lossy().ends_with("_config.json")
}

/// Whether a profiler writes such a file beside the ones that are read. It cannot be made again from them.
pub fn accompanies_a_recording(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let names = [
        "sysinfo.csv",
        "roofline.csv",
        "timestamps.csv",
        "passes.json",
        "profiling_config.yaml",
        "index.yaml",
    ];
    names.contains(&name.trim_end_matches(".gz"))
        || is_rocprofv3_settings(path)
        || csv::is_unread(path)
        || ["-wal", "-journal", ".att"].iter().any(|ending| name.ends_with(ending))
        || path.parent().is_some_and(|folder| folder.ends_with("perfmon"))
}
