//! The text that names a call and says what its recorded values are.
//!
//! It reads `hipFree(void* ptr)`, where each type is spelled in C and implies a shape. rocprofiler-sdk gives mangled types,
//! so there a letter states the shape, and another that of the result: `hipFree(a:Pv ptr)i`.

use std::fmt;

/// What the words of a value mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Address,
    /// Three 32-bit numbers in two words.
    Dimensions,
    /// In the low half of the word.
    Int,
    Signed,
    Unsigned,
    Float,
    Double,
    /// A structure, which is not recorded and has no word.
    Opaque,
}

const LETTERS: [(Shape, &str); 8] = [
    (Shape::Address, "a"),
    (Shape::Dimensions, "x"),
    (Shape::Int, "i"),
    (Shape::Signed, "l"),
    (Shape::Unsigned, "u"),
    (Shape::Float, "f"),
    (Shape::Double, "d"),
    (Shape::Opaque, "o"),
];

impl Shape {
    fn letter(self) -> &'static str {
        LETTERS[self as usize].1
    }

    fn of_letter(letter: &str) -> Option<Self> {
        LETTERS.into_iter().find_map(|(shape, own)| (own == letter).then_some(shape))
    }

    fn of_c_type(kind: &str) -> Self {
        match kind {
            "dim3" => Self::Dimensions,
            "int" => Self::Int,
            _ if kind.ends_with('*') || kind.starts_with("hip") && kind.ends_with("_t") => {
                Self::Address
            }
            _ => Self::Unsigned,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub kind: String,
    pub is_mangled: bool,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Its word follows those of the parameters.
    pub result: Option<Shape>,
}

impl Signature {
    /// A bare name has no parameters.
    pub fn parse(text: &str) -> Self {
        let (name, rest) = text.split_once('(').unwrap_or((text, ""));
        let (parameters, result) = rest.rsplit_once(')').unwrap_or((rest, ""));
        let parameter = |text: &str| {
            let (kind, name) = text.trim().rsplit_once(' ')?;
            let stated = kind
                .split_once(':')
                .and_then(|(letter, kind)| Some((Shape::of_letter(letter)?, kind)));
            let (shape, kind) = stated.unwrap_or((Shape::of_c_type(kind), kind));
            Some(Parameter {
                name: name.into(),
                kind: kind.into(),
                is_mangled: stated.is_some(),
                shape,
            })
        };
        Self {
            name: name.into(),
            parameters: parameters.split(',').filter_map(parameter).collect(),
            result: Shape::of_letter(result),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let parameter = |Parameter { name, kind, is_mangled, shape }: &Parameter| match is_mangled {
            true => format!("{}:{kind} {name}", shape.letter()),
            false => format!("{kind} {name}"),
        };
        let parameters = Vec::from_iter(self.parameters.iter().map(parameter)).join(", ");
        write!(out, "{}({parameters}){}", self.name, self.result.map_or("", Shape::letter))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_are_stated_or_implied_and_the_text_comes_back() {
        let cases = [
            ("hipFree(void* ptr, int n, dim3 d, size_t s)", "aixu", None),
            ("hsa_signal_store(u:12hsa_signal_s signal, l:l value, o:9hipExtent e)", "ulo", None),
            ("hipInit()i", "", Some(Shape::Int)),
        ];
        for (text, letters, result) in cases {
            let signature = Signature::parse(text);
            let shapes = String::from_iter(signature.parameters.iter().map(|it| it.shape.letter()));
            assert_eq!((&*shapes, signature.result), (letters, result));
            assert_eq!(signature.to_string(), text);
        }
        assert_eq!(Signature::parse("hipInit").name, "hipInit");
    }
}
