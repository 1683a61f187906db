//! The tree of a formula.

use std::sync::Arc;

pub type Formula = Arc<Expr>;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(f64),
    /// `None`: not measurable.
    Nothing,
    /// A counter, or a column of the launch such as `Grid_Size`.
    Column(String),
    /// `TCC_HIT[3]`, `TCC_HIT[i]` or `TCC_HIT[*]`.
    Channel(String, Channel),
    /// `$name`: a shared term or a machine fact.
    Variable(String),
    Binary(Operator, Formula, Formula),
    If {
        condition: Formula,
        then: Formula,
        otherwise: Formula,
    },
    Call(Function, Vec<Formula>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Number(u32),
    /// The channel of the row being computed.
    Each,
    /// The sum over all channels.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Min,
    Max,
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Avg,
    Sum,
    Min,
    Max,
    Std,
    Median,
    Quantile,
    ToInt,
    /// A count found by subtraction, which reads 0 when negative.
    Clamp,
}

impl Expr {
    pub fn call(function: Function, argument: &Formula) -> Formula {
        Arc::new(Self::Call(function, vec![argument.clone()]))
    }

    pub fn quantile(argument: &Formula, fraction: f64) -> Formula {
        Arc::new(Self::Call(
            Function::Quantile,
            vec![argument.clone(), Arc::new(Self::Number(fraction))],
        ))
    }

    /// Calls `visit` on this expression and all those inside it, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match self {
            Self::Binary(_, left, right) => {
                [left, right].iter().for_each(|inner| inner.walk(visit))
            }
            Self::If { condition, then, otherwise } => {
                [then, condition, otherwise].iter().for_each(|inner| inner.walk(visit))
            }
            Self::Call(_, arguments) => arguments.iter().for_each(|inner| inner.walk(visit)),
            _ => {}
        }
    }
}
