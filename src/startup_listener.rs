//! A service's port while the service cannot start yet. It is alive, and says 503 to all else.

use protocol::problem::{Problem, ProblemCode};
use runtime::Shutdown;
use runtime::http::{self, ApiError};
use std::io;
use tokio::net::TcpListener;

pub struct StartupListener {
    socket: std::net::TcpListener,
    handed_over: Shutdown,
}

impl StartupListener {
    pub fn start(listener: TcpListener) -> io::Result<Self> {
        let startup = Self { socket: listener.into_std()?, handed_over: Shutdown::new() };
        let refuse =
            || async { ApiError::from(Problem::new(ProblemCode::Unavailable, "the service is starting")) };
        let routes = http::health(|| async { false }).fallback(refuse);
        tokio::spawn(http::serve(
            TcpListener::from_std(startup.socket.try_clone()?)?,
            routes,
            startup.handed_over.clone(),
        ));
        Ok(startup)
    }

    /// The socket stays open throughout, so no connection is refused.
    pub fn into_listener(self) -> io::Result<TcpListener> {
        self.handed_over.cancel();
        TcpListener::from_std(self.socket)
    }
}
