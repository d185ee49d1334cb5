//! Loopback ports that stay ours while the process that listens on them is down.

use anyhow::Context;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;
use tokio::net::TcpSocket;

/// Below the ports of outgoing connections, and apart from those that PostgreSQL and Kafka get.
const CANDIDATES: Range<u16> = 30_000..32_768;

pub struct Port {
    address: SocketAddr,
    /// The UDP port of the same number is the lock: every rig on the machine sees it, and a crash frees it.
    _lock: UdpSocket,
}

impl Port {
    pub fn reserve() -> anyhow::Result<Self> {
        let mut candidates = (0..1_000).map(|_| (Ipv4Addr::LOCALHOST, rand::random_range(CANDIDATES)).into());
        candidates.find_map(Self::take).context("no loopback port is free")
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    fn take(address: SocketAddr) -> Option<Self> {
        let lock = UdpSocket::bind(address).ok()?;
        is_free(address.port()).then_some(Self { address, _lock: lock })
    }
}

/// It does not listen: a child that another thread is starting would keep that socket, and so the port,
/// until its `exec`.
pub(crate) fn is_free(port: u16) -> bool {
    let bind = |socket: TcpSocket| {
        socket.set_reuseaddr(true)?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())
    };
    TcpSocket::new_v4().and_then(bind).is_ok()
}
