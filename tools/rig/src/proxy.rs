//! A loopback TCP proxy whose link fails on request.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::ReadHalf;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

pub(crate) const KAFKA_FETCH: [u8; 2] = 1u16.to_be_bytes();

/// Dropping it closes its connections.
pub struct Proxy {
    address: SocketAddr,
    link: Arc<watch::Sender<Link>>,
    task: JoinHandle<()>,
}

#[derive(Default)]
struct Link {
    target: String,
    speaks_kafka: bool,
    is_cut: bool,
    is_stalled: bool,
    /// A connection ends when this changes.
    era: u32,
    /// A connection that fetches from Kafka gets no more replies when this changes.
    fetch_era: u32,
    lose_reply_to: Option<Vec<u8>>,
    lost_replies: u32,
}

impl Proxy {
    /// `target` is `HOST:PORT`.
    pub async fn before(target: impl ToString) -> io::Result<Self> {
        Self::listen(Link { target: target.to_string(), ..Link::default() }).await
    }

    /// Before a single broker without TLS. It puts its own port in the broker's replies, or clients
    /// would go around it.
    pub async fn before_kafka(broker: &str) -> io::Result<Self> {
        Self::listen(Link { target: broker.into(), speaks_kafka: true, ..Link::default() }).await
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Closes every connection, and each new one at once.
    pub fn cut(&self) {
        self.link.send_modify(|link| (link.is_cut, link.era) = (true, link.era + 1));
    }

    /// Connections stay open, and their bytes wait for [`Self::heal`].
    pub fn stall(&self) {
        self.link.send_modify(|link| link.is_stalled = true);
    }

    /// Ends a cut or a stall, and disarms [`Self::lose_reply_to`].
    pub fn heal(&self) {
        self.link
            .send_modify(|link| (link.is_cut, link.is_stalled, link.lose_reply_to) = (false, false, None));
    }

    /// Closes every connection. New ones go to `target`.
    pub fn point_at(&self, target: impl ToString) {
        self.link.send_modify(|link| (link.target, link.era) = (target.to_string(), link.era + 1));
    }

    /// Forwards the next request that contains `bytes`, and closes its connection in place of the reply.
    pub fn lose_reply_to(&self, bytes: impl Into<Vec<u8>>) {
        self.link.send_modify(|link| link.lose_reply_to = Some(bytes.into()));
    }

    /// How often [`Self::lose_reply_to`] has fired.
    pub fn lost_replies(&self) -> u32 {
        self.link.borrow().lost_replies
    }

    /// The open connections that fetch from Kafka get no more replies. Other and new ones work.
    pub fn freeze_fetches(&self) {
        self.link.send_modify(|link| link.fetch_era += 1);
    }

    async fn listen(link: Link) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, link) = (listener.local_addr()?, Arc::new(watch::Sender::new(link)));
        Ok(Self { address, task: tokio::spawn(accept(listener, link.clone())), link })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, link: Arc<watch::Sender<Link>>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let (link, era) = (link.clone(), link.borrow().era);
        connections.spawn(async move {
            let mut changes = link.subscribe();
            tokio::select! {
                biased;
                _ = changes.wait_for(|link| link.is_cut || link.era != era) => {}
                _ = relay(client, &link) => {}
            }
        });
    }
}

async fn relay(mut client: TcpStream, link: &watch::Sender<Link>) -> io::Result<()> {
    let (target, speaks_kafka, fetch_era) = {
        let link = link.borrow();
        (link.target.clone(), link.speaks_kafka, link.fetch_era)
    };
    let mut server = TcpStream::connect(&target).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let host = target.rsplit_once(':').unwrap_or_default().0;
    let (their_port, our_port) = (server.peer_addr()?.port(), client.local_addr()?.port());

    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let (fetches, loses_reply) = (AtomicBool::new(false), AtomicBool::new(false));
    let requests = async {
        loop {
            let request = read(&mut from_client, speaks_kafka, link).await?;
            fetches.fetch_or(speaks_kafka && request[4..].starts_with(&KAFKA_FETCH), Relaxed);
            link.send_if_modified(|link| {
                let is_marked = link.lose_reply_to.take_if(|bytes| find(bytes, &request).is_some()).is_some();
                loses_reply.fetch_or(is_marked, Relaxed);
                false
            });
            to_server.write_all(&request).await?;
        }
    };
    let replies = async {
        loop {
            let mut reply = read(&mut from_server, speaks_kafka, link).await?;
            if loses_reply.load(Relaxed) {
                link.send_modify(|link| link.lost_replies += 1);
                return Ok(());
            }
            if speaks_kafka {
                advertise(&mut reply, host, their_port, our_port);
            }
            if !fetches.load(Relaxed) || link.borrow().fetch_era == fetch_era {
                to_client.write_all(&reply).await?;
            }
        }
    };
    tokio::select! {
        ended = requests => ended,
        ended = replies => ended,
    }
}

/// One Kafka frame with its length, or else whatever has arrived. It returns only while the link flows.
async fn read(
    from: &mut ReadHalf<'_>,
    speaks_kafka: bool,
    link: &watch::Sender<Link>,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(64 * 1024);
    let count = if speaks_kafka {
        let length = from.read_u32().await?;
        bytes.extend(length.to_be_bytes());
        from.take(length.into()).read_to_end(&mut bytes).await?
    } else {
        from.read_buf(&mut bytes).await?
    };
    // It fails only without a sender, and `link` is one.
    let _ = link.subscribe().wait_for(|link| !link.is_stalled).await;
    if count == 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(bytes) }
}

/// Puts `our_port` wherever a Kafka broker's reply gives its own address, or clients would go around the proxy.
pub(crate) fn advertise(reply: &mut [u8], host: &str, their_port: u16, our_port: u16) {
    let [theirs, ours] =
        [their_port, our_port].map(|port| [host.as_bytes(), &u32::from(port).to_be_bytes()].concat());
    while let Some(at) = find(&theirs, reply) {
        reply[at..at + ours.len()].copy_from_slice(&ours);
    }
}

fn find(needle: &[u8], haystack: &[u8]) -> Option<usize> {
    (0..haystack.len()).find(|&at| haystack[at..].starts_with(needle))
}
