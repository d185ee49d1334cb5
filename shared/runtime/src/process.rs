//! What a service needs from the operating system.

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

pub type Shutdown = tokio_util::sync::CancellationToken;

/// Cancelled by the first SIGTERM or SIGINT.
pub fn shutdown_on_signals() -> Shutdown {
    let shutdown = Shutdown::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let mut signals = signal(kind).expect("SIGTERM and SIGINT can be caught");
        let shutdown = shutdown.clone();
        tokio::spawn(async move {
            signals.recv().await;
            shutdown.cancel();
        });
    }
    shutdown
}

/// The usual soft limit, 1,024, is fewer than the clients that may wait for an answer at once.
pub fn raise_open_file_limit() {
    let files = Resource::RLIMIT_NOFILE;
    if let Err(error) = getrlimit(files).and_then(|(_, hard)| setrlimit(files, hard, hard)) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}
