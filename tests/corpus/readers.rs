//! The databases of rocprof v1, Perfetto's traces, and rocpd's oddities.
