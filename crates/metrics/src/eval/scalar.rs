//! Values of a whole selection: small expressions over its totals.

use std::sync::Arc;

use super::graph::apply;
use super::totals::{Statistic, Totals};
use crate::Reason;
use crate::formula::Operator;

#[derive(Clone, Debug)]
pub struct Scalar(pub(super) Form);

#[derive(Clone, Debug)]
pub(super) enum Form {
    Known(Result<f64, Reason>),
    Total {
        quotient: usize,
        statistic: Statistic,
        needs_duration: bool,
    },
    Binary(Operator, Arc<[Scalar; 2]>),
    If(Arc<[Scalar; 3]>),
    Truncate(Arc<Scalar>),
    /// It reads a counter that some dispatches lack because the recorder did not count it.
    Doubted(Arc<Scalar>),
}

impl From<Result<f64, Reason>> for Scalar {
    fn from(value: Result<f64, Reason>) -> Self {
        Self(Form::Known(value))
    }
}

impl From<f64> for Scalar {
    fn from(value: f64) -> Self {
        Ok(value).into()
    }
}

impl Scalar {
    pub(super) fn binary(operator: Operator, left: Self, right: Self) -> Self {
        match (&left.0, &right.0) {
            (Form::Known(Err(_)), _) => left,
            (_, Form::Known(Err(_))) => right,
            (Form::Known(Ok(left)), Form::Known(Ok(right))) => {
                finite(apply(operator, *left, *right)).into()
            }
            (_, Form::Known(Ok(1.0)))
                if matches!(operator, Operator::Multiply | Operator::Divide) =>
            {
                left
            }
            _ => Self(Form::Binary(operator, Arc::new([left, right]))),
        }
    }

    pub(super) fn truncate(self) -> Self {
        match self.0 {
            Form::Known(value) => value.map(f64::trunc).into(),
            _ => Self(Form::Truncate(Arc::new(self))),
        }
    }

    pub(super) fn doubted(self) -> Self {
        if self.known().is_some() { self } else { Self(Form::Doubted(Arc::new(self))) }
    }

    /// The value, if it does not depend on the selection.
    pub fn known(&self) -> Option<&Result<f64, Reason>> {
        if let Form::Known(value) = &self.0 { Some(value) } else { None }
    }

    /// The value, if it is the same for every selection.
    pub fn constant(&self) -> Option<f64> {
        self.known()?.as_ref().ok().copied()
    }

    /// Why the value is absent whatever the selection, if it is.
    pub fn absence(&self) -> Option<&Reason> {
        self.known()?.as_ref().err()
    }

    pub fn value(&self, totals: &Totals) -> Result<f64, Reason> {
        match &self.0 {
            Form::Known(value) => value.clone(),
            &Form::Total { quotient, statistic, needs_duration } => match totals
                .statistic(quotient, statistic)
            {
                Some(value) => finite(value),
                None if totals.covered(quotient) > 0 => Err(Reason::ZeroDenominator),
                None if needs_duration && !totals.has_durations() => Err(Reason::UnknownDuration),
                None => Err(Reason::NotCovered),
            },
            Form::Binary(operator, parts) => {
                finite(apply(*operator, parts[0].value(totals)?, parts[1].value(totals)?))
            }
            Form::If(parts) => {
                parts[if parts[0].value(totals)? != 0.0 { 1 } else { 2 }].value(totals)
            }
            Form::Truncate(inner) => inner.value(totals).map(f64::trunc),
            Form::Doubted(inner) => match inner.value(totals) {
                Err(Reason::NotCovered) => Err(Reason::NotCounted),
                other => other,
            },
        }
    }

    /// How many dispatches have all the inputs; `None` if it needs none.
    pub fn covered(&self, totals: &Totals) -> Option<usize> {
        let fewest = |parts: &[Scalar]| parts.iter().filter_map(|part| part.covered(totals)).min();
        match &self.0 {
            Form::Known(_) => None,
            Form::Total { quotient, .. } => Some(totals.covered(*quotient)),
            Form::Binary(_, parts) => fewest(&**parts),
            Form::If(parts) => fewest(&**parts),
            Form::Truncate(inner) | Form::Doubted(inner) => inner.covered(totals),
        }
    }
}

fn finite(value: f64) -> Result<f64, Reason> {
    // Adding zero turns -0 into 0.
    if value.is_finite() { Ok(value + 0.0) } else { Err(Reason::ZeroDenominator) }
}
