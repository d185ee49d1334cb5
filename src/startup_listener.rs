//! A service's port while the service cannot start yet. It is alive, and says 503 to all else.

use protocol::problem::{Problem, ProblemCode};
use runtime::Shutdown;
use runtime::http::{self, ApiError};
use std::io;
use tokio::net::TcpListener;

pub struct StartupListener {
    socket: std::net::TcpListener,
    opening: Shutdown,
}

impl StartupListener {
    pub fn closed(listener: TcpListener) -> io::Result<Self> {
        let startup = Self { socket: listener.into_std()?, opening: Shutdown::new() };
        let refuse =
            || async { ApiError::from(Problem::new(ProblemCode::Unavailable, "the service is starting")) };
        let routes = http::health(|| async { false }).fallback(refuse);
        tokio::spawn(http::serve(
            TcpListener::from_std(startup.socket.try_clone()?)?,
            routes,
            startup.opening.clone(),
        ));
        Ok(startup)
    }

    /// The socket stays open throughout, so no connection is refused.
    pub fn open(self) -> io::Result<TcpListener> {
        self.opening.cancel();
        TcpListener::from_std(self.socket)
    }
}
