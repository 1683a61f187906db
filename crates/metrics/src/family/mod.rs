//! GPU families. Each is a folder of data under `families/`, compiled in and parsed when first needed.

pub(crate) mod blocks;
mod counters;
mod definition;
mod diagnosis;
mod events;
pub(crate) mod files;
mod measure;
mod memory_chart;
mod roofline;
mod sets;

pub use counters::{CounterBlock, CounterRules, Vital, VitalRole};
pub use definition::{ARCHITECTURES, BlockRoles, Family};
pub use diagnosis::{DiagnosisInputs, Resource, Resources};
pub use events::Event;
pub use measure::{Measure, MeasureRef, MeasureSource};
pub use memory_chart::{ChartEntry, ChartPart, Flow, MemoryChart};
pub use roofline::{Bandwidth, DataType, Level, Pipe, Rate, RooflineInputs};
pub use sets::SetDefinition;
