//! HTTP by hand, for requests that no client library would send.

use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::{sleep, timeout};

/// Only a failing test waits this long. It is less than a kept connection may idle.
const TIMEOUT: Duration = Duration::from_secs(90);

/// A path that takes a body.
#[derive(Clone, Debug)]
pub struct Endpoint {
    pub url: String,
    pub path: &'static str,
    pub secret: String,
    /// The largest body that it takes.
    pub limit: usize,
}

impl Endpoint {
    pub async fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url.trim_start_matches("http://")).await.unwrap()
    }

    /// A request up to `rest`, which goes on with its headers.
    pub async fn begin(&self, rest: &str) -> TcpStream {
        let Self { path, secret, .. } = self;
        let head = format!(
            "POST {path} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\nauthorization: Bearer {secret}\r\n"
        );
        let mut socket = self.connect().await;
        // The server may have answered and hung up already.
        socket.write_all((head + rest).as_bytes()).await.ok();
        socket
    }

    /// Announces the largest body. `Ok` if the server asks for it, and else its refusal.
    pub async fn offer_largest(&self) -> Result<TcpStream, String> {
        const GO_ON: &str = "HTTP/1.1 100 Continue\r\n\r\n";
        let mut socket =
            self.begin(&format!("expect: 100-continue\r\ncontent-length: {}\r\n\r\n", self.limit)).await;
        let said = reply((&mut socket).take(GO_ON.len() as u64)).await;
        if said == GO_ON { Ok(socket) } else { Err(said + &reply(socket).await) }
    }
}

/// All that the server says until it hangs up.
pub async fn reply(mut socket: impl AsyncReadExt + Unpin) -> String {
    let mut said = Vec::new();
    // A reset ends it as well as a close.
    timeout(TIMEOUT, socket.read_to_end(&mut said)).await.expect("the server hangs up").ok();
    String::from_utf8_lossy(&said).into()
}

/// The reply to a client that sends `piece` again and again.
pub async fn reply_to_endless(mut socket: TcpStream, piece: &str, pause: Duration) -> String {
    let (reader, mut writer) = socket.split();
    let send = async {
        while writer.write_all(piece.as_bytes()).await.is_ok() {
            sleep(pause).await;
        }
        std::future::pending().await
    };
    tokio::select! {
        reply = reply(reader) => reply,
        never = send => never,
    }
}
