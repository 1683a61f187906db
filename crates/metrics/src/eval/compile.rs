//! Turns metrics into one [`Program`], choosing for each aggregate the passes that it reads.

use foldhash::HashMap;

use super::graph::{Graph, Input, Node};
use super::lower::Lowered;
use super::totals::Statistic;
use super::{Available, CounterId, DISPATCH_UNIT, Program, Scalar};
use crate::formula::{Channel, Expr, Formula, Function, Operator, parse};
use crate::{Catalogue, Fact, Metric, Normalization, Reason, counter};

#[derive(Clone, Debug)]
pub struct CompiledMetric {
    /// One for each of the metric's cells.
    pub cells: Vec<Scalar>,
    pub peak: Option<Scalar>,
    /// The main value with negative differences left as they are, if the formula clamps any.
    pub unclamped: Option<Scalar>,
    /// The standard deviation of the main value between dispatches, after [`Compiler::with_spread`].
    pub spread: Option<Scalar>,
    pub passes: Vec<usize>,
    /// Some dispatch-level formula mixes passes.
    pub cross_pass: bool,
    /// What the metric reads, in the order of its formulas.
    pub inputs: Vec<Input>,
}

pub struct Compiler<'a> {
    catalogue: &'a Catalogue,
    facts: &'a dyn Fn(&str) -> Option<f64>,
    available: &'a Available,
    denominator: Formula,
    l2_channels: u32,
    spread: bool,
    graph: Graph,
    row: RowState,
}

/// What holds while one row is compiled.
#[derive(Default)]
struct RowState {
    channel: Option<u32>,
    level: Option<CounterId>,
    unclamped: bool,
    clamps: bool,
    /// The passes of the aggregate being compiled, the main one first.
    reading: Vec<usize>,
    /// The arguments of all SUMs in the formula: they count the same dispatches.
    summed: Vec<Formula>,
    /// Avg, Min, Max and the quartiles share their argument.
    lowered: HashMap<*const Expr, Result<Lowered, Reason>>,
    passes: Vec<usize>,
    cross_pass: bool,
    inputs: Vec<Input>,
}

impl<'a> Compiler<'a> {
    pub fn new(
        catalogue: &'a Catalogue,
        facts: &'a dyn Fn(&str) -> Option<f64>,
        normalization: Normalization,
        available: &'a Available,
    ) -> Self {
        Self {
            catalogue,
            facts,
            available,
            denominator: parse(normalization.denominator()).expect("denominators parse"),
            l2_channels: (facts(Fact::L2Channels.name()).unwrap_or(0.0) as u32)
                .min(u16::MAX.into())
                .max(available.l2_channels()),
            spread: false,
            graph: Graph::default(),
            row: RowState::default(),
        }
    }

    pub fn with_spread(self, spread: bool) -> Self {
        Self { spread, ..self }
    }

    /// How many rows a per-channel table has.
    pub fn l2_channels(&self) -> u32 {
        self.l2_channels
    }

    pub fn add(&mut self, metric: &Metric, channel: Option<u32>) -> CompiledMetric {
        let level = metric
            .level
            .as_ref()
            .and_then(|level| self.available.whole(&format!("{level}_ACCUM"), 0))
            .map(|ids| ids[0]);
        self.row = RowState { channel, level, ..RowState::default() };
        let cells = metric.cells.iter().map(|cell| self.cell(&cell.formula)).collect();
        let peak = metric.peak.as_ref().map(|peak| self.cell(peak));
        let main = &metric.cells[0].formula;
        let spread = self.spread.then(|| self.deviation(main)).flatten();
        let unclamped = self.row.clamps.then(|| {
            self.row.unclamped = true;
            self.row.lowered.clear();
            self.cell(main)
        });
        let RowState { mut passes, cross_pass, inputs, .. } = std::mem::take(&mut self.row);
        passes.sort_unstable();
        passes.dedup();
        CompiledMetric { cells, peak, unclamped, spread, passes, cross_pass, inputs }
    }

    /// The sum of one input over the selection.
    pub fn add_total(&mut self, input: Input) -> Scalar {
        let value = self.input(input);
        let sum = self.graph.sum(value, &[]);
        if self.available.doubts(&input) { sum.doubted() } else { sum }
    }

    /// The averages of the metrics added so far can also be read from the totals of each group of dispatches.
    pub fn group_so_far(&mut self) {
        self.graph.grouped = self.graph.quotients.len();
    }

    pub fn finish(mut self) -> Program {
        self.add_total(Input::Duration(None));
        Program::new(&self.graph)
    }

    fn cell(&mut self, formula: &Formula) -> Scalar {
        if !self.catalogue.is_measurable(formula) {
            return Err(Reason::NotMeasurable).into();
        }
        self.row.summed.clear();
        self.catalogue.walk(formula, &mut |expr| {
            if let Expr::Call(Function::Sum, arguments) = expr {
                self.row.summed.push(arguments[0].clone());
            }
        });
        let value = self
            .aggregate(formula, Statistic::RatioOfSums)
            .unwrap_or_else(|reason| Err(reason).into());
        let is_doubted = self.row.inputs.iter().any(|input| self.available.doubts(input));
        if is_doubted { value.doubted() } else { value }
    }

    fn deviation(&mut self, main: &Formula) -> Option<Scalar> {
        let per_dispatch = self.without_aggregates(main);
        self.row.lowered.clear();
        let deviation = self
            .catalogue
            .varies_by_dispatch(&per_dispatch)
            .then(|| self.aggregate(&per_dispatch, Statistic::Deviation).ok());
        self.row.lowered.clear();
        deviation.flatten()
    }

    /// What `AVG(a / b)` or `SUM(a) / SUM(b)` is for one dispatch.
    fn without_aggregates(&self, formula: &Formula) -> Formula {
        match &**formula {
            Expr::Call(Function::Avg | Function::Sum, arguments) => arguments[0].clone(),
            Expr::Binary(operator, left, right) => Expr::Binary(
                *operator,
                self.without_aggregates(left),
                self.without_aggregates(right),
            )
            .into(),
            _ => formula.clone(),
        }
    }

    fn aggregate(&mut self, argument: &Formula, statistic: Statistic) -> Result<Scalar, Reason> {
        let key = Formula::as_ptr(argument);
        let value = match self.row.lowered.get(&key) {
            Some(value) => value.clone(),
            None => {
                let value = self.in_passes_of(std::slice::from_ref(argument), |compiler| {
                    compiler.lower(argument)
                });
                self.row.lowered.insert(key, value.clone());
                value
            }
        };
        Ok(self.graph.total(value?, statistic))
    }

    fn sum(&mut self, argument: &Formula) -> Result<Scalar, Reason> {
        // Taken out meanwhile, or a SUM inside a SUM would never end.
        let summed = std::mem::take(&mut self.row.summed);
        let all = if summed.is_empty() { std::slice::from_ref(argument) } else { &summed };
        let sum = self.in_passes_of(all, |compiler| {
            let others =
                all.iter().map(|other| compiler.lower(other)).collect::<Result<Vec<_>, _>>()?;
            let value = compiler.lower(argument)?;
            Ok(compiler.graph.sum(value, &others))
        });
        self.row.summed = summed;
        sum
    }

    /// Runs `compile` reading the passes that suit the counters of `formulas`.
    fn in_passes_of<T>(
        &mut self,
        formulas: &[Formula],
        compile: impl FnOnce(&mut Self) -> Result<T, Reason>,
    ) -> Result<T, Reason> {
        let (mut counters, mut missing) = (Vec::new(), Vec::new());
        formulas.iter().for_each(|formula| self.gather(formula, &mut counters, &mut missing));
        if !missing.is_empty() {
            return Err(Reason::NotCollected(missing.into()));
        }
        counters.sort_unstable();
        counters.dedup();
        let passes = if counters.is_empty() {
            Vec::new()
        } else {
            self.available.passes_for(&counters, self.row.level)
        };
        self.row.passes.extend(&passes);
        self.row.cross_pass |= passes.len() > 1;
        let outer = std::mem::replace(&mut self.row.reading, passes);
        let compiled = compile(self);
        self.row.reading = outer;
        compiled
    }

    /// The counters that `expr` reads for each dispatch. Aggregates inside it choose their own passes.
    fn gather(&self, expr: &Expr, counters: &mut Vec<CounterId>, missing: &mut Vec<String>) {
        match expr {
            Expr::Column(_) | Expr::Channel(..) => match self.resolve(expr) {
                Ok(Resolved::Counters(ids)) => counters.extend(ids),
                Err(name) if !missing.contains(&name) => missing.push(name),
                _ => {}
            },
            Expr::Binary(_, left, right) => {
                [left, right].iter().for_each(|part| self.gather(part, counters, missing))
            }
            Expr::If { condition, then, otherwise } => [then, condition, otherwise]
                .iter()
                .for_each(|part| self.gather(part, counters, missing)),
            Expr::Call(Function::ToInt | Function::Clamp, arguments) => {
                self.gather(&arguments[0], counters, missing)
            }
            Expr::Variable(name) if name == "denom" => {
                self.gather(&self.denominator, counters, missing)
            }
            other => self
                .catalogue
                .term(other)
                .iter()
                .for_each(|term| self.gather(term, counters, missing)),
        }
    }

    /// On failure, the name of what was not collected.
    fn resolve(&self, column: &Expr) -> Result<Resolved, String> {
        let counters = match column {
            Expr::Column(name) if name == DISPATCH_UNIT => return Ok(Resolved::Ones),
            Expr::Column(name) => match counter::launch_column(name) {
                Some(index) => return Ok(Resolved::Launch(index)),

                _ => self.available.whole(name, self.l2_channels),
            },
            Expr::Channel(base, Channel::All) => {
                self.available.sum_of_channels(base, self.l2_channels)
            }
            Expr::Channel(base, Channel::Number(channel)) => {
                self.available.channel(base, *channel).map(|id| vec![id])
            }
            Expr::Channel(base, Channel::Each) => {
                let id = self.row.channel.and_then(|channel| self.available.channel(base, channel));
                let which = if self.available.has_channels(base) {
                    "for this channel"
                } else {
                    "by channel"
                };
                Some(vec![id.ok_or_else(|| format!("{base} {which}"))?])
            }
            _ => None,
        };
        counters.map(Resolved::Counters).ok_or_else(|| column.to_string())
    }

    fn input(&mut self, input: Input) -> Lowered {
        if !self.row.inputs.contains(&input) {
            self.row.inputs.push(input);
        }
        self.graph.node(Node::Input(input)).into()
    }

    fn column(&mut self, column: &Expr) -> Result<Lowered, Reason> {
        let ids = match self.resolve(column).map_err(|name| Reason::NotCollected([name].into()))? {
            Resolved::Ones => return Ok(Lowered::ones()),
            Resolved::Launch(index) if !self.available.launch_columns[index] => {
                return Err(Reason::NotRecorded(counter::LAUNCH_COLUMNS[index][0]));
            }
            Resolved::Launch(index) => return Ok(self.input(Input::Launch(index))),
            Resolved::Counters(ids) => ids,
        };
        let mut sum = None;
        for counter in ids {
            let position = self
                .row
                .reading
                .iter()
                .position(|&pass| self.available.holds(pass, counter))
                .expect("the passes cover the counters");
            let value = self.input(Input::Counter {
                counter,
                pass: self.row.reading[position],
                joined: position > 0,
            });
            sum = Some(match sum {
                Some(sum) => self.graph.combine(Operator::Add, sum, value)?,
                None => value,
            });
        }
        Ok(sum.expect("a column has a counter"))
    }

    fn variable(&mut self, name: &str) -> Result<Lowered, Reason> {
        match (name, self.catalogue.terms.get(name)) {
            ("duration", _) => {
                Ok(self.input(Input::Duration(if let [pass] = self.row.reading[..] {
                    Some(pass)
                } else {
                    None
                })))
            }
            ("denom", _) => self.lower(&self.denominator.clone()),
            (_, Some(term)) => self.lower(term),
            _ => (self.facts)(name)
                .map(|fact| Lowered::Whole(fact.into()))
                .ok_or_else(|| Reason::UnknownFact(name.into())),
        }
    }

    fn lower(&mut self, expr: &Expr) -> Result<Lowered, Reason> {
        match expr {
            Expr::Number(number) => Ok(Lowered::Whole((*number).into())),
            Expr::Nothing => Err(Reason::NotMeasurable),
            Expr::Column(_) | Expr::Channel(..) => self.column(expr),
            Expr::Variable(name) => self.variable(name),
            Expr::Binary(operator, left, right) => {
                let (left, right) = (self.lower(left)?, self.lower(right)?);
                self.graph.combine(*operator, left, right)
            }
            Expr::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Expr::Call(function, arguments) => self.call(*function, arguments),
        }
    }

    fn conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
    ) -> Result<Lowered, Reason> {
        let then = self.lower(then)?;
        // Old panels guard their divisions. A zero denominator is a reason here, whatever the guard puts in its place.
        if let Expr::Binary(Operator::NotEqual | Operator::Greater, tested, bound) = condition
            && matches!(**bound, Expr::Number(0.0) | Expr::Nothing)
            && matches!(otherwise, Expr::Number(0.0) | Expr::Nothing)
            && (**bound == Expr::Nothing || Graph::divides_by(&then, &self.lower(tested)?))
        {
            return Ok(then);
        }
        let condition = self.lower(condition)?;
        let otherwise =
            if *otherwise == Expr::Nothing { None } else { Some(self.lower(otherwise)?) };
        self.graph.select(condition, then, otherwise)
    }

    fn call(&mut self, function: Function, arguments: &[Formula]) -> Result<Lowered, Reason> {
        let statistic = match (function, arguments.last().map(|last| &**last)) {
            (Function::ToInt, _) => {
                return self.lower(&arguments[0]).and_then(|value| self.graph.truncate(value));
            }
            (Function::Clamp, _) if self.row.unclamped => return self.lower(&arguments[0]),
            (Function::Clamp, _) => {
                self.row.clamps = true;
                return self.lower(&arguments[0]).and_then(|value| {
                    self.graph.combine(Operator::Max, value, Lowered::Whole(0.0.into()))
                });
            }
            (Function::Sum, _) => return self.sum(&arguments[0]).map(Lowered::Whole),
            (Function::Avg, _) => Statistic::RatioOfSums,
            (Function::Min, _) => Statistic::Min,
            (Function::Max, _) => Statistic::Max,
            (Function::Std, _) => Statistic::Deviation,
            (Function::Quantile, Some(&Expr::Number(at))) => Statistic::Quantile(at),
            (Function::Median | Function::Quantile, _) => Statistic::Quantile(0.5),
        };
        self.aggregate(&arguments[0], statistic).map(Lowered::Whole)
    }
}

enum Resolved {
    Ones,
    Launch(usize),
    /// To be added up.
    Counters(Vec<CounterId>),
}
