//! A loopback TCP proxy that delays bytes as a longer wire would: what is sent together arrives together.
//! It runs on threads, because Tokio's timer ticks once a millisecond, which is as long as the delay.

use anyhow::Result;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// Its connections last until either end closes them.
pub struct SlowLink {
    pub port: u16,
    one_way_micros: Arc<AtomicU64>,
    accepting: JoinHandle<io::Result<()>>,
}

impl SlowLink {
    /// It starts with no delay.
    pub async fn before(target_port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (port, one_way_micros) = (listener.local_addr()?.port(), Arc::<AtomicU64>::default());
        let accepting = tokio::spawn(accept(listener, target_port, one_way_micros.clone()));
        Ok(Self { port, one_way_micros, accepting })
    }

    /// Each direction gets half.
    pub fn delay_round_trips(&self, delay: Duration) {
        self.one_way_micros.store(delay.as_micros() as u64 / 2, Relaxed);
    }
}

impl Drop for SlowLink {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}

async fn accept(listener: TcpListener, target_port: u16, micros: Arc<AtomicU64>) -> io::Result<()> {
    loop {
        let client = listener.accept().await?.0.into_std()?;
        client.set_nonblocking(false)?;
        let server = TcpStream::connect((Ipv4Addr::LOCALHOST, target_port))?;
        carry(client.try_clone()?, server.try_clone()?, micros.clone())?;
        carry(server, client, micros.clone())?;
    }
}

/// One thread notes when bytes arrive and another holds them back, so that delays do not add up.
fn carry(mut from: TcpStream, mut to: TcpStream, micros: Arc<AtomicU64>) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, in_transit) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(count @ 1..) = from.read(&mut buffer) {
            let due = Instant::now() + Duration::from_micros(micros.load(Relaxed));
            if sender.send((due, buffer[..count].to_vec())).is_err() {
                break;
            }
        }
    });
    thread::spawn(move || {
        for (due, bytes) in in_transit {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            if to.write_all(&bytes).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Both).ok();
    });
    Ok(())
}
