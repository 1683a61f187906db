//! gfxprof's private JSON modules, under the paths by which they refer to each other.

#[allow(dead_code)]
#[path = "../../../crates/import/src/events/json"]
pub mod json {
    mod parser;

    mod chrome {
        mod event;

        /// Visits the phase, name, time, duration and arguments of each event in an array.
        pub fn read(
            text: &[u8],
            mut visit: impl FnMut(u8, &[u8], Option<i128>, Option<i128>, &[u8]),
        ) {
            let read = super::parser::Parser::new(text).array(|parser| {
                let event = event::Event::parse(parser)?;
                visit(event.phase, event.name.0, event.time, event.duration, event.args.0);
                Ok(())
            });
            read.unwrap();
        }

        pub fn nanoseconds(text: &[u8]) -> Option<i128> {
            event::nanoseconds(text)
        }
    }

    mod rocprofv3 {
        mod record;

        /// Visits the end, correlation, agent, dispatch id and grid of each record in an array.
        pub fn read(text: &[u8], mut visit: impl FnMut([u64; 5])) {
            let read = super::parser::Parser::new(text).array(|parser| {
                let it = std::hint::black_box(record::Record::parse(parser)?);
                visit([it.span.end, it.correlation, it.agent, it.dispatch, it.grid[0].into()]);
                Ok(())
            });
            read.unwrap();
        }
    }

    pub use chrome::{nanoseconds, read as read_chrome};
    pub use rocprofv3::read as read_rocprofv3;
}
