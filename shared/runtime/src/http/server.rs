//! Accepting and serving connections.

use super::timeouts::{self, HeaderTimer};
use crate::{Backoff, Shutdown};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use nix::sys::resource::{Resource, getrlimit};
use protocol::problem::{Problem, ProblemCode};
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{MissedTickBehavior, interval, timeout};

const BACKLOG: u32 = 4096;
/// Further connections wait in the backlog, while idle ones are closed to make way.
const MAX_CONNECTIONS: usize = 20_000;
const MAKE_WAY_EVERY: Duration = Duration::from_millis(250);
/// Also the most that a connection buffers, so that idle ones stay small.
const MAX_HEADER_BYTES: usize = 32 * 1024;
/// The kernel drops a connection whose client takes none of its reply for this long. The clock runs only
/// while bytes are waiting, so a held request or a quiet stream is safe. Linux can add up separate stalls,
/// which costs a lagging stream only a reconnection.
#[cfg(target_os = "linux")]
const MAX_STALL: Duration = Duration::from_secs(60);
const GRACE: Duration = Duration::from_secs(5);
const LINGER: Duration = Duration::from_secs(2);
const LINGER_BYTES: u64 = 64 << 20;

pub fn bind(addr: SocketAddr) -> io::Result<TcpListener> {
    let listen = || {
        let socket = if addr.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        // Accepted connections inherit it.
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(MAX_STALL))?;
        socket.bind(addr)?;
        socket.listen(BACKLOG)
    };
    listen().map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {addr}: {error}")))
}

/// Serves until `shutdown`, then gives the requests under way a few seconds to finish.
pub async fn serve(listener: TcpListener, router: Router, shutdown: Shutdown) {
    // Turns handlers into routes now, which axum would otherwise do for each request.
    let router: Router = router.with_state(());
    let mut connections = JoinSet::new();
    let mut backoff = Backoff::new("accept a connection");
    let (when_full, mut make_way) = (Arc::new(Notify::new()), interval(MAKE_WAY_EVERY));
    make_way.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let is_full = connections.len() >= most_connections();
        tokio::select! {
            () = shutdown.cancelled() => break,
            Some(_) = connections.join_next() => {}
            _ = make_way.tick(), if is_full => when_full.notify_waiters(),
            accepted = listener.accept(), if !is_full => match accepted {
                Ok((stream, _)) => {
                    backoff.succeeded();
                    let header_timer = HeaderTimer::new(when_full.clone());
                    // A token of its own, because each poll of a token takes its lock.
                    connections.spawn(converse(stream, router.clone(), header_timer, shutdown.child_token()));
                }
                Err(error) => backoff.failed(&error).await,
            },
        }
    }
    drop(listener);
    let _ = timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
}

/// Clients may not take the files that the service needs for its database and its broker.
fn most_connections() -> usize {
    let files = getrlimit(Resource::RLIMIT_NOFILE).map_or(u64::MAX, |(soft, _)| soft);
    (files / 4 * 3).min(MAX_CONNECTIONS as u64) as usize
}

/// Errors here are the client's own, such as hanging up, and only end its connection.
async fn converse(mut stream: TcpStream, router: Router, header_timer: HeaderTimer, shutdown: Shutdown) {
    let _ = stream.set_nodelay(true);
    let mut connection = http1::Builder::new()
        .timer(header_timer)
        .header_read_timeout(timeouts::FOR_THE_NEXT)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(MAX_HEADER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router));
    let Some(ended) = shutdown.run_until_cancelled(&mut connection).await else {
        Pin::new(&mut connection).graceful_shutdown();
        let _ = connection.await;
        return;
    };
    let was_idle = connection.into_parts().read_buf.is_empty();
    if ended.is_err_and(|error| error.is_timeout()) {
        if was_idle {
            return;
        }
        let _ = timeout(LINGER, stream.write_all(header_too_slow().as_bytes())).await;
    }
    let _ = stream.shutdown().await;
    // Closing over an unread body resets the connection, and the client would lose our 401 or 413.
    let _ = timeout(LINGER, tokio::io::copy(&mut stream.take(LINGER_BYTES), &mut tokio::io::sink())).await;
}

/// hyper itself would hang up without a word.
fn header_too_slow() -> String {
    let problem = serde_json::json!(Problem::new(ProblemCode::RequestTimeout, "the header came too slowly"))
        .to_string();
    format!(
        "HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-type: application/problem+json\r\n\
         content-length: {}\r\n\r\n{problem}",
        problem.len()
    )
}
