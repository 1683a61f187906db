//! Counter files whose recorder made a mistake.
