//! How long a connection may go without a whole request header. hyper runs a timer during just that time,
//! which makes the timer the one place that knows which connections are idle.

use hyper::rt::{Sleep, Timer};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout_at};

const FOR_THE_FIRST: Duration = Duration::from_secs(10);
/// It must outlast clients' keep-alive pools.
pub const FOR_THE_NEXT: Duration = Duration::from_secs(130);
const WHEN_FULL: Duration = Duration::from_secs(3);

/// Of one connection.
pub struct HeaderTimer {
    is_new: AtomicBool,
    server_is_full: Arc<Notify>,
}

impl HeaderTimer {
    pub fn new(server_is_full: Arc<Notify>) -> Self {
        Self { is_new: AtomicBool::new(true), server_is_full }
    }
}

impl Timer for HeaderTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        self.sleep_until(Instant::now() + duration)
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        let is_new = self.is_new.swap(false, Ordering::Relaxed);
        let deadline = if is_new { Instant::now() + FOR_THE_FIRST } else { deadline };
        let server_is_full = self.server_is_full.clone();
        Box::pin(Wait(Box::pin(async move {
            sleep(WHEN_FULL).await;
            timeout_at(deadline.into(), server_is_full.notified()).await.ok();
        })))
    }
}

struct Wait(Pin<Box<dyn Future<Output = ()> + Send + Sync>>);

impl Future for Wait {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        self.0.as_mut().poll(context)
    }
}

impl Sleep for Wait {}
