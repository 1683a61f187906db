//! The roofline of one data type: as a plot in text or SVG, and as tables.

mod json;
mod plot;
mod section;
mod svg;
mod text;

pub use json::roofline_json;
pub use plot::RooflineChoice;
pub(super) use section::section;
pub use svg::roofline_svg;
