use std::path::Path;

/// A sort key under which `pmc_2` comes before `pmc_10`.
pub fn natural_key(path: &Path) -> Vec<u8> {
    let runs = path
        .as_os_str()
        .as_encoded_bytes()
        .chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.flat_map(|run| {
        let padding = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
        std::iter::repeat_n(b'0', padding).chain(run.iter().copied())
    })
    .collect()
}
