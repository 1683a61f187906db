//! Metrics of a run's hardware counters.
