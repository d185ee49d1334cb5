//! Living with librdkafka's clients, which block when they are asked anything or dropped.

use crate::Error;
use rdkafka::ClientContext;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::{Duration, Instant};

const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

/// Call it before building any client. If librdkafka is the first to use OpenSSL, OpenSSL frees its state when
/// the process exits, and a [`Detached`] client that is still closing then corrupts the heap.
pub fn keep_openssl_until_the_end() {
    openssl_sys::init();
}

pub async fn blocking<T: Send + 'static>(
    call: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    tokio::task::spawn_blocking(call).await.map_err(|_| Error::Stopped)?
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics under this lock")
}

/// Drops its content on a thread of its own.
pub struct Detached<T: Send + 'static>(Option<T>);

impl<T: Send> Detached<T> {
    pub fn new(client: T) -> Self {
        Self(Some(client))
    }
}

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only drop takes it")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        let client = self.0.take();
        // If no thread can start, it is dropped here after all.
        let _ = thread::Builder::new().name("kafka-close".into()).spawn(move || drop(client));
    }
}

/// A client that is built on first use, and again once a user has discarded it.
pub struct Replaceable<T: Send + 'static>(Mutex<Option<Arc<Detached<T>>>>);

impl<T: Send> Replaceable<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    pub fn get(&self) -> Option<Arc<Detached<T>>> {
        lock(&self.0).clone()
    }

    pub fn get_or_build(&self, build: impl FnOnce() -> Result<T, Error>) -> Result<Arc<Detached<T>>, Error> {
        if let Some(client) = self.get() {
            return Ok(client);
        }
        let built = Arc::new(Detached::new(build()?));
        Ok(lock(&self.0).get_or_insert(built).clone())
    }

    /// Does nothing if `broken` has already been replaced.
    pub fn discard(&self, broken: &Arc<Detached<T>>) {
        lock(&self.0).take_if(|current| Arc::ptr_eq(current, broken));
    }
}

/// Passes on why a connection failed (a wrong password, a bad certificate), which the error of a
/// call does not say.
#[derive(Clone)]
pub struct Logging;

impl ClientContext for Logging {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(facility, "{message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        static WARNED_AT: Mutex<Option<Instant>> = Mutex::new(None);
        let mut warned_at = lock(&WARNED_AT);
        let is_summary = error.rdkafka_error_code() == Some(RDKafkaErrorCode::AllBrokersDown);
        if !is_summary && warned_at.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) {
            *warned_at = Some(Instant::now());
            tracing::warn!(reason, "trouble with Kafka");
        }
    }
}

impl ConsumerContext for Logging {}
