//! The HTTP server as a client on a socket sees it, and the sampling of traces.

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, header::AUTHORIZATION};
use axum::routing::post;
use intent_ledger_runtime::trace::{self, Hop};
use intent_ledger_runtime::{Shutdown, http};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const LIMIT: usize = 1024;

/// A connection to a new server that echoes bodies.
async fn connect(shutdown: Shutdown) -> TcpStream {
    let listener = http::bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = listener.local_addr().unwrap();
    let echo = async |body: Body| http::read_body(body, LIMIT, "anyone").await.map(|body| body.to_vec());
    let echo = Router::new().route("/", post(echo));
    tokio::spawn(http::serve(listener, http::with_fallbacks(echo), shutdown));
    TcpStream::connect(address).await.unwrap()
}

async fn finish(mut stream: TcpStream, rest: &str) -> String {
    stream.write_all(rest.as_bytes()).await.unwrap();
    let mut reply = String::new();
    stream.read_to_string(&mut reply).await.unwrap();
    reply
}

#[tokio::test]
async fn each_request_gets_its_answer_even_if_its_body_is_not_read() {
    let sized = |length| format!("content-length: {length}\r\n\r\n{}", "x".repeat(length));
    let chunked = |length| {
        format!("transfer-encoding: chunked\r\n\r\n{length:x}\r\n{}\r\n0\r\n\r\n", "x".repeat(length))
    };
    for (target, body, status, content) in [
        ("POST /", sized(LIMIT), 200, "xxx"),
        ("POST /", chunked(LIMIT), 200, "xxx"),
        ("POST /", sized(LIMIT + 1), 413, "too_large"),
        ("POST /", chunked(LIMIT + 1), 413, "too_large"),
        ("POST /", sized(20 << 20), 413, "too_large"),
        ("POST /other", sized(20 << 20), 404, "not_found"),
        ("PUT /", sized(0), 405, "method_not_allowed"),
    ] {
        let request = format!("{target} HTTP/1.1\r\nconnection: close\r\n{body}");
        let reply = finish(connect(Shutdown::new()).await, &request).await;
        assert!(reply.starts_with(&format!("HTTP/1.1 {status}")) && reply.contains(content), "{reply}");
    }
}

#[tokio::test]
async fn a_request_under_way_outlives_the_shutdown() {
    let shutdown = Shutdown::new();
    let mut stream = connect(shutdown.clone()).await;
    stream.write_all(b"POST / HTTP/1.1\r\nexpect: 100-continue\r\ncontent-length: 5\r\n\r\n").await.unwrap();
    stream.readable().await.unwrap();
    shutdown.cancel();

    assert!(finish(stream, "hello").await.ends_with("\r\n\r\nhello"));
}

#[test]
fn the_bearer_scheme_has_any_case() {
    for (header, token) in [
        ("Bearer k", Some("k")),
        ("bEARER   k ", Some("k")),
        ("Bearer ", None),
        ("Basic k", None),
        ("k", None),
    ] {
        assert_eq!(http::bearer(&HeaderMap::from_iter([(AUTHORIZATION, header.parse().unwrap())])), token);
    }
}

#[test]
fn only_a_valid_and_sampled_traceparent_passes_through() {
    let passed = |traceparent: &str| Hop::request("GET", "/", Some(traceparent)).traceparent();
    let header = |trace: u128, flags: u8| format!("00-{trace:032x}-{:016x}-{flags:02x}", 7);

    assert_eq!(passed(&header(1, 1)), Some(header(1, 1)));
    assert_eq!(passed(&header(1, 0)), None);
    for invalid in [header(0, 1), header(0xab, 1).to_uppercase(), "00-1-1-01".into(), String::new()] {
        assert!(!trace::is_valid(&invalid) && passed(&invalid).is_none(), "{invalid}");
    }
}
