//! A call's name, arguments and result, from its signature and the words that were recorded.

use std::fmt::Write;

use gfxprof_model::{Batch, Dictionary, Name, demangle};
use gfxprof_record::{self as record, Parameter, Shape};

pub(super) struct Signature {
    pub name: Name,
    /// Each one's name, type and shape. The result is the last, if there is one.
    parameters: Vec<(Name, Name, Shape)>,
    has_result: bool,
}

fn type_of(Parameter { kind, is_mangled, .. }: &Parameter) -> String {
    let demangled = || {
        Some(demangle(&format!("_Z1f{kind}"))?.strip_prefix("f(")?.strip_suffix(')')?.to_owned())
    };
    is_mangled.then(demangled).flatten().unwrap_or_else(|| kind.clone())
}

impl Signature {
    pub fn parse(text: &str, dictionary: &Dictionary) -> Self {
        let record::Signature { name, parameters, result } = record::Signature::parse(text);
        let parameters = parameters
            .iter()
            .map(|it| (dictionary.name(&it.name), dictionary.name(&type_of(it)), it.shape));
        let named = |shape| {
            let kind = match shape {
                Shape::Int => "int",
                Shape::Signed => "long",
                _ => "unsigned long",
            };
            (dictionary.name("retval"), dictionary.name(kind), shape)
        };
        Self {
            name: dictionary.name(&name),
            parameters: parameters.chain(result.map(named)).collect(),
            has_result: result.is_some(),
        }
    }

    /// Adds them to the batch's last region. A call that never returned has no result.
    pub fn push_arguments(
        &self,
        values: &[u8],
        has_returned: bool,
        text: &mut String,
        batch: &mut Batch,
    ) -> Option<()> {
        let mut words = values.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        let known = self.parameters.len() - usize::from(self.has_result && !has_returned);
        for (position, &(name, kind, shape)) in (0..).zip(&self.parameters[..known]) {
            let word = if shape == Shape::Opaque { 0 } else { words.next()? };
            text.clear();
            let written = match shape {
                Shape::Address => write!(text, "{word:#x}"),
                Shape::Dimensions => write!(
                    text,
                    "{{x={}, y={}, z={}}}",
                    word as u32,
                    word >> 32,
                    words.next()? as u32
                ),
                Shape::Int => write!(text, "{}", word as i32),
                Shape::Signed => write!(text, "{}", word as i64),
                Shape::Unsigned => write!(text, "{word}"),
                Shape::Float => write!(text, "{}", f32::from_bits(word as u32)),
                Shape::Double => write!(text, "{}", f64::from_bits(word)),
                Shape::Opaque => write!(text, "{{...}}"),
            };
            written.ok()?;
            batch.push_argument(position, name, kind, text);
        }
        Some(())
    }
}
