use std::io::{Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use flate2::read::GzDecoder;

use crate::{
    Answer as Json, Api, ApiError, Input, Query, Saved, Server, Site, answer_all, json, request,
};

const HOSTILE: &str = "secret</script><!--<script>";

struct Echo;

impl Api for Echo {
    fn answer(&self, route: &str, query: &Query) -> Json {
        match route {
            "echo" => json(&query.all("text")),
            "long" => json(&"x".repeat(query.parse("length")?.unwrap_or_default())),
            "panic" => panic!("on purpose"),
            _ => Err(ApiError::NotFound),
        }
    }

    fn saved(&self) -> Result<Saved, ApiError> {
        let requests = vec![request("echo", &[], &[("text", HOSTILE)])];
        answer_all(requests, |route, query| self.answer(route, query))
    }
}

fn site() -> Site<'static> {
    let preset = vec![("kernel".into(), HOSTILE.into())];
    Site::new(vec![Input::new("trace", HOSTILE.into(), preset, Echo)])
}

struct Client {
    port: u16,
    token: String,
}

struct Answer {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Answer {
    fn text(&self) -> &str {
        str::from_utf8(&self.body).unwrap()
    }
}

impl Client {
    /// `TOKEN` in the request's first line stands for the right one.
    fn send(&self, line: &str, headers: &str) -> Answer {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let line = line.replace("TOKEN", &self.token);
        write!(stream, "{line} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n").unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body =
            bytes.split_off(bytes.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(bytes).unwrap();
        Answer { status: head[9..12].parse().unwrap(), head, body }
    }

    fn get(&self, path: &str) -> Answer {
        self.send(&format!("GET {path}"), "Host: localhost\r\n")
    }
}

fn with_server(test: impl FnOnce(&Client)) {
    let (server, stop) = (Server::bind(0).unwrap(), AtomicBool::new(false));
    let token = server.url().split_once("token=").unwrap().1.to_owned();
    thread::scope(|scope| {
        scope.spawn(|| server.run(&site(), &stop).unwrap());
        let outcome =
            catch_unwind(AssertUnwindSafe(|| test(&Client { port: server.port(), token })));
        stop.store(true, Ordering::Relaxed);
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    });
}

#[test]
fn the_page_and_its_data_need_the_whole_token() {
    with_server(|client| {
        let short = format!("token={}", &client.token[..31]);
        for path in ["/?", "/api/trace/echo?text=secret&"] {
            assert!(client.get(&format!("{path}token=TOKEN")).text().contains("secret"));
            for wrong in ["", "token=", "token=TOKEN0", &short] {
                let answer = client.get(&format!("{path}{wrong}"));
                assert_eq!((answer.status, answer.text().contains("secret")), (403, false));
            }
        }
        assert!(!client.get("/?token=TOKEN").head.contains("Set-Cookie"));
        assert!(!Server::bind(0).unwrap().url().contains(&client.token));
    });
}

#[test]
fn only_loopback_names_and_reading_are_allowed() {
    with_server(|client| {
        let status = |host| client.send("GET /?token=TOKEN", &format!("Host: {host}\r\n")).status;
        assert_eq!(["127.0.0.1:1", "LOCALHOST:9000", "[::1]", "[::1]:80"].map(status), [200; 4]);
        assert_eq!(["other.test", "localhost.other.test:80", "localhost:x"].map(status), [403; 3]);
        assert_eq!(client.send("GET /?token=TOKEN", "").status, 403);
        assert_eq!(client.send("POST /?token=TOKEN", "Host: localhost\r\n").status, 405);
    });
}

#[test]
fn only_compiled_in_scripts_are_served() {
    with_server(|client| {
        let library = client.get("/assets/echarts.js");
        for licence in ["Grant of Patent License", "Redistributions in binary form"] {
            assert!(library.text().contains(licence));
        }
        assert_eq!(client.get("/assets/dom.js").status, 200);
        assert_eq!(client.get("/assets/../Cargo.toml").status, 404);
    });
}

#[test]
fn every_answer_has_the_protective_headers() {
    with_server(|client| {
        for path in ["/", "/?token=TOKEN", "/assets/dom.js", "/api/trace/echo?token=TOKEN"] {
            let head = client.get(path).head;
            for wanted in
                ["no-store", "nosniff", "no-referrer", "default-src 'none'", "frame-ancestors"]
            {
                assert!(head.contains(wanted), "{path} lacks {wanted}");
            }
            assert!(!head.contains("unsafe-"));
        }
    });
}

#[test]
fn errors_and_panics_become_answers() {
    with_server(|client| {
        for _ in 0..8 {
            assert_eq!(client.get("/api/trace/panic?token=TOKEN").status, 500);
        }
        let bad = client.get("/api/trace/long?length=x&token=TOKEN");
        assert_eq!((bad.status, bad.text()), (400, "length: invalid digit found in string"));
        assert_eq!(client.get("/api/workload/echo?token=TOKEN").status, 404);
        assert_eq!(
            client.get("/api/trace/echo?text=a+%26&text=b&token=TOKEN").text(),
            r#"["a &","b"]"#
        );
    });
}

#[test]
fn large_answers_are_gzipped_for_clients_that_accept_it() {
    with_server(|client| {
        let path = "/api/trace/long?length=100000&token=TOKEN";
        let packed =
            client.send(&format!("GET {path}"), "Host: localhost\r\nAccept-Encoding: gzip, br\r\n");
        let mut unpacked = Vec::new();
        GzDecoder::new(&packed.body[..]).read_to_end(&mut unpacked).unwrap();
        assert!(packed.head.contains("Content-Encoding: gzip") && packed.body.len() < 5000);
        assert_eq!(unpacked, client.get(path).body);
    });
}

#[test]
fn users_text_cannot_leave_a_saved_pages_data() {
    let mut html = Vec::new();
    site().save().unwrap().write(&mut html).unwrap();
    let html = String::from_utf8(html).unwrap();
    let data = html.split_once(r#"id="site">"#).unwrap().1.split_once('<').unwrap().0;
    let data: serde_json::Value = serde_json::from_str(data).unwrap();
    assert_eq!(data["inputs"][0]["title"], HOSTILE);
    let answer = &data["answers"][format!("trace/{}", Echo.saved().unwrap()[0].0)];
    assert_eq!(answer.as_str().unwrap().as_bytes(), json(&[HOSTILE]).unwrap());
    assert_eq!((html.matches("</script").count(), html.matches("<!--").count()), (4, 0));
}
