//! The plot as data, for a page to draw.

use serde_json::{Value, json};

use super::plot::{Plot, RooflineChoice, Series};
use crate::{Analysis, Ceiling};

pub fn roofline_json(analysis: &Analysis, choice: &RooflineChoice) -> Value {
    let plot = Plot::new(analysis, choice, usize::MAX);
    let kernel = |series: &Series| {
        let nearest = plot.nearest_ceiling(series);
        json!({
            "rank": series.kernel.rank,
            "points": series.points,
            "left_out": series.points.is_empty().then(|| series.why_left_out()),
            "ceiling": nearest.map(|(ceiling, _)| &ceiling.name),
            "percent": nearest.map(|(_, percent)| percent),
        })
    };
    let ceiling = |ceiling: &&Ceiling| {
        let mut described = json!(ceiling);
        (described["unit"], described["from"]) =
            (ceiling.unit().into(), ceiling.origin_label().into());
        described
    };
    json!({
        "kernels": plot.series.iter().map(kernel).collect::<Value>(),
        "bandwidths": plot.bandwidths.iter().map(ceiling).collect::<Value>(),
        "rates": plot.rates.iter().map(ceiling).collect::<Value>(),
        "decades": plot.decades(),
        "uncounted": analysis.diagnosis.roofline.uncounted,
    })
}
