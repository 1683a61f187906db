//! Whether all kinds of a process's events lie on one clock.

use gfxprof_model::Span;
use gfxprof_report::format_duration;

/// Clocks with different origins lie hours or years apart. Within one clock, a program may set up for minutes before its kernels.
const LEAST_GAP_NS: u64 = 600_000_000_000;
const LEAST_GAP_IN_LENGTHS: u64 = 10;

/// The kinds of event that may have a clock of their own. The first that a process has is taken to be right.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Timeline {
    GpuWork,
    Calls,
    Markers,
    HostRanges,
    Stacks,
    Readings,
}

const NOUNS: [&str; 6] =
    ["GPU work", "calls", "markers", "host ranges", "sampled stacks", "sampled readings"];

/// From the first to the last event of each kind.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clocks([Option<Span>; NOUNS.len()]);

impl Clocks {
    #[inline]
    pub fn add(&mut self, timeline: Timeline, span: Span) {
        span.widen(&mut self.0[timeline as usize]);
    }

    /// The span of the events that share the first kind's clock, and the kinds that do not.
    fn split(&self) -> (Option<Span>, Vec<(usize, Span)>) {
        let kinds = self.0.iter().enumerate().filter_map(|(kind, span)| Some((kind, (*span)?)));
        let mut apart = Vec::from_iter(kinds);
        let mut whole = apart.first().map(|&(_, span)| span);
        while let Some(near) =
            apart.iter().position(|&(_, span)| whole.is_some_and(|whole| is_near(whole, span)))
        {
            apart.remove(near).1.widen(&mut whole);
        }
        (whole, apart)
    }

    /// Of the events on the main clock.
    pub fn span(&self) -> Span {
        self.split().0.unwrap_or_default()
    }

    pub fn agree(&self, one: Timeline, other: Timeline) -> bool {
        let apart = self.split().1;
        let is_apart = |timeline| apart.iter().any(|&(kind, _)| kind == timeline as usize);
        let spans = self.0[one as usize].zip(self.0[other as usize]);
        !is_apart(one) && !is_apart(other) || spans.is_none_or(|(one, other)| is_near(one, other))
    }

    /// Says which kinds are on another clock, if any are.
    pub fn fault(&self) -> Option<String> {
        let (whole, apart) = self.split();
        let gap = apart.first()?.1.gap_to(whole?);
        Some(format!(
            "{} lie {} away from the {}, so they are on another clock and are not compared with it",
            Vec::from_iter(apart.iter().map(|&(kind, _)| NOUNS[kind])).join(" and "),
            format_duration(gap as f64),
            NOUNS[self.0.iter().position(Option::is_some)?],
        ))
    }
}

fn is_near(one: Span, other: Span) -> bool {
    let longest = (one.end - one.start).max(other.end - other.start);
    one.gap_to(other) <= LEAST_GAP_NS.max(longest.saturating_mul(LEAST_GAP_IN_LENGTHS))
}
