//! Traces whose recorder made a mistake.
