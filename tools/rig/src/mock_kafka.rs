//! librdkafka's mock broker, for `dev` and the gate where no Kafka is given. It keeps nothing on disk.
//!
//! A real broker answers a waiting fetch as soon as a record arrives, but the mock sits out the whole wait. So
//! clients reach it through a proxy that does the waiting for it, and they need no settings of their own.

use crate::proxy::{KAFKA_FETCH, advertise};
use anyhow::{Context, Result};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::mocking::MockCluster;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc;
use std::time::Duration;
use std::{io, thread};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};
use tokio::task::JoinSet;

const KAFKA_PRODUCE: [u8; 2] = 0u16.to_be_bytes();

/// The broker stops when this is dropped.
pub struct MockKafka {
    address: SocketAddr,
    topic_requests: mpsc::Sender<(String, oneshot::Sender<KafkaResult<()>>)>,
    _proxy: JoinSet<()>,
}

impl MockKafka {
    pub async fn start() -> Result<Self> {
        let (topic_requests, requested) = mpsc::channel::<(String, oneshot::Sender<_>)>();
        let (started, broker) = oneshot::channel();
        // The broker's handle cannot leave the thread that made it.
        thread::Builder::new().name("mock-kafka".into()).spawn(move || {
            let cluster = MockCluster::new(1);
            started.send(cluster.as_ref().map(MockCluster::bootstrap_servers).map_err(Clone::clone)).ok();
            let Ok(cluster) = cluster else { return };
            for (name, reply) in requested {
                reply.send(cluster.create_topic(&name, 1, 1)).ok();
            }
        })?;
        let broker = broker.await??.parse()?;

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let mut proxy = JoinSet::new();
        proxy.spawn(accept(listener, broker));
        Ok(Self { address, topic_requests, _proxy: proxy })
    }

    /// As `--kafka` takes it.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Creates those that are missing, with one partition each. The mock has no admin API for clients to do that.
    pub async fn create_topics(&self, names: impl IntoIterator<Item = impl ToString>) -> Result<()> {
        for name in names {
            let (reply, created) = oneshot::channel();
            self.topic_requests
                .send((name.to_string(), reply))
                .ok()
                .context("the mock broker has stopped")?;
            match created.await? {
                Ok(()) | Err(KafkaError::MockCluster(RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}

async fn accept(listener: TcpListener, broker: SocketAddr) {
    let (produced, mut connections) = (watch::Sender::new(()), JoinSet::new());
    loop {
        let Ok((client, _)) = listener.accept().await else {
            // The process may be out of file descriptors for a moment.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        connections.spawn(relay(client, broker, produced.clone()));
    }
}

/// Like a real broker, it serves a connection's requests one at a time.
async fn relay(mut client: TcpStream, broker: SocketAddr, produced: watch::Sender<()>) -> io::Result<()> {
    let mut server = TcpStream::connect(broker).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (host, our_port) = (broker.ip().to_string(), client.local_addr()?.port());
    let (mut produces, mut last_fetch) = (produced.subscribe(), Vec::new());
    loop {
        let mut request = read_frame(&mut client).await?;
        let api = request.get(4..6).unwrap_or_default();
        let (is_fetch, is_produce) = (api == KAFKA_FETCH, api == KAFKA_PRODUCE);
        if is_fetch {
            let (wait, body) = take_max_wait(&mut request).ok_or(io::ErrorKind::InvalidData)?;
            // A client that asks for the same offsets again got nothing last time, and will until something is produced.
            if body == last_fetch {
                tokio::time::timeout(wait, produces.changed()).await.ok();
            }
            last_fetch = body.to_vec();
            produces.mark_unchanged();
        }
        server.write_all(&request).await?;
        let mut reply = read_frame(&mut server).await?;
        if is_produce {
            produced.send_replace(());
        } else if !is_fetch {
            advertise(&mut reply, &host, broker.port(), our_port);
        }
        client.write_all(&reply).await?;
    }
}

/// Sets a fetch's `max_wait_ms` to zero. Returns what it was, and the rest of the request.
fn take_max_wait(request: &mut [u8]) -> Option<(Duration, &[u8])> {
    let number_at = |at: usize| Some(u16::from_be_bytes(*request.get(at..)?.first_chunk()?));
    // After the frame's length come the API, its version, a correlation id and the client's id.
    let (version, client_id_length) = (number_at(6)?, number_at(12)?);
    let tagged_fields = if version >= 12 { 1 } else { 0 };
    let replica_id = if version <= 14 { 4 } else { 0 };
    let body = request.get_mut(14 + usize::from(client_id_length) + tagged_fields + replica_id..)?;
    let (max_wait, rest) = body.split_first_chunk_mut()?;
    Some((Duration::from_millis(u32::from_be_bytes(std::mem::take(max_wait)).into()), rest))
}

/// With its length.
async fn read_frame(from: &mut TcpStream) -> io::Result<Vec<u8>> {
    let length = from.read_u32().await?;
    let mut frame = length.to_be_bytes().to_vec();
    let count = from.take(length.into()).read_to_end(&mut frame).await?;
    if count == length as usize { Ok(frame) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
