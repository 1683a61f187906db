//! Lists the folders under `families/` for embedding, so that a new family needs no line of Rust.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FILES: [&str; 7] =
    ["family", "hardware", "events", "terms", "sets", "diagnosis", "memory_chart"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=families");
    let mut list = String::new();
    for folder in entries(Path::new("families"))?.iter().filter(|path| path.is_dir()) {
        let files =
            FILES.map(|name| format!("{name}: {}", embed(&folder.join(format!("{name}.toml")))));
        let mut blocks = entries(&folder.join("blocks"))?;
        blocks.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
        let blocks: Vec<String> = blocks.iter().map(|path| embed(path)).collect();
        list +=
            &format!("FamilyFiles {{ {}, blocks: &[{}] }},\n", files.join(", "), blocks.join(", "));
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("families.rs"), format!("&[{list}]"))
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn embed(path: &Path) -> String {
    let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))");
    format!("DataFile {{ path: {path:?}, text: {text} }}")
}
