//! `.rpdb` packages: a folder whose `index.yaml` lists databases.

use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, natural_key, read_text};
use glob::{Pattern, glob};
use serde_json::Value;

use super::Fault;

/// The databases of a package, given its folder or its index; `None` if `path` is not one.
pub fn package_files(path: &Path) -> Result<Option<Vec<PathBuf>>, InputError> {
    let index = if path.is_dir() { path.join("index.yaml") } else { path.to_owned() };
    let ends_in = |path: &Path, ending| path.extension().is_some_and(|found| found == ending);
    if !index.is_file() || !(ends_in(&index, "yaml") || ends_in(&index, "yml")) {
        return Ok(None);
    }
    let text = read_text(&index)?;
    if path.is_dir() && !ends_in(path, "rpdb") && !text.contains("rocpd") {
        return Ok(None);
    }
    listed(&index, &text).map(Some).map_err(|fault| InputError::new(&index, fault))
}

fn listed(index: &Path, text: &str) -> Result<Vec<PathBuf>, Fault> {
    let refuse = |cause: &str| Fault::Content(format!("not the index of a rocpd package: {cause}"));
    let document: Value =
        serde_saphyr::from_str(text).map_err(|error| refuse(&error.to_string()))?;
    let package = &document["rocprofiler-sdk"]["rocpd"];
    let entries = match &package["files"] {
        Value::Null => return Err(refuse("it has no rocprofiler-sdk > rocpd > files")),
        Value::Array(entries) => &entries[..],
        entry => std::slice::from_ref(entry),
    };
    let index = std::path::absolute(index)?;
    let home = index.parent().unwrap_or(&index);
    // A package that was moved may still state where it was made.
    let stated = package["path"].as_str().map(|path| home.join(path));
    let folder = stated.filter(|folder| folder.is_dir()).unwrap_or_else(|| home.to_owned());
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.as_str().ok_or_else(|| refuse("an entry of files is not a path"))?;
        let found = expand(&folder, Path::new(entry));
        if found.is_empty() {
            return Err(Fault::Content(format!("lists {entry}, and there is no such file")));
        }
        files.extend(found);
    }
    Ok(files)
}

/// The files that `pattern` names from `folder`, with `*`, `?` and `[]` in any of its parts.
fn expand(folder: &Path, pattern: &Path) -> Vec<PathBuf> {
    if folder.join(pattern).is_file() {
        return vec![folder.join(pattern).components().collect()];
    }
    let folder = folder.components().collect::<PathBuf>();
    let pattern = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let mut paths =
        Vec::from_iter(glob(&pattern.to_string_lossy()).into_iter().flatten().flatten());
    paths.retain(|path| path.is_file());
    paths.sort_by_cached_key(|path| natural_key(path));
    paths
}
