//! The expressions of derived counters: sums, products, `reduce`, `accumulate` and `select`.

use gfxprof_stub_rocm::Release::V6_4;
use gfxprof_stub_rocm::rows::Row;
use gfxprof_stub_rocm::system::fatal;

use crate::definitions;
use crate::hardware::{Event, INSTANCE, Pass, Readings, SHADER_ENGINE, XCC, position};
use crate::release::RELEASE;

pub const DIMENSIONS: [(u64, &str); 3] = [
    (XCC, "DIMENSION_XCC"),
    (SHADER_ENGINE, "DIMENSION_SHADER_ENGINE"),
    (INSTANCE, "DIMENSION_INSTANCE"),
];

pub enum Expression {
    Event(Event),
    Sum(Box<[Self; 2]>),
    Scaled(Box<Self>, f64),
    Reduced(Box<Self>),
    /// The position to keep in each of some dimensions.
    Selected(Box<Self>, Vec<(u64, u64)>),
}

impl Expression {
    /// As the real SDK does, it aborts on what it cannot make sense of.
    pub fn parse(text: &str, arch: &str) -> Self {
        Self::try_parse(text, arch)
            .unwrap_or_else(|| fatal(&format!("{text} cannot be evaluated on {arch}")))
    }

    fn try_parse(text: &str, arch: &str) -> Option<Self> {
        let inner = |text| Self::parse(text, arch);
        let call = |name: &str| {
            text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?.split_once(',')
        };
        if let Some((counter, definition)) = definitions::of(arch).find(|(_, it)| it.name == text) {
            let is_event = definition.expression.is_empty();
            return Some(if is_event {
                Self::Event(Event { counter, is_accumulated: false })
            } else {
                inner(&definition.expression)
            });
        }
        if let Some((left, right)) = text.split_once('+') {
            return Some(Self::Sum(Box::new([inner(left), inner(right)])));
        }
        if let Some((term, factor)) = text.split_once('*') {
            return Some(Self::Scaled(inner(term).into(), factor.parse().ok()?));
        }
        if let Some((name, "sum")) = call("reduce") {
            return Some(Self::Reduced(inner(name).into()));
        }
        if let Some((name, "HIGH_RES")) = call("accumulate") {
            let Self::Event(level) = inner(name) else { return None };
            return Some(Self::Event(Event { is_accumulated: true, ..level }));
        }
        let (name, choices) = call("select").filter(|_| RELEASE >= V6_4)?;
        let choice = |text: &str| {
            let (name, index) = text.trim_matches(['[', ']']).split_once("=[")?;
            Some((DIMENSIONS.iter().find(|(_, own)| *own == name)?.0, index.parse().ok()?))
        };
        Some(Self::Selected(
            inner(name).into(),
            choices.split(',').map(choice).collect::<Option<_>>()?,
        ))
    }

    pub fn events(&self) -> Vec<Event> {
        match self {
            Self::Event(event) => vec![*event],
            Self::Sum(terms) => terms.iter().flat_map(Self::events).collect(),
            Self::Scaled(inner, _) | Self::Reduced(inner) | Self::Selected(inner, _) => {
                inner.events()
            }
        }
    }

    pub fn dimensions(&self, gpu: &Row) -> Vec<(u64, u64)> {
        match self {
            Self::Reduced(_) | Self::Selected(..) => vec![(INSTANCE, 1)],
            _ => self.events()[0].dimensions(gpu),
        }
    }

    pub fn evaluate(&self, pass: &Pass, launch: &Row, is_summed: bool) -> Readings {
        let of = |inner: &Self| inner.evaluate(pass, launch, is_summed).into_iter();
        match self {
            Self::Event(event) => pass.read(*event, launch, is_summed),
            Self::Sum(terms) => of(&terms[0])
                .zip(of(&terms[1]))
                .map(|(left, right)| (left.0, left.1 + right.1))
                .collect(),
            Self::Scaled(inner, factor) => {
                of(inner).map(|(place, value)| (place, value * factor)).collect()
            }
            Self::Reduced(inner) => {
                vec![(0, inner.evaluate(pass, launch, true).iter().map(|it| it.1).sum())]
            }
            Self::Selected(inner, choices) => {
                let is_chosen = |place| {
                    choices.iter().all(|&(dimension, index)| position(place, dimension) == index)
                };
                of(inner).filter(|&(place, _)| is_chosen(place)).collect()
            }
        }
    }
}
