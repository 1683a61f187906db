//! Kernel names, and the filters that every command shares.

mod aliases;
mod duration;
mod ids;
mod name;
mod pattern;
mod shorten;

pub use aliases::Aliases;
pub use duration::parse_duration;
pub use ids::IdSet;
pub use name::{KernelName, demangle, symbol_stem};
pub use pattern::{KernelPattern, nearest};

/// A filter that is malformed, or that asks for something that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SelectError {
    message: String,
}

impl SelectError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}

/// Filters that intersect. The default keeps everything.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// A kernel is kept when any of these matches it.
    pub kernels: Vec<KernelPattern>,
    pub dispatches: Option<IdSet>,
    /// Counts each kernel's own launches from 1.
    pub iterations: Option<IdSet>,
    pub gpus: Option<IdSet>,
}

impl Selection {
    pub fn is_empty(&self) -> bool {
        self.kernels.is_empty()
            && [&self.dispatches, &self.iterations, &self.gpus].iter().all(|ids| ids.is_none())
    }

    /// Whether each kernel is kept. Every pattern must match at least one.
    pub fn choose_kernels(&self, ranked: &[KernelName]) -> Result<Vec<bool>, SelectError> {
        let mut kept = vec![self.kernels.is_empty(); ranked.len()];
        for pattern in &self.kernels {
            for rank in pattern.ranks(ranked)? {
                kept[rank] = true;
            }
        }
        Ok(kept)
    }
}

/// The filters in words, such as `kernel 1; dispatch >=21`. Empty when there are none.
impl std::fmt::Display for Selection {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kernels: Vec<String> = self.kernels.iter().map(ToString::to_string).collect();
        let kernels = (!kernels.is_empty()).then(|| format!("kernel {}", kernels.join(" or ")));
        let ids =
            [("dispatch", &self.dispatches), ("iteration", &self.iterations), ("GPU", &self.gpus)]
                .into_iter()
                .filter_map(|(noun, ids)| Some(format!("{noun} {}", ids.as_ref()?)));
        out.write_str(&kernels.into_iter().chain(ids).collect::<Vec<_>>().join("; "))
    }
}
