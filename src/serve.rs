//! Runs the browser view's server from a terminal.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result, anyhow};
use gfxprof_base::write_stdout;
use gfxprof_web::{Server, Site};

use crate::{console, signals};

/// As in `rocprof-compute analyze --gui`.
const DEFAULT_PORT: u16 = 8050;

/// Returns once interrupted, so that the inputs' temporary files are removed.
pub fn serve(site: &Site, port: Option<u16>) -> Result<()> {
    let server = listen(port)?;
    let stop = signals::stop_flag();
    console::say("Open this address in a browser. Whoever has it can read the data.");
    write_stdout(|out| writeln!(out, "{}", server.url()))?;
    console::say(&format!(
        "From another machine, first run there: ssh -N -L {port}:127.0.0.1:{port} {}\nCtrl-C stops the server.",
        login(),
        port = server.port(),
    ));
    server.run(site, stop).context("the server stopped accepting connections")
}

fn listen(port: Option<u16>) -> Result<Server> {
    let Some(port) = port else {
        return Server::bind(DEFAULT_PORT)
            .or_else(|_| Server::bind(0))
            .context("cannot listen on 127.0.0.1");
    };
    Server::bind(port).map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => {
            anyhow!("port {port} is in use; choose another, or leave it out to get a free one")
        }
        _ => anyhow!("cannot listen on port {port}: {error}"),
    })
}

fn login() -> String {
    let host = whoami::hostname().unwrap_or_else(|_| "HOST".into());
    whoami::username().map_or(host.clone(), |user| format!("{user}@{host}"))
}
