//! How one quantity differs between ranks.

use serde::Serialize;

/// A straggler exceeds the typical rank by more than this share,
const LEAST_EXCESS: f64 = 0.1;
/// and by more than this many median absolute deviations: three standard deviations of normal noise.
const LEAST_DEVIATIONS: f64 = 3.0 * 1.4826;

/// In the names of the kernels of RCCL, MSCCL, rocSHMEM and inference engines' own collectives.
const COLLECTIVES: [&str; 9] = [
    "nccl",
    "rccl",
    "msccl",
    "rocshmem",
    "cross_device_reduce",
    "allreduce",
    "allgather",
    "alltoall",
    "reduce_scatter",
];

/// Whether a kernel exchanges data with other ranks, so that its time includes waiting for them.
pub fn is_communication(kernel: &str) -> bool {
    let kernel = kernel.to_ascii_lowercase();
    COLLECTIVES.iter().any(|word| kernel.contains(word))
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Spread {
    pub min: f64,
    pub median: f64,
    pub mean: f64,
    pub max: f64,
    /// Highest value first.
    pub stragglers: Vec<u32>,
}

impl Spread {
    /// Of ranks and their values. `None` if there are none.
    pub fn of(values: impl IntoIterator<Item = (u32, f64)>) -> Option<Self> {
        let mut values = Vec::from_iter(values);
        values.sort_by(|left, right| right.1.total_cmp(&left.1));
        let (max, min, count) = (values.first()?.1, values.last()?.1, values.len());
        // The lower of two middle values, so that one of two ranks can be a straggler.
        let typical = values[count / 2].1;
        let mut deviations = Vec::from_iter(values.iter().map(|(_, it)| (it - typical).abs()));
        deviations.sort_by(f64::total_cmp);
        let margin = (LEAST_DEVIATIONS * deviations[(count - 1) / 2]).max(LEAST_EXCESS * typical);
        let stragglers = values.iter().take_while(|(_, value)| *value > typical + margin);
        Some(Self {
            min,
            median: typical.midpoint(values[(count - 1) / 2].1),
            mean: values.iter().map(|(_, value)| value).sum::<f64>() / count as f64,
            max,
            stragglers: stragglers.map(|&(rank, _)| rank).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stragglers_stand_out_from_the_noise() {
        let stragglers =
            |values: &[f64]| Spread::of((0..).zip(values.iter().copied())).unwrap().stragglers;
        assert_eq!(stragglers(&[100.0, 150.0, 101.0, 99.0, 200.0]), [4, 1]);
        assert_eq!(stragglers(&[100.0, 130.0]), [1]);
        assert!(stragglers(&[100.0, 100.0, 105.0]).is_empty());
        assert!(stragglers(&[60.0, 80.0, 100.0, 120.0, 140.0]).is_empty());
    }
}
