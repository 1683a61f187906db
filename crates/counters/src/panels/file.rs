//! Finds panel files and reads their YAML, with every value as text.

use std::path::{Path, PathBuf};

use gfxprof_base::{InputError, read_text};
use indexmap::IndexMap;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_saphyr::{DuplicateKeyPolicy, Spanned};

/// A mapping of texts, any of which may be null.
pub(super) type Texts = IndexMap<String, Option<String>>;

#[derive(Deserialize)]
pub(super) struct PanelFile {
    #[serde(rename = "Panel Config")]
    pub panel: Panel,
}

#[derive(Deserialize)]
pub(super) struct Panel {
    /// The block number times 100.
    #[serde(deserialize_with = "decimal")]
    pub id: u32,
    pub title: Option<String>,
    pub alias: Option<String>,
    pub metrics_description: Option<Texts>,
    /// Each entry maps its kind, such as `metric_table`, to the table.
    #[serde(rename = "data source")]
    pub sources: Vec<IndexMap<String, Spanned<Source>>>,
}

#[derive(Deserialize)]
pub(super) struct Source {
    /// The panel's id plus the table number.
    #[serde(deserialize_with = "decimal")]
    pub id: u32,
    pub title: Option<String>,
    pub header: Option<Texts>,
    pub metric: Option<IndexMap<String, Spanned<Texts>>>,
}

/// Ids are often padded, as in `001`, which YAML does not read as a decimal number.
fn decimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    let text = String::deserialize(deserializer)?;
    text.parse().map_err(|_| D::Error::custom(format!("the id {text:?} is not a whole number")))
}

/// The files of one architecture.
pub(super) struct Files {
    pub panels: Vec<PathBuf>,
    /// Named formulas, which rocprof-compute calls collectables.
    pub terms: Vec<PathBuf>,
}

pub(super) fn find(config_dir: &Path, arch: &str) -> Result<Files, InputError> {
    let entries = list(config_dir)?;
    let folders: Vec<_> =
        entries.iter().filter(|path| path.is_dir() && name(path).starts_with("gfx")).collect();
    let exact = folders.iter().find(|path| name(path) == arch);
    // gfx115x serves gfx1150 to gfx1153.
    let is_family = |path: &&&PathBuf| {
        name(path)
            .strip_suffix('x')
            .is_some_and(|stem| arch.len() == stem.len() + 1 && arch.starts_with(stem))
    };
    let folder = match exact.or_else(|| folders.iter().find(is_family)) {
        Some(folder) => folder.as_path(),
        None if folders.is_empty() => config_dir,
        None => {
            let present = folders.iter().map(|path| name(path)).collect::<Vec<_>>().join(", ");
            let wanted = if arch.is_empty() { "an unknown GPU" } else { arch };
            return Err(InputError::new(
                config_dir,
                format!("there are no panels for {wanted}, only for {present}"),
            ));
        }
    };
    let is_yaml = |path: &PathBuf| {
        let name = name(path);
        !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))
    };
    let (mut terms, panels): (Vec<_>, _) = list(folder)?
        .into_iter()
        .filter(is_yaml)
        .partition(|path| name(path).starts_with("collectables."));
    let shared =
        config_dir.join("collectables").join(format!("{}_collectables.yaml", name(folder)));
    terms.extend(shared.is_file().then_some(shared));
    Ok(Files { panels, terms })
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn list(folder: &Path) -> Result<Vec<PathBuf>, InputError> {
    let entries =
        folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<_> = entries.map_err(|error| InputError::new(folder, error))?;
    paths.sort();
    Ok(paths)
}

/// The parser's own budget bounds nesting and the expansion of aliases.
pub(super) fn read<T: DeserializeOwned>(path: &Path) -> Result<T, InputError> {
    // A pipe in the folder would wait for a writer for ever.
    if path.exists() && !path.is_file() {
        return Err(InputError::new(path, "is not a regular file"));
    }
    // A repeated key replaces the earlier one, as it does for rocprof-compute.
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins, with_snippet: false };
    serde_saphyr::from_str_with_options(&read_text(path)?, options)
        .map_err(|error| InputError::new(path, error))
}
