//! HTTP on loopback. Login nodes are shared, so nothing about the inputs leaves without the token.

use std::io::{self, Cursor, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use constant_time_eq::constant_time_eq;
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use tiny_http::{Header, Method, Request, Response};

use crate::{ApiError, Query, Site, assets, page};

const WORKERS: usize = 4;
const STOP_CHECK: Duration = Duration::from_millis(100);
const SMALLEST_GZIPPED: usize = 4096;
const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];
const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";

pub struct Server {
    http: tiny_http::Server,
    port: u16,
    token: String,
}

struct Reply {
    status: u16,
    content_type: &'static str,
    body: Vec<u8>,
    policy: String,
}

impl Server {
    /// Port 0 takes any free one.
    pub fn bind(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        // Connections inherit this. Without it, a body can wait 40 ms for its header's acknowledgement.
        TcpStream::from(OwnedFd::from(listener.try_clone()?)).set_nodelay(true)?;
        let port = listener.local_addr()?.port();
        let http = tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?;
        Ok(Self { http, port, token: page::secret()? })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Serves until `stop` is set and the requests under way are answered.
    pub fn run(&self, site: &Site, stop: &AtomicBool) -> io::Result<()> {
        site.prepare();
        let work = || {
            while !stop.load(Ordering::Relaxed) {
                let received = self.http.recv_timeout(STOP_CHECK);
                if let Some(request) =
                    received.inspect_err(|_| stop.store(true, Ordering::Relaxed))?
                {
                    self.serve(site, request);
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let workers: Vec<_> = (0..WORKERS).map(|_| scope.spawn(work)).collect();
            workers.into_iter().try_for_each(|worker| worker.join().expect("panics are caught"))
        })
    }

    fn serve(&self, site: &Site, request: Request) {
        let reply = catch_unwind(AssertUnwindSafe(|| self.reply(site, &request)))
            .unwrap_or_else(|_| {
                Err(ApiError::Failed("gfxprof met a bug; its terminal says where".into()))
            })
            .unwrap_or_else(Reply::from);
        let gzip = header(&request, "Accept-Encoding").is_some_and(|list| list.contains("gzip"));
        let response = reply.into_response(gzip);
        // A client that stops reading must not hold a worker, and one that has gone needs no answer.
        let _ = thread::Builder::new().spawn(move || request.respond(response?));
    }

    fn reply(&self, site: &Site, request: &Request) -> Result<Reply, ApiError> {
        if !header(request, "Host").is_some_and(is_loopback) {
            return Ok(Reply::new(
                403,
                TEXT,
                "This server answers only as 127.0.0.1 or localhost.\n",
            ));
        }
        if !matches!(request.method(), Method::Get | Method::Head) {
            return Ok(Reply::new(405, TEXT, "This server only reads.\n"));
        }
        let (path, query) = Query::split(request.url());
        if let Some(name) = path.strip_prefix("/assets/") {
            let script = assets::script(name).ok_or(ApiError::NotFound)?;
            return Ok(Reply::new(200, "text/javascript; charset=utf-8", script));
        }
        // Never a cookie: browsers send those to every port of localhost.
        let token = query.get("token").unwrap_or_default();
        if !constant_time_eq(token.as_bytes(), self.token.as_bytes()) {
            let advice =
                "Open the whole address that gfxprof printed. Its token changes with each start.\n";
            return Ok(Reply::new(403, TEXT, advice));
        }
        if path == "/" {
            let mut html = Vec::new();
            let policy = site.write_page(&mut html, &query)?;
            return Ok(Reply { policy, ..Reply::new(200, "text/html; charset=utf-8", html) });
        }
        let route = path.strip_prefix("/api/").ok_or(ApiError::NotFound)?;
        Ok(Reply::new(200, JSON, site.answer(route, &query)?))
    }
}

fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    let found = request.headers().iter().find(|header| header.field.equiv(name));
    found.map(|header| header.value.as_str())
}

/// Stops DNS rebinding. Any port will do, since a tunnel may use another on the user's side.
fn is_loopback(host: &str) -> bool {
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(host, |(name, _)| name);
    LOOPBACK_NAMES.iter().any(|known| name.eq_ignore_ascii_case(known))
}

impl Reply {
    fn new(status: u16, content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, content_type, body: body.into(), policy: "default-src 'none'".into() }
    }

    fn into_response(mut self, accepts_gzip: bool) -> io::Result<Response<Cursor<Vec<u8>>>> {
        let policy = format!("{}; frame-ancestors 'none'", self.policy);
        let mut headers = vec![
            ("Content-Type", self.content_type),
            ("Content-Security-Policy", &policy),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
            ("Referrer-Policy", "no-referrer"),
            ("Cross-Origin-Resource-Policy", "same-origin"),
        ];
        if accepts_gzip && self.body.len() >= SMALLEST_GZIPPED {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            encoder.write_all(&self.body)?;
            self.body = encoder.finish()?;
            headers.push(("Content-Encoding", "gzip"));
        }
        let response = Response::from_data(self.body)
            .with_status_code(self.status)
            .with_chunked_threshold(usize::MAX);
        Ok(headers.into_iter().fold(response, |response, (name, value)| {
            response.with_header(Header::from_bytes(name, value).expect("headers are ASCII"))
        }))
    }
}

impl From<ApiError> for Reply {
    fn from(error: ApiError) -> Self {
        let status = match &error {
            // Browsers log any other status as a fault.
            ApiError::Refused { field, message } => {
                let refusal = json!({ "refused": { "field": field, "message": message } });
                return Self::new(200, JSON, refusal.to_string());
            }
            ApiError::BadRequest(_) => 400,
            ApiError::NotFound => 404,
            ApiError::Failed(_) => 500,
        };
        Self::new(status, TEXT, error.to_string())
    }
}
