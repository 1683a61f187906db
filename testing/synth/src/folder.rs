//! The folder that a generator fills.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

/// Refuses a folder with files, which may be a recording.
pub fn create_empty(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    ensure!(fs::read_dir(folder)?.next().is_none(), "the folder is not empty");
    Ok(())
}

/// Checks that a bundled example holds the generated files, and a README.
#[cfg(test)]
pub fn assert_is_example(generated: &Path, name: &str) {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name);
    let count = |folder: &Path| fs::read_dir(folder).unwrap().count();
    assert_eq!(count(generated) + 1, count(&example), "all but the README is generated");
    for file in fs::read_dir(generated).unwrap().map(Result::unwrap) {
        let name = file.file_name();
        let same = fs::read(file.path()).unwrap() == fs::read(example.join(&name)).unwrap();
        assert!(same, "{name:?} is stale: the example's README says how to renew it");
    }
}
