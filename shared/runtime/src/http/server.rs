//! Accepting and serving connections.

use crate::{Backoff, Shutdown};
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

const BACKLOG: u32 = 4096;
/// Further connections wait in the backlog.
const MAX_CONNECTIONS: usize = 20_000;
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// hyper counts idle time as waiting for a header, so this must outlast clients' keep-alive pools.
const HEADER_TIMEOUT: Duration = Duration::from_secs(130);
const GRACE: Duration = Duration::from_secs(5);
const LINGER: Duration = Duration::from_secs(2);
const LINGER_BYTES: u64 = 64 << 20;

pub fn bind(addr: SocketAddr) -> io::Result<TcpListener> {
    let listen = || {
        let socket = if addr.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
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
    loop {
        tokio::select! {
            () = shutdown.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    backoff.succeeded();
                    // A token of its own, because each poll of a token takes its lock.
                    connections.spawn(converse(stream, router.clone(), shutdown.child_token()));
                }
                Err(error) => backoff.failed(&error).await,
            },
        }
    }
    drop(listener);
    let _ = timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
}

/// Errors here are the client's own, such as hanging up, and only end its connection.
async fn converse(mut stream: TcpStream, router: Router, shutdown: Shutdown) {
    let _ = stream.set_nodelay(true);
    {
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEADER_TIMEOUT)
            .max_header_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(router));
        let mut connection = pin!(connection);
        if shutdown.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
            return;
        }
    }
    let _ = tokio::io::AsyncWriteExt::shutdown(&mut stream).await;
    // Closing over an unread body resets the connection, and the client would lose our 401 or 413.
    let _ = timeout(LINGER, tokio::io::copy(&mut stream.take(LINGER_BYTES), &mut tokio::io::sink())).await;
}
