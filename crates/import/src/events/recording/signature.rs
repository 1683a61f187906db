//! A call's name and arguments, from `hipFree(void* ptr)` and the words that were recorded.

use gfxprof_model::{Batch, Dictionary, Name};

#[derive(Clone, Copy)]
enum Shape {
    Address,
    Dimensions,
    Signed,
    Unsigned,
}

pub(super) struct Signature {
    pub name: Name,
    /// Each one's name, type and shape.
    parameters: Vec<(Name, Name, Shape)>,
}

impl Signature {
    pub fn parse(text: &str, dictionary: &Dictionary) -> Self {
        let (name, parameters) = text.trim_end_matches(')').split_once('(').unwrap_or((text, ""));
        let parameter = |text: &str| {
            let (kind, name) = text.trim().rsplit_once(' ')?;
            let shape = match kind {
                "dim3" => Shape::Dimensions,
                "int" => Shape::Signed,
                _ if kind.ends_with('*') || kind.starts_with("hip") && kind.ends_with("_t") => {
                    Shape::Address
                }
                _ => Shape::Unsigned,
            };
            Some((dictionary.name(name), dictionary.name(kind), shape))
        };
        Self {
            name: dictionary.name(name),
            parameters: parameters.split(',').filter_map(parameter).collect(),
        }
    }

    /// Adds them to the batch's last region.
    pub fn push_arguments(&self, values: &[u8], batch: &mut Batch) -> Option<()> {
        let mut words = values.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        for (position, &(name, kind, shape)) in (0..).zip(&self.parameters) {
            let word = words.next()?;
            let value = match shape {
                Shape::Address => format!("{word:#x}"),
                Shape::Dimensions => {
                    format!("{{x={}, y={}, z={}}}", word as u32, word >> 32, words.next()? as u32)
                }
                Shape::Signed => (word as i32).to_string(),
                Shape::Unsigned => word.to_string(),
            };
            batch.push_argument(position, name, kind, &value);
        }
        Some(())
    }
}
