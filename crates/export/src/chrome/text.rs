//! Pieces of JSON, appended to a string.

use gfxprof_model::labels::Memo;
use gfxprof_model::{Argument, Batch, Dictionary, Name};

pub fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("any string can be written")
}

/// Quotes each name once.
pub struct JsonText<'a> {
    dictionary: &'a Dictionary,
    names: Memo<String>,
}

impl<'a> JsonText<'a> {
    pub fn new(dictionary: &'a Dictionary) -> Self {
        Self { dictionary, names: Memo::default() }
    }

    pub fn name(&mut self, name: Name) -> &str {
        self.names.get(name, || quoted(self.dictionary.text(name)))
    }

    /// Members of an object, each after a comma.
    pub fn arguments<'b>(
        &mut self,
        out: &mut String,
        batch: &Batch,
        arguments: impl IntoIterator<Item = &'b Argument>,
    ) {
        for argument in arguments {
            out.raw(",")
                .raw(self.name(argument.name))
                .raw(":")
                .raw(&quoted(batch.value_of(argument)));
        }
    }
}

pub trait Append {
    fn raw(&mut self, json: &str) -> &mut Self;

    #[inline]
    fn number(&mut self, before: &str, number: impl itoa::Integer) -> &mut Self {
        self.raw(before).raw(itoa::Buffer::new().format(number))
    }

    /// Nothing at all for `None`.
    #[inline]
    fn optional(&mut self, before: &str, number: Option<u64>) -> &mut Self {
        match number {
            Some(number) => self.number(before, number),
            None => self,
        }
    }

    /// Microseconds with three exact decimals.
    #[inline]
    fn micros(&mut self, before: &str, nanoseconds: u64) -> &mut Self {
        let mut decimals = itoa::Buffer::new();
        self.number(before, nanoseconds / 1000)
            .raw(".")
            .raw(&decimals.format(1000 + nanoseconds % 1000)[1..])
    }

    #[inline]
    fn triple(&mut self, before: &str, [x, y, z]: [u32; 3]) -> &mut Self {
        self.raw(before).number("[", x).number(",", y).number(",", z).raw("]")
    }
}

impl Append for String {
    #[inline]
    fn raw(&mut self, json: &str) -> &mut Self {
        self.push_str(json);
        self
    }
}
