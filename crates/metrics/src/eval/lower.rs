//! The algebra that keeps a per-dispatch formula in the form numerator / denominator, so that its average can be a ratio of sums.

use std::sync::Arc;

use super::graph::{Graph, Input, Node, NodeId, Quotient};
use super::scalar::{Form, Scalar};
use super::totals::Statistic;
use crate::Reason;
use crate::formula::Operator;

#[derive(Clone, Debug)]
pub(super) enum Lowered {
    /// One value for the whole selection.
    Whole(Scalar),
    /// One value a dispatch.
    Each(Fraction),
}

/// `scale` times the product of `above`, over the product of `below`.
#[derive(Clone, Debug)]
pub(super) struct Fraction {
    scale: Scalar,
    above: Vec<NodeId>,
    below: Vec<NodeId>,
}

impl From<NodeId> for Lowered {
    fn from(node: NodeId) -> Self {
        Self::Each(Fraction { scale: 1.0.into(), above: vec![node], below: Vec::new() })
    }
}

impl Lowered {
    /// The column of ones.
    pub fn ones() -> Self {
        Self::Each(Fraction { scale: 1.0.into(), above: Vec::new(), below: Vec::new() })
    }

    fn into_fraction(self) -> Fraction {
        match self {
            Self::Whole(scale) => Fraction { scale, above: Vec::new(), below: Vec::new() },
            Self::Each(fraction) => fraction,
        }
    }
}

impl Fraction {
    fn constant_scale(&self) -> Result<f64, Reason> {
        let nested = || {
            Err(Reason::BadFormula(
                "inside an aggregate, another aggregate can only multiply or divide the whole"
                    .into(),
            ))
        };
        self.scale.known().map_or_else(nested, Clone::clone)
    }
}

/// Removes from both lists the factors that they share, and returns those.
fn cancel(left: &mut Vec<NodeId>, right: &mut Vec<NodeId>) -> Vec<NodeId> {
    left.extract_if(.., |factor| {
        right.iter().position(|other| other == factor).map(|at| right.remove(at)).is_some()
    })
    .collect()
}

impl Graph {
    pub fn combine(
        &mut self,
        operator: Operator,
        left: Lowered,
        right: Lowered,
    ) -> Result<Lowered, Reason> {
        if let (Lowered::Whole(left), Lowered::Whole(right)) = (&left, &right) {
            return Ok(Lowered::Whole(Scalar::binary(operator, left.clone(), right.clone())));
        }
        let (mut left, mut right) = (left.into_fraction(), right.into_fraction());
        match operator {
            Operator::Multiply | Operator::Divide => {
                if operator == Operator::Divide {
                    std::mem::swap(&mut right.above, &mut right.below);
                }
                // Only across the operands: in (a / t) / (b / t) the durations must not weigh the average.
                cancel(&mut left.below, &mut right.above);
                left.above.extend(right.above);
                left.below.extend(right.below);
                Ok(Lowered::Each(Fraction {
                    scale: Scalar::binary(operator, left.scale, right.scale),
                    ..left
                }))
            }
            Operator::Add | Operator::Subtract => {
                let mut below = cancel(&mut left.below, &mut right.below);
                if !left.below.is_empty() && !right.below.is_empty() {
                    // Unlike denominators have no one sum: each dispatch then counts alike.
                    let terms = (self.materialize(&left)?, self.materialize(&right)?);
                    let above = vec![self.binary(operator, terms.0, terms.1)];
                    return Ok(Lowered::Each(Fraction { scale: 1.0.into(), above, below }));
                }
                let first =
                    self.scaled(left.constant_scale()?, &[&left.above[..], &right.below].concat());
                let second =
                    self.scaled(right.constant_scale()?, &[&right.above[..], &left.below].concat());
                below.extend(left.below.iter().chain(&right.below));
                Ok(Lowered::Each(Fraction {
                    scale: 1.0.into(),
                    above: vec![self.binary(operator, first, second)],
                    below,
                }))
            }
            _ => {
                let (left, right) = (self.materialize(&left)?, self.materialize(&right)?);
                Ok(self.binary(operator, left, right).into())
            }
        }
    }

    pub fn truncate(&mut self, value: Lowered) -> Result<Lowered, Reason> {
        Ok(match value {
            Lowered::Whole(value) => Lowered::Whole(value.truncate()),
            Lowered::Each(fraction) => {
                let node = self.materialize(&fraction)?;
                self.node(Node::Truncate(node)).into()
            }
        })
    }

    /// `then if condition else otherwise`, where `None` leaves the dispatch out.
    pub fn select(
        &mut self,
        condition: Lowered,
        then: Lowered,
        otherwise: Option<Lowered>,
    ) -> Result<Lowered, Reason> {
        let otherwise_whole = match &otherwise {
            Some(Lowered::Whole(value)) => Some(value.clone()),
            Some(Lowered::Each(_)) => None,
            None => Some(Err(Reason::ZeroDenominator).into()),
        };
        if let (Lowered::Whole(condition), Lowered::Whole(then), Some(otherwise)) =
            (&condition, &then, otherwise_whole)
        {
            return Ok(Lowered::Whole(Scalar(Form::If(Arc::new([
                condition.clone(),
                then.clone(),
                otherwise,
            ])))));
        }
        let condition = self.materialize(&condition.into_fraction())?;
        let then = then.into_fraction();
        let Some(otherwise) = otherwise else {
            let (kept, nothing) = (self.scaled(1.0, &then.above), self.constant(f64::NAN));
            return Ok(Lowered::Each(Fraction {
                above: vec![self.node(Node::Select(condition, kept, nothing))],
                ..then
            }));
        };
        let (then, otherwise) =
            (self.materialize(&then)?, self.materialize(&otherwise.into_fraction())?);
        Ok(self.node(Node::Select(condition, then, otherwise)).into())
    }

    /// Whether `tested` is zero only where the denominator of `value` is.
    pub fn divides_by(value: &Lowered, tested: &Lowered) -> bool {
        matches!((value, tested), (Lowered::Each(value), Lowered::Each(tested)) if tested.above.iter().all(|factor| value.below.contains(factor)))
    }

    /// The sum of `value` over the dispatches that also have all the `others`.
    pub fn sum(&mut self, value: Lowered, others: &[Lowered]) -> Scalar {
        let mut fraction = match value {
            Lowered::Whole(value) => return value,
            Lowered::Each(fraction) => fraction,
        };
        let own = self.unscaled(&fraction);
        let mut summed = own;
        for other in others {
            if let Lowered::Each(other) = other
                && let other = self.unscaled(other)
                && other != own
            {
                let zero = self.constant(0.0);
                let zero_or_nan = self.binary(Operator::Multiply, other, zero);
                summed = self.binary(Operator::Add, summed, zero_or_nan);
            }
        }
        (fraction.above, fraction.below) = (vec![summed], Vec::new());
        self.total(Lowered::Each(fraction), Statistic::Sum)
    }

    pub fn total(&mut self, value: Lowered, mut statistic: Statistic) -> Scalar {
        let fraction = match (value, statistic) {
            (Lowered::Whole(value), Statistic::Deviation) => {
                return Scalar::binary(Operator::Multiply, value, 0.0.into());
            }
            (Lowered::Whole(value), _) => return value,
            (Lowered::Each(Fraction { scale, .. }), _) if scale.absence().is_some() => {
                return scale;
            }
            (Lowered::Each(fraction), _) => fraction,
        };
        let mut scale = fraction.scale;
        if let Some(&Ok(negative @ ..0.0)) = scale.known() {
            match statistic {
                Statistic::Min => statistic = Statistic::Max,
                Statistic::Max => statistic = Statistic::Min,
                Statistic::Quantile(at) => statistic = Statistic::Quantile(1.0 - at),
                Statistic::Deviation => scale = (-negative).into(),
                Statistic::RatioOfSums | Statistic::Sum => {}
            }
        }
        let numerator = self
            .product(1.0, &fraction.above)
            .unwrap_or_else(|| self.node(Node::Input(Input::One)));
        let quotient = Quotient { numerator, denominator: self.product(1.0, &fraction.below) };
        let needs_duration = self.needs_duration(quotient);
        let entry = self.quotients.entry(quotient);
        let total = Scalar(Form::Total { quotient: entry.index(), statistic, needs_duration });
        let extras = entry.or_default();
        extras.deviation |= matches!(statistic, Statistic::Deviation);
        extras.quantiles |= matches!(statistic, Statistic::Quantile(_));
        Scalar::binary(Operator::Multiply, total, scale)
    }

    fn scaled(&mut self, scale: f64, factors: &[NodeId]) -> NodeId {
        // Through the column of ones, so that the rows that pad a block stay NaN.
        let ones = [self.node(Node::Input(Input::One))];
        self.product(scale, if factors.is_empty() { &ones } else { factors })
            .expect("there is a factor")
    }

    fn unscaled(&mut self, fraction: &Fraction) -> NodeId {
        self.quotient(1.0, fraction)
    }

    fn materialize(&mut self, fraction: &Fraction) -> Result<NodeId, Reason> {
        Ok(self.quotient(fraction.constant_scale()?, fraction))
    }

    fn quotient(&mut self, scale: f64, fraction: &Fraction) -> NodeId {
        let above = self.scaled(scale, &fraction.above);
        self.product(1.0, &fraction.below)
            .map_or(above, |below| self.binary(Operator::Divide, above, below))
    }
}
